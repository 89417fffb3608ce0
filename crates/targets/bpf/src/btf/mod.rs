//! `.BTF`, which describes the module's functions, variables and types to the loader and the kernel.

mod code;
mod table;

mod types;

use std::collections::BTreeMap;

use bezoar_asm::{Isa, Section, Symbol, Unit};
use bezoar_codegen::ModuleInfo;
use bezoar_codegen::debug_info::DebugInfo;
use bezoar_ir::{Align, AttachmentKind, DebugKind, DebugNode, Field, Global, GlobalData, Linkage, Result};

use self::table::{Kind, Record};
use self::types::Types;
use crate::debug_types;

const MAGIC: u64 = 0xeb9f;
const VERSION: u64 = 1;

// The linkages of functions and variables.
const STATIC: u32 = 0;
const GLOBAL: u32 = 1;
const EXTERNAL: u32 = 2;

/// A function whose code has been written.
pub struct Compiled {
    pub global: Global,
    pub start: Symbol,
    /// Each instruction that the loader changes, with the global that says how.
    pub relocations: Vec<(Symbol, Global)>,
    /// Whether it is called in another way than its type says, so that the verifier can only check it with its callers.
    pub is_altered: bool,
}

/// A variable or an external function in a section.
struct Entry {
    number: u32,
    /// `None` for what is not defined here.
    symbol: Option<Symbol>,
    size: u32,
}

struct Writer<'a> {
    module_info: &'a ModuleInfo<'a>,
    types: Types<'a>,
    sections: BTreeMap<Vec<u8>, Vec<Entry>>,
}

pub fn write<I: Isa>(
    module_info: &ModuleInfo,
    functions: &[Compiled],
    debug_infos: &[DebugInfo],
    unit: &mut Unit<I>,
) -> Result<()> {
    let context = module_info.context;
    let has_relocations = functions.iter().any(|function| !function.relocations.is_empty());
    if !has_relocations
        && (!module_info.wants_debug_information() || context.metadata.named_operands("llvm.dbg.cu").is_empty())
    {
        return Ok(());
    }
    let mut writer = Writer { module_info, types: Types::new(context), sections: BTreeMap::new() };
    let numbers: Vec<u32> =
        functions.iter().map(|function| writer.function(function.global, function.is_altered)).collect();
    for global in context.globals.in_order() {
        let data = &context.globals[global];
        match (data.as_function(), writer.description(data)) {
            _ if data.is_declaration() && !module_info.is_referenced(global) => {}
            (Some(function), Some(_)) if !function.defined => {
                let entry = Entry { number: writer.function(global, false), symbol: None, size: 0 };
                writer.add_to_section(data.section.map(|name| context.text(name).into()), entry);
            }
            (None, Some(expression)) => writer.variable(global, expression)?,
            _ => {}
        }
    }
    code::write(module_info, &mut writer.types, functions.iter().zip(numbers), debug_infos, unit)?;
    writer.finish(unit);
    Ok(())
}

fn start<I: Isa>(name: &[u8], words: &[u32], unit: &mut Unit<I>) {
    unit.section(&Section::named(name));
    unit.align(4);
    unit.integer(2, MAGIC);
    unit.integer(1, VERSION);
    unit.integer(1, 0);
    [8 + 4 * words.len() as u32].iter().chain(words).for_each(|&word| unit.integer(4, word.into()));
}

