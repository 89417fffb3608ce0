; PASSES: ipsccp

define internal i32 @triple(i32 %n) {
  %steady = freeze i32 %n
  %product = mul i32 %steady, 3
  ret i32 %product
}

define i32 @caller() {
  %result = call i32 @triple(i32 5)
  ret i32 %result
}
