//! Lowers the intrinsics that any function may use on the handle of a coroutine. They depend only on the ABI.

use bezoar_ir::*;

use super::abi::{self, Part};
use super::calls;
use crate::context::ModulePassContext;

/// Says whether there were any.
pub(super) fn lower(pass: &mut ModulePassContext<'_>) -> bool {
    let noop = uses_noop(pass.module).then(|| add_noop_frame(pass.module));
    let mut changed = false;
    for outcome in pass.module.map_bodies(|context, _, body| lower_in_body(context, body, noop)) {
        match outcome {
            Ok(has_lowered) => changed |= has_lowered,
            Err(error) => pass.errors.push(error),
        }
    }
    changed
}

fn uses_noop(module: &Module) -> bool {
    let calls_it = |&(_, body): &(Global, &Body)| !calls::of(&module.context, body, Intrinsic::CoroNoop).is_empty();
    module.context.globals.find(Intrinsic::CoroNoop.name().as_bytes()).is_some()
        && module.definitions().iter().any(calls_it)
}

/// The frame of a coroutine that does nothing when it is resumed or destroyed.
fn add_noop_frame(module: &mut Module) -> Global {
    const OWNER: &[u8] = b"coro.noop";
    let context = &mut module.context;
    let name = abi::fresh_name(context, OWNER, Part::Resume.suffix());
    let function = context.globals.add(Part::declaration(context, &name, Function::default()));
    let mut body = Body::new(&[Type::PTR]);
    let entry = body.new_block();
    body.append_block(entry);
    Builder::at_end(context, &mut body, entry).ret(None);
    module.define(function, body);
    let name = abi::fresh_name(&module.context, OWNER, "frame");
    abi::add_table(&mut module.context, &name, &[function; 2])
}

fn lower_in_body(context: &Context, body: &mut Body, noop: Option<Global>) -> Result<bool> {
    let (mut values, mut has_lowered_call) = (Vec::new(), false);
    for (call, intrinsic) in calls::all(context, body) {
        let mut builder = Builder::before(context, body, call);
        match intrinsic {
            // This may be a symmetric transfer, which only stays a tail call if no pass sees through it.
            Intrinsic::CoroResume if calls::suspend_after(context, builder.body, call).is_some() => {}
            Intrinsic::CoroResume | Intrinsic::CoroDestroy => {
                let part = if intrinsic == Intrinsic::CoroResume { Part::Resume } else { Part::Destroy };
                part.lower_call(context, body, call);
                has_lowered_call = true;
            }
            Intrinsic::CoroDone => {
                let frame = builder.body.operands(call)[1];
                let resume = Part::Resume.load(&mut builder, frame);
                values.push((call, builder.icmp(IntPredicate::Eq, resume, Constant::NULL.into())));
            }
            Intrinsic::CoroPromise => values.push((call, promise(&mut builder, call)?)),
            Intrinsic::CoroNoop => values.extend(noop.map(|frame| (call, frame.into()))),
            _ => {}
        }
    }
    let changed = has_lowered_call || !values.is_empty();
    calls::replace(body, values);
    Ok(changed)
}

/// Goes from a frame to its promise, or back.
fn promise(builder: &mut Builder<'_>, call: Inst) -> Result<Value> {
    let (context, [_, pointer, align, is_backwards]) = (builder.context, builder.body.first_operands(call));
    let align = context.as_u64(align).and_then(|bytes| Align::new(bytes.max(1)));
    let (Some(align), Some(is_backwards)) = (align, context.as_u64(is_backwards)) else {
        return Err(Error::new(builder.position, "llvm.coro.promise takes a constant alignment and direction"));
    };
    let offset = abi::promise_offset(context, align) as i64;
    Ok(builder.offset(pointer, if is_backwards == 0 { offset } else { -offset }))
}
