//! A body's shape: terminators, phis, and that each value is defined before it is used.

use smallvec::SmallVec;

use super::operations::Operation;
use super::scope::Scope;
use super::{Verifier, mistake};
use crate::analysis::{Dominators, Flow};
use crate::*;

impl Verifier<'_> {
    pub(super) fn body(&mut self, global: Global, function: &Function, body: &Body) {
        let global = &self.context.globals[global];
        if let Err(error) = block_structure(body) {
            let note = format!("in {}", global.display_name());
            return self.errors.push(error.or_at(global.position).with_note(global.position, note));
        }
        let flow = Flow::new(body);
        let scope = Scope { global, function, body, dominators: Dominators::new(&flow), flow };
        let mut state = BodyState::new(body, self.subprogram(global));
        for block in body.blocks() {
            for inst in body.insts(block) {
                if let Err(error) = self.inst(&scope, &mut state, block, inst) {
                    self.errors.push(scope.locate(error, inst));
                }
                state.is_defined[inst] = true;
            }
        }
    }

    #[inline]
    fn inst(&mut self, scope: &Scope<'_>, state: &mut BodyState, block: Block, inst: Inst) -> Result<()> {
        let (body, data) = (scope.body, &scope.body[inst]);
        let (op, operands) = (data.op, body.operands(inst));
        if op == Op::Phi {
            self.phi(scope, state, block, inst)?;
        } else {
            state.types.clear();
            for &operand in operands {
                if let Some(definition) = operand.as_inst() {
                    let is_there = body.parent(definition).is_some_and(|defined_in| match defined_in == block {
                        true => state.is_defined[definition] || !scope.flow.is_reachable(block),
                        false => scope.reaches(definition, defined_in, block),
                    });
                    if !is_there {
                        return Err(scope.undefined_use(inst, definition));
                    }
                }
                let ty = self.operand(body, op, operand, state.types.is_empty())?;
                state.types.push(ty);
            }
            let operation = Operation { op, ty: data.ty, operands, types: &state.types };
            match op {
                Op::Call(..) => self.call(scope, inst, operation)?,
                Op::LandingPad { .. } | Op::CatchPad | Op::CleanupPad => self.pad(scope, inst)?,
                _ if op.is_terminator() => self.terminator(scope, inst, operation)?,
                _ => self.operation(operation)?,
            }
        }
        if !data.flags.is_empty() {
            self.flags(op, data.flags, data.ty)?;
        }
        for &attachment in body.attachments(inst) {
            self.attachment(body, inst, attachment)?;
        }
        if self.has_debug_info { self.debug_annotations(scope, &mut state.locations, inst) } else { Ok(()) }
    }

    /// The type of an operand that `op` may have.
    #[inline]
    fn operand(&mut self, body: &Body, op: Op, operand: Value, is_first: bool) -> Result<Type> {
        let ty = match operand.kind() {
            ValueKind::Inst(inst) => body[inst].ty,
            ValueKind::Constant(constant) if is_first && op.call_site().is_some() => return self.callee(constant),
            ValueKind::Constant(constant) => return self.constant(constant),
            ValueKind::Parameter(index) => body.parameters.get(index as usize).copied().unwrap_or(Type::VOID),
            ValueKind::Block(_) => {
                require!(op.is_terminator() || op.call_site().is_some(), "`{}` cannot take a label", op.keyword());
                Type::LABEL
            }
            ValueKind::Metadata(_) => {
                require!(op.call_site().is_some() || op.is_pad(), "`{}` cannot take metadata", op.keyword());
                Type::METADATA
            }
        };
        require!(ty != Type::VOID, "an operand of this `{}` has no value", op.keyword());
        Ok(ty)
    }

    fn phi(&mut self, scope: &Scope<'_>, state: &mut BodyState, block: Block, phi: Inst) -> Result<()> {
        let (body, ty) = (scope.body, scope.body[phi].ty);
        let is_first = body.previous_inst(phi).is_none_or(|previous| body.op(previous) == Op::Phi);
        require!(is_first, "a phi must come before all other instructions of its block");
        require!(ty != Type::TOKEN && ty != Type::LABEL, "a phi cannot merge values of type {}", self.show(ty));
        require!(2 * body.incoming(phi).count() == body.operands(phi).len(), "a phi pairs each value with a block");
        entries_match_edges(scope, state, block, phi)?;
        for (value, from) in body.incoming(phi) {
            if let Some(definition) = value.as_inst() {
                let is_there = body.parent(definition).is_some_and(|defined_in| match body.op(definition) {
                    Op::Invoke(_) if defined_in == from => {
                        body.successors(from).next() == Some(block) || !scope.flow.is_reachable(from)
                    }
                    _ => scope.reaches(definition, defined_in, from),
                });
                if !is_there {
                    let (name, from) = (scope.name(definition, "a value"), scope.name(from, "its block"));
                    let error = mistake(format_args!("{name} is not defined on every path through {from} to this phi"));
                    return Err(error.with_note(body[definition].position, "it is defined here"));
                }
            }
            let found = self.operand(body, Op::Phi, value, false)?;
            self.expect_type("an incoming value", found, ty)?;
        }
        Ok(())
    }

    fn terminator(&mut self, scope: &Scope<'_>, inst: Inst, operation: Operation<'_>) -> Result<()> {
        let (body, Operation { op, operands, types, .. }) = (scope.body, operation);
        require!(body.next_inst(inst).is_none(), "`{}` ends a block, so nothing may follow it", op.keyword());
        if operands.contains(&body.entry().into()) {
            let error = mistake(format_args!("nothing may branch to the entry block"));
            return Err(error.with_help("put a new block before it, which only branches to it"));
        }
        let are_labels = |types: &[Type]| types.iter().all(|&ty| ty == Type::LABEL);
        match (op, types) {
            (Op::Br, [Type::LABEL]) | (Op::Unreachable, []) => Ok(()),
            (Op::CondBr, &[condition, Type::LABEL, Type::LABEL]) => {
                self.expect_type("the condition", condition, Type::I1)
            }
            (Op::Ret, [] | [_]) => {
                let (wanted, found) =
                    (self.context.signature(scope.global.ty).result, types.first().unwrap_or(&Type::VOID));
                let name = || scope.global.display_name();
                require!(*found == wanted, "{} returns {}, not {}", name(), self.show(wanted), self.show(*found));
                Ok(())
            }
            (Op::Switch, [_, Type::LABEL, cases @ ..]) if cases.len() % 2 == 0 => self.switch(operation),
            (Op::IndirectBr, [address, rest @ ..]) if are_labels(rest) => self.expect_pointer("the address", *address),
            (Op::Invoke(_), [_, .., Type::LABEL, Type::LABEL]) => {
                self.call(scope, inst, operation)?;
                self.unwinding(scope, inst)
            }
            (Op::CallBr(_), [_, .., Type::LABEL]) => self.call(scope, inst, operation),
            (Op::Resume, [_]) | (Op::CatchRet, [Type::TOKEN, Type::LABEL]) => self.unwinding(scope, inst),
            (Op::CleanupRet | Op::CatchSwitch { .. }, [Type::TOKEN, targets @ ..]) if are_labels(targets) => {
                self.unwinding(scope, inst)
            }
            _ => self.wrong_count(op),
        }
    }

    fn switch(&self, Operation { operands, types, .. }: Operation<'_>) -> Result<()> {
        require!(types[0].is_int(), "`switch` works on an integer, not on {}", self.show(types[0]));
        let mut seen = rustc_hash::FxHashSet::with_capacity_and_hasher(operands.len() / 2, Default::default());
        for (&[case, target], &[ty, _]) in operands[2..].as_chunks().0.iter().zip(types[2..].as_chunks().0) {
            self.expect_type("a case", ty, types[0])?;
            let number = self.context.as_int(case);
            require!(number.is_some() && target.as_block().is_some(), "a case is an integer constant and a label");
            let is_new = seen.insert(case);
            require!(is_new, "the case {} is listed twice", number.unwrap_or(Int::zero(1)).to_signed());
        }
        Ok(())
    }
}

