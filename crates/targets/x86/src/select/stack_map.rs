//! The operands of stack maps, patch points and statepoints.

use bezoar_codegen::call::{CallSite, plan_stack_map};
use bezoar_codegen::machine::Role;
use bezoar_codegen::stack_map::{self, Kind, Site};
use bezoar_ir::{Error, Result};

use super::prelude::*;
use crate::emit::PATCH_POINT_CALL_BYTES;
use crate::machine_op::Callee;
use crate::registers::{R11, RBP};

impl<'a> Selector<'a> {
    /// Adds the first operands of a call that gets a record. Returns its direct target, and the index of its plan.
    pub(super) fn recorded_call(&mut self, call: &CallSite<'a>, site: &Site<'_>) -> Result<(Option<Callee>, u32)> {
        let target = site.callee(self.context, &call.call);
        if !call.convention.callee_saved.contains(RBP) {
            return Err(Error::unsupported("a call with a stack map needs a convention that preserves `rbp`"));
        }
        if site.kind == Kind::PatchPoint {
            if target != stack_map::Callee::Nothing && site.bytes < PATCH_POINT_CALL_BYTES {
                let message = format!("a patch point with a target needs at least {PATCH_POINT_CALL_BYTES} bytes");
                return Err(Error::unplaced(message));
            } else if call.assignment.used.contains(R11) {
                return Err(Error::unsupported("a patch point cannot pass an argument in `r11`"));
            }
        }
        // Runtimes find the slots of a stack map from the frame pointer.
        self.needs.frame_pointer |= site.kind != Kind::Statepoint;
        let mut callee = None;
        let plan = plan_stack_map(self, call, site, |selector| match (site.kind, target) {
            (Kind::Statepoint, stack_map::Callee::Operand) => {
                callee = selector.callee(call.call.callee, Constraint::Anywhere);
            }
            (Kind::PatchPoint, stack_map::Callee::Operand) => {
                let address = selector.register(call.call.callee);
                selector.read_bindings(&[(address, R11)]);
                selector.destroy_scratch(Role::Write);
            }
            (Kind::PatchPoint, _) => selector.destroy_scratch(Role::EarlyWrite),
            _ => {}
        })?;
        Ok((callee, plan))
    }

    /// The code in a patch point may use `r11`, whatever the convention.
    fn destroy_scratch(&mut self, role: Role) {
        let register = self.temporary(Class::Integer);
        self.operand(Operand { register, role, constraint: Constraint::Fixed(R11) });
    }
}
