//! `call`, `invoke` and `callbr`.

use bezoar_ir::{
    AttributeSet, Bundle, CallSite, CallSiteData, Constant, Function, Global, GlobalData, GlobalKind, Intrinsic, Op,
    Result, TailKind, Type, Value,
};
use smallvec::SmallVec;

use super::instructions::Parsed;
use super::parser::{Parser, SiteKey};
use super::symbols::{Name, undefined_global};

enum Callee<'a> {
    Known(Value),
    /// An intrinsic needs no declaration, and gets one when the type of the call is known.
    Undeclared(Name<'a>, Intrinsic),
}

impl<'a> Parser<'a> {
    pub fn call(&mut self, tail: TailKind) -> Result<Parsed> {
        let flags = self.flags(Op::FNeg)?;
        let (site, ty) = self.call_site()?;
        Ok(Parsed { op: Op::Call(site, tail), ty, flags })
    }

    pub fn invoke(&mut self) -> Result<Parsed> {
        let (site, ty) = self.call_site()?;
        for word in ["to", "unwind"] {
            self.expect_word(word)?;
            self.target()?;
        }
        Ok(Parsed::new(Op::Invoke(site), ty))
    }

    pub fn call_branch(&mut self) -> Result<Parsed> {
        let (site, ty) = self.call_site()?;
        self.expect_word("to")?;
        self.target()?;
        self.targets()?;
        Ok(Parsed::new(Op::CallBr(site), ty))
    }

    /// Reads from the convention to the bundles. Returns the site and the type of the result.
    fn call_site(&mut self) -> Result<(CallSite, Type)> {
        let (convention, result_attributes) = (self.convention()?, self.parameter_attributes(None)?);
        let address_space = self.address_space()?.unwrap_or(self.context.data_layout().program_address_space);
        let (mut stated_type, pointee) = (self.result_type()?, self.pointee);
        let (start, callee) = (self.at, self.callee(Type::pointer(address_space))?);
        if let Some(function) = pointee.filter(|&pointee| self.is_type_of_callee(pointee, &callee)) {
            stated_type = function;
        }
        self.function.operands.push(Constant::NULL.into());
        let arguments = self.arguments()?;
        let function_attributes = self.call_attributes()?;
        let key = SiteKey { stated_type, convention, function_attributes, result_attributes, arguments };
        let (site, result) = match self.memo.call_sites.get(&key) {
            Some(&known) if self.peek() != b'[' => known,
            _ => self.new_call_site(key, start)?,
        };
        self.function.operands[0] = match callee {
            Callee::Known(value) => value,
            Callee::Undeclared(name, intrinsic) => self.declare(&name, intrinsic, site, start)?.into(),
        };
        Ok((site, result))
    }

