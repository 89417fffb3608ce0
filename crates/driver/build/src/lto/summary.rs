//! What the other modules of a link need to know of one: its globals, their sizes, and what each refers to.
//!
//! A global is known by its index in the module's order. Only a module that passes the verifier has a summary.

use std::io;

use bezoar_driver::Result;
use bezoar_ir::AttributeKind::{AlwaysInline, Cold, Naked, NoInline, OptNone, PresplitCoroutine};
use bezoar_ir::{
    AttachmentKind, Body, ConstantKind, Context, Global, GlobalData, Id, Linkage, Module, SideTable, Stage,
};
use bezoar_opt::ReferenceWalker;
use bitflags::bitflags;
use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;

use super::linkage;
use crate::compiler::Compiler;
use crate::inputs::Unit;
use crate::key;

/// A larger constant is seldom read at a known place.
const MAX_IMPORTED_BYTES: u64 = 256;

pub struct Summarised {
    pub unit: Unit,
    pub summary: Summary,
}

pub struct Summary {
    pub flags: SummaryFlags,
    pub symbols: Vec<Symbol>,
    /// The names that the module may use behind the IR's back, as in assembly.
    pub mentions: Vec<Vec<u8>>,
}

pub struct Symbol {
    pub name: Vec<u8>,
    pub flags: Flags,
    /// In instructions.
    pub size: u32,
    pub comdat: Option<u32>,
    pub calls: Vec<u32>,
    /// The globals that it uses in any other way.
    pub addresses: Vec<u32>,
}

bitflags! {
    #[derive(Clone, Copy)]
    pub struct SummaryFlags: u8 {
        /// Its assembly defines symbols or names local ones, which other modules' code must not come between.
        const TIED_TO_ASSEMBLY = 1;
        const NO_BUILTINS = 1 << 1;
    }

    #[derive(Clone, Copy)]
    pub struct Flags: u16 {
        const FUNCTION = 1;
        /// It has a body or a value, if only an `available_externally` one.
        const DEFINED = 1 << 1;
        const LOCAL = 1 << 2;
        const LINK_ONCE = 1 << 3;
        const AVAILABLE_EXTERNALLY = 1 << 4;
        /// An ordinary external definition.
        const STRONG = 1 << 5;
        const EXTERN_WEAK = 1 << 6;
        /// The linker or the code generator looks for it.
        const RETAINED = 1 << 7;
        /// Another module may have a copy of its body or value, and has use for one.
        const IMPORTABLE = 1 << 8;
        /// No other object could refer to it by name.
        const PINNED = 1 << 9;

        /// Its own module drops it unless that uses it.
        const DISCARDABLE = Self::LOCAL.bits() | Self::LINK_ONCE.bits() | Self::AVAILABLE_EXTERNALLY.bits();
    }
}

