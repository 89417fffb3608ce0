; RUN: link -o /dev/null exact-match.part
$same = comdat exactmatch
$other = comdat exactmatch
@target = external global i8
@same = weak global { ptr, i32 } { ptr @target, i32 1 }, comdat
@other = weak global i32 2, comdat ; <- ERROR