    #[inline]
    fn callee(&mut self, ty: Type) -> Result<Callee<'a>> {
        if self.eat_word("asm") {
            return Ok(Callee::Known(self.inline_assembly()?.into()));
        }
        if self.peek() != b'@' {
            return self.plain_value(ty).map(Callee::Known);
        }
        let (start, name) = (self.at, self.name()?);
        let Some(symbol) = self.symbols.globals.get(&name) else {
            let intrinsic =
                Intrinsic::from_name(name.text()).ok_or_else(|| undefined_global(&name, self.position(start)))?;
            return Ok(Callee::Undeclared(name, intrinsic));
        };
        match self.context.constant_type(symbol.meaning.into()) {
            found if found == ty => Ok(Callee::Known(symbol.meaning.into())),
            found => Err(self.wrong_type(start, &format!("`@{name}`"), found, ty)),
        }
    }

    /// Whether a call that states a pointer to `pointee` means the type of its callee, as it did before LLVM 3.7,
    /// rather than that of its result.
    fn is_type_of_callee(&self, pointee: Type, callee: &Callee<'_>) -> bool {
        if !self.context.is_function_type(pointee) {
            return false;
        }
        if self.function.leaves_types_implicit {
            return true; // the text is known to be that old
        }
        // The last type that was read is that of a cast around the callee, if there is one.
        if self.source[..self.at].trim_ascii_end().ends_with(b")") && self.pointee == Some(pointee) {
            return true;
        }
        let Callee::Known(value) = callee else { return false };
        value.as_global().is_some_and(|global| self.context.globals[global].ty == pointee)
    }

    #[inline]
    fn arguments(&mut self) -> Result<SmallVec<[(Type, AttributeSet); 8]>> {
        let mut arguments = SmallVec::new();
        self.expect(b'(')?;
        self.list(b')', |parser| {
            // A `musttail` call marks that it passes its own variable arguments on.
            if !parser.ellipsis()? {
                let ty = parser.value_type()?;
                let attributes = parser.parameter_attributes(parser.pointee)?;
                let value = parser.argument(ty)?;
                parser.function.operands.push(value);
                arguments.push((ty, attributes));
            }
            Ok(())
        })?;
        Ok(arguments)
    }

    fn new_call_site(&mut self, key: SiteKey, start: usize) -> Result<(CallSite, Type)> {
        let context = self.context;
        let (types, sets): (SmallVec<[_; 8]>, SmallVec<[_; 8]>) = key.arguments.iter().copied().unzip();
        let ty = match self.context.is_function_type(key.stated_type) {
            true => key.stated_type,
            false => self.signature(start, key.stated_type, &types, false)?,
        };
        let signature = context.signature(ty);
        let (wanted, given) = (signature.parameters.len(), types.len());
        if given < wanted || given > wanted && !signature.variadic {
            return Err(self.error(start, format_args!("{} takes {wanted} arguments, not {given}", self.show(ty))));
        }
        if let Some(index) = (0..wanted).find(|&index| signature.parameters[index] != types[index]) {
            let what = format!("argument {}", index + 1);
            return Err(self.wrong_type(start, &what, types[index], signature.parameters[index]));
        }
        let attributes = context.attribute_list(key.function_attributes, key.result_attributes, &sets);
        let bundles = self.bundles()?;
        let is_plain = bundles.is_empty();
        let site = context.call_site(CallSiteData { ty, convention: key.convention, attributes, bundles });
        if is_plain {
            self.memo.call_sites.insert(key, (site, signature.result));
        }
        Ok((site, signature.result))
    }

    fn bundles(&mut self) -> Result<Box<[Bundle]>> {
        let mut bundles = Vec::new();
        if self.eat(b'[') {
            self.list(b']', |parser| {
                let (tag, before) = (parser.context.intern(&parser.string()?), parser.function.operands.len());
                parser.expect(b'(')?;
                parser.list(b')', Self::free_argument)?;
                bundles.push(Bundle { tag, operand_count: (parser.function.operands.len() - before) as u32 });
                Ok(())
            })?;
        }
        Ok(bundles.into())
    }

    /// Reads an operand that may be metadata, where no parameter's type would say so.
    pub fn free_argument(&mut self) -> Result<()> {
        let ty = self.value_type()?;
        let value = if ty == Type::METADATA { self.metadata()?.into() } else { self.plain_value(ty)? };
        self.function.operands.push(value);
        Ok(())
    }

    fn declare(&mut self, name: &Name<'_>, intrinsic: Intrinsic, site: CallSite, start: usize) -> Result<Global> {
        let (globals, ty) = (&self.context.globals, self.context.call_site_data(site).ty);
        let mangled = intrinsic.mangled_name(self.context, ty);
        let full_name = mangled.as_deref().unwrap_or(name.text());
        let global =
            globals.request(full_name, || GlobalData::new(full_name, ty, GlobalKind::Function(Function::default())));
        if globals[global].ty != ty {
            return Err(self.wrong_type(start, &format!("`@{name}`"), globals[global].ty, ty));
        }
        if globals[global].position == bezoar_ir::Position::UNKNOWN {
            self.findings.undeclared.push((global, self.position(start), self.context.intern(name.text())));
        }
        Ok(global)
    }
}
