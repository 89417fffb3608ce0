//! Completes the resumed copy of a coroutine, and specialises it into the parts.

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::frame::{self, Frame};
use super::resumed::Resumed;
use super::slots::Slots;
use super::spills::{self, Spills};
use super::{debug, subprogram};
use crate::analysis::Use;
use crate::pass::coroutines::abi::{self, Part};
use crate::pass::coroutines::calls;
use crate::pass::sccp;
use crate::utility::ssa::SsaUpdater;
use crate::utility::{clone, edges};

/// The body of each part, and its `!DISubprogram`.
pub(super) fn make(
    frame: &Frame<'_>,
    resumed: Resumed<'_>,
    spills: &Spills,
    slots: &Slots,
    parts: [Global; 3],
) -> [(Body, Option<Metadata>); 3] {
    let (context, [resuming, destroying]) = (frame.context, resumed.dispatchers);
    let mut resume = complete(frame, resumed, spills, slots);
    let mut destroy = resume.clone();
    for (body, dispatcher, part) in [(&mut resume, resuming, Part::Resume), (&mut destroy, destroying, Part::Destroy)] {
        edges::make_branch(body, body.entry(), dispatcher);
        sccp::remove_dead_edges(context, parts[part as usize], body);
    }
    let cleanup = destroy.clone();
    [(Part::Resume, resume), (Part::Destroy, destroy), (Part::Cleanup, cleanup)].map(|(part, mut body)| {
        lower_frees(frame, &mut body, part, parts[Part::Destroy as usize]);
        body.map_operands(|operand| if operand == frame.shape.frame() { Value::parameter(0) } else { operand });
        crate::utility::debug::repair_records(context, &mut body);
        clone::compact(&mut body);
        let subprogram = subprogram::separate(context, frame.function, parts[part as usize], &mut body);
        (body, subprogram)
    })
}

/// Makes the copy a valid body that takes the frame.
fn complete(frame: &Frame<'_>, mut resumed: Resumed<'_>, spills: &Spills, slots: &Slots) -> Body {
    let (context, cfg) = (frame.context, resumed.cfg.clone());
    let entry = edges::terminator(&resumed.body, resumed.body.entry());
    debug::describe_frame(frame, &mut resumed.body, entry, cfg.reverse_postorder());
    let (late, timely): (Vec<Use>, Vec<Use>) =
        spills.uses.iter().partition(|site| resumed.late.contains(&site.block(&resumed.body)));
    frame::replace_uses(context, &mut resumed.body, &timely, |builder, value| frame.reload(builder, value));
    reload_on_entry(frame, &mut resumed, &late);
    frame.store_spills(&mut resumed.body, |block| resumed.before_suspension.contains(&block));
    frame.move_slots(&mut resumed.body, cfg.reverse_postorder());
    calls::remove_markers(context, &mut resumed.body, |slot| slots.spanning.contains(&slot));
    adopt_stack_slots(context, &mut resumed);
    debug::describe_spills(frame, &mut resumed);

    let Resumed { mut body, dispatchers, .. } = resumed;
    for switch in dispatchers.map(|dispatcher| edges::terminator(&body, dispatcher)) {
        let mut builder = Builder::before(context, &mut body, switch);
        let index = frame.load(&mut builder, frame.shape.index_type(), frame.layout.index);
        body.operands_mut(switch)[0] = index;
    }
    for call in frame.shape.suspends.iter().filter_map(|suspend| suspend.transfer) {
        body[call].op = Op::Call(body.op(call).call_site().expect("a call has a site"), TailKind::MustTail);
    }
    frame.lower_intrinsics(&mut body, false, |_| true);
    edges::remove_unreachable_blocks(context, &mut body, &cfg);
    body.parameters = vec![Type::PTR];
    body.set_name(Value::parameter(0), b"frame");
    body.map_operands(|operand| if operand == frame.shape.frame() { Value::parameter(0) } else { operand });
    body
}

/// Supplies the uses at which the frame may be gone. Their values are loaded as the part begins, and merged with any
/// later definition.
fn reload_on_entry(frame: &Frame<'_>, resumed: &mut Resumed<'_>, uses: &[Use]) {
    let (context, body) = (frame.context, &mut resumed.body);
    let mut groups = FxHashMap::<Value, Vec<Use>>::default();
    uses.iter().for_each(|&site| groups.entry(spills::used_value(body, site)).or_default().push(site));
    let entry = edges::terminator(body, body.entry());
    let mut ssa = SsaUpdater::new(context, &resumed.analyses, body);
    for (value, uses) in frame.spilled.iter().filter_map(|&value| Some((value, groups.get(&value)?))) {
        let initial = frame.reload(&mut Builder::before(context, body, entry), value);
        let definition = value.as_inst().filter(|&inst| body.parent(inst).is_some());
        let defined_in = definition.map(|inst| body.block_of(frame::first_with_result(body, inst)));
        ssa.begin(body.type_of(context, value), initial, defined_in.map(|block| (block, value)));
        for site in uses {
            let block = site.block(body);
            body.operands_mut(site.user)[site.index as usize] = ssa.at_start(body, block);
        }
    }
    let mut replacements = Replacements::default();
    ssa.finish(body, &mut replacements);
    replacements.apply(body);
}

/// Each part has its own instance of the slots that stay on the stack.
fn adopt_stack_slots(context: &Context, resumed: &mut Resumed<'_>) {
    let first = resumed.body.first_inst(resumed.body.entry()).expect("a block has a terminator");
    for site in spills::local_uses(&resumed.body, resumed.cfg.reverse_postorder()) {
        let value = spills::used_value(&resumed.body, site);
        if let Some(slot) = value.as_inst()
            && abi::fixed_slot(context, &resumed.body, slot).is_some()
            && !resumed.is_available(value, site.block(&resumed.body))
        {
            resumed.body.remove_inst(slot);
            resumed.body.insert_before(first, slot);
        }
    }
}

fn lower_frees(frame: &Frame<'_>, body: &mut Body, part: Part, destroy: Global) {
    let mut values = Vec::new();
    for &free in &frame.shape.frees {
        if body.parent(free).is_some() {
            values.push((free, memory_to_free(frame, &mut Builder::before(frame.context, body, free), part, destroy)));
        }
    }
    calls::replace(body, values);
}

fn memory_to_free(frame: &Frame<'_>, builder: &mut Builder<'_>, part: Part, destroy: Global) -> Value {
    let (address, null) = (frame.shape.frame(), Constant::NULL.into());
    if part == Part::Cleanup {
        return null;
    }
    let memory = frame.layout.memory.map_or(address, |offset| frame.load(builder, Type::PTR, offset));
    if part == Part::Destroy || !frame.shape.is_elidable {
        return memory;
    }
    // The coroutine has run to its end. Only the frame itself can tell whether it was allocated.
    let destroyer = Part::Destroy.load(builder, address);
    let is_allocated = builder.icmp(IntPredicate::Eq, destroyer, destroy.into());
    builder.select(is_allocated, memory, null)
}
