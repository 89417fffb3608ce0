//! Salvages debug records that name removed instructions, by rewriting them as DWARF expressions of what is left.

use bezoar_ir::{
    BinaryOp, Body, CastOp, Context, Inst, Metadata, Op, Record, RecordData, RecordKind, Step, Type, Value,
};
use smallvec::{SmallVec, smallvec};

const CONSTU: u64 = 0x10;
const AND: u64 = 0x1a;
const DIV: u64 = 0x1b;
const MINUS: u64 = 0x1c;
const MUL: u64 = 0x1e;
pub const PLUS_UCONST: u64 = 0x23;
pub const STACK_VALUE: u64 = 0x9f;
pub const DEREF: u64 = 0x06;
pub const FRAGMENT: u64 = 0x1000;

/// How many removed instructions one record may be restated through.
const MAX_SALVAGE_DEPTH: usize = 4;

/// Restates each record that names a removed instruction by that instruction's operand, or else blanks it.
pub fn repair_records(context: &Context, body: &mut Body) {
    if !body.has_records() {
        return;
    }
    let is_stale = |record: &Record| body.record_operands(*record).iter().any(|&it| removed(body, it).is_some());
    let stale: Vec<Record> = body.all_insts().flat_map(|inst| body.records(inst)).filter(is_stale).collect();
    for record in stale {
        for _ in 0..MAX_SALVAGE_DEPTH {
            if salvage(context, body, record).is_none() {
                break;
            }
        }
        for index in 0..body.record_operands(record).len() {
            if let Some(inst) = removed(body, body.record_operands(record)[index]) {
                body.record_operands_mut(record)[index] = context.poison(body[inst].ty).into();
            }
        }
    }
}

/// Every debug record, with the instruction that it stands before.
pub fn all_records(body: &Body) -> Vec<(Inst, Record)> {
    if !body.has_records() {
        return Vec::new();
    }
    body.all_insts().flat_map(|inst| body.records(inst).map(move |record| (inst, record))).collect()
}

/// Turns each `#dbg_assign` into a `#dbg_value`.
pub fn untrack_assignments(body: &mut Body) {
    for inst in holders(body) {
        for mut record in body.take_records(inst) {
            if let (RecordKind::Assign, [values @ .., _]) = (body.record(record).kind, body.record_operands(record)) {
                let data = RecordData { kind: RecordKind::Value, assignment: None, ..*body.record(record) };
                let values = values.to_vec();
                record = body.new_record(data, &values);
            }
            body.append_record(inst, record);
        }
    }
}

/// The instructions that have records.
pub fn holders(body: &Body) -> Vec<Inst> {
    let mut holders: Vec<Inst> = all_records(body).into_iter().map(|(inst, _)| inst).collect();
    holders.dedup();
    holders
}

fn removed(body: &Body, value: Value) -> Option<Inst> {
    value.as_inst().filter(|&inst| !body.parent(inst).is_some_and(|block| body.contains_block(block)))
}

/// An expression apart from its closing fragment, and that fragment's offset and size in bits.
pub fn split_fragment(elements: &[u64]) -> (&[u64], Option<(u64, u64)>) {
    match *elements {
        [ref rest @ .., FRAGMENT, offset, size] => (rest, Some((offset, size))),
        _ => (elements, None),
    }
}

fn salvage(context: &Context, body: &mut Body, record: Record) -> Option<()> {
    let data = *body.record(record);
    if data.is_list {
        return None;
    }
    let inst = removed(body, *body.record_operands(record).first()?)?;
    let mut elements = derivation(context, body, inst)?;
    let old = context.metadata.as_expression(data.expression?)?;
    let (operations, _) = split_fragment(old);
    let is_value = data.kind != RecordKind::Declare;
    let becomes_computed = is_value && operations.is_empty() && !elements.is_empty();
    if becomes_computed {
        elements.push(STACK_VALUE);
    }
    elements.extend_from_slice(old);
    body.record_mut(record).expression = Some(context.metadata.expression(&elements));
    body.record_operands_mut(record)[0] = body.operands(inst)[0];
    Some(())
}

/// The DWARF operations that compute an instruction from its first operand.
fn derivation(context: &Context, body: &Body, inst: Inst) -> Option<SmallVec<[u64; 8]>> {
    let plus = |amount: i64| match amount {
        0 => smallvec![],
        1.. => smallvec![PLUS_UCONST, amount as u64],
        _ => smallvec![CONSTU, amount.unsigned_abs(), MINUS],
    };
    if body[inst].ty.is_composite() || context.bit_size(body[inst].ty) > 64 {
        return None;
    }
    match (body.op(inst), body.operands(inst)) {
        (Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr | CastOp::BitCast), &[source]) => {
            (context.bit_size(body.type_of(context, source)) == context.bit_size(body[inst].ty)).then(|| plus(0))
        }
        (Op::Binary(BinaryOp::Add), &[_, amount]) => context.as_i64(amount).map(plus),
        (Op::Binary(BinaryOp::Sub), &[_, amount]) => context.as_i64(amount)?.checked_neg().map(plus),
        (Op::Binary(BinaryOp::Mul), &[_, factor]) => Some(smallvec![CONSTU, context.as_u64(factor)?, MUL]),
        // A debugger divides whole words, with their signs.
        (Op::Binary(BinaryOp::SDiv), &[_, divisor])
            if context.bit_size(body[inst].ty) == context.bit_size(Type::PTR) =>
        {
            Some(smallvec![CONSTU, u64::try_from(context.as_i64(divisor)?).ok()?, DIV])
        }
        (Op::Binary(BinaryOp::And), &[_, mask]) => Some(smallvec![CONSTU, context.as_u64(mask)?, AND]),
        (Op::GetElementPtr { source }, [_, indices @ ..]) => {
            let mut steps = context.steps(source, indices.iter().copied());
            let add = |total: i64, step| match step {
                Step::Field { offset } => total.checked_add_unsigned(offset),
                Step::Element { index, stride } => {
                    total.checked_add(context.as_i64(index)?.checked_mul(stride as i64)?)
                }
            };
            steps.try_fold(0, add).map(plus)
        }
        _ => None,
    }
}

/// A location in the same scope that names no line, for code that stands for several places or has moved.
pub fn without_line(context: &Context, location: Metadata) -> Metadata {
    use bezoar_ir::{DebugKind, Field};
    context.metadata.as_debug(location).map_or(location, |node| {
        let mut builder = context.metadata.build(DebugKind::Location);
        builder.set(Field::Scope, node.reference(Field::Scope));
        builder.set(Field::InlinedAt, node.reference(Field::InlinedAt)).intern()
    })
}
