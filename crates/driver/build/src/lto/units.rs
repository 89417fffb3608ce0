//! Joins the codegen units of a Rust crate into the module that rustc would have made as one unit.
//!
//! rustc needs far less memory if it builds a crate's IR piece by piece. But each piece has its own copy of the inline
//! functions that it calls, and exports what the others call. Joining undoes both, before any time is spent on them.

use std::collections::BTreeMap;
use std::path::Path;

use bezoar_driver::{ErrorKind, Input, Module, Result, Session};
use bezoar_ir::{Context, GlobalData, GlobalKind, Linkage, Visibility};

use super::linkage;
use crate::compiler::Compiler;
use crate::inputs::{self, Fate, Member, Object, Unit};
use crate::messages;

/// What a definition is given while the units are linked, if it is to be local afterwards. Linking keeps one of each name.
const SHARED_BY_UNITS: (Linkage, Visibility) = (Linkage::LinkOnceOdr, Visibility::Hidden);

/// Joins the units of each crate in `group`. Those of a crate that bezoar cannot compile are left as they are.
pub fn join(compiler: &Compiler<'_>, members: &mut [Member], group: &[usize]) -> Result<()> {
    let mut crates = BTreeMap::<String, Vec<usize>>::new();
    for &index in group.iter().filter(|&&index| members[index].is_bitcode()) {
        if let Some(name) = crate_of(&members[index].name) {
            crates.entry(name.into()).or_default().push(index);
        }
    }
    for indices in crates.into_values().filter(|indices| indices.len() > 1) {
        let units = inputs::units(members, indices);
        let first = &units[0];
        match compile(compiler, &units) {
            Ok(object) => {
                units.iter().for_each(|unit| members[unit.member].fate = Fate::Merged);
                members[first.member].fate = Fate::Compiled(object);
            }
            Err(error) if error.kind == ErrorKind::Unsupported => {}
            Err(error) => return Err(messages::attribute(error, &(compiler.describe)(&first.name))),
        }
    }
    Ok(())
}

/// rustc calls a module `CRATE.UNIT.rcgu.o`.
pub fn crate_of(module: &str) -> Option<&str> {
    Path::new(module).file_name()?.to_str()?.strip_suffix(".rcgu.o")?.split('.').next()
}

fn compile(compiler: &Compiler<'_>, units: &[Unit]) -> Result<Object> {
    let key = units.iter().fold(compiler.base_key().and(&"units"), |key, unit| key.and(&unit.hash.0));
    if let Some(object) = compiler.cached(key) {
        return Ok(object);
    }
    let load = |session: &mut Session| {
        let add = |unit: &Unit| session.add_input(&unit.name, unit.bytes.clone());
        let inputs = units.iter().map(add).collect::<Result<Vec<_>>>()?;
        let mut module = session.merge(inputs.iter().map(|input| read(compiler, session, input)))?;
        for_each_global(&mut module.context, |data| {
            if (data.linkage, data.visibility) == SHARED_BY_UNITS {
                linkage::internalise(data);
            }
        });
        Ok(module)
    };
    compiler.jobs.run_for(units.iter().map(|unit| unit.bytes.len()).sum(), || compiler.generate(key, &load))
}

fn read(compiler: &Compiler<'_>, session: &Session, input: &Input) -> Result<Module> {
    let mut module = compiler.read(session, input)?;
    for_each_global(&mut module.context, |data| {
        if is_local_function(data) || is_private_to_crate(data) {
            (data.linkage, data.visibility) = SHARED_BY_UNITS;
        }
    });
    Ok(module)
}

fn for_each_global(context: &mut Context, change: impl Fn(&mut GlobalData)) {
    for global in context.globals.in_order() {
        change(&mut context.globals[global]);
    }
}

/// Within a crate, the local functions of one name are copies of each other.
fn is_local_function(data: &GlobalData) -> bool {
    data.linkage == Linkage::Internal && matches!(data.kind, GlobalKind::Function(_))
}

/// rustc hides what no other crate can name, and also the hooks of its runtime, such as the allocator and the panic
/// handler. Those have plain names, or belong to the made-up crate `__rustc`.
fn is_private_to_crate(data: &GlobalData) -> bool {
    let name = data.name();
    let is_hook = name.windows(9).any(|part| part == b"7___rustc");
    let is_mangled = name.starts_with(b"_ZN") || name.starts_with(b"_R");
    let is_hidden = (data.linkage, data.visibility) == (Linkage::External, Visibility::Hidden);
    is_hidden && is_mangled && !is_hook && !data.is_declaration()
}
