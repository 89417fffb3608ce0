//! Global variables, aliases, comdats and the headers of functions.

use bezoar_ir::{
    AttributeSet, CodeModel, Comdat, ComdatData, ComdatSelection, DllStorage, Function, Global, GlobalData, GlobalKind,
    Linkage, Result, Sanitizer, Text, ThreadLocalModel, Type, UnnamedAddress, Variable, Visibility,
};
use smallvec::SmallVec;

use super::Skipping;
use super::outline::{BodyText, TopLevel};
use super::parser::Parser;
use super::symbols::Name;

/// The words that all kinds of global start with.
struct Prefix {
    /// `None` if it is left out.
    linkage: Option<Linkage>,
    dso_local: bool,
    visibility: Visibility,
    dll_storage: Option<DllStorage>,
}

impl Prefix {
    fn describe(&self, name: &Name<'_>, ty: Type, kind: GlobalKind) -> GlobalData {
        let mut data = GlobalData::new(name.text(), ty, kind);
        data.linkage = self.linkage.unwrap_or_default();
        (data.dso_local, data.visibility, data.dll_storage) = (self.dso_local, self.visibility, self.dll_storage);
        data
    }
}

fn linkage(word: &[u8]) -> Option<Linkage> {
    match word {
        b"linker_private" | b"linker_private_weak" => Some(Linkage::Private),
        b"linkonce_odr_auto_hide" => Some(Linkage::LinkOnceOdr),
        _ => Linkage::from_keyword(word),
    }
}

impl<'a> Parser<'a> {
    fn prefix(&mut self) -> Prefix {
        let linkage = self.keyword(linkage);
        let dso_local = !self.eat_word("dso_preemptable") && self.eat_word("dso_local");
        let visibility = self.keyword(Visibility::from_keyword).unwrap_or_default();
        Prefix { linkage, dso_local, visibility, dll_storage: self.keyword(DllStorage::from_keyword) }
    }

