//! Folds of phis, and of operations on a phi or a select.

use bezoar_ir::*;
use smallvec::SmallVec;

use super::Combiner;
use crate::analysis::{FunctionRef, cannot_be_poison, effects, is_safe_to_load};
use crate::utility::{aliasing, constants, edges};

/// The most edges of a phi that anything is moved through.
const MAX_EDGES: usize = 32;
/// How many instructions may lie between a phi and a load from it.
const MAX_DISTANCE: usize = 8;

pub(super) type Incoming = SmallVec<[(Value, Block); 4]>;

impl Combiner<'_> {
    pub(super) fn incoming(&mut self, phi: Inst) -> Option<Incoming> {
        self.replacements.apply_to(self.body, phi);
        (self.body.operands(phi).len() <= 2 * MAX_EDGES).then(|| self.body.incoming(phi).collect())
    }

    /// A phi beside `like`, of values that the caller owns.
    pub(super) fn new_phi(&mut self, like: Inst, ty: Type, incoming: &Incoming) -> Value {
        let operands: SmallVec<[Value; 8]> = incoming.iter().flat_map(|&(value, from)| [value, from.into()]).collect();
        let phi = self.insert(like, Op::Phi, ty, &operands);
        self.with_facts(|facts, function| facts.evaluate(function, phi));
        phi.into()
    }

    pub(super) fn phi(&mut self, phi: Inst) -> Option<Value> {
        if let Some(only) = self.sole_input(phi) {
            return Some(self.share(only));
        }
        if !self.may_build() || edges::is_pad(self.body, self.body.block_of(phi)) {
            return None;
        }
        if self.body[phi].ty.is_int() { self.narrowed(phi) } else { self.phi_of_fields(phi) }
    }

    /// The one value that a phi merges with itself, with poison and, where that does no harm, with undef.
    fn sole_input(&self, phi: Inst) -> Option<Value> {
        let (context, ty) = (self.context, self.body[phi].ty);
        let live = self.body.incoming(phi).filter(|&(value, from)| value != phi.into() && self.cfg.is_reachable(from));
        let mut only = None;
        let (mut has_undef, mut has_gap) = (false, false);
        for (value, _) in live {
            if context.is_undef_or_poison(value) {
                (has_gap, has_undef) = (true, has_undef || value == context.undef(ty).into());
            } else if only.is_none_or(|only| only == value) {
                only = Some(value);
            } else {
                return None;
            }
        }
        let Some(only) = only else {
            return Some(if has_undef { context.undef(ty) } else { context.poison(ty) }.into());
        };
        let is_available = || {
            only.as_inst().is_none_or(|inst| {
                let (from, to) = (self.body.block_of(inst), self.body.block_of(phi));
                from != to && !self.body.op(inst).is_terminator() && self.dominators.dominates(from, to)
            })
        };
        (!has_gap || (is_available() && (!has_undef || cannot_be_poison(self.function(), only)))).then_some(only)
    }

    /// A phi of extensions from one type, and of constants that fit it.
    fn narrowed(&mut self, phi: Inst) -> Option<Value> {
        let (context, ty, extend) = (self.context, self.body[phi].ty, Op::Cast(CastOp::ZExt));
        let [first] = self.body.incoming(phi).take(MAX_EDGES).find_map(|(value, _)| self.operands_of(value, extend))?;
        let (mut incoming, narrow) = (self.incoming(phi)?, self.function().type_of(first));
        for (value, _) in &mut incoming {
            *value = match (self.operands_of(*value, extend), context.as_int(*value)) {
                (Some([inner]), _) if self.has_one_use(*value) && self.function().type_of(inner) == narrow => {
                    self.replacements.resolve(inner)
                }
                (_, Some(int)) if Some(int.width() - int.leading_zeros()) <= narrow.int_width() => {
                    context.big_int(int.resize(narrow.int_width()?)).into()
                }
                _ => return None,
            };
        }
        incoming.iter().for_each(|&(value, _)| _ = self.share(value));
        let merged = self.new_phi(phi, narrow, &incoming);
        Some(self.build(extend, Flags::empty(), ty, &[merged]))
    }

    /// An operation on constants and on a phi or a select of constants.
    pub(super) fn through_merge(&mut self, inst: Inst) -> Option<Value> {
        let (context, op, ty) = (self.context, self.body.op(inst), self.body[inst].ty);
        let operands: SmallVec<[Value; 3]> = self.body.operands(inst).into();
        let mut variables = operands.iter().filter(|operand| operand.as_constant().is_none());
        let (Some(variable), None) = (variables.next(), variables.next()) else { return None };
        if op == Op::Select || !self.may_build() {
            return None;
        }
        let merge = variable.as_inst()?;
        let folded = |function: FunctionRef<'_>, value: Value| {
            let result = constants::folded(function, inst, |operand| operand.as_constant().or(value.as_constant()))?;
            (!matches!(context.constant_kind(result), ConstantKind::Expression(_))).then_some(Value::from(result))
        };
        match self.body.op(merge) {
            Op::Select if self.uses[merge] == 1 || ty == Type::I1 => {
                let [condition, if_true, if_false] = self.body.first_operands(merge);
                let operands = [condition, folded(self.function(), if_true)?, folded(self.function(), if_false)?];
                (self.function().type_of(condition) == Type::I1).then(|| self.make(Op::Select, ty, &operands))
            }
            Op::Phi if self.uses[merge] == 1 => {
                let incoming = self
                    .incoming(merge)?
                    .into_iter()
                    .map(|(value, from)| Some((folded(self.function(), value)?, from)))
                    .collect::<Option<_>>()?;
                Some(self.new_phi(merge, ty, &incoming))
            }
            _ => None,
        }
    }

    /// Loads from each of the stack slots that a pointer may be, so that they need no address.
    pub(super) fn load_of_merge(&mut self, load: Inst, access: Access) -> Option<Value> {
        let (merge, ty) = (self.body.operands(load)[0].as_inst()?, self.body[load].ty);
        let pointers: Incoming = match self.body.op(merge) {
            Op::Select => self.body.operands(merge)[1..].iter().map(|&pointer| (pointer, self.body.entry())).collect(),
            Op::Phi if self.follows_without_effects(load, merge) => self.incoming(merge)?,
            _ => return None,
        };
        let function = self.function();
        let is_slot = |pointer| {
            function
                .split_offset(pointer)
                .0
                .as_inst()
                .is_some_and(|base| matches!(function.body.op(base), Op::Alloca { .. }))
        };
        let is_sure = |from| {
            function.body.op(merge) == Op::Phi && function.body.op(edges::terminator(function.body, from)) == Op::Br
        };
        let is_safe = |&(pointer, from): &(Value, Block)| {
            is_sure(from)
                || (function.body.op(merge) == Op::Select && is_safe_to_load(function, pointer, ty, access.align))
        };
        if !pointers.iter().any(|&(pointer, _)| is_slot(pointer)) || !pointers.iter().all(is_safe) {
            return None;
        }
        let is_select = self.body.op(merge) == Op::Select;
        let loaded: Incoming = (pointers.into_iter().map(|(pointer, from)| {
            let (next, pointer) =
                (if is_select { load } else { edges::terminator(self.body, from) }, self.share(pointer));
            let own = self.insert(next, Op::Load(access), ty, &[pointer]);
            // Only one arm of a `select` would have been loaded from.
            if !is_select {
                aliasing::inherit_common(self.context, self.body, own, &[load]);
            }
            (own.into(), from)
        }))
        .collect();
        if !is_select {
            return Some(self.new_phi(merge, ty, &loaded));
        }
        let condition = self.share(self.body.operands(merge)[0]);
        Some(self.build(Op::Select, Flags::empty(), ty, &[condition, loaded[0].0, loaded[1].0]))
    }

    /// Whether `load` is sure to run after `phi`, and to find memory as it was there.
    fn follows_without_effects(&self, load: Inst, phi: Inst) -> bool {
        let earlier = std::iter::successors(self.body.previous_inst(load), |&inst| self.body.previous_inst(inst));
        let mut between = earlier.take_while(|&inst| self.body.op(inst) != Op::Phi).enumerate();
        self.body.parent(phi) == self.body.parent(load)
            && between.all(|(distance, inst)| {
                distance < MAX_DISTANCE && !effects::has_side_effects(self.context, self.body, inst)
            })
    }
}
