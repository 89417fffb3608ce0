//! Constants: that their parts have the right types, and that they name only what has an address.

use smallvec::SmallVec;

use super::Verifier;
use super::operations::Operation;
use crate::{Constant, ConstantKind, Global, Result, Type, Value};

impl Verifier<'_> {
    /// Returns the constant's type.
    #[inline]
    pub(super) fn constant(&mut self, constant: Constant) -> Result<Type> {
        if let Some(global) = constant.as_global() {
            self.address_of(global)?;
        } else if constant.table_index().is_some() {
            self.stored_constant(constant)?;
        }
        Ok(self.context.constant_type(constant))
    }

    #[inline]
    fn address_of(&self, global: Global) -> Result<()> {
        let data = &self.context.globals[global];
        // Some bundles name the Objective-C runtime's functions by their intrinsics.
        let is_intrinsic =
            data.as_function().is_some_and(|it| it.intrinsic.is_some()) && !data.name().starts_with(b"llvm.objc.");
        require!(!is_intrinsic, "{} is an intrinsic, so it has no address and can only be called", data.display_name());
        Ok(())
    }

    fn stored_constant(&mut self, constant: Constant) -> Result<()> {
        let (context, ty) = (self.context, self.context.constant_type(constant));
        match context.constant_kind(constant) {
            ConstantKind::Aggregate(_) | ConstantKind::Expression(_) if self.good_constants.contains(&constant) => {
                return Ok(());
            }
            ConstantKind::Aggregate(elements) => {
                require!(
                    context.element_count(ty) == elements.len() as u64,
                    "this is no constant of type {}",
                    self.show(ty)
                );
                for (index, &element) in (0..).zip(elements) {
                    let found = self.constant(element)?;
                    self.expect_type("an element", found, context.element_type(ty, index).unwrap_or(Type::VOID))?;
                }
            }
            ConstantKind::Expression(expression) => {
                let types: SmallVec<[Type; 4]> =
                    expression.operands.iter().map(|&it| self.constant(it)).collect::<Result<_>>()?;
                let operands: SmallVec<[Value; 4]> = expression.operands.iter().map(|&it| it.into()).collect();
                self.operation(Operation { op: expression.op, ty, operands: &operands, types: &types })?;
            }
            ConstantKind::Splat(lane) => {
                let found = self.constant(lane)?;
                return self.expect_type("a lane", found, context.lane_type(ty));
            }
            ConstantKind::BlockAddress { function, .. } => {
                let is_defined = context.globals[function].as_function().is_some_and(|function| function.defined);
                require!(is_defined, "`blockaddress` names a block of a function that is defined here");
                return Ok(());
            }
            ConstantKind::InlineAssembly(_) => {
                return Err(super::mistake(format_args!("inline assembly can only be called")));
            }
            _ => return Ok(()),
        }
        self.good_constants.insert(constant);
        Ok(())
    }
}
