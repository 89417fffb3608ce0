//! Folding of addresses, vectors and the expressions that a reader builds.

use bezoar_ir::*;
use bezoar_semantics::fold;

const NONE: Flags = Flags::empty();

fn with_globals() -> (Context, [Constant; 2]) {
    let mut context = Context::default();
    let variable = |name: &[u8]| GlobalData::new(name, Type::I64, GlobalKind::Variable(Variable::default()));
    let globals = [b"g", b"h"].map(|name| context.globals.add(variable(name)).into());
    (context, globals)
}

#[test]
fn reading_needs_no_layout() {
    let (context, [g, _]) = with_globals();
    let read = |op, ty, operands: &[Constant]| {
        fold::expression(&context, ty, Expression { op, flags: NONE, operands: operands.into(), in_range: None })
    };
    let (to_int, add) = (Op::Cast(CastOp::PtrToInt), Op::Binary(BinaryOp::Add));
    let number = |value| context.int(Type::I64, value);
    let address = read(to_int, Type::I64, &[g]);
    assert_eq!(read(Op::Cast(CastOp::Trunc), Type::I32, &[address]), context.expression(Type::I32, to_int, NONE, &[g]));
    let sum = read(add, Type::I64, &[read(add, Type::I64, &[number(3), address]), number(4)]);
    assert_eq!(sum, context.expression(Type::I64, add, NONE, &[address, number(7)]));
    assert_eq!(read(Op::GetElementPtr { source: Type::I32 }, Type::PTR, &[g, number(0)]), g);
    let size = read(Op::GetElementPtr { source: Type::I32 }, Type::PTR, &[Constant::NULL, number(1)]);
    assert_eq!(read(to_int, Type::I64, &[size]), context.expression(Type::I64, to_int, NONE, &[size]));
    assert_eq!(fold::operation(&context, to_int, NONE, Type::I64, &[size]), Some(number(4)));
}

#[test]
fn addresses() {
    let (context, [g, h]) = with_globals();
    let fold = |op, ty, operands: &[Constant]| fold::operation(&context, op, NONE, ty, operands);
    let past = |bytes| fold(Op::GetElementPtr { source: Type::I8 }, Type::PTR, &[g, context.int(Type::I64, bytes)]);
    let equal = |left: Option<Constant>, right| fold(Op::ICmp(IntPredicate::Eq), Type::I1, &[left.unwrap(), right]);
    assert_eq!(equal(past(0), Constant::NULL), Some(Constant::FALSE));
    assert_eq!(equal(past(7), h), Some(Constant::FALSE));
    assert_eq!(equal(past(8), h), None);
    let ends = [past(5).unwrap(), h].map(|pointer| fold(Op::Cast(CastOp::PtrToInt), Type::I64, &[pointer]).unwrap());
    let distance = fold(Op::Binary(BinaryOp::Sub), Type::I64, &ends).unwrap();
    let expected = fold::Relocatable { plus: Some(g), minus: Some(h), offset: Int::new(64, 5) };
    assert_eq!(fold::relocatable(&context, distance), Some(expected));
}

#[test]
fn a_bit_cast_follows_the_byte_order_and_keeps_poison_to_its_lanes() {
    for (layout, joined) in [("e", 0x0201), ("E", 0x0102)] {
        let mut context = Context::default();
        context.set_data_layout(DataLayout::parse(layout).unwrap());
        let (from, to) = (context.vector_type(Type::I8, 4), context.vector_type(Type::I16, 2));
        let byte = |value| context.int(Type::I8, value);
        let bytes = context.aggregate(from, &[byte(1), byte(2), byte(3), context.poison(Type::I8)]);
        let expected = context.aggregate(to, &[context.int(Type::I16, joined), context.poison(Type::I16)]);
        assert_eq!(fold::operation(&context, Op::Cast(CastOp::BitCast), NONE, to, &[bytes]), Some(expected));
    }
}
