//! Copies some of a module's globals into a new module, with only the types, constants and metadata that they need.

use rustc_hash::FxHashMap;

use super::import::{Importer, Structs};
use crate::*;

/// What an extracted module is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extraction {
    /// It takes the module's place, and so has its comdats, assembly and named metadata.
    Replacement,
    /// It is there besides the module, which goes on saying all that is not about these globals.
    Copy,
}

impl Module {
    /// The new module has the globals `defined` as they are, and then declarations of `declared`, in that order. Those
    /// must be all that the definitions refer to.
    pub fn extract(&self, defined: &[Global], declared: &[Global], extraction: Extraction) -> Module {
        let (from, is_replacement) = (&self.context, extraction == Extraction::Replacement);
        let mut new = Module { context: header(from, is_replacement), ..Module::default() };
        let mut originals: Vec<_> = defined.iter().map(|&global| from.globals[global].clone()).collect();
        originals.extend(declared.iter().map(|&global| declaration(from, global)));
        let linked: Vec<_> = originals.iter().map(|data| new.context.globals.add(data.clone())).collect();
        let mut mapping = SideTable::default();
        defined.iter().chain(declared).zip(&linked).for_each(|(&old, &new)| mapping[old] = Some(new));

        let mut structs = Structs::default();
        let mut importer = Importer::new(from, &new.context, &mapping, &mut structs);
        importer.empties_units = !is_replacement;
        for (&old, &linked) in defined.iter().zip(&linked) {
            new.bodies[linked] = self.bodies[old].clone();
            new.bodies[linked].iter_mut().for_each(|body| importer.body(body));
        }
        let copies: Vec<_> = originals.iter().zip(&linked).map(|(data, &it)| importer.global(data, it)).collect();
        let named = if is_replacement { importer.named_metadata() } else { Vec::new() };
        importer.finish();

        new.context.metadata.named = named;
        let mut comdats = FxHashMap::default();
        for ((original, mut copy), linked) in originals.iter().zip(copies).zip(linked) {
            if is_replacement && let Some(old) = original.comdat {
                let add = || new.context.comdats.push(from.comdats[old].clone());
                copy.comdat = Some(*comdats.entry(old).or_insert_with(add));
            }
            new.context.globals[linked] = copy;
        }
        new.unique_metadata();
        new
    }
}

fn header(from: &Context, has_assembly: bool) -> Context {
    let mut context = Context::default();
    (context.identifier, context.source_filename) = (from.identifier.clone(), from.source_filename.clone());
    context.triple.clone_from(&from.triple);
    context.set_data_layout(from.data_layout().clone());
    if has_assembly {
        (context.assembly, context.assembly_position) = (from.assembly.clone(), from.assembly_position);
    }
    context
}

/// How another module would declare a global.
fn declaration(context: &Context, global: Global) -> GlobalData {
    let data = &context.globals[global];
    if data.is_declaration() {
        return data.clone();
    }
    let kind = match &data.kind {
        &GlobalKind::Function(Function { convention, attributes, .. }) => {
            GlobalKind::Function(Function { convention, attributes, ..Function::default() })
        }
        GlobalKind::Variable(variable) => {
            let constant = variable.constant && !data.linkage.is_interposable();
            GlobalKind::Variable(Variable { initialiser: None, constant, ..variable.clone() })
        }
        _ if context.is_function_type(data.ty) => GlobalKind::Function(Function::default()),
        _ => GlobalKind::Variable(Variable::default()),
    };
    let mut declaration = data.clone();
    // A definition may be `dso_local` by way of a local alias, which no other object can name.
    (declaration.kind, declaration.linkage, declaration.dso_local) = (kind, Linkage::External, false);
    (declaration.comdat, declaration.attachments) = (None, Vec::new());
    declaration
}
