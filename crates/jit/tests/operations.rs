//! Every operation, on every kind of type and with its flags: the code generator and the interpreter's fast paths
//! against `bezoar_semantics`.

use bezoar_interp::{Ending, Observer, Options, Place, Watched};
use bezoar_ir::{Context, Int, Module, Type};
use bezoar_semantics::float::Float;
use bezoar_semantics::{Bits, Concrete, Lane, Lanes, Operand, lane_count};

const SAMPLES: usize = 24;
const INTEGERS: &[&str] = &[
    "i1",
    "i7",
    "i8",
    "i16",
    "i32",
    "i33",
    "i64",
    "i65",
    "i128",
    "i200",
    "<4 x i1>",
    "<3 x i8>",
    "<16 x i8>",
    "<8 x i16>",
    "<4 x i32>",
    "<2 x i64>",
    "<5 x i64>",
    "<2 x i128>",
];
const FLOATS: &[&str] =
    &["half", "float", "double", "x86_fp80", "fp128", "<3 x half>", "<4 x float>", "<2 x double>", "<3 x double>"];

/// A value's bytes in memory.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Cell([u8; 128]);

/// `instruction` computes a `result` from `%a`, `%b` and `%c`, all of type `operand`.
fn hold(operand: &str, result: &str, instruction: &str) {
    let text = format!(
        "target triple = \"x86_64-unknown-linux-gnu\"
        define {result} @subject({operand} %a, {operand} %b, {operand} %c) {{\n %r = {instruction}\n ret {result} %r\n}}
        define void @native(ptr %pa, ptr %pb, ptr %pc, ptr %out) {{
          %a = load {operand}, ptr %pa\n %b = load {operand}, ptr %pb\n %c = load {operand}, ptr %pc
          %r = call {result} @subject({operand} %a, {operand} %b, {operand} %c)\n store {result} %r, ptr %out\n ret void\n}}\n"
    );
    let (module, mut random) = (read(&text), fastrand::Rng::with_seed(text.len() as u64));
    let (context, body) = (&module.context, module.definitions()[0].1);
    let draw = |_| {
        let operands = [(); 3].map(|()| sample(context, body.parameters[0], &mut random));
        Some((meaning(&module, &operands)?, operands))
    };
    let samples: Vec<_> = (0..SAMPLES).filter_map(draw).collect();
    let kind = context.lane_type(body[body.all_insts().next().unwrap()].ty).float_kind();
    for level in [0, 2] {
        let image = bezoar_jit::compile(&mut read(&text), level, &|_| None)
            .unwrap_or_else(|error| panic!("{instruction}: {error}"));
        type Native = unsafe extern "C" fn(&Cell, &Cell, &Cell, &mut Cell);
        // SAFETY: the text defines the function with this type.
        let native = unsafe { std::mem::transmute::<u64, Native>(image.symbol(b"native").unwrap()) };
        for (wanted, operands) in &samples {
            let ([a, b, c], mut out) = (operands.each_ref().map(|lanes| cell(lanes)), Cell([0; 128]));
            // SAFETY: the cells hold values of the types, for which the operation is defined.
            unsafe { native(&a, &b, &c, &mut out) };
            for (index, lane) in (0..).zip(wanted).filter(|(_, lane)| lane.poison.is_none()) {
                let found = Int::from_le_bytes(1024, &out.0).extract(index * lane.bits.width(), lane.bits.width());
                let are_nan = kind
                    .is_some_and(|kind| [&found, &lane.bits].iter().all(|&bits| Float { kind, bits }.is_nan().bit(0)));
                assert!(
                    found == lane.bits || are_nan,
                    "-O{level} {instruction} of {operands:x?}: {found:x?}, not {:x?}",
                    lane.bits
                );
            }
        }
    }
    hold_fast_paths(&text, operand, result, samples.iter().map(|sample| &sample.1));
}

