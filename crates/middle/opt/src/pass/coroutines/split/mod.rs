//! `coro-split`: builds each coroutine's frame, and cuts the coroutine into its ramp and its parts.
//!
//! Each suspend point first gets an edge for each of its outcomes ([`suspends`]). A copy of the body is then given a
//! new entry that jumps to where the coroutine continues ([`resumed`]). A value has to be in the frame exactly if its
//! definition no longer dominates one of its uses in that copy ([`spills`]), so no liveness analysis is needed for
//! values. Stack slots get a bounded search each ([`slots`]). Once the frame is laid out ([`layout`]), the original
//! becomes the [`ramp`], and the copy is specialised into the [`parts`].

mod debug;
mod frame;
mod layout;
mod normalise;
mod parts;
mod ramp;
mod resumed;
mod slots;
mod spills;
mod subprogram;
mod suspends;

use bezoar_ir::*;
use rayon::prelude::*;

use self::frame::Frame;
use self::normalise::Shape;
use self::resumed::Resumed;
use super::abi::{self, Part};
use super::calls;
use crate::analysis::FunctionRef;
use crate::context::ModulePassContext;

const NAME: &str = "coro-split";

/// One coroutine, whose body is out of the module.
struct Job {
    function: Global,
    body: Body,
    shape: Shape,
    parts: [Global; 3],
    table: Global,
}

/// What splitting gives, besides the ramp.
struct Outcome {
    size: u64,
    align: Align,
    /// The body of each part, and its `!DISubprogram`.
    parts: [(Body, Option<Metadata>); 3],
}

/// Splits the coroutines among `functions`. Returns them, each followed by its parts.
pub fn run(pass: &mut ModulePassContext<'_>, functions: &[Global]) -> Vec<Global> {
    let coroutines = functions.iter().copied().filter(|&function| calls::is_presplit(&pass.module.context, function));
    let coroutines: Vec<Global> = coroutines.filter(|&function| pass.module.bodies[function].is_some()).collect();
    pass.counters.add("coroutines split", coroutines.len());
    split_all(pass.module, &coroutines).unwrap_or_else(|error| {
        pass.errors.push(error);
        Vec::new()
    })
}

/// Only adding globals needs the module to itself. The work on the bodies is done in parallel.
fn split_all(module: &mut Module, coroutines: &[Global]) -> Result<Vec<Global>> {
    let take = |&function: &Global| (function, module.bodies[function].take().expect("a coroutine has a body"));
    let mut bodies: Vec<(Global, Body)> = coroutines.iter().map(take).collect();
    let shapes = in_parallel(
        &module.context,
        &mut bodies,
        |job| job.0,
        |context, (function, body)| normalise::run(context, *function, body),
    )?;
    let (mut changed, mut jobs) = (Vec::new(), Vec::new());
    for ((function, body), shape) in bodies.into_iter().zip(shapes) {
        mark_split(&mut module.context, function);
        changed.push(function);
        let Some(shape) = shape else {
            module.bodies[function] = Some(body);
            continue;
        };
        let (parts, table) = declare_parts(&mut module.context, function);
        changed.extend(parts);
        jobs.push(Job { function, body, shape, parts, table });
    }
    let outcomes = in_parallel(&module.context, &mut jobs, |job| job.function, split)?;
    jobs.into_iter().zip(outcomes).for_each(|(job, outcome)| commit(module, job, outcome));
    Ok(changed)
}

/// The error, if there are any, is that of the first job.
fn in_parallel<J: Send, R: Send>(
    context: &Context,
    jobs: &mut [J],
    function_of: fn(&J) -> Global,
    work: impl Fn(&Context, &mut J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let guarded = |job: &mut J| Stage::on_function(NAME, context, function_of(job)).guard(|| work(context, job))?;
    jobs.par_iter_mut().map(guarded).collect::<Vec<_>>().into_iter().collect()
}

fn split(context: &Context, job: &mut Job) -> Result<Outcome> {
    let original = FunctionRef { context, global: job.function, body: &job.body };
    let shape = &job.shape;
    let mut resumed = Resumed::new(original, shape)?;
    let spills = spills::find(original, shape, &mut resumed)?;
    let slots = slots::place(original, shape, &resumed, &spills)?;
    let layout = layout::lay_out(original, shape, &slots.in_frame, &spills.values)?;
    let frame = Frame { context, function: job.function, shape, layout: &layout, spilled: &spills.values };
    let parts = parts::make(&frame, resumed, &spills, &slots, job.parts);
    ramp::finish(&frame, &mut job.body, &slots, job.parts, job.table);
    Ok(Outcome { size: layout.size, align: layout.align, parts })
}

fn mark_split(context: &mut Context, function: Global) {
    let stated = context.function(function).attributes;
    let list = context.edit_function_attributes(stated, |own| own.remove(AttributeKind::PresplitCoroutine));
    context.globals[function].as_function_mut().expect("a coroutine is a function").attributes = list;
}

/// The parts stay out of the ramp's comdat, as a function that has inlined the ramp needs them whichever copy of it
/// the linker keeps.
fn declare_parts(context: &mut Context, ramp: Global) -> ([Global; 3], Global) {
    let owner = context.globals[ramp].clone();
    let Function { personality, garbage_collector, attributes, .. } = *context.function(ramp);
    let attributes = context.attribute_list(part_attributes(context, attributes), AttributeSet::EMPTY, &[]);
    let parts = Part::ALL.map(|part| {
        let like = Function { personality, garbage_collector, attributes, ..Function::default() };
        let mut data = Part::declaration(context, &abi::fresh_name(context, owner.name(), part.suffix()), like);
        (data.section, data.align, data.position) = (owner.section, owner.align, owner.position);
        context.globals.add(data)
    });
    let name = abi::fresh_name(context, owner.name(), abi::TABLE_SUFFIX);
    (parts, abi::add_table(context, &name, &parts))
}

/// The ramp's function attributes, less those that describe a call of the ramp.
fn part_attributes(context: &Context, ramp: AttributeList) -> AttributeSet {
    use AttributeKind::*;
    let mut attributes = context.function_attributes(ramp).clone();
    let dropped = [AllocKind, AllocSize, AlwaysInline, Memory, NoRecurse, NoReturn, Speculatable, WillReturn];
    dropped.into_iter().for_each(|kind| attributes.remove(kind));
    attributes.remove_string("alloc-family");
    context.attribute_set(&attributes)
}

fn commit(module: &mut Module, job: Job, outcome: Outcome) {
    module.bodies[job.function] = Some(job.body);
    for (part, (body, subprogram)) in Part::ALL.into_iter().zip(outcome.parts) {
        let (context, function) = (&mut module.context, job.parts[part as usize]);
        let mut frame = Attributes::of(&[AttributeKind::NoUndef, AttributeKind::NonNull]);
        frame.set(AttributeKind::Align, AttributeValue::Number(outcome.align.bytes()));
        // The frame may be freed while any other part runs.
        if part == Part::Cleanup {
            frame.set(AttributeKind::Dereferenceable, AttributeValue::Number(outcome.size));
        }
        let own = context.attribute_list_data(context.function(function).attributes).function;
        let attributes = context.attribute_list(own, AttributeSet::EMPTY, &[context.attribute_set(&frame)]);
        let data = &mut context.globals[function];
        data.as_function_mut().expect("a part is a function").attributes = attributes;
        data.attachments.extend(subprogram.map(|node| Attachment { kind: AttachmentKind::DBG, node }));
        module.define(function, body);
    }
}
