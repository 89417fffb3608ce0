//! Finds the globals that a body, a constant or a definition refers to.

use bezoar_ir::{Body, Constant, ConstantKind, Context, Global, GlobalKind};
use rustc_hash::FxHashSet;

/// Visits the globals in constants. What a walker has looked into once, it does not look into again.
pub struct ReferenceWalker<'a> {
    context: &'a Context,
    seen: FxHashSet<Constant>,
}

impl<'a> ReferenceWalker<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, seen: FxHashSet::default() }
    }

    #[inline]
    pub fn in_constant(&mut self, constant: Constant, visit: &mut impl FnMut(Global)) {
        if let Some(global) = constant.as_global() {
            visit(global);
        } else if constant.table_index().is_some() {
            self.in_parts(constant, visit);
        }
    }

    fn in_parts(&mut self, constant: Constant, visit: &mut impl FnMut(Global)) {
        use ConstantKind::*;
        let kind = self.context.constant_kind(constant);
        let parts: &[Constant] = match &kind {
            &(BlockAddress { function: global, .. } | DsoLocalEquivalent(global) | NoCfi(global)) => {
                return visit(global);
            }
            Aggregate(elements) => elements,
            Expression(expression) => &expression.operands,
            Splat(lane) => std::slice::from_ref(lane),
            PointerAuthentication(parts) => parts,
            _ => return,
        };
        if self.seen.insert(constant) {
            parts.iter().for_each(|&part| self.in_constant(part, visit));
        }
    }

    /// Debug records do not count.
    pub fn in_body(&mut self, body: &Body, visit: &mut impl FnMut(Global)) {
        for inst in body.all_insts() {
            for constant in body.operands(inst).iter().filter_map(|operand| operand.as_constant()) {
                self.in_constant(constant, visit);
            }
        }
    }

    /// Everything about a global but its body.
    pub fn in_definition(&mut self, global: Global, visit: &mut impl FnMut(Global)) {
        let constants = match &self.context.globals[global].kind {
            GlobalKind::Function(function) => [function.personality, function.prefix, function.prologue],
            GlobalKind::Variable(variable) => [variable.initialiser, None, None],
            &(GlobalKind::Alias(target) | GlobalKind::IndirectFunction(target)) => [Some(target), None, None],
        };
        constants.into_iter().flatten().for_each(|constant| self.in_constant(constant, visit));
    }
}
