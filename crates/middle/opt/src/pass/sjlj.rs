//! `sjlj-eh-prepare`: prepares a function with `invoke`s for setjmp/longjmp exceptions.
//!
//! The function registers a function context with the runtime, and stores in it the number of the call that is under
//! way. No register survives the `longjmp`, so every value that is live into a landing pad is demoted to the stack.
//!
//! Needs the control-flow graph and the dominators. Preserves nothing.

use bezoar_ir::{
    Access, AttributeKind, Block, Body, Builder, Context, Inst, Intrinsic, Op, Replacements, SideTable, TailKind, Type,
    Value,
};

use crate::analysis::{Cfg, Dominators, PreservedAnalyses, Use, Uses};
use crate::context::PassContext;
use crate::utility::{demote, edges};

// The fields of the context, after the link to the next one.
const CALL_SITE: i64 = 1;
const DATA: i64 = 2;
const PERSONALITY: i64 = 3;
const TABLE: i64 = 4;
const JUMP_BUFFER: i64 = 5;
// The words of the jump buffer. Between them the back end puts the address to jump to.
const FRAME_POINTER: i64 = 0;
const STACK_POINTER: i64 = 2;
/// The call site while an exception would just leave the function.
const NO_ACTION: i64 = -1;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let context = pass.context;
    let Some(personality) = pass.properties.personality else { return PreservedAnalyses::all() };
    let is_prepared =
        pass.body.all_insts().any(|inst| pass.body.intrinsic(context, inst) == Some(Intrinsic::EhSjljFunctioncontext));
    // The pads of Windows have no meaning here, and are left for the back end to refuse.
    let has_funclets = pass
        .body
        .all_insts()
        .map(|inst| pass.body.op(inst))
        .any(|op| op.is_pad() && !matches!(op, Op::LandingPad { .. }));
    if is_prepared || has_funclets {
        return PreservedAnalyses::all();
    }
    let cfg = pass.analysis::<Cfg>();
    let body = &mut *pass.body;
    let pruned = edges::remove_unreachable_blocks(context, body, &cfg);
    let invokes: Vec<Inst> = body
        .blocks()
        .map(|block| edges::terminator(body, block))
        .filter(|&it| matches!(body.op(it), Op::Invoke(_)))
        .collect();
    if invokes.is_empty() {
        return PreservedAnalyses::none().if_changed(pruned);
    }
    let originals: Vec<Inst> = body.all_insts().collect();
    let record = FunctionContext::new(context, body);
    record.read_exceptions(body, &originals);
    let demoted = demote_live_into_pads(context, body, &invokes);
    record.mark_calls(body, &originals, &invokes);
    record.register(body, personality.into());
    pass.counters.add("invokes numbered", invokes.len());
    pass.counters.add("values demoted", demoted);
    PreservedAnalyses::none()
}

fn is_fixed_slot(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Alloca { .. })
        && body.block_of(inst) == body.entry()
        && body.operands(inst)[0].as_constant().is_some()
}

/// Returns how many values went to the stack.
fn demote_live_into_pads(context: &Context, body: &mut Body, invokes: &[Inst]) -> usize {
    for &invoke in invokes {
        if body[invoke].ty != Type::VOID {
            demote::isolate_results(context, body, invoke);
        }
    }
    let cfg = Cfg::new(body);
    let mut uses = Uses::new(body);
    let pads: Vec<Block> = body.blocks().filter(|&block| edges::is_pad(body, block)).collect();
    let mut follows_pad = SideTable::<Block, bool>::default();
    let mut pending = pads.clone();
    while let Some(block) = pending.pop() {
        if !follows_pad[block] {
            follows_pad[block] = true;
            pending.extend(body.successors(block));
        }
    }
    // A parameter cannot be demoted, but a copy of it can.
    for parameter in (0..body.parameters.len() as u32).map(Value::parameter) {
        let late: Vec<Use> = uses.of(parameter).filter(|site| follows_pad[site.block(body)]).collect();
        if !late.is_empty()
            && let Some(first) = body.first_inst(body.entry())
        {
            let copy = Builder::before(context, body, first).freeze(parameter);
            if let Some(copy) = copy.as_inst() {
                uses.add(body, copy);
            }
            late.into_iter().for_each(|site| uses.set(body, site, copy));
        }
    }
    // What is live into a pad is defined above it.
    let dominators = Dominators::new(&cfg);
    let mut numbers: Vec<u32> = pads.iter().map(|&pad| dominators.preorder_number(pad)).collect();
    numbers.sort_unstable();
    let is_above_pad = |block: Block| {
        let start = dominators.preorder_number(block);
        numbers
            .get(numbers.partition_point(|&number| number <= start))
            .is_some_and(|&number| number < start + dominators.subtree_size(block))
    };
    let survives = |&inst: &Inst| {
        let is_late = |site: Use| site.block(body) != body.block_of(inst) && follows_pad[site.block(body)];
        !is_fixed_slot(body, inst) && uses.of(inst).any(is_late) && is_above_pad(body.block_of(inst))
    };
    let values: Vec<Inst> = body.all_insts().filter(survives).collect();
    values.iter().for_each(|&inst| demote::value(context, body, inst, &uses.of(inst).collect::<Vec<_>>(), true));
    let uses = Uses::new(body);
    let phis: Vec<Inst> = pads.iter().flat_map(|&pad| body.phis(pad)).collect();
    for &phi in &phis {
        let sites: Vec<Use> = uses.of(phi).filter(|site| body.parent(site.user).is_some()).collect();
        demote::phi(context, body, phi, &sites, |block| cfg.predecessors(block).to_vec(), true);
    }
    values.len() + phis.len()
}

/// The record that the runtime keeps a list of.
struct FunctionContext<'a> {
    context: &'a Context,
    ty: Type,
    slot: Value,
    access: Access,
}

