//! `loop-idiom`: a loop of one block that only fills or copies memory becomes a call of `memset` or `memcpy`.

use std::cell::OnceCell;

use bezoar_ir::*;

use super::strides::Strides;
use super::{Nest, Shape};
use crate::analysis::View;
use crate::analysis::alias::{Aliases, ObjectKind};
use crate::utility::{edges, effects};
use crate::{Changed, Subject};

const MAX_INSTRUCTIONS: usize = 16;

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let Some(nest) = may_call_library(subject).then(|| Nest::new(subject)).flatten() else { return Changed::Nothing };
    let (view, aliases) = (subject.view(), OnceCell::new());
    let are_apart = |pointers: [Value; 2]| {
        let objects = pointers.map(|it| aliases.get_or_init(|| Aliases::new(view, &nest.cfg.flow)).object(view, it));
        objects[0] != objects[1] && objects.iter().all(|&object| ObjectKind::of(view, object).is_identified())
    };
    let found: Vec<_> = nest.shapes().filter_map(|shape| Idiom::of(view, &shape, &are_apart)).collect();
    found.iter().for_each(|idiom| idiom.replace(subject.context, subject.body));
    subject.counters.add("loops made calls", found.len());
    nest.changed | Changed::control_flow_if(!found.is_empty())
}

/// The library's own functions must not call themselves.
fn may_call_library(subject: &Subject<'_>) -> bool {
    let (view, own) = (subject.view(), subject.context.globals[subject.global].name());
    let names: [&[u8]; 3] = [b"memset", b"memcpy", b"memmove"];
    subject.target.has_library && names.into_iter().all(|name| name != own && view.allows_builtin(name))
}

struct Idiom {
    strides: Strides,
    store: Inst,
    /// The byte to fill with, or the address to copy from.
    source: Value,
    intrinsic: Intrinsic,
    element_size: i64,
}

impl Idiom {
    fn of(view: View<'_>, shape: &Shape<'_>, are_apart: &dyn Fn([Value; 2]) -> bool) -> Option<Self> {
        let (context, body) = (view.context, view.body);
        if shape.blocks.len() != 1 || shape.insts(body).nth(MAX_INSTRUCTIONS).is_some() {
            return None;
        }
        let is_idle = |op| effects::is_arithmetic(op) || matches!(op, Op::Phi | Op::CondBr);
        let accesses: Vec<Inst> = shape.insts(body).filter(|&inst| !is_idle(body.op(inst))).collect();
        let store = *accesses.last().filter(|&&last| matches!(body.op(last), Op::Store(it) if it.is_plain()))?;
        let (strides, [value, pointer]) = (Strides::of(view, shape)?, body.first_operands(store));
        let ty = Some(view.type_of(value)).filter(|&ty| ty == Type::PTR || !(ty.is_composite() || ty.is_pointer()))?;
        let element_size = Some(context.store_size(ty)).filter(|&size| 8 * size == context.bit_size(ty))? as i64;
        let is_dense = |pointer| view.type_of(pointer) == Type::PTR && strides.of_value(pointer) == Some(element_size);
        let (intrinsic, source) = match accesses[..] {
            [_] if ty == Type::I8 && shape.is_invariant(body, value) => (Intrinsic::Memset, value),
            [_] if context.is_zero(value) => (Intrinsic::Memset, context.int(Type::I8, 0).into()),
            [_] if context.as_i64(value) == Some(-1) => (Intrinsic::Memset, context.int(Type::I8, -1).into()),
            [load, _] if value == load.into() && matches!(body.op(load), Op::Load(it) if it.is_plain()) => (
                Intrinsic::Memcpy,
                Some(body.operands(load)[0]).filter(|&it| is_dense(it) && are_apart([it, pointer]))?,
            ),
            _ => return None,
        };
        is_dense(pointer).then_some(Self { strides, store, source, intrinsic, element_size })
    }

    /// What is left of the loop is its last iteration, for the values that are used after it.
    fn replace(&self, context: &Context, body: &mut Body) {
        let (pointer, entrance) = (body.operands(self.store)[1], edges::terminator(body, self.strides.preheader));
        let mut builder = Builder::before(context, body, entrance);
        let repeats = self.strides.repeats(&mut builder);
        let [pointer, source] = [pointer, self.source].map(|value| self.strides.first(&mut builder, value));
        let count = builder.binary_int(BinaryOp::Add, repeats, 1);
        let size = builder.binary_int(BinaryOp::Mul, count, self.element_size);
        builder.intrinsic(self.intrinsic, Type::VOID, &[pointer, source, size, Constant::FALSE.into()]);
        self.strides.skip_to_last(&mut builder, repeats);
        body.remove_inst(self.store);
    }
}