    fn global_name(&mut self, top: &mut TopLevel) -> Result<Name<'a>> {
        let start = self.at;
        let name = self.defined_name(b'@', "a name that starts with `@`")?.unwrap_or(Name::Number(top.next_number));
        if let Some(earlier) = self.symbols.globals.get(&name).filter(|symbol| symbol.defined) {
            return Err(self.redefinition(start, format_args!("`@{name}`"), earlier.position));
        }
        if let Name::Number(number) = name {
            top.next_number = top.next_number.max(number.saturating_add(1));
        }
        Ok(name)
    }

    fn define_global(
        &mut self,
        top: &mut TopLevel,
        name: &Name<'_>,
        at: usize,
        mut data: GlobalData,
    ) -> Result<Global> {
        let position = self.position(at);
        data.position = position;
        let global = match self.symbols.globals.get(name) {
            None => self.context.globals.request(name.text(), || data),
            Some(used) => {
                let (found, wanted) =
                    (Type::pointer(data.address_space), self.context.constant_type(used.meaning.into()));
                if found != wanted {
                    return Err(self.wrong_type(self.offset(used.position), &format!("`@{name}`"), found, wanted));
                }
                top.late_definitions.push((used.meaning, data));
                used.meaning
            }
        };
        self.symbols.defining().globals.set(name, global, position, true);
        top.order.push(global);
        Ok(global)
    }

    /// `@name = ...`
    pub fn variable_or_alias(&mut self, top: &mut TopLevel) -> Result<()> {
        let (start, name) = (self.at, self.global_name(top)?);
        self.expect(b'=')?;
        let prefix = self.prefix();
        let thread_local = self.thread_local()?;
        let unnamed_address = self.keyword(UnnamedAddress::from_keyword);
        let mut data = if self.eat_word("alias") {
            self.alias(&name, prefix, GlobalKind::Alias)?
        } else if self.eat_word("ifunc") {
            self.alias(&name, prefix, GlobalKind::IndirectFunction)?
        } else {
            self.variable(&name, &prefix)?
        };
        (data.thread_local, data.unnamed_address) = (thread_local, unnamed_address);
        let mut attachments = SmallVec::<[usize; 2]>::new();
        while self.eat(b',') {
            match self.peek() {
                b'!' => attachments.push(self.skip_attachment()?),
                _ => self.variable_property(&name, &mut data)?,
            }
        }
        let attributes = data.as_variable().map(|_| self.function_attributes()).transpose()?;
        let global = self.define_global(top, &name, start, data)?;
        top.attributes.extend(attributes.filter(|draft| !draft.is_empty()).map(|draft| (global, draft)));
        top.outline.attachments.extend(attachments.into_iter().map(|at| (global, at)));
        Ok(())
    }

    fn thread_local(&mut self) -> Result<Option<ThreadLocalModel>> {
        if !self.eat_word("thread_local") {
            return Ok(None);
        }
        if self.peek() != b'(' {
            return Ok(Some(ThreadLocalModel::GeneralDynamic));
        }
        self.parenthesised(|parser| parser.expect_keyword("a thread-local model", ThreadLocalModel::from_keyword))
            .map(Some)
    }

    fn variable(&mut self, name: &Name<'_>, prefix: &Prefix) -> Result<GlobalData> {
        let address_space = self.address_space()?.unwrap_or(0);
        // Older text has `unnamed_addr` after the address space.
        self.eat_word("unnamed_addr");
        let externally_initialised = self.eat_word("externally_initialized");
        let constant = self.eat_word("constant");
        if !constant && !self.eat_word("global") {
            return Err(self.expected("`global` or `constant`"));
        }
        let ty = self.value_type()?;
        let is_declaration = match prefix.linkage {
            Some(linkage) => matches!(linkage, Linkage::External | Linkage::ExternWeak),
            None => prefix.dll_storage == Some(DllStorage::Import),
        };
        let initialiser = if is_declaration { None } else { Some(self.constant(ty)?) };
        let variable = Variable { initialiser, constant, externally_initialised, ..Variable::default() };
        let mut data = prefix.describe(name, ty, GlobalKind::Variable(variable));
        data.address_space = address_space;
        Ok(data)
    }

    fn alias(
        &mut self,
        name: &Name<'_>,
        mut prefix: Prefix,
        kind: fn(bezoar_ir::Constant) -> GlobalKind,
    ) -> Result<GlobalData> {
        // Older text has the linkage here, and only the type of the pointer.
        prefix.linkage = self.keyword(linkage).or(prefix.linkage);
        let ty = self.ty()?;
        let (ty, target) = match self.pointee {
            Some(pointee) if self.peek() != b',' => (pointee, self.constant(ty)?),
            _ => {
                self.expect(b',')?;
                let is_untyped =
                    matches!(self.peek_word(), b"bitcast" | b"getelementptr" | b"addrspacecast" | b"inttoptr");
                (ty, if is_untyped { self.expression(Type::PTR)? } else { self.typed_constant()? })
            }
        };
        let mut data = prefix.describe(name, ty, kind(target));
        let address_space = self.context.constant_type(target).address_space();
        data.address_space = address_space.ok_or_else(|| self.error(self.at, "the target must be a pointer"))?;
        Ok(data)
    }

    fn variable_property(&mut self, name: &Name<'_>, data: &mut GlobalData) -> Result<()> {
        let allowed = data.as_variable().is_some() || self.is_at_word("partition");
        if allowed && self.placement(name, data)? {
            return Ok(());
        }
        match data.as_variable_mut() {
            Some(variable) if self.eat_word("code_model") => {
                let (start, model) = (self.at, self.string()?);
                let model =
                    CodeModel::from_keyword(&model).ok_or_else(|| self.error(start, "this is no code model"))?;
                variable.code_model = Some(model);
            }
            Some(variable) if let Some(sanitizer) = self.keyword(Sanitizer::from_keyword) => {
                variable.sanitizers.push(sanitizer);
                variable.sanitizers.sort_unstable();
                variable.sanitizers.dedup();
            }
            _ => return Err(self.expected("a property of a global, such as `align`")),
        }
        Ok(())
    }

    /// Reads a section, partition, comdat or alignment, if one comes next.
    fn placement(&mut self, name: &Name<'_>, data: &mut GlobalData) -> Result<bool> {
        let start = self.at;
        if self.eat_word("align") {
            data.align = Some(self.alignment()?);
        } else if self.eat_word("section") {
            data.section = self.text_unless_empty()?;
        } else if self.eat_word("partition") {
            data.partition = self.text_unless_empty()?;
        } else if self.eat_word("comdat") {
            let name = match self.peek() {
                b'(' => self.parenthesised(Self::comdat_name)?,
                _ if name.text().is_empty() => return Err(self.error(start, "an unnamed global must name its comdat")),
                _ => Name::Text(name.text().into()),
            };
            data.comdat = Some(self.comdat(&name, start));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn text_unless_empty(&mut self) -> Result<Option<Text>> {
        let text = self.string()?;
        Ok((!text.is_empty()).then(|| self.context.intern(&text)))
    }

    fn comdat_name(&mut self) -> Result<Name<'a>> {
        let (start, name) = (self.at, self.defined_name(b'$', "the name of a comdat")?);
        name.filter(|name| !name.text().is_empty()).ok_or_else(|| self.error(start, "a comdat needs a name"))
    }

    fn comdat(&mut self, name: &Name<'_>, at: usize) -> Comdat {
        let position = self.position(at);
        let symbols = self.symbols.defining();
        symbols.comdat_names.get(name).map(|symbol| symbol.meaning).unwrap_or_else(|| {
            let comdat = symbols.comdats.push(ComdatData { name: name.text().into(), selection: ComdatSelection::Any });
            symbols.comdat_names.set(name, comdat, position, false);
            comdat
        })
    }

    /// `$name = comdat ...`
    pub fn comdat_definition(&mut self) -> Result<()> {
        let (start, name) = (self.at, self.comdat_name()?);
        self.expect(b'=')?;
        self.expect_word("comdat")?;
        let selection = self.expect_keyword("a kind of comdat, such as `any`", |word| match word {
            b"noduplicates" => Some(ComdatSelection::NoDeduplicate),
            _ => ComdatSelection::from_keyword(word),
        })?;
        if let Some(earlier) = self.symbols.comdat_names.get(&name).filter(|symbol| symbol.defined) {
            return Err(self.redefinition(start, format_args!("the comdat `${name}`"), earlier.position));
        }
        let (comdat, position) = (self.comdat(&name, start), self.position(start));
        let symbols = self.symbols.defining();
        symbols.comdats[comdat].selection = selection;
        symbols.comdat_names.set(&name, comdat, position, true);
        Ok(())
    }

    /// Passes `!name !node`, and returns where it starts.
    fn skip_attachment(&mut self) -> Result<usize> {
        let start = self.at;
        self.metadata_name()?;
        self.skip_node()?;
        Ok(start)
    }

    fn skip_attachments(&mut self) -> Result<SmallVec<[usize; 2]>> {
        std::iter::from_fn(|| (self.peek() == b'!').then(|| self.skip_attachment())).collect()
    }

    /// What follows `declare`.
    pub fn function_declaration(&mut self, top: &mut TopLevel, start: usize) -> Result<()> {
        let attachments = self.skip_attachments()?;
        let function = self.function_header(top, start, &mut Vec::new())?;
        top.outline.attachments.extend(attachments.into_iter().map(|at| (function, at)));
        Ok(())
    }

    /// What follows `define`.
    pub fn function_definition(&mut self, top: &mut TopLevel, start: usize, skipping: Skipping) -> Result<()> {
        let mut parameter_names = Vec::new();
        let function = self.function_header(top, start, &mut parameter_names)?;
        top.outline.attachments.extend(self.skip_attachments()?.into_iter().map(|at| (function, at)));
        top.outline.bodies.push(BodyText { function, parameter_names, text: self.skip_body(skipping)? });
        Ok(())
    }

    fn function_header(
        &mut self,
        top: &mut TopLevel,
        start: usize,
        parameter_names: &mut Vec<usize>,
    ) -> Result<Global> {
        let prefix = self.prefix();
        let mut function = Function { convention: self.convention()?, ..Function::default() };
        let result_attributes = self.parameter_attributes(None)?;
        let result = self.result_type()?;
        let name = self.global_name(top)?;
        let (mut types, mut sets, mut variadic) = (SmallVec::<[_; 8]>::new(), SmallVec::<[_; 8]>::new(), false);
        self.expect(b'(')?;
        self.list(b')', |parser| {
            variadic = parser.ellipsis()?;
            if !variadic {
                types.push(parser.value_type()?);
                sets.push(parser.parameter_attributes(parser.pointee)?);
                parameter_names.push(parser.at);
                (parser.peek() == b'%').then(|| parser.name()).transpose()?;
            }
            Ok(())
        })?;
        function.attributes = self.context.attribute_list(AttributeSet::EMPTY, result_attributes, &sets);

        let ty = self.signature(start, result, &types, variadic)?;
        let mut data = prefix.describe(&name, ty, GlobalKind::Function(Function::default()));
        data.unnamed_address = self.keyword(UnnamedAddress::from_keyword);
        data.address_space = self.address_space()?.unwrap_or(self.context.data_layout().program_address_space);
        let attributes = self.function_attributes()?;
        while self.placement(&name, &mut data)? || self.function_property(&mut function)? {}
        data.kind = GlobalKind::Function(function);
        let global = self.define_global(top, &name, start, data)?;
        top.attributes.push((global, attributes));
        Ok(global)
    }

    fn function_property(&mut self, function: &mut Function) -> Result<bool> {
        if self.eat_word("gc") {
            function.garbage_collector = self.text_unless_empty()?;
        } else if self.eat_word("prefix") {
            function.prefix = Some(self.typed_constant()?);
        } else if self.eat_word("prologue") {
            function.prologue = Some(self.typed_constant()?);
        } else if self.eat_word("personality") {
            function.personality = Some(self.typed_constant()?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}