impl Symbol {
    /// Whether it has any of `flags`.
    pub fn is(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    /// Whether its module's object may offer it to others.
    pub fn is_offered(&self) -> bool {
        self.is(Flags::DEFINED) && !self.is(Flags::LOCAL | Flags::AVAILABLE_EXTERNALLY)
    }
}

/// `None` for a module that cannot be read or is invalid. Compiling it will tell why.
pub fn of_each(compiler: &Compiler<'_>, units: &[Unit]) -> Result<Vec<Option<Summary>>> {
    let (base, cache) = (compiler.base_key().and(&"summary"), compiler.usable_cache());
    let cached = |unit: &Unit| borsh::from_slice(&cache?.get(base.and(&unit.hash.0))?.result).ok();
    let mut summaries: Vec<Option<Summary>> = units.iter().map(cached).collect();
    let missing: Vec<usize> = (0..units.len()).filter(|&index| summaries[index].is_none()).collect();
    let make = |&index: &usize| {
        let summary = read(compiler, &units[index]).ok()?;
        cache.inspect(|cache| _ = cache.put(base.and(&units[index].hash.0), &key::encode(&summary), &[]));
        Some(summary)
    };
    for (&index, summary) in missing.iter().zip(compiler.jobs.map(&missing, |&it| units[it].bytes.len(), make)?) {
        summaries[index] = summary;
    }
    Ok(summaries)
}

fn read(compiler: &Compiler<'_>, unit: &Unit) -> Result<Summary> {
    let mut session = compiler.quiet_session();
    let module = unit.read(&mut session)?;
    session.guard(Stage::on_module("summarise"), || Summary::new(&module))
}

impl Summary {
    fn new(module: &Module) -> Self {
        let (context, globals) = (&module.context, module.context.globals.in_order());
        let mut indices = SideTable::default();
        globals.iter().zip(0..).for_each(|(&global, index)| indices[global] = index);
        let mut symbols: Vec<_> = globals.par_iter().map(|&global| Symbol::new(module, global, &indices)).collect();
        for list in ["llvm.used", "llvm.compiler.used"].iter().filter_map(|it| context.globals.find(it.as_bytes())) {
            for index in symbols[indices[list] as usize].addresses.clone() {
                symbols[index as usize].flags |= Flags::RETAINED;
            }
        }
        let mentions = mentions(context, &symbols);
        let is_local =
            |name: &Vec<u8>| context.globals.find(name).is_some_and(|it| context.globals[it].linkage.is_local());
        let forbids_builtins = |(function, _): &(Global, &Body)| {
            context.function_attributes(context.function(*function).attributes).string("no-builtins").is_some()
        };
        let mut flags = SummaryFlags::empty();
        flags.set(SummaryFlags::TIED_TO_ASSEMBLY, !only_declares(&context.assembly) || mentions.iter().any(is_local));
        flags.set(SummaryFlags::NO_BUILTINS, module.definitions().iter().any(forbids_builtins));
        Self { flags, symbols, mentions }
    }
}

/// The words of all assembly, and the names that a leading `\x01` keeps from being mangled.
fn mentions(context: &Context, symbols: &[Symbol]) -> Vec<Vec<u8>> {
    let texts = context.inline_assemblies().map(|assembly| &*assembly.template).chain([&*context.assembly]);
    let words = texts.flat_map(|text| text.split(|byte| !byte.is_ascii_alphanumeric() && !b"_.".contains(byte)));
    let literal = symbols.iter().filter_map(|symbol| symbol.name.strip_prefix(b"\x01"));
    let mut mentions: Vec<_> = words.chain(literal).filter(|word| !word.is_empty()).map(Vec::from).collect();
    mentions.sort_unstable();
    mentions.dedup();
    mentions
}

/// Whether assembly is all `.globl` lines, such as the one that `<iostream>` puts into every module.
fn only_declares(assembly: &[u8]) -> bool {
    let mut lines = assembly.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines.all(|line| line.is_empty() || (line.starts_with(b".globl ") && !line.contains(&b';')))
}

/// What a definition refers to.
#[derive(Default)]
struct References {
    calls: Vec<Global>,
    addresses: Vec<Global>,
    has_assembly: bool,
}

impl References {
    fn of(context: &Context, global: Global, body: Option<&Body>) -> Self {
        let (mut found, mut walker) = (Self::default(), ReferenceWalker::new(context));
        walker.in_definition(global, &mut |named| found.addresses.push(named));
        let (table, associated) = (&context.metadata, context.globals[global].attachment(AttachmentKind::ASSOCIATED));
        found.addresses.extend(associated.and_then(|node| table.as_constant(table.operand(node, 0)?)?.as_global()));
        let Some(body) = body else { return found };
        for inst in body.all_insts() {
            let mut operands = body.operands(inst);
            if body.op(inst).call_site().is_some()
                && let Some(callee) = operands[0].as_constant()
            {
                found.has_assembly |= matches!(context.constant_kind(callee), ConstantKind::InlineAssembly(_));
                if let Some(callee) = callee.as_global() {
                    found.calls.push(callee);
                    operands = &operands[1..];
                }
            }
            for constant in operands.iter().filter_map(|operand| operand.as_constant()) {
                walker.in_constant(constant, &mut |named| found.addresses.push(named));
            }
        }
        found
    }
}

impl Symbol {
    fn new(module: &Module, global: Global, indices: &SideTable<Global, u32>) -> Self {
        let (context, body) = (&module.context, module.bodies[global].as_ref());
        let (data, references) = (&context.globals[global], References::of(context, global, body));
        let comdat = linkage::comdat_of(context, global);
        let has_labels = body.is_some_and(|body| !body.addressed_blocks.is_empty());
        let is_fixed =
            has_labels || references.has_assembly || data.section.is_some() || context.is_interposable(global);
        let mut flags = of_linkage(data);
        flags.set(Flags::IMPORTABLE, !is_fixed && is_worth_copying(context, data, &references));
        // A local member goes when its comdat loses, and a function that must be inlined may exist nowhere.
        let may_vanish = (data.linkage.is_local() && comdat.is_some())
            || (data.linkage == Linkage::AvailableExternally
                && data.as_function().is_some_and(|it| context.function_attributes(it.attributes).has(AlwaysInline)));
        flags.set(Flags::PINNED, has_labels || may_vanish);
        let numbered = |globals: Vec<Global>| {
            let mut numbers: Vec<u32> = globals.into_iter().map(|global| indices[global]).collect();
            numbers.sort_unstable();
            numbers.dedup();
            numbers
        };
        Self {
            name: data.name().into(),
            flags,
            size: body.map_or(0, |body| body.all_insts().count() as u32),
            comdat: comdat.map(|comdat| comdat.index() as u32),
            calls: numbered(references.calls),
            addresses: numbered(references.addresses),
        }
    }
}

fn of_linkage(data: &GlobalData) -> Flags {
    let mut flags = match data.linkage {
        Linkage::ExternWeak => Flags::EXTERN_WEAK,
        _ if data.is_declaration() => Flags::empty(),
        Linkage::External => Flags::STRONG,
        Linkage::Private | Linkage::Internal => Flags::LOCAL,
        Linkage::LinkOnce | Linkage::LinkOnceOdr => Flags::LINK_ONCE,
        Linkage::AvailableExternally => Flags::AVAILABLE_EXTERNALLY,
        Linkage::Appending => Flags::RETAINED,
        Linkage::Weak | Linkage::WeakOdr | Linkage::Common => Flags::empty(),
    };
    flags.set(Flags::DEFINED, !data.is_declaration());
    flags.set(Flags::FUNCTION, data.as_function().is_some());
    // A program may walk a section from end to end, and other modules may spell a name without its `\x01`.
    if (data.section.is_some() && !data.linkage.is_discardable()) || data.name().starts_with(b"\x01") {
        flags |= Flags::RETAINED;
    }
    flags
}

/// Whether it is a function that may be inlined, or a small constant that holds no address.
fn is_worth_copying(context: &Context, data: &GlobalData, references: &References) -> bool {
    if let Some(function) = data.as_function() {
        let attributes = context.function_attributes(function.attributes);
        let obstacles = [NoInline, OptNone, Naked, Cold, PresplitCoroutine];
        return function.defined && !obstacles.into_iter().any(|kind| attributes.has(kind));
    }
    let is_known = data.as_variable().is_some_and(|it| it.constant && !it.externally_initialised);
    is_known
        && !data.is_declaration()
        && references.addresses.is_empty()
        && context.alloc_size(data.ty) <= MAX_IMPORTED_BYTES
}

impl BorshSerialize for Summary {
    fn serialize<W: io::Write>(&self, writer: &mut W) -> io::Result<()> {
        (self.flags.bits(), &self.symbols, &self.mentions).serialize(writer)
    }
}

impl BorshDeserialize for Summary {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        let (flags, symbols, mentions) = BorshDeserialize::deserialize_reader(reader)?;
        Ok(Self { flags: SummaryFlags::from_bits_retain(flags), symbols, mentions })
    }
}

impl BorshSerialize for Symbol {
    fn serialize<W: io::Write>(&self, writer: &mut W) -> io::Result<()> {
        (&self.name, self.flags.bits(), self.size, self.comdat, &self.calls, &self.addresses).serialize(writer)
    }
}

impl BorshDeserialize for Symbol {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        let (name, flags, size, comdat, calls, addresses) = BorshDeserialize::deserialize_reader(reader)?;
        Ok(Self { name, flags: Flags::from_bits_retain(flags), size, comdat, calls, addresses })
    }
}
