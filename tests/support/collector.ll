; RUN: llc -o /dev/null

define void @without_roots() gc "shadow-stack" {
  ret void
}

define void @with_a_frame_table() gc "ocaml" { ; <- ERROR
  ret void
}
