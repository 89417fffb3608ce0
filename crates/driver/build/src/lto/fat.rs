//! Merges modules into one, hides what nothing outside it needs, and compiles that.
//!
//! The live globals are found by mark and sweep on the summaries, so dead code is never copied, verified or optimised.

use std::collections::BTreeMap;

use bezoar_driver::{Error, ErrorKind, Input, Module, Result, Session};
use bezoar_ir::{Context, Extraction, Global, Linkage, Stage};
use rustc_hash::{FxHashMap, FxHashSet};

use super::library::is_library_name;
use super::linkage;
use super::resolution::Symbols;
use super::summary::{Flags, Summarised, Symbol};
use crate::compiler::{Compiler, Exports};
use crate::inputs::{Fate, Member, Object, Unit};
use crate::messages::{self, Warning};

/// After so many merges have failed, each on one more unsupported module, the rest are not merged at all.
const MAX_ATTEMPTS: usize = 4;

/// What is taken of the modules, and what stays visible.
struct Plan<'a> {
    parts: Vec<Part>,
    /// The names that stay visible, each with whether it has to be defined even if the merged module has no use for it.
    visible: BTreeMap<&'a [u8], bool>,
}

/// The live globals of one module, by their indices.
struct Part {
    defined: Vec<u32>,
    declared: Vec<u32>,
    /// Local globals whose names assembly or the code generator may mean something else by.
    renamed: Vec<u32>,
}

/// The first module's member gets the object. An unsupported module is compiled on its own, where it is reported or
/// handed to the fallback, or else its machine code is used; the others are then merged again.
pub fn compile(
    compiler: &Compiler<'_>,
    members: &mut [Member],
    mut modules: Vec<Summarised>,
    exports: &Exports<'_>,
) -> Result<()> {
    for attempt in 1.. {
        let Some(first) = modules.first().map(|module| module.unit.member) else { break };
        let error = match merge(compiler, members, &modules, exports) {
            Ok(object) => {
                modules.iter().for_each(|module| members[module.unit.member].fate = Fate::Merged);
                members[first].fate = Fate::Compiled(object);
                break;
            }
            Err(error) => error,
        };
        let culprit = culprit(&error).filter(|&name| modules.iter().any(|module| module.unit.name == name));
        if error.kind != ErrorKind::Unsupported {
            let module = (compiler.describe)(culprit.unwrap_or(&members[first].name));
            return Err(messages::attribute(error, &module));
        }
        let gives_up = culprit.is_none() || attempt == MAX_ATTEMPTS;
        let left_out = modules.extract_if(.., |module| gives_up || culprit == Some(&module.unit.name));
        let units: Vec<Unit> = left_out.map(|it| it.unit).filter(|unit| members[unit.member].is_bitcode()).collect();
        compiler.compile_separately(members, &units)?;
        if gives_up {
            let warning = Warning::instead_of(error, "the modules were not merged");
            (compiler.report)(warning.into_diagnostic(&(compiler.describe)(&members[first].name)));
        }
    }
    Ok(())
}

/// The name of the module that an error points into.
fn culprit(error: &Error) -> Option<&str> {
    Some(error.diagnostics[0].main.location.as_ref()?.file())
}

fn merge(compiler: &Compiler<'_>, members: &[Member], modules: &[Summarised], exports: &Exports<'_>) -> Result<Object> {
    let plan = Plan::new(modules, &Outside::new(members, modules, exports));
    let parts: Vec<_> = modules.iter().map(|module| &module.unit).zip(&plan.parts).collect();
    let base = compiler.base_key().and(&("fat", &plan.visible));
    let key = parts.iter().fold(base, |key, (unit, part)| key.and(&(unit.hash.0, &part.defined, &part.renamed)));
    if let Some(object) = compiler.cached(key) {
        return Ok(object);
    }
    let load = |session: &mut Session| {
        let mut inputs = Vec::new();
        for &(unit, part) in &parts {
            inputs.push((session.add_input(&unit.name, unit.bytes.clone())?, unit, part));
        }
        let read = |(input, unit, part): &(Input, &Unit, &Part)| {
            let module = compiler.read_again(session, input)?;
            session.guard(Stage::on_module("extract"), || part.extract(&module, unit))
        };
        let live = compiler.jobs.map(&inputs, |(_, unit, _)| unit.bytes.len(), read)?;
        let mut module = session.merge(live.into_iter())?;
        plan.hide(&mut module.context);
        Ok(module)
    };
    compiler.jobs.run_for(parts.iter().map(|(unit, _)| unit.bytes.len()).sum(), || compiler.generate(key, &load))
}

/// What the rest of the link wants of the merged module.
struct Outside<'a> {
    /// The names that machine code and assembly define or use.
    names: FxHashSet<&'a [u8]>,
    /// Whether some object's symbols cannot be read.
    is_unknown: bool,
    exports: &'a Exports<'a>,
}

impl<'a> Outside<'a> {
    fn new(members: &'a [Member], modules: &'a [Summarised], exports: &'a Exports<'a>) -> Self {
        let mentions = modules.iter().flat_map(|module| &module.summary.mentions);
        let mut outside = Self { names: mentions.map(Vec::as_slice).collect(), is_unknown: false, exports };
        let merged: FxHashSet<usize> = modules.iter().map(|module| module.unit.member).collect();
        for (_, member) in members.iter().enumerate().filter(|(index, _)| !merged.contains(index)) {
            match member.contents().and_then(|bytes| Symbols::of_object(bytes)) {
                Some(symbols) => outside.names.extend(symbols.all()),
                None => outside.is_unknown |= member.name.ends_with(".o"),
            }
        }
        outside
    }