impl<'a> Writer<'a> {
    fn description(&self, data: &GlobalData) -> Option<DebugNode<'a>> {
        self.module_info
            .context
            .metadata
            .as_debug(data.attachments.iter().find(|it| it.kind == AttachmentKind::DBG)?.node)
    }

    fn add_to_section(&mut self, section: Option<Vec<u8>>, entry: Entry) {
        if let Some(name) = section {
            self.sections.entry(name).or_default().push(entry);
        }
    }

    /// The loader wants every function described or none, so one without debug information gets `void (void)`.
    fn function(&mut self, global: Global, is_altered: bool) -> u32 {
        let (context, data) = (self.module_info.context, &self.module_info.context.globals[global]);
        let node = self.description(data).filter(|node| node.kind() == DebugKind::Subprogram);
        let retained = node
            .into_iter()
            .flat_map(|node| node.list(Field::RetainedNodes))
            .filter_map(|&it| context.metadata.as_debug(it?));
        let parameters: BTreeMap<_, _> =
            retained.filter_map(|it| Some(((it.number(Field::Argument) as usize).checked_sub(1)?, it))).collect();
        let name = |index: usize| {
            let stated =
                parameters.get(&index).map(|parameter| parameter.string(Field::Name)).filter(|name| !name.is_empty());
            stated.map(Vec::from).or_else(|| (!data.is_declaration()).then(|| format!("argument{index}").into()))
        };
        let types = node.and_then(|node| node.node(Field::Type)).map_or(&[][..], |ty| ty.list(Field::Types));
        let prototype = self.types.prototype(types, &name);
        let prototype = self.types.table.add(prototype);
        let is_local = data.linkage.is_local() || is_altered || node.is_none();
        let linkage = if data.is_declaration() {
            EXTERNAL
        } else if is_local {
            STATIC
        } else {
            GLOBAL
        };
        let source_name = node.map_or(&[][..], |node| node.string(Field::Name));
        let name = if data.linkage.is_local() && !source_name.is_empty() { source_name } else { data.name() };
        let name = self.types.table.identifier(name);
        let number =
            self.types.table.add(Record { count: linkage as usize, ..Record::new(Kind::Function, name, prototype) });
        if let Some(node) = node {
            self.types.add_tags(node, number, None);
        }
        parameters
            .iter()
            .filter(|it| it.0 + 1 < types.len())
            .for_each(|(&index, &parameter)| self.types.add_tags(parameter, number, Some(index)));
        number
    }

    fn variable(&mut self, global: Global, expression: DebugNode<'a>) -> Result<()> {
        let (context, data) = (self.module_info.context, &self.module_info.context.globals[global]);
        let Some(variable) = expression.node(Field::Variable) else { return Ok(()) };
        let size = context.alloc_size(data.ty) as u32;
        let value = data.as_variable().and_then(|variable| variable.initialiser);
        // The optimiser may have split a variable, or shrunk it.
        let described = debug_types::resolved(variable.node(Field::Type)).map_or(0, |ty| ty.number(Field::Size) / 8);
        if data.linkage == Linkage::Private || (value.is_some() && (size == 0 || described > size.into())) {
            return Ok(());
        }
        let linkage = if value.is_none() {
            EXTERNAL
        } else if data.linkage.is_local() {
            STATIC
        } else {
            GLOBAL
        };
        let (name, ty) = (self.types.table.identifier(data.name()), self.types.number(variable.reference(Field::Type)));
        let number = self.types.table.add(Record { rest: vec![linkage], ..Record::new(Kind::Variable, name, ty) });
        self.types.add_tags(variable, number, None);
        let section = match value {
            Some(value) => {
                Some(self.module_info.data_section(global, value, data.align.unwrap_or(Align::ONE))?.name.into_owned())
            }
            None => data.section.map(|name| context.text(name).into()),
        };
        self.add_to_section(section, Entry { number, symbol: value.map(|_| self.module_info.symbol(global)), size });
        Ok(())
    }

    /// The loader fills in the sizes of sections.
    fn finish<I: Isa>(mut self, unit: &mut Unit<I>) {
        self.types.complete();
        let table = &mut self.types.table;
        let sections: Vec<_> = self
            .sections
            .iter()
            .map(|(name, entries)| {
                (Record { count: entries.len(), ..Record::new(Kind::Section, table.string(name), 0) }, entries)
            })
            .collect();
        let words = table
            .records
            .iter()
            .map(|record| 3 + record.rest.len())
            .chain(sections.iter().map(|it| 3 + 3 * it.1.len()));
        let size = 4 * words.sum::<usize>() as u32;
        start(b".BTF", &[0, size, size, table.strings.len() as u32], unit);
        for record in &table.records {
            record.header().iter().chain(&record.rest).for_each(|&word| unit.integer(4, word.into()));
        }
        for (record, entries) in sections {
            record.header().into_iter().for_each(|word| unit.integer(4, word.into()));
            for entry in entries {
                unit.integer(4, entry.number.into());
                unit.address(4, entry.symbol.map_or(0.into(), bezoar_asm::Expression::from));
                unit.integer(4, entry.size.into());
            }
        }
        table.strings.split_inclusive(|&byte| byte == 0).for_each(|string| unit.bytes(string));
    }
}
