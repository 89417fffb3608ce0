; A `select` hides the poison of the arm that it does not choose, and an `and` does not.

define i1 @src(i1 %a, i1 %b) {
  %both = select i1 %a, i1 %b, i1 false
  ret i1 %both
}

define i1 @tgt(i1 %a, i1 %b) {
  %both = and i1 %a, %b
  ret i1 %both
}