    fn may_mean(&self, name: &[u8]) -> bool {
        self.names.contains(name) || is_library_name(name)
    }

    /// `None` if the symbol can be hidden, and otherwise whether it must be defined.
    fn demand(&self, symbol: &Symbol) -> Option<bool> {
        if symbol.is(Flags::RETAINED) || self.may_mean(&symbol.name) {
            return Some(true);
        }
        // Nobody can count on another object for a `linkonce` definition.
        (self.is_unknown || (self.exports)(&symbol.name)).then_some(!symbol.is(Flags::LINK_ONCE))
    }
}

impl<'a> Plan<'a> {
    fn new(modules: &'a [Summarised], outside: &Outside<'_>) -> Self {
        let mut visible = BTreeMap::new();
        for symbol in modules.iter().flat_map(|module| &module.summary.symbols).filter(|it| it.is_offered()) {
            if let Some(is_required) = outside.demand(symbol) {
                *visible.entry(&*symbol.name).or_default() |= is_required;
            }
        }
        let roots = visible.iter().filter(|(_, is_required)| **is_required).map(|(&name, _)| name);
        let part = |(module, is_live): (&Summarised, Vec<bool>)| {
            let live_where = |test: &dyn Fn(&Symbol) -> bool| {
                let symbols = module.summary.symbols.iter().zip(0..);
                symbols.filter(|&(symbol, index)| is_live[index as usize] && test(symbol)).map(|it| it.1).collect()
            };
            Part {
                defined: live_where(&|symbol| symbol.is(Flags::DEFINED)),
                declared: live_where(&|symbol| !symbol.is(Flags::DEFINED)),
                renamed: live_where(&|symbol| symbol.is(Flags::LOCAL) && outside.may_mean(&symbol.name)),
            }
        };
        Self { parts: modules.iter().zip(mark(modules, roots)).map(part).collect(), visible }
    }

    /// A comdat stays visible as a whole.
    fn hide(&self, context: &mut Context) {
        let globals = context.globals.in_order();
        let demand = |context: &Context, global: Global| self.visible.get(context.globals[global].name()).copied();
        let visible = globals.iter().filter(|&&global| demand(context, global).is_some());
        let shared: FxHashSet<_> = visible.filter_map(|&global| linkage::comdat_of(context, global)).collect();
        for global in globals {
            let is_shared = linkage::comdat_of(context, global).is_some_and(|comdat| shared.contains(&comdat));
            let (demand, data) = (demand(context, global), &mut context.globals[global]);
            let is_elsewhere = data.is_declaration() || data.linkage == Linkage::AvailableExternally;
            match demand {
                Some(true) => linkage::retain(data),
                None if !is_shared && !is_elsewhere => linkage::internalise(data),
                _ => {}
            }
        }
    }
}

/// For each global of each module, whether `roots` lead to it. A name leads to all its definitions, among which linking
/// then chooses.
fn mark<'a>(modules: &'a [Summarised], roots: impl Iterator<Item = &'a [u8]>) -> Vec<Vec<bool>> {
    let mut definitions = FxHashMap::<&[u8], Vec<(usize, u32)>>::default();
    let mut comdats = FxHashMap::<(usize, u32), Vec<(usize, u32)>>::default();
    for (number, module) in modules.iter().enumerate() {
        for (symbol, index) in module.summary.symbols.iter().zip(0..) {
            if symbol.is(Flags::DEFINED) && !symbol.is(Flags::LOCAL) {
                definitions.entry(&symbol.name).or_default().push((number, index));
            }
            if let Some(comdat) = symbol.comdat {
                comdats.entry((number, comdat)).or_default().push((number, index));
            }
        }
    }
    let mut is_live: Vec<_> = modules.iter().map(|module| vec![false; module.summary.symbols.len()]).collect();
    let mut pending: Vec<_> = roots.filter_map(|name| definitions.remove(name)).flatten().collect();
    while let Some((number, index)) = pending.pop() {
        if is_live[number][index as usize] {
            continue;
        }
        is_live[number][index as usize] = true;
        let symbol = &modules[number].summary.symbols[index as usize];
        pending.extend(symbol.calls.iter().chain(&symbol.addresses).map(|&target| (number, target)));
        pending.extend(symbol.comdat.and_then(|comdat| comdats.remove(&(number, comdat))).unwrap_or_default());
        if !symbol.is(Flags::LOCAL) {
            pending.extend(definitions.remove(&*symbol.name).unwrap_or_default());
        }
    }
    is_live
}

impl Part {
    fn extract(&self, module: &Module, unit: &Unit) -> Module {
        let order = module.context.globals.in_order();
        let globals = |indices: &[u32]| indices.iter().map(|&index| order[index as usize]).collect::<Vec<_>>();
        let mut live = module.extract(&globals(&self.defined), &globals(&self.declared), Extraction::Replacement);
        for (global, &index) in live.context.globals.in_order().into_iter().zip(&self.defined) {
            if self.renamed.binary_search(&index).is_ok() {
                linkage::make_unique(&mut live.context, global, unit, index);
            }
        }
        live
    }
}
