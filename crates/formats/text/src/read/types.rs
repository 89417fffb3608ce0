//! Types, and the definitions of named ones.

use bezoar_ir::limits::{MAX_ADDRESS_SPACE, MAX_INTEGER_WIDTH};
use bezoar_ir::{FloatKind, Result, TargetType, Type, VectorType};
use bezoar_upgrade::checked_vector;
use smallvec::SmallVec;

use super::parser::Parser;
use super::symbols::{Name, NamedType, undefined_type};

type Types = SmallVec<[Type; 8]>;

impl Parser<'_> {
    /// Any type but `void`.
    #[inline]
    pub fn ty(&mut self) -> Result<Type> {
        let start = self.at;
        let ty = self.result_type()?;
        if ty == Type::VOID { Err(self.error(start, "only a function's result can be `void`")) } else { Ok(ty) }
    }

    /// Any type. A typed pointer is read as `ptr`, and leaves what it pointed to in `pointee`.
    #[inline]
    pub fn result_type(&mut self) -> Result<Type> {
        self.pointee = None;
        let ty = if self.eat_word("ptr") {
            Type::pointer(self.address_space()?.unwrap_or(0))
        } else if self.eat_word("i64") {
            Type::I64
        } else if self.eat_word("i32") {
            Type::I32
        } else if self.eat_word("i8") {
            Type::I8
        } else {
            self.rarer_type()?
        };
        let has_suffix = matches!(self.peek(), b'*' | b'(') || self.is_at_word("addrspace");
        if has_suffix { self.type_suffixes(ty) } else { Ok(ty) }
    }

    fn rarer_type(&mut self) -> Result<Type> {
        let composite = match self.peek() {
            b'%' => return self.named_type(),
            b'[' => self.nested(Self::array_type)?,
            b'<' | b'{' => match self.struct_fields()? {
                Some((fields, packed)) => self.context.struct_type(&fields, packed),
                None => self.nested(Self::vector_type)?,
            },
            b't' if self.eat_word("target") => self.nested(Self::target_type)?,
            _ => return self.simple_type(),
        };
        self.pointee = None;
        Ok(composite)
    }

    fn simple_type(&mut self) -> Result<Type> {
        let word = self.peek_word();
        let ty = match word {
            [b'i', b'0'..=b'9', ..] => {
                self.at += 1;
                return match self.unsigned::<u64>()? {
                    0 => Err(self.error(self.at, "an integer type has at least one bit")),
                    width if width <= MAX_INTEGER_WIDTH.into() => Ok(Type::int(width as u32)),
                    _ => Err(self.error(self.at, format_args!("an integer type has at most {MAX_INTEGER_WIDTH} bits"))),
                };
            }
            b"void" => Type::VOID,
            b"label" => Type::LABEL,
            b"metadata" => Type::METADATA,
            b"token" => Type::TOKEN,
            b"x86_amx" => Type::X86_AMX,
            b"x86_mmx" => self.context.vector_type(Type::I64, 1),
            _ => Type::float(FloatKind::from_keyword(word).ok_or_else(|| self.expected("a type"))?),
        };
        self.pass(word);
        Ok(ty)
    }

    /// The stars of typed pointers, and the parameters of function types.
    fn type_suffixes(&mut self, mut ty: Type) -> Result<Type> {
        loop {
            let space = self.address_space()?;
            if space.is_some() || self.peek() == b'*' {
                self.expect(b'*')?;
                self.pointee = Some(ty);
                ty = Type::pointer(space.unwrap_or(0));
            } else if self.peek() == b'(' {
                ty = self.nested(|parser| parser.function_type(ty))?;
                self.pointee = None;
            } else {
                return Ok(ty);
            }
        }
    }

    fn function_type(&mut self, result: Type) -> Result<Type> {
        let start = self.at;
        let (mut parameters, mut variadic) = (Types::new(), false);
        self.expect(b'(')?;
        self.list(b')', |parser| {
            variadic = parser.ellipsis()?;
            if !variadic {
                parameters.push(parser.value_type()?);
            }
            Ok(())
        })?;
        self.signature(start, result, &parameters, variadic)
    }

    pub fn signature(&self, at: usize, result: Type, parameters: &[Type], variadic: bool) -> Result<Type> {
        if result == Type::LABEL || result == Type::METADATA || self.context.is_function_type(result) {
            return Err(self.error(at, format_args!("a function cannot return {}", self.show(result))));
        }
        Ok(self.context.function_type(result, parameters, variadic))
    }

    /// Passes the `...` that ends a list of parameters.
    #[inline]
    pub fn ellipsis(&mut self) -> Result<bool> {
        let found = self.eat_text("...");
        if found && self.peek() != b')' { Err(self.expected("`)` after `...`")) } else { Ok(found) }
    }

    /// A type that a value can have.
    #[inline]
    pub fn value_type(&mut self) -> Result<Type> {
        let start = self.at;
        let ty = self.ty()?;
        if self.context.is_function_type(ty) {
            return Err(self.error(start, "a value cannot have a function type").with_help("use `ptr`"));
        }
        Ok(ty)
    }

    /// A type that an array or struct can hold.
    fn member_type(&mut self) -> Result<Type> {
        let start = self.at;
        let ty = self.value_type()?;
        if [Type::LABEL, Type::METADATA, Type::TOKEN].contains(&ty) {
            return Err(self.error(start, format_args!("an array or struct cannot hold {}", self.show(ty))));
        }
        Ok(ty)
    }

    #[inline]
    pub fn address_space(&mut self) -> Result<Option<u32>> {
        if self.eat_word("addrspace") { self.parenthesised(Self::address_space_number).map(Some) } else { Ok(None) }
    }

    fn address_space_number(&mut self) -> Result<u32> {
        let (start, layout) = (self.at, self.context.data_layout());
        if self.peek() != b'"' {
            return Ok(self.unsigned_up_to(MAX_ADDRESS_SPACE.into())? as u32);
        }
        match &*self.string()? {
            b"A" => Ok(layout.alloca_address_space),
            b"G" => Ok(layout.globals_address_space),
            b"P" => Ok(layout.program_address_space),
            name => layout.named_address_space(name).ok_or_else(|| self.error(start, "no address space has this name")),
        }
    }

    fn array_type(&mut self) -> Result<Type> {
        self.expect(b'[')?;
        let length = self.unsigned()?;
        self.expect_word("x")?;
        let element = self.member_type()?;
        self.expect(b']')?;
        Ok(self.context.array_type(element, length))
    }

    fn vector_type(&mut self) -> Result<Type> {
        let start = self.at;
        self.expect(b'<')?;
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let lanes = self.unsigned()?;
        self.expect_word("x")?;
        let element = self.ty()?;
        self.expect(b'>')?;
        checked_vector(self.context, VectorType { element, lanes, scalable }).map_err(|cause| self.error(start, cause))
    }

    /// Passes `{` or `<{`, and says whether it was the latter.
    pub fn open_struct(&mut self) -> Option<bool> {
        let start = self.at;
        let packed = self.eat(b'<');
        if !self.eat(b'{') {
            self.at = start;
            return None;
        }
        Some(packed)
    }

    /// A struct's fields and whether it is packed, if a struct comes next.
    fn struct_fields(&mut self) -> Result<Option<(Types, bool)>> {
        let Some(packed) = self.open_struct() else { return Ok(None) };
        let mut fields = Types::new();
        self.nested(|parser| parser.list(b'}', |parser| parser.member_type().map(|field| fields.push(field))))?;
        if packed {
            self.expect(b'>')?;
        }
        Ok(Some((fields, packed)))
    }

    fn target_type(&mut self) -> Result<Type> {
        self.expect(b'(')?;
        let name = self.string()?.into();
        let (mut types, mut integers) = (Vec::new(), Vec::new());
        while self.eat(b',') {
            if self.is_at_number() || !integers.is_empty() {
                integers.push(self.unsigned()?);
            } else {
                types.push(self.result_type()?);
            }
        }
        self.expect(b')')?;
        Ok(self.context.target_type(TargetType { name, types: types.into(), integers: integers.into() }))
    }

    fn named_type(&mut self) -> Result<Type> {
        let (position, name) = (self.position(self.at), self.name()?);
        if let Some(symbol) = self.symbols.types.get(&name) {
            self.pointee = symbol.meaning.pointee;
            return Ok(symbol.meaning.ty);
        }
        let symbols = self.symbols.open().ok_or_else(|| undefined_type(&name, position))?;
        let ty = self.context.new_struct_type(name.text());
        symbols.types.set(&name, NamedType { ty, pointee: None }, position, false);
        Ok(ty)
    }

    /// `%name = type ...`
    pub fn type_definition(&mut self) -> Result<Type> {
        let (start, name) = (self.at, self.name()?);
        self.expect(b'=')?;
        self.expect_word("type")?;
        if let Some(earlier) = self.symbols.types.get(&name).filter(|symbol| symbol.defined) {
            return Err(self.redefinition(start, format_args!("the type `%{name}`"), earlier.position));
        }
        let body_start = self.at;
        let opaque = self.eat_word("opaque");
        let body = if opaque { None } else { self.struct_fields()? };
        let meaning = if opaque || body.is_some() && self.peek() != b'*' {
            let used = self.symbols.types.get(&name).map(|symbol| symbol.meaning.ty);
            let ty = used.unwrap_or_else(|| self.context.new_struct_type(name.text()));
            if let (Some((fields, packed)), Some(structure)) = (body, self.context.as_struct(ty)) {
                structure.define(&fields, packed);
            }
            NamedType { ty, pointee: None }
        } else {
            self.at = body_start;
            self.type_alias(start, &name)?
        };
        let position = self.position(start);
        self.symbols.defining().types.set(&name, meaning, position, true);
        Ok(meaning.ty)
    }

    fn type_alias(&mut self, start: usize, name: &Name<'_>) -> Result<NamedType> {
        let ty = self.ty()?;
        if let Some(used) = self.symbols.types.get(name) {
            let error =
                self.error(start, format_args!("`%{name}` is no struct, so it must be defined before its uses"));
            return Err(error.with_note(used.position, "it is used here"));
        }
        Ok(NamedType { ty, pointee: self.pointee })
    }
}