/// Watching each instruction keeps the interpreter on its general path, which asks `bezoar_semantics`.
fn hold_fast_paths<'a>(
    text: &str,
    operand: &str,
    result: &str,
    samples: impl ExactSizeIterator<Item = &'a [Vec<Int>; 3]>,
) {
    struct Silent;
    impl Observer for Silent {
        fn executed(&self, _: Place, _: Option<&str>) {}
    }
    let all = format!("[{} x {result}]", samples.len());
    let (mut text, mut so_far) = (format!("{text}define {all} @all() {{\n"), "poison".to_owned());
    for (index, operands) in samples.enumerate() {
        let [a, b, c] = operands
            .each_ref()
            .map(|lanes| joined(lanes))
            .map(|bits| format!("{operand} bitcast (i{} {bits} to {operand})", bits.width()));
        text += &format!(
            "%r{index} = call {result} @subject({a}, {b}, {c})\n%all{index} = insertvalue {all} {so_far}, {result} %r{index}, {index}\n"
        );
        so_far = format!("%all{index}");
    }
    let module = read(&format!("{text}ret {all} {so_far}\n}}"));
    let [fast, general] = [None, Some((Watched::Instructions, &Silent as _))].map(|watch| {
        match bezoar_interp::run(&module, &Options { entry: Some("all".into()), watch, ..Options::default() }).ending {
            Ending::Returned(shown) => shown,
            other => panic!("{text}: {other:?}"),
        }
    });
    assert_eq!(fast, general, "{text}");
}

fn read(text: &str) -> Module {
    let module =
        bezoar_text::read(text.as_bytes(), &Default::default()).unwrap_or_else(|error| panic!("{text}: {error}"));
    assert!(bezoar_ir::verify(&module).is_empty(), "{text}");
    module
}

/// `None` where the behaviour is undefined.
fn meaning(module: &Module, values: &[Vec<Int>; 3]) -> Option<Lanes<Concrete>> {
    let (context, body, domain) = (&module.context, module.definitions()[0].1, Concrete::default());
    let (inst, lanes_of) = (body.all_insts().next().unwrap(), |value: bezoar_ir::Value| {
        let bits = value
            .as_parameter()
            .map_or_else(|| vec![context.as_int(value).unwrap()], |index| values[index as usize].clone());
        bits.into_iter().map(|bits| Lane::clean(&domain, bits)).collect::<Vec<_>>()
    });
    let (data, arguments) =
        (&body[inst], body.as_call(context, inst).map_or(body.operands(inst), |call| call.arguments));
    let lanes: Vec<_> = arguments.iter().map(|&value| lanes_of(value)).collect();
    let operands: Vec<_> = arguments
        .iter()
        .zip(&lanes)
        .map(|(&value, lanes)| Operand { ty: body.type_of(context, value), lanes })
        .collect();
    let result = match body.intrinsic(context, inst) {
        Some(intrinsic) => bezoar_semantics::intrinsic(&domain, context, intrinsic, data.flags, data.ty, &operands),
        None => bezoar_semantics::operation(&domain, context, data.op, data.flags, data.ty, &operands),
    };
    domain.take_undefined().is_none().then(|| result.unwrap())
}

/// Favours the ends of ranges, and small numbers.
fn sample(context: &Context, ty: Type, random: &mut fastrand::Rng) -> Vec<Int> {
    let (lane, count) = (context.lane_type(ty), lane_count(context, ty));
    let width = context.bit_size(lane) as u32;
    let mut draw = || {
        if let Some(kind) = lane.float_kind() {
            let special =
                [0.0, -0.0, 0.5, -2.5, 1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 2f64.powi(63), 1e-310];
            let number = if random.bool() {
                random.choice(special).unwrap()
            } else {
                (random.f64() - 0.5) * 2f64.powi(random.i32(-4..70))
            };
            return Bits::float(
                bezoar_semantics::FloatOp::Convert(kind),
                bezoar_ir::FloatKind::Double,
                &[&Int::new(64, number.to_bits().into())],
            );
        }
        let any = Int::from_le_bytes(width, &[(); 32].map(|()| random.u8(..)));
        match random.u8(..6) {
            0 => Int::from_signed(width, random.i128(-2..3)),
            1 => Int::signed_min(width).add(&Int::from_signed(width, random.i128(-1..2))),
            2 => Int::new(width, random.u32(..width).into()),
            3 => any.ashr(random.u32(..width)),
            _ => any,
        }
    };
    (0..count).map(|_| draw()).collect()
}

fn joined(lanes: &[Int]) -> Int {
    lanes.iter().cloned().reduce(|low, high| high.concat(&low)).unwrap()
}

fn cell(lanes: &[Int]) -> Cell {
    Cell(joined(lanes).resize(1024).to_le_bytes().try_into().unwrap())
}

/// `lane`, in as many lanes as `ty` has.
fn shaped(ty: &str, lane: &str) -> String {
    ty.split_once(" x ").map_or(lane.to_owned(), |(count, _)| format!("{count} x {lane}>"))
}

