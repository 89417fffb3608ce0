; RUN: opt -S

declare riscv_vls_cc(32) void @narrow()
declare riscv_vls_cc(128) void @usual()
declare cc 123 void @wide()
