//! Fat objects, which are what `-flto` makes: machine code, and its bitcode in a section that linkers leave out.
//!
//! To `ar`, `nm` and a link without `-flto`, such an object is an ordinary one. The section starts with a fingerprint of
//! the rest of the object. After `ld -r` or `objcopy`, the bitcode no longer tells the whole story; the fingerprint then
//! differs, and only the machine code counts.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use bezoar_driver::{Module, Options, Result, Session};
use bezoar_ir::{Attachment, AttachmentKind, Context, GlobalData, GlobalKind, Linkage, Variable};
use object::{File, Object, ObjectSection, ObjectSymbol, SectionKind};

/// Not LLVM's `.llvm.lto`: its plugin for `ar` and `nm` would read that, and fail if it is of an older release.
const SECTION: &str = ".bezoar.lto";
const FINGERPRINT_SIZE: usize = size_of::<u64>();

/// Optimises and compiles a module. One that might mean something else when merged with others gets no valid bitcode.
pub fn compile(session: &Session, module: &mut Module, runs_passes: bool) -> Result<Vec<u8>> {
    if runs_passes {
        session.optimise_before_link(module)?;
    }
    let bitcode = may_merge(&module.context, &session.options).then(|| session.to_bitcode(module)).transpose()?;
    if runs_passes {
        session.finish_optimising(module)?;
    }
    let Some(bitcode) = bitcode else { return session.compile(module) };
    embed(&mut module.context, &[&[0; FINGERPRINT_SIZE][..], &bitcode].concat());
    let mut object = session.compile(module)?;
    if let Some((offset, fingerprint)) = seal(&object, &module.context) {
        object[offset..][..FINGERPRINT_SIZE].copy_from_slice(&fingerprint);
    }
    Ok(object)
}

/// The bitcode that may stand for the whole of an object.
pub fn bitcode<'a>(object: &File<'a>) -> Option<&'a [u8]> {
    let (stated, bitcode) = object.section_by_name(SECTION)?.data().ok()?.split_first_chunk()?;
    (*stated == fingerprint(object)).then_some(bitcode)
}

/// The words of a text that could be the names of symbols.
pub fn identifiers(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric() && *byte != b'_').filter(|word| !word.is_empty())
}

/// The link knows nothing of a file's own options, nor what its assembly defines.
fn may_merge(context: &Context, options: &Options) -> bool {
    let has_own_options = options.exception_model.is_some() || options.keeps_zeros_in_data || options.uses_ctors;
    !has_own_options && options.features.is_empty() && context.assembly.is_empty()
}

fn embed(context: &mut Context, contents: &[u8]) {
    let value = context.bytes(contents);
    let variable = Variable { initialiser: Some(value), constant: true, ..Variable::default() };
    let mut data = GlobalData::new(SECTION.as_bytes(), context.constant_type(value), GlobalKind::Variable(variable));
    data.linkage = Linkage::Private;
    data.section = Some(context.intern(SECTION.as_bytes()));
    data.attachments.push(Attachment { kind: AttachmentKind::EXCLUDE, node: context.metadata.tuple(&[]) });
    context.globals.add(data);
}

/// Where the fingerprint goes, and its value. `None` if inline assembly names a symbol, which merging might rename or drop.
fn seal(object: &[u8], context: &Context) -> Option<(usize, [u8; FINGERPRINT_SIZE])> {
    let object = File::parse(object).ok()?;
    let words: HashSet<_> = context.inline_assemblies().flat_map(|assembly| identifiers(&assembly.template)).collect();
    if object.symbols().any(|symbol| symbol.name_bytes().is_ok_and(|name| words.contains(name))) {
        return None;
    }
    let (offset, _) = object.section_by_name(SECTION)?.file_range()?;
    Some((offset as usize, fingerprint(&object)))
}

/// Covers the sections and the global symbols, in any order.
fn fingerprint(object: &File<'_>) -> [u8; FINGERPRINT_SIZE] {
    let sections = object.sections().filter(|it| it.kind() != SectionKind::Metadata && it.name() != Ok(SECTION));
    let sections = sections.map(|it| hash((it.name_bytes().ok(), it.size(), it.data().ok())));
    let symbols = object.symbols().filter(ObjectSymbol::is_global);
    let symbols = symbols.map(|it| hash((it.name_bytes().ok(), it.is_weak(), it.is_undefined(), it.scope())));
    sections.chain(symbols).fold(0, u64::wrapping_add).to_le_bytes()
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
