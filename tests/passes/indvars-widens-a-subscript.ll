; PASSES: indvars,early-cse

; Both neighbours come from one wide counter, and the row from one of the outer loop.
define void @smooth(ptr %out, ptr %in, i32 noundef %m) {
entry:
  br label %rows
rows:
  %y = phi i32 [ 0, %entry ], [ %next_y, %row_done ]
  %row = mul nsw i32 %y, %m
  br label %cells
cells:
  %x = phi i32 [ 1, %rows ], [ %next_x, %cells ]
  %middle = add nsw i32 %row, %x
  %left = add nsw i32 %middle, -1
  %left_index = sext i32 %left to i64
  %from = getelementptr inbounds float, ptr %in, i64 %left_index
  %value = load float, ptr %from
  %index = sext i32 %middle to i64
  %to = getelementptr inbounds float, ptr %out, i64 %index
  store float %value, ptr %to
  %next_x = add nsw i32 %x, 1
  %more_cells = icmp slt i32 %next_x, %m
  br i1 %more_cells, label %cells, label %row_done
row_done:
  %next_y = add nsw i32 %y, 1
  %more_rows = icmp slt i32 %next_y, %m
  br i1 %more_rows, label %rows, label %done
done:
  ret void
}

; The counter has no flags, but stays below its bound. Five more than it may wrap.
define void @unsigned(ptr %out, i32 %start, i32 %n) {
entry:
  %any = icmp ult i32 %start, %n
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %index = zext i32 %i to i64
  %cell = getelementptr i8, ptr %out, i64 %index
  store i8 1, ptr %cell
  %ahead = add i32 %i, 5
  %ahead_index = zext i32 %ahead to i64
  %other = getelementptr i8, ptr %out, i64 %ahead_index
  store i8 2, ptr %other
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
