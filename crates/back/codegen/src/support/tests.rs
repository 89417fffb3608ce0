//! Holds the table against the lists of the LLVM 22 Language Reference.

use bezoar_ir::{AttributeKind, Context, Convention, DllStorage, Sanitizer};

use super::{Category, Targets, entries, table};

/// The keywords of "Parameter Attributes", "Function Attributes" and "Call Site Attributes".
const ATTRIBUTES: &str = "align alignstack allocalign allockind allocptr allocsize alwaysinline builtin byref byval
    captures cold convergent dead_on_return dead_on_unwind dereferenceable dereferenceable_or_null
    disable_sanitizer_instrumentation elementtype fn_ret_thunk_extern hot immarg inalloca initializes inlinehint inreg
    jumptable memory minsize mustprogress naked nest noalias nobuiltin nocallback nocf_check nocreateundeforpoison
    nodivergencesource noduplicate noext nofpclass nofree noimplicitfloat noinline nomerge nonlazybind nonnull noprofile
    norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync noundef nounwind null_pointer_is_valid
    optdebug optforfuzzing optnone optsize preallocated range readnone readonly returned returns_twice safestack
    sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_realtime
    sanitize_realtime_blocking sanitize_thread shadowcallstack signext skipprofile speculatable
    speculative_load_hardening sret ssp sspreq sspstrong strictfp swiftasync swifterror swiftself uwtable vscale_range
    willreturn writable writeonly zeroext";
/// The strings of the same sections.
const STRING_ATTRIBUTES: &str = "alloc-family alloc-variant-zeroed denormal-fp-math denormal-fp-math-f32 dontcall-error
    dontcall-warn frame-pointer indirect-tls-seg-refs modular-format no-inline-line-tables no-jump-tables
    no-stack-arg-probe nooutline patchable-function probe-stack stack-probe-size thunk vector-function-abi-variant
    warn-stack-size";
const ATTACHMENTS: &str = "absolute_symbol alias.scope align alloc_token annotation associated callback callee_type
    callees callsite captures dbg dereferenceable dereferenceable_or_null exclude fpmath func_sanitize implicit.ref
    invariant.group invariant.load irr_loop kcfi_type llvm.access.group llvm.licm.disable llvm.loop make.implicit memprof
    mmra noalias noalias.addrspace nofree nonnull nontemporal noundef pcsections prof range srcloc stack-protector tbaa
    tbaa.struct type unpredictable";
const NAMED_METADATA: &str =
    "llvm.dbg.cu llvm.dependent-libraries llvm.embedded.objects llvm.errno.tbaa llvm.linker.options llvm.module.flags";
const MODULE_FLAGS: &str = "frame-pointer, function_return_thunk_extern, uwtable, Objective-C Version,
    Objective-C Image Info Version, Objective-C Image Info Section, Objective-C Garbage Collection, Objective-C GC Only,
    short_wchar, short_enum, override-stack-alignment";
const BUNDLES: &str = "deopt funclet gc-transition preallocated gc-live clang.arc.attachedcall ptrauth kcfi convergencectrl deactivation-symbol";
const CONVENTIONS: &str =
    "ccc, fastcc, coldcc, ghccc, cc 11, anyregcc, preserve_mostcc, preserve_allcc, preserve_nonecc,
    cxx_fast_tlscc, tailcc, swiftcc, swifttailcc, cfguard_checkcc";
const PROPERTIES: &str = "section comdat align prefix prologue personality partition code_model externally_initialized";

fn assert_listed<'a>(category: Category, names: impl IntoIterator<Item = &'a str>) {
    let missing: Vec<_> = names.into_iter().filter(|name| category.listed(name.as_bytes()).is_none()).collect();
    assert!(missing.is_empty(), "the table lacks the {category:?} {missing:?}");
}

#[test]
fn all_that_the_language_reference_names_is_listed() {
    assert_listed(Category::Attribute, ATTRIBUTES.split_whitespace());
    assert_listed(Category::StringAttribute, STRING_ATTRIBUTES.split_whitespace());
    assert_listed(Category::Attachment, ATTACHMENTS.split_whitespace());
    assert_listed(Category::NamedMetadata, NAMED_METADATA.split_whitespace());
    assert_listed(Category::ModuleFlag, MODULE_FLAGS.split(',').map(str::trim));
    assert_listed(Category::Bundle, BUNDLES.split_whitespace());
    assert_listed(Category::Convention, CONVENTIONS.split(',').map(str::trim));
    assert_listed(Category::Property, PROPERTIES.split_whitespace());
}

#[test]
fn all_that_the_readers_know_is_listed() {
    assert_listed(Category::Attribute, AttributeKind::ALL.iter().map(|kind| kind.keyword()));
    assert_listed(Category::Property, Sanitizer::ALL.iter().map(|mark| mark.keyword()));
    assert_listed(Category::Property, DllStorage::ALL.iter().map(|storage| storage.keyword()));
    let metadata = Context::default().metadata;
    let names = metadata.attachment_kinds().map(|kind| str::from_utf8(metadata.attachment_name(kind)).unwrap());
    assert_listed(Category::Attachment, names);
}

#[test]
fn no_keyword_is_misspelt() {
    for ((category, name), _) in entries() {
        let is_known = match category {
            Category::Attribute => AttributeKind::from_keyword(name).is_some(),
            Category::Convention => Convention::from_keyword(name).is_some() || name.starts_with(b"cc "),
            _ => true,
        };
        assert!(is_known, "{}", name.escape_ascii());
    }
}

#[test]
fn no_name_has_two_rows() {
    let mut seen = rustc_hash::FxHashSet::default();
    entries().for_each(|(key, _)| assert!(seen.insert(key), "{}", key.1.escape_ascii()));
}

#[test]
fn each_hint_has_a_reason() {
    for row in table::ALL.iter().flat_map(|&(_, rows)| rows) {
        let is_hint_somewhere = row.implemented | row.refused != Targets::all();
        assert_eq!(is_hint_somewhere, !row.reason.is_empty(), "{:?}", row.names);
    }
}
