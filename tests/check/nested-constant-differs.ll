; RUN: check nested-constant-differs.part

@text = private constant [3 x i8] c"ok\00"
@table = private constant ptr @text

define ptr @messages() {
  ret ptr @table
}
