//! `call`, `invoke` and `callbr`, and their bundles.

use bezoar_ir::{Bundle, CallSite, CallSiteData, Convention, Error, Flags, Op, Result, TailKind, Type};
use bezoar_upgrade::is_debug_intrinsic;

use super::instructions::Decoded;
use super::reader::{Reader, wrong_type};
use super::record::{self, Record, look_up};
use crate::codes::call;

impl Reader<'_> {
    pub fn call(&mut self, record: &mut Record<'_>) -> Result<Decoded> {
        let (attributes, bits) = (record.next()?, record.next()?);
        let flags = if bits & call::HAS_FLAGS != 0 { record::flags(Op::FNeg, record.next()?) } else { Flags::empty() };
        let tail = match bits {
            _ if bits & call::NO_TAIL != 0 => TailKind::NoTail,
            _ if bits & call::MUST_TAIL != 0 => TailKind::MustTail,
            _ if bits & call::TAIL != 0 => TailKind::Tail,
            _ => TailKind::None,
        };
        let (site, ty) = self.call_site(record, attributes, bits >> 1)?;
        Ok(Decoded { op: Op::Call(site, tail), ty, flags })
    }

    pub fn invoke(&mut self, record: &mut Record<'_>) -> Result<Decoded> {
        let (attributes, bits, targets) = (record.next()?, record.next()?, record.take(2)?);
        let (site, ty) = self.call_site(record, attributes, bits)?;
        self.targets(targets)?;
        Ok(Decoded::new(Op::Invoke(site), ty))
    }

    pub fn call_branch(&mut self, record: &mut Record<'_>) -> Result<Decoded> {
        let (attributes, bits, fallthrough, others) =
            (record.next()?, record.next()?, record.take(1)?, record.counted()?);
        let (site, ty) = self.call_site(record, attributes, bits >> 1)?;
        self.targets(fallthrough)?;
        self.targets(others)?;
        Ok(Decoded::new(Op::CallBr(site), ty))
    }

    /// Reads from the function's type to the last argument. Returns the site and the type of the result.
    #[inline]
    fn call_site(&mut self, record: &mut Record<'_>, attributes: u64, convention: u64) -> Result<(CallSite, Type)> {
        let (context, ty) = (self.context, self.tables.function_type(self.context, record)?);
        let (signature, callee) = (context.signature(ty), self.operand(record)?);
        if !callee.is_pointer() {
            return Err(wrong_type(context, "a callee", callee));
        }
        for (index, &parameter) in signature.parameters.iter().enumerate() {
            match parameter {
                Type::LABEL => self.target(record)?,
                Type::METADATA => self.metadata_argument(record, index == 0 && signature.result == Type::VOID)?,
                _ => self.operand_of_type(record, parameter)?,
            }
        }
        while signature.variadic && !record.is_empty() {
            self.operand(record)?;
        }
        if !record.is_empty() {
            return Err(Error::unplaced("a call has too many arguments"));
        }
        let (state, convention) = (&mut self.function, Convention((convention & call::CONVENTION_MASK) as u16));
        let key = (ty, attributes, convention.0);
        if state.bundles.0.is_empty()
            && let Some(&site) = state.call_sites.get(&key)
        {
            return Ok((site, signature.result));
        }
        let attributes = look_up(&self.tables.attribute_lists, attributes, "list of attributes")?;
        let (bundles, operands) = std::mem::take(&mut state.bundles);
        let is_plain = bundles.is_empty();
        let site = context.call_site(CallSiteData { ty, convention, attributes, bundles: bundles.into() });
        state.operands.extend(operands);
        if is_plain {
            state.call_sites.insert(key, site);
        }
        Ok((site, signature.result))
    }

    /// `may_describe` says whether a call of `llvm.dbg.*` would have what it describes here.
    fn metadata_argument(&mut self, record: &mut Record<'_>, may_describe: bool) -> Result<()> {
        let number = self.relative(record.next()?).into();
        let callee = self.function.operands[0].as_global();
        if !may_describe || !callee.is_some_and(|callee| is_debug_intrinsic(self.context.globals[callee].name())) {
            return self.metadata_operand(number);
        }
        let list = self.argument_list(number)?;
        match list {
            Some(_) => self.function.operands.push(self.function.operands[0]),
            None => self.metadata_operand(number)?,
        }
        self.function.debug_calls.push((self.function.insts.len(), list));
        Ok(())
    }

    /// A bundle comes before its call.
    pub fn bundle(&mut self, mut record: Record<'_>) -> Result<()> {
        let tag = look_up(&self.tables.bundle_tags, record.next()?, "tag of a bundle")?;
        self.function.operands.clear();
        while !record.is_empty() {
            self.free_operand(&mut record)?;
        }
        let state = &mut self.function;
        state.bundles.0.push(Bundle { tag, operand_count: state.operands.len() as u32 });
        state.bundles.1.append(&mut state.operands);
        Ok(())
    }
}