impl<'a> FunctionContext<'a> {
    fn new(context: &'a Context, body: &mut Body) -> Self {
        let (data, buffer) =
            (context.array_type(context.pointer_int_type(Type::PTR), 4), context.array_type(Type::PTR, 5));
        let ty = context.struct_type(&[Type::PTR, Type::I32, data, Type::PTR, Type::PTR, buffer], false);
        let (entry, access) = (body.entry(), Access { volatile: true, ..Access::plain(context.abi_align(Type::I32)) });
        Self { context, ty, access, slot: Builder::at_end(context, body, entry).stack_slot(ty, context.abi_align(ty)) }
    }

    fn field(&self, builder: &mut Builder<'_>, path: &[i64]) -> Value {
        let indices = [0].iter().chain(path).map(|&index| builder.int(Type::I32, index));
        let operands: Vec<Value> = [self.slot].into_iter().chain(indices).collect();
        builder.value(Op::GetElementPtr { source: self.ty }, Type::PTR, &operands)
    }

    fn store(&self, builder: &mut Builder<'_>, path: &[i64], value: Value) {
        let field = self.field(builder, path);
        builder.store(value, field, self.access);
    }

    fn set_call_site(&self, body: &mut Body, next: Inst, number: i64) {
        let mut builder = Builder::before(self.context, body, next);
        let value = builder.int(Type::I32, number);
        self.store(&mut builder, &[CALL_SITE], value);
        if number != NO_ACTION {
            builder.intrinsic(Intrinsic::EhSjljCallsite, Type::VOID, &[value]);
        }
    }

    fn save_stack(&self, builder: &mut Builder<'_>) {
        let pointer = builder.intrinsic(Intrinsic::Stacksave, Type::PTR, &[]);
        self.store(builder, &[JUMP_BUFFER, STACK_POINTER], pointer);
    }

    /// The personality routine leaves the exception and its selector in the context.
    fn read_exceptions(&self, body: &mut Body, originals: &[Inst]) {
        let (mut replacements, word) = (Replacements::default(), self.context.pointer_int_type(Type::PTR));
        for &pad in originals {
            let (Op::LandingPad { .. }, Some(next), ty) = (body.op(pad), body.next_inst(pad), body[pad].ty) else {
                continue;
            };
            let (mut builder, mut whole) = (Builder::before(self.context, body, next), self.context.poison(ty).into());
            let fields = self.context.as_struct(ty).map_or(std::slice::from_ref(&ty), |it| it.fields());
            for (index, &part) in (0..2).zip(fields).filter(|(_, part)| part.is_pointer() || part.is_int()) {
                let field = self.field(&mut builder, &[DATA, index]);
                let value = builder.load(if part.is_pointer() { part } else { word }, field, self.access);
                let value = if part.is_pointer() { value } else { builder.resize(value, part, false) };
                whole = if part == ty { value } else { builder.insert_value(whole, value, index as u32) };
            }
            replacements.insert(pad, whole);
        }
        replacements.apply(body);
    }

    fn mark_calls(&self, body: &mut Body, originals: &[Inst], invokes: &[Inst]) {
        (1..).zip(invokes).for_each(|(number, &invoke)| self.set_call_site(body, invoke, number));
        for &inst in originals {
            let is_registered = body.parent(inst).is_some_and(|block| block != body.entry());
            let call = body.as_call(self.context, inst);
            let intrinsic = call.and_then(|call| call.intrinsic(self.context));
            let may_unwind =
                intrinsic.is_none() && call.is_some_and(|call| !call.has(self.context, AttributeKind::NoUnwind));
            match (body.op(inst), body.next_inst(inst)) {
                (Op::Ret, _) => self.unregister(body, inst),
                _ if !is_registered => {}
                (Op::Call(..), _) if may_unwind => self.set_call_site(body, inst, NO_ACTION),
                (Op::Resume, _) => self.set_call_site(body, inst, NO_ACTION),
                (op, Some(next)) if matches!(op, Op::Alloca { .. }) || intrinsic == Some(Intrinsic::Stackrestore) => {
                    self.save_stack(&mut Builder::before(self.context, body, next));
                }
                _ => {}
            }
        }
    }

    fn unregister(&self, body: &mut Body, ret: Inst) {
        let leaving =
            body.previous_inst(ret).filter(|&it| matches!(body.op(it), Op::Call(_, TailKind::MustTail))).unwrap_or(ret);
        Builder::before(self.context, body, leaving).call_named("_Unwind_SjLj_Unregister", Type::VOID, &[self.slot]);
    }

    /// An exception from the entry block's plain calls passes the function by, so this can wait until after them.
    fn register(&self, body: &mut Body, personality: Value) {
        let last = edges::terminator(body, body.entry());
        let numbering = if let Op::Invoke(_) = body.op(last) { body.previous_inst(last) } else { None };
        let builder = &mut Builder::before(self.context, body, numbering.unwrap_or(last));
        self.store(builder, &[PERSONALITY], personality);
        let table = builder.intrinsic(Intrinsic::EhSjljLsda, Type::PTR, &[]);
        self.store(builder, &[TABLE], table);
        let frame = builder.intrinsic(Intrinsic::Frameaddress, Type::PTR, &[builder.int(Type::I32, 0)]);
        self.store(builder, &[JUMP_BUFFER, FRAME_POINTER], frame);
        self.save_stack(builder);
        builder.intrinsic(Intrinsic::EhSjljSetupDispatch, Type::VOID, &[]);
        builder.intrinsic(Intrinsic::EhSjljFunctioncontext, Type::VOID, &[self.slot]);
        builder.call_named("_Unwind_SjLj_Register", Type::VOID, &[self.slot]);
    }
}
