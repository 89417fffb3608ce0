//! The records of comdats and globals.

use bezoar_ir::{Comdat, Function, GlobalData, GlobalKind, Text, Variable};

use super::fields::alignment;
use super::numbering::{Numbering, Numbers, attributes_of};
use super::stream::Stream;
use crate::codes::{self, module};

/// Says that a variable's record has the type of its value.
const STATES_TYPE: u64 = 2;

struct Writer<'a> {
    numbering: &'a Numbering<'a>,
    strings: Vec<u8>,
    sections: Numbers<Text>,
    collectors: Numbers<Text>,
    comdats: Numbers<Comdat>,
}

/// Gives the table of strings.
pub fn write(numbering: &Numbering<'_>, stream: &mut Stream) -> Vec<u8> {
    let (context, (strings, sections, collectors, comdats)) = (numbering.context, Default::default());
    let mut writer = Writer { numbering, strings, sections, collectors, comdats };
    for data in numbering.globals.iter().map(|&global| &context.globals[global]) {
        data.section
            .filter(|&name| writer.sections.add(name))
            .inspect(|&name| stream.text(module::SECTION_NAME, context.text(name)));
        let collector = data.as_function().and_then(|function| function.garbage_collector);
        collector
            .filter(|&name| writer.collectors.add(name))
            .inspect(|&name| stream.text(module::COLLECTOR_NAME, context.text(name)));
        if let Some(comdat) =
            data.comdat.filter(|&comdat| writer.comdats.add(comdat)).map(|comdat| &context.comdats[comdat])
        {
            stream.record(
                module::COMDAT,
                &[&writer.string(&comdat.name)[..], &[codes::COMDAT_SELECTIONS.code(comdat.selection)]].concat(),
            );
        }
        let (name, partition) =
            (writer.string(data.name()), writer.string(data.partition.map_or(b"", |name| context.text(name))));
        let (code, fields) = match &data.kind {
            GlobalKind::Variable(variable) => (module::VARIABLE, writer.variable(data, variable, partition)),
            GlobalKind::Function(function) => (module::FUNCTION, writer.function(data, function, partition)),
            GlobalKind::Alias(_) => (module::ALIAS, writer.alias(data, partition)),
            GlobalKind::IndirectFunction(_) => (module::INDIRECT_FUNCTION, writer.alias(data, partition)),
        };
        stream.record(code, &[&name[..], &[numbering.ty(data.ty)], &fields].concat());
    }
    writer.strings
}

impl Writer<'_> {
    fn string(&mut self, text: &[u8]) -> [u64; 2] {
        self.strings.extend(text);
        [self.strings.len() - text.len(), text.len()].map(|number| number as u64)
    }

    fn attributes(&self, data: &GlobalData) -> u64 {
        self.numbering.attribute_lists.of(attributes_of(self.numbering.context, data))
    }

    fn variable(&self, data: &GlobalData, variable: &Variable, partition: [u64; 2]) -> Vec<u64> {
        vec![
            u64::from(data.address_space) << 2 | STATES_TYPE | u64::from(variable.constant),
            self.numbering.values.biased(variable.initialiser),
            codes::LINKAGES.code(data.linkage),
            alignment(data.align),
            self.sections.biased(data.section),
            codes::VISIBILITIES.code(data.visibility),
            codes::THREAD_LOCAL_MODELS.code(data.thread_local),
            codes::UNNAMED_ADDRESSES.code(data.unnamed_address),
            variable.externally_initialised.into(),
            codes::DLL_STORAGES.code(data.dll_storage),
            self.comdats.biased(data.comdat),
            self.attributes(data),
            data.is_dso_local().into(),
            partition[0],
            partition[1],
            variable.sanitizers.iter().fold(0, |bits, &sanitizer| bits | codes::SANITIZERS.code(sanitizer)),
            codes::CODE_MODELS.code(variable.code_model),
        ]
    }

    fn function(&self, data: &GlobalData, function: &Function, partition: [u64; 2]) -> Vec<u64> {
        vec![
            function.convention.0.into(),
            (!function.defined).into(),
            codes::LINKAGES.code(data.linkage),
            self.attributes(data),
            alignment(data.align),
            self.sections.biased(data.section),
            codes::VISIBILITIES.code(data.visibility),
            self.collectors.biased(function.garbage_collector),
            codes::UNNAMED_ADDRESSES.code(data.unnamed_address),
            self.numbering.values.biased(function.prologue),
            codes::DLL_STORAGES.code(data.dll_storage),
            self.comdats.biased(data.comdat),
            self.numbering.values.biased(function.prefix),
            self.numbering.values.biased(function.personality),
            data.is_dso_local().into(),
            data.address_space.into(),
            partition[0],
            partition[1],
        ]
    }

    fn alias(&self, data: &GlobalData, partition: [u64; 2]) -> Vec<u64> {
        let (GlobalKind::Alias(target) | GlobalKind::IndirectFunction(target)) = data.kind else {
            unreachable!("the caller has looked")
        };
        let mut fields = vec![
            data.address_space.into(),
            self.numbering.values.of(target),
            codes::LINKAGES.code(data.linkage),
            codes::VISIBILITIES.code(data.visibility),
        ];
        if let GlobalKind::Alias(_) = data.kind {
            fields.extend([
                codes::DLL_STORAGES.code(data.dll_storage),
                codes::THREAD_LOCAL_MODELS.code(data.thread_local),
                codes::UNNAMED_ADDRESSES.code(data.unnamed_address),
            ]);
        }
        fields.extend([data.is_dso_local().into(), partition[0], partition[1]]);
        fields
    }
}
