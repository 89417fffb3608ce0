//! The records of the module block: its header, comdats and globals.

use bezoar_ir::{
    Comdat, ComdatData, Constant, Context, Convention, DataLayout, Error, Function, Global, GlobalData, GlobalKind, Id,
    Result, Text, Type, Value, Variable,
};

use super::reader::{Tables, mismatch};
use super::record::{self, Record, look_up, unknown};
use crate::codes::{self, MODULE_VERSION, call, module};

/// Where a global keeps a constant.
#[derive(Clone, Copy)]
pub(super) enum ConstantField {
    /// The initialiser, aliasee or resolver.
    Own,
    Prologue,
    Prefix,
    Personality,
}

#[derive(Default)]
pub(super) struct Globals {
    /// The first values of the module.
    pub values: Vec<(Value, Type)>,
    /// The functions that have bodies, in the order of those.
    pub defined: Vec<Global>,
    /// The numbers of the constants that globals note_constant, which are read after them.
    constant_fields: Vec<(Global, ConstantField, u64)>,
    sections: Vec<Text>,
    collectors: Vec<Text>,
}

/// Reads a record about the module as a whole, and passes over others.
pub(super) fn read_header(context: &mut Context, layout: &mut String, record: Record<'_>) -> Result<()> {
    let text = || String::from_utf8(record::bytes(record.fields)).map_err(|_| Error::unplaced("a string is not UTF-8"));
    match record.code {
        module::VERSION if record.fields != [MODULE_VERSION] => return Err(Error::unplaced("the format is too old")),
        module::TRIPLE => context.triple = text()?,
        module::DATA_LAYOUT => *layout = DataLayout::parse(&text()?).map_err(Error::unplaced)?.text().to_owned(),
        module::SOURCE_FILENAME => context.source_filename = record::bytes(record.fields).into(),
        module::ASSEMBLY => {
            (context.assembly, context.assembly_position) = (record::bytes(record.fields), record.position);
            if context.assembly.last().is_some_and(|&last| last != b'\n') {
                context.assembly.push(b'\n');
            }
        }
        _ => {}
    }
    Ok(())
}

pub(super) struct GlobalReader<'a> {
    pub context: &'a mut Context,
    pub tables: &'a Tables,
    pub strings: &'a [u8],
    pub globals: Globals,
}

impl<'a> GlobalReader<'a> {
    pub fn record(&mut self, mut record: Record<'_>) -> Result<()> {
        let text = |context: &Context| context.intern(&record::bytes(record.fields));
        match record.code {
            module::SECTION_NAME => self.globals.sections.push(text(self.context)),
            module::COLLECTOR_NAME => self.globals.collectors.push(text(self.context)),
            module::COMDAT => {
                let (name, selection) =
                    (record::check_name(self.string(&mut record)?)?.into(), record.coded(&codes::COMDAT_SELECTIONS)?);
                self.context.comdats.push(ComdatData { name, selection });
            }
            module::VARIABLE => self.global(record, Self::variable)?,
            module::FUNCTION => self.global(record, Self::function)?,
            module::ALIAS | module::INDIRECT_FUNCTION => self.global(record, Self::alias)?,
            module::VERSION..=module::ASSEMBLY | module::NAMES_OFFSET | module::SOURCE_FILENAME | module::HASH => {}
            code => return Err(unknown("record of a module", code)),
        }
        Ok(())
    }

