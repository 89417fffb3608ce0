//! Keeps the addresses of declared variables in the frame, so that a debugger finds them in unoptimised code.

use bezoar_ir::{Access, Body, Builder, Context, Inst, Op, Record, RecordKind, Type, Value, dwarf};

const DEREFERENCE: u64 = dwarf::OPERATIONS.value(b"DW_OP_deref").unwrap();

fn has_slot(context: &Context, body: &Body, address: Value) -> bool {
    let stack_align = context.data_layout().stack_align.unwrap_or(bezoar_ir::Align::at_least(8));
    address.as_inst().is_some_and(|inst| {
        matches!(body.op(inst), Op::Alloca { align, .. } if align <= stack_align)
            && body.parent(inst) == Some(body.entry())
            && body.operands(inst)[0].as_constant().is_some()
    })
}

pub(super) fn keep_addresses(context: &Context, body: &mut Body) {
    let records = body.all_insts().flat_map(|inst| body.records(inst).map(move |record| (inst, record)));
    let needs_slot = |&(_, record): &(Inst, Record)| match *body.record_operands(record) {
        [address] if body.record(record).kind == RecordKind::Declare && address.as_constant().is_none() => {
            body.type_of(context, address) == Type::PTR && !has_slot(context, body, address)
        }
        _ => false,
    };
    for (_, record) in records.filter(needs_slot).collect::<Vec<_>>() {
        let address = body.record_operands(record)[0];
        // A record need not come after its value, so the store is placed by the value.
        let next = match address.as_inst() {
            Some(inst) if body.op(inst) == Op::Phi => body.parent(inst).and_then(|block| body.first_non_phi(block)),
            Some(inst) => body.parent(inst).and_then(|_| body.next_inst(inst)),
            None => body.first_inst(body.entry()),
        };
        let elements = body.record(record).expression.and_then(|expression| context.metadata.as_expression(expression));
        let Some((next, elements)) = next.filter(|&next| !body.op(next).is_pad()).zip(elements) else { continue };
        let mut builder = Builder { location: None, ..Builder::before(context, body, next) };
        let align = context.abi_align(Type::PTR);
        let slot = builder.stack_slot(Type::PTR, align);
        builder.store(address, slot, Access::plain(align));
        body.record_operands_mut(record)[0] = slot;
        body.record_mut(record).expression = Some(context.metadata.expression(&[&[DEREFERENCE], elements].concat()));
    }
}
