//! Link-time optimisation. All decisions are taken on cached summaries, so a module is read only to be compiled.
//!
//! Only the modules that the link is sure to need take part. The rest are left as bitcode, for the caller to compile
//! one by one, and stay in their archives. So the linker can still take any of them, for reasons that we cannot see.

mod fat;
mod import;
mod library;
mod linkage;
mod resolution;
mod summary;
mod thin;
mod units;

use bezoar_driver::{Level, Result};

use self::resolution::Symbols;
use self::summary::{Summarised, SummaryFlags};
use crate::compiler::{Compiler, Exports};
use crate::inputs::{self, Member, Unit};

/// Joins the units of each Rust crate in `group`, and imports among the modules that are left.
pub fn units(compiler: &Compiler<'_>, members: &mut [Member], group: Vec<usize>) -> Result<()> {
    units::join(compiler, members, &group)?;
    local(compiler, members, group)
}

/// Imports among the modules of `group`. They stay where they are.
pub fn local(compiler: &Compiler<'_>, members: &mut [Member], mut group: Vec<usize>) -> Result<()> {
    group.retain(|&index| members[index].is_bitcode());
    if group.len() < 2 || compiler.options.level == Level::O0 {
        return Ok(());
    }
    let modules = take_part(compiler, members, group)?;
    thin::compile(compiler, members, &modules)
}

pub fn thin(compiler: &Compiler<'_>, members: &mut [Member]) -> Result<()> {
    if compiler.options.level == Level::O0 {
        return Ok(());
    }
    let mut modules = take_part(compiler, members, (0..members.len()).collect())?;
    let is_needed = resolution::needed(members, &modules);
    modules.retain(|module| is_needed[module.unit.member]);
    // Once its functions are inlined elsewhere, nothing might make the linker take a member, and run its constructors.
    modules.iter().for_each(|module| members[module.unit.member].is_lazy = false);
    thin::compile(compiler, members, &modules)
}

pub fn fat(compiler: &Compiler<'_>, members: &mut [Member], exports: &Exports<'_>) -> Result<()> {
    let all = take_part(compiler, members, (0..members.len()).collect())?;
    let is_needed = resolution::needed(members, &all);
    let (mut modules, others): (Vec<_>, _) = all.into_iter().partition(|module| is_needed[module.unit.member]);
    // What they refer to must stay visible, and their objects say what that is.
    compiler.compile_separately(members, &others.into_iter().map(|it| it.unit).collect::<Vec<_>>())?;
    let needed: Vec<usize> = (0..members.len()).filter(|&index| is_needed[index]).collect();
    modules.extend(embedded(compiler, members, &needed)?);
    modules.sort_by_key(|module| module.unit.member);
    modules.iter().for_each(|module| members[module.unit.member].is_lazy = false);
    for index in needed {
        // The code that makes the linker take it may be dead.
        if members[index].contents().is_some_and(|bytes| resolution::acts_unasked(bytes)) {
            members[index].is_lazy = false;
        }
    }
    fat::compile(compiler, members, modules, exports)
}

/// The bitcode among `group` that can be optimised together. The rest is compiled now, and then counts as machine code.
fn take_part(compiler: &Compiler<'_>, members: &mut [Member], group: Vec<usize>) -> Result<Vec<Summarised>> {
    let (mut modules, mut loners) = (Vec::new(), Vec::new());
    let units = inputs::units(members, group);
    for (summary, unit) in summary::of_each(compiler, &units)?.into_iter().zip(units) {
        match summary.map(|summary| Summarised { unit: unit.clone(), summary }) {
            Some(module) if !stays_alone(&module) => modules.push(module),
            _ => loners.push(unit),
        }
    }
    compiler.compile_separately(members, &loners)?;
    Ok(modules)
}

fn stays_alone(Summarised { unit, summary }: &Summarised) -> bool {
    // A `no_builtins` crate implements what the code generator calls.
    let is_runtime = summary.flags.contains(SummaryFlags::NO_BUILTINS) && units::crate_of(&unit.name).is_some();
    is_runtime || summary.flags.contains(SummaryFlags::TIED_TO_ASSEMBLY)
}

/// The modules that lie inside the objects among `needed`, and can stand in for them.
fn embedded(compiler: &Compiler<'_>, members: &[Member], needed: &[usize]) -> Result<Vec<Summarised>> {
    let unit = |&index: &usize| {
        let member = &members[index];
        if !member.is_kept() || !bezoar_bitcode::is_archive(&member.bytes) || member.name.contains("compiler_builtins")
        {
            return None;
        }
        let inner = bezoar_bitcode::archive_members(&member.bytes).ok()?.pop()?;
        Some(Unit::new(index, &member.name, member.bytes.share(inner.bitcode)))
    };
    let units: Vec<_> = needed.iter().filter_map(unit).collect();
    let summaries = summary::of_each(compiler, &units)?;
    let modules = units.into_iter().zip(summaries).filter_map(|(unit, it)| Some(Summarised { unit, summary: it? }));
    // A partial link may have added code to the object.
    let is_whole = |module: &Summarised| {
        let object = Symbols::of_object(&members[module.unit.member].bytes);
        object.is_some_and(|object| Symbols::of_module(&module.summary).covers(&object))
    };
    Ok(modules.filter(|module| !stays_alone(module) && is_whole(module)).collect())
}
