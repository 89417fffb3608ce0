; RUN: llc -mtriple=bpfel -mcpu=v1 -o -
; RUN: llc -mtriple=bpfeb -mcpu=v4 -o -
@port = global i16 443

define i32 @is_ours(ptr %header) {
  %wire = load i16, ptr %header
  %host = call i16 @llvm.bswap(i16 %wire)
  %wanted = load i16, ptr @port
  %same = icmp eq i16 %host, %wanted
  %result = zext i1 %same to i32
  ret i32 %result
}