fn lane_width(ty: &str) -> u32 {
    ty.trim_end_matches('>').rsplit('i').next().unwrap().parse().unwrap()
}

fn each(types: &[&str], words: &str, check: impl Fn(&str, &str)) {
    types.iter().for_each(|ty| words.split(',').for_each(|word| check(ty, word.trim())));
}

#[test]
fn integer_arithmetic() {
    let words = "add, add nsw, add nuw, sub, sub nsw, sub nuw, mul, mul nsw, mul nuw, udiv, udiv exact, sdiv, sdiv exact, urem, srem";
    each(INTEGERS, words, |ty, op| hold(ty, ty, &format!("{op} {ty} %a, %b")));
}

#[test]
fn bitwise_operations() {
    let words = "and, or, or disjoint, xor, shl, shl nsw, shl nuw, lshr, lshr exact, ashr, ashr exact";
    each(INTEGERS, words, |ty, op| hold(ty, ty, &format!("{op} {ty} %a, %b")));
}

#[test]
fn comparisons() {
    let compare = |keyword: &'static str| {
        move |ty: &str, predicate: &str| hold(ty, &shaped(ty, "i1"), &format!("{keyword} {predicate} {ty} %a, %b"))
    };
    each(INTEGERS, "eq, ne, ult, ule, ugt, uge, slt, sle, sgt, sge, samesign ult", compare("icmp"));
    each(FLOATS, "oeq, ogt, oge, olt, ole, one, ord, uno, ueq, ugt, uge, ult, ule, une, nnan olt", compare("fcmp"));
}

#[test]
fn integer_intrinsics() {
    let call = |arguments: &'static str| {
        move |ty: &str, name: &str| hold(ty, ty, &format!("call {ty} @llvm.{name}({})", arguments.replace('T', ty)))
    };
    each(INTEGERS, "ctpop, bitreverse", call("T %a"));
    each(&["i16", "i32", "i48", "i64", "i128", "<8 x i16>", "<4 x i32>"], "bswap", call("T %a"));
    each(INTEGERS, "ctlz, cttz, abs", call("T %a, i1 false"));
    each(
        INTEGERS,
        "umin, umax, smin, smax, uadd.sat, sadd.sat, usub.sat, ssub.sat, ushl.sat, sshl.sat",
        call("T %a, T %b"),
    );
    each(INTEGERS, "fshl, fshr", call("T %a, T %b, T %c"));
}

#[test]
fn float_arithmetic() {
    each(FLOATS, "fadd, fsub, fmul, fdiv, frem, fadd ninf", |ty, op| hold(ty, ty, &format!("{op} {ty} %a, %b")));
    let call = |arguments: &'static str| {
        move |ty: &str, name: &str| hold(ty, ty, &format!("call {ty} @llvm.{name}({})", arguments.replace('T', ty)))
    };
    each(FLOATS, "fabs, sqrt, floor, ceil, trunc, round, rint, roundeven", call("T %a"));
    each(FLOATS, "copysign, minimum, maximum", call("T %a, T %b"));
}

#[test]
fn conversions() {
    let cast = |op: &str, from: &str, lane: &str| {
        hold(from, &shaped(from, lane), &format!("{op} {from} %a to {}", shaped(from, lane)))
    };
    each(INTEGERS, "i1, i8, i32, i64, i128", |from, to| match lane_width(to).cmp(&lane_width(from)) {
        std::cmp::Ordering::Less => ["trunc", "trunc nuw", "trunc nsw"].into_iter().for_each(|op| cast(op, from, to)),
        std::cmp::Ordering::Greater if !from.starts_with("<16") => {
            ["zext", "zext nneg", "sext"].into_iter().for_each(|op| cast(op, from, to))
        }
        _ => {}
    });
    each(FLOATS, "i8, i32, i64, i128", |float, integer| {
        let lane = float.trim_end_matches('>').rsplit(' ').next().unwrap();
        ["fptosi", "fptoui"].into_iter().for_each(|op| cast(op, float, integer));
        ["sitofp", "uitofp"].into_iter().for_each(|op| cast(op, &shaped(float, integer), lane));
    });
    for (index, narrow) in FLOATS[..5].iter().enumerate() {
        FLOATS[index + 1..5].iter().for_each(|wide| {
            [("fpext", narrow, wide), ("fptrunc", wide, narrow)]
                .into_iter()
                .for_each(|(op, from, to)| cast(op, from, to))
        });
    }
}
