//! Every operation, on every kind of type and with its flags: each code generator and the interpreter's fast paths
//! against `bezoar_semantics`.

mod bpf;
mod case;
mod host;
mod kernel;
mod thumb;

use case::Case;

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

/// A type of operands, a type of result, and an instruction that computes one from `%a`, `%b` and `%c`.
type Operation = (String, String, String);

fn hold(operations: impl IntoIterator<Item = Operation>) {
    let cases: Vec<Case> = operations.into_iter().map(Case::new).collect();
    cases.iter().for_each(host::hold);
    bpf::hold(&cases);
    thumb::hold(&cases);
}

/// `lane`, in as many lanes as `ty` has.
fn shaped(ty: &str, lane: &str) -> String {
    ty.split_once(" x ").map_or(lane.to_owned(), |(count, _)| format!("{count} x {lane}>"))
}

fn lane_width(ty: &str) -> u32 {
    ty.trim_end_matches('>').rsplit('i').next().unwrap().parse().unwrap()
}

fn each<'a>(types: &'a [&str], words: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    types.iter().flat_map(|&ty| words.split(',').map(move |word| (ty, word.trim())))
}

fn binary((ty, op): (&str, &str)) -> Operation {
    (ty.into(), ty.into(), format!("{op} {ty} %a, %b"))
}

fn calls(types: &[&str], names: &str, arguments: &str) -> Vec<Operation> {
    let call = |(ty, name): (&str, &str)| {
        (ty.into(), ty.into(), format!("call {ty} @llvm.{name}({})", arguments.replace('T', ty)))
    };
    each(types, names).map(call).collect()
}

fn casts(ops: &[&str], from: &str, lane: &str) -> Vec<Operation> {
    let to = shaped(from, lane);
    ops.iter().map(|op| (from.into(), to.clone(), format!("{op} {from} %a to {to}"))).collect()
}

#[test]
fn integer_arithmetic() {
    let words = "add, add nsw, add nuw, sub, sub nsw, sub nuw, mul, mul nsw, mul nuw, udiv, udiv exact, sdiv, sdiv exact, urem, srem";
    hold(each(INTEGERS, words).map(binary));
}

#[test]
fn bitwise_operations() {
    hold(
        each(INTEGERS, "and, or, or disjoint, xor, shl, shl nsw, shl nuw, lshr, lshr exact, ashr, ashr exact")
            .map(binary),
    );
}

#[test]
fn comparisons() {
    let compare = |keyword: &'static str| {
        move |(ty, predicate): (&str, &str)| (ty.into(), shaped(ty, "i1"), format!("{keyword} {predicate} {ty} %a, %b"))
    };
    hold(each(INTEGERS, "eq, ne, ult, ule, ugt, uge, slt, sle, sgt, sge, samesign ult").map(compare("icmp")));
    hold(
        each(FLOATS, "oeq, ogt, oge, olt, ole, one, ord, uno, ueq, ugt, uge, ult, ule, une, nnan olt")
            .map(compare("fcmp")),
    );
}

#[test]
fn integer_intrinsics() {
    hold(
        [
            calls(INTEGERS, "ctpop, bitreverse", "T %a"),
            calls(&["i16", "i32", "i48", "i64", "i128", "<8 x i16>", "<4 x i32>"], "bswap", "T %a"),
            calls(INTEGERS, "ctlz, cttz, abs", "T %a, i1 false"),
            calls(
                INTEGERS,
                "umin, umax, smin, smax, uadd.sat, sadd.sat, usub.sat, ssub.sat, ushl.sat, sshl.sat",
                "T %a, T %b",
            ),
            calls(INTEGERS, "fshl, fshr", "T %a, T %b, T %c"),
            calls(INTEGERS, "fshl, fshr", "T %a, T %a, T %c"),
        ]
        .concat(),
    );
}

#[test]
fn overflow_checks() {
    let check = |(ty, op): (&str, &str)| {
        (
            ty.into(),
            format!("{{ {ty}, i1 }}"),
            format!("call {{ {ty}, i1 }} @llvm.{op}.with.overflow({ty} %a, {ty} %b)"),
        )
    };
    hold(each(&INTEGERS[..10], "uadd, sadd, usub, ssub, umul, smul").map(check));
}

#[test]
fn float_arithmetic() {
    hold(each(FLOATS, "fadd, fsub, fmul, fdiv, frem, fadd ninf").map(binary));
    hold(calls(FLOATS, "fabs, sqrt, floor, ceil, trunc, round, rint, roundeven", "T %a"));
    hold(calls(FLOATS, "copysign, minimum, maximum", "T %a, T %b"));
}

#[test]
fn integer_conversions() {
    hold(each(INTEGERS, "i1, i8, i32, i64, i128").flat_map(|(from, to)| match lane_width(to).cmp(&lane_width(from)) {
        std::cmp::Ordering::Less => casts(&["trunc", "trunc nuw", "trunc nsw"], from, to),
        std::cmp::Ordering::Greater if !from.starts_with("<16") => casts(&["zext", "zext nneg", "sext"], from, to),
        _ => Vec::new(),
    }));
}

#[test]
fn float_conversions() {
    hold(each(FLOATS, "i8, i32, i64, i128").flat_map(|(float, integer)| {
        let lane = float.trim_end_matches('>').rsplit(' ').next().unwrap();
        [casts(&["fptosi", "fptoui"], float, integer), casts(&["sitofp", "uitofp"], &shaped(float, integer), lane)]
            .concat()
    }));
    let pairs = (0..5).flat_map(|narrow| FLOATS[narrow + 1..5].iter().map(move |wide| (FLOATS[narrow], wide)));
    hold(
        pairs.flat_map(|(narrow, wide)| [casts(&["fpext"], narrow, wide), casts(&["fptrunc"], wide, narrow)].concat()),
    );
}