    fn global(
        &mut self,
        mut record: Record<'_>,
        read: fn(&mut Self, &mut Record<'_>, &mut GlobalData) -> Result<()>,
    ) -> Result<()> {
        let name = record::check_name(self.string(&mut record)?)?;
        if !name.is_empty() && self.context.globals.find(name).is_some() {
            return Err(Error::unplaced(format!("the name `@{}` is taken", name.escape_ascii())));
        }
        let mut data = GlobalData::new(name, Type::VOID, GlobalKind::Alias(Constant::NULL));
        data.position = record.position;
        read(self, &mut record, &mut data)?;
        data.dso_local &= !data.is_implicitly_dso_local();
        let ty = Type::pointer(data.address_space);
        self.globals.values.push((self.context.globals.add(data).into(), ty));
        Ok(())
    }

    /// The id that the global being read will get.
    fn current(&self) -> Global {
        Global::new(self.context.globals.id_count())
    }

    /// An offset and a length in the table of strings.
    fn string(&self, record: &mut Record<'_>) -> Result<&'a [u8]> {
        let (start, length) = (record.or_zero() as usize, record.or_zero() as usize);
        let string = self.strings.get(start..).and_then(|rest| rest.get(..length));
        string.ok_or_else(|| Error::unplaced("a name lies outside the table of strings"))
    }

    fn partition(&self, record: &mut Record<'_>) -> Result<Option<Text>> {
        Ok(Some(self.string(record)?).filter(|name| !name.is_empty()).map(|name| self.context.intern(name)))
    }

    fn comdat(&self, record: &mut Record<'_>) -> Result<Option<Comdat>> {
        match record.or_zero() {
            number if number > self.context.comdats.len() as u64 => Err(unknown("comdat", number)),
            number => Ok((number as usize).checked_sub(1).map(Comdat::new)),
        }
    }

    /// The number of a constant plus one, or zero for none.
    fn note_constant(&mut self, field: ConstantField, record: &mut Record<'_>) {
        let global = self.current();
        self.globals.constant_fields.extend(record.or_zero().checked_sub(1).map(|number| (global, field, number)));
    }

    fn variable(&mut self, record: &mut Record<'_>, data: &mut GlobalData) -> Result<()> {
        data.ty = self.tables.value_type(self.context, record)?;
        let bits = record.next()?;
        let mut variable = Variable { constant: bits & 1 != 0, ..Variable::default() };
        data.address_space = record::address_space(bits >> 2)?;
        self.note_constant(ConstantField::Own, record);
        data.linkage = record.coded(&codes::LINKAGES)?;
        data.align = record::alignment(record.next()?)?;
        data.section = optional_text(&self.globals.sections, record, "section")?;
        data.visibility = record.coded(&codes::VISIBILITIES)?;
        data.thread_local = record.coded(&codes::THREAD_LOCAL_MODELS)?;
        data.unnamed_address = record.coded(&codes::UNNAMED_ADDRESSES)?;
        variable.externally_initialised = record.or_zero() != 0;
        data.dll_storage = record.coded(&codes::DLL_STORAGES)?;
        data.comdat = self.comdat(record)?;
        let attributes = look_up(&self.tables.attribute_lists, record.or_zero(), "list of attributes")?;
        variable.attributes = self.context.attribute_list_data(attributes).function;
        data.dso_local = record.or_zero() != 0;
        data.partition = self.partition(record)?;
        let sanitizers = record.or_zero() as u8;
        variable
            .sanitizers
            .extend(codes::SANITIZERS.entries.iter().filter(|(bit, _)| sanitizers & bit != 0).map(|entry| entry.1));
        variable.code_model = record.coded(&codes::CODE_MODELS)?;
        data.kind = GlobalKind::Variable(variable);
        Ok(())
    }

    fn function(&mut self, record: &mut Record<'_>, data: &mut GlobalData) -> Result<()> {
        data.ty = self.tables.function_type(self.context, record)?;
        let convention = Convention((record.next()? & call::CONVENTION_MASK) as u16);
        let mut function = Function { convention, ..Function::default() };
        if record.next()? == 0 {
            self.globals.defined.push(self.current());
        }
        data.linkage = record.coded(&codes::LINKAGES)?;
        function.attributes = look_up(&self.tables.attribute_lists, record.next()?, "list of attributes")?;
        data.align = record::alignment(record.next()?)?;
        data.section = optional_text(&self.globals.sections, record, "section")?;
        data.visibility = record.coded(&codes::VISIBILITIES)?;
        function.garbage_collector = optional_text(&self.globals.collectors, record, "garbage collector")?;
        data.unnamed_address = record.coded(&codes::UNNAMED_ADDRESSES)?;
        self.note_constant(ConstantField::Prologue, record);
        data.dll_storage = record.coded(&codes::DLL_STORAGES)?;
        data.comdat = self.comdat(record)?;
        self.note_constant(ConstantField::Prefix, record);
        self.note_constant(ConstantField::Personality, record);
        data.dso_local = record.or_zero() != 0;
        data.address_space = record::address_space(record.or_zero())?;
        data.partition = self.partition(record)?;
        data.kind = GlobalKind::Function(function);
        Ok(())
    }

    fn alias(&mut self, record: &mut Record<'_>, data: &mut GlobalData) -> Result<()> {
        data.ty = self.tables.ty(record)?;
        data.address_space = record::address_space(record.next()?)?;
        self.globals.constant_fields.push((self.current(), ConstantField::Own, record.next()?));
        data.linkage = record.coded(&codes::LINKAGES)?;
        data.visibility = record.coded(&codes::VISIBILITIES)?;
        if record.code == module::ALIAS {
            data.dll_storage = record.coded(&codes::DLL_STORAGES)?;
            data.thread_local = record.coded(&codes::THREAD_LOCAL_MODELS)?;
            data.unnamed_address = record.coded(&codes::UNNAMED_ADDRESSES)?;
        } else {
            data.kind = GlobalKind::IndirectFunction(Constant::NULL);
        }
        data.dso_local = record.or_zero() != 0;
        data.partition = self.partition(record)?;
        Ok(())
    }
}

/// An index plus one, or zero for none.
fn optional_text(table: &[Text], record: &mut Record<'_>, what: &str) -> Result<Option<Text>> {
    record.or_zero().checked_sub(1).map(|index| look_up(table, index, what)).transpose()
}

impl Globals {
    /// Gives the globals their constants, out of all the module's `values`.
    pub fn fill_in(&self, context: &mut Context, values: &[(Value, Type)]) -> Result<()> {
        for &(global, field, number) in &self.constant_fields {
            let position = context.globals[global].position;
            let (value, ty) = look_up(values, number, "constant").map_err(|error| error.or_at(position))?;
            let constant = value.as_constant().expect("a module's values are constants");
            let data = &mut context.globals[global];
            let wanted = match (&mut data.kind, field) {
                (GlobalKind::Function(function), field) => {
                    *match field {
                        ConstantField::Prologue => &mut function.prologue,
                        ConstantField::Prefix => &mut function.prefix,
                        ConstantField::Personality | ConstantField::Own => &mut function.personality,
                    } = Some(constant);
                    ty
                }
                (GlobalKind::Variable(variable), _) => {
                    variable.initialiser = Some(constant);
                    data.ty
                }
                (GlobalKind::Alias(target) | GlobalKind::IndirectFunction(target), _) => {
                    *target = constant;
                    Type::pointer(data.address_space)
                }
            };
            if ty != wanted {
                return Err(mismatch(context, ty, wanted).or_at(position));
            }
        }
        Ok(())
    }
}