/// What changes as a body's instructions are gone through.
struct BodyState {
    is_defined: Table<Inst, bool>,
    /// The types of the current instruction's operands.
    types: SmallVec<[Type; 8]>,
    /// For the predecessors of the current phi's block: the edges that lack an entry, and the entry's value.
    edges: SideTable<Block, (u32, Option<Value>)>,
    locations: super::debug::Locations,
}

impl BodyState {
    fn new(body: &Body, subprogram: Option<Metadata>) -> Self {
        let is_defined = Table::filled(false, body.inst_id_count());
        let locations = super::debug::Locations::new(subprogram);
        Self { is_defined, types: SmallVec::new(), edges: SideTable::default(), locations }
    }
}

/// What must hold before there is a graph to speak of.
fn block_structure(body: &Body) -> Result<()> {
    require!(body.blocks().next().is_some(), "a function's body has at least one block");
    for block in body.blocks() {
        let position = body.last_inst(block).map_or(body.block_position(block), |last| body[last].position);
        if body.terminator(block).is_none() {
            return Err(Error::new(position, "this block does not end in a terminator"));
        }
        if !body.successors(block).all(|successor| body.contains_block(successor)) {
            return Err(Error::new(position, "this leads to a block that is not in the function"));
        }
    }
    require!(
        body.addressed_blocks.iter().all(|it| body.contains_block(it.1)),
        "a `blockaddress` names a missing block"
    );
    Ok(())
}

fn entries_match_edges(scope: &Scope<'_>, state: &mut BodyState, block: Block, phi: Inst) -> Result<()> {
    let predecessors = scope.flow.predecessors(block);
    predecessors.iter().for_each(|&from| state.edges[from].0 += 1);
    let entries = scope.body.incoming(phi).try_for_each(|(value, from)| {
        let name = || scope.name(from, "a block");
        let (left, earlier) = &mut state.edges[from];
        require!(*left != 0 || earlier.is_some(), "this phi has an entry for {}, which does not branch here", name());
        require!(*left != 0, "this phi has more entries for {} than there are edges from it", name());
        require!(*earlier.get_or_insert(value) == value, "this phi has different values for {}", name());
        *left -= 1;
        Ok(())
    });
    let lacking = predecessors.iter().find(|&&from| state.edges[from].0 != 0).map(|&from| (from, state.edges[from].1));
    predecessors.iter().for_each(|&from| state.edges[from] = (0, None));
    entries?;
    let Some((from, earlier)) = lacking else { return Ok(()) };
    let name = scope.name(from, "a block");
    let error = match earlier {
        None => mistake(format_args!("this phi has no entry for {name}, which branches here")),
        Some(_) => mistake(format_args!("this phi needs one entry for each of the edges from {name}")),
    };
    Err(error.with_note(scope.block_position(from), "that block is here"))
}
