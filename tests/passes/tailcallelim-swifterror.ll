; PASSES: tailcallelim

define swiftcc void @retry(i1 %again, ptr swifterror %error) {
entry:
  br i1 %again, label %recurse, label %fail
recurse:
  call swiftcc void @retry(i1 false, ptr swifterror %error)
  ret void
fail:
  store ptr null, ptr %error
  ret void
}
