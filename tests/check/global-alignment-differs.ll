; RUN: check global-alignment-differs.part

@vector = global <4 x i32> zeroinitializer, align 1

define <4 x i32> @read_vector() {
  %value = load <4 x i32>, ptr @vector, align 16
  ret <4 x i32> %value
}
