; RUN: llc -o -
; RUN: llc -data-sections -o -

$shared = comdat any
$unit = comdat nodeduplicate

@plain = global i32 1
@shared = linkonce_odr constant i32 2, comdat
@unit = global i32 3, comdat
@part = internal global i32 4, section "parts", comdat($unit)
@hot = global i32 5, !section_prefix !{!"section_prefix", !"hot"}
@kept = global i32 6
@record = internal global i32 7, section "records", !associated !{ptr @plain}
@orphan = internal global i32 8, section "records", !associated !{ptr null}
@payload = private constant i32 9, section ".payload", !exclude !{}
@map = private constant i32 10, section "__llvm_covmap"
@exported = alias i32, ptr @payload
@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"
