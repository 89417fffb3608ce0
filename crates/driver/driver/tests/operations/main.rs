//! Every operation, on every kind of type and with its flags: each code generator and the interpreter's fast paths
//! against `bezoar_semantics`.

mod bpf;
mod case;
mod host;
mod kernel;
mod thumb;

use std::sync::{Arc, LazyLock};

use case::Case;
use libtest_mimic::{Arguments, Completion, Trial};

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

type Group = (&'static str, fn() -> Vec<Operation>);

const GROUPS: [Group; 8] = [
    ("integer_arithmetic", integer_arithmetic),
    ("bitwise_operations", bitwise_operations),
    ("comparisons", comparisons),
    ("integer_intrinsics", integer_intrinsics),
    ("overflow_checks", overflow_checks),
    ("float_arithmetic", float_arithmetic),
    ("integer_conversions", integer_conversions),
    ("float_conversions", float_conversions),
];

/// It holds the cases, or says why it cannot be had.
type Machine = (&'static str, fn(&[Case]) -> Completion);

const MACHINES: [Machine; 5] = [
    ("host", host::hold),
    ("rbpf", bpf::hold_on_rbpf),
    ("kernel", bpf::hold_in_kernel),
    ("thumb_hard_float", thumb::hold_hard_float),
    ("thumb_soft_float", thumb::hold_soft_float),
];

fn main() {
    let mut trials = Vec::new();
    for (group, operations) in GROUPS {
        let cases = Arc::new(LazyLock::new(move || operations().into_iter().map(Case::new).collect::<Vec<_>>()));
        for (machine, hold) in MACHINES {
            let cases = Arc::clone(&cases);
            trials.push(Trial::ignorable_test(format!("{group}::{machine}"), move || Ok(hold(&cases))));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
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

fn integer_arithmetic() -> Vec<Operation> {
    let words = "add, add nsw, add nuw, sub, sub nsw, sub nuw, mul, mul nsw, mul nuw, udiv, udiv exact, sdiv, sdiv exact, urem, srem";
    each(INTEGERS, words).map(binary).collect()
}

fn bitwise_operations() -> Vec<Operation> {
    each(INTEGERS, "and, or, or disjoint, xor, shl, shl nsw, shl nuw, lshr, lshr exact, ashr, ashr exact")
        .map(binary)
        .collect()
}

fn comparisons() -> Vec<Operation> {
    let compare = |keyword: &'static str| {
        move |(ty, predicate): (&str, &str)| (ty.into(), shaped(ty, "i1"), format!("{keyword} {predicate} {ty} %a, %b"))
    };
    let mut all: Vec<_> =
        each(INTEGERS, "eq, ne, ult, ule, ugt, uge, slt, sle, sgt, sge, samesign ult").map(compare("icmp")).collect();
    all.extend(
        each(FLOATS, "oeq, ogt, oge, olt, ole, one, ord, uno, ueq, ugt, uge, ult, ule, une, nnan olt")
            .map(compare("fcmp")),
    );
    all
}

fn integer_intrinsics() -> Vec<Operation> {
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
    .concat()
}

fn overflow_checks() -> Vec<Operation> {
    let check = |(ty, op): (&str, &str)| {
        (
            ty.into(),
            format!("{{ {ty}, i1 }}"),
            format!("call {{ {ty}, i1 }} @llvm.{op}.with.overflow({ty} %a, {ty} %b)"),
        )
    };
    each(&INTEGERS[..10], "uadd, sadd, usub, ssub, umul, smul").map(check).collect()
}

fn float_arithmetic() -> Vec<Operation> {
    let mut all: Vec<_> = each(FLOATS, "fadd, fsub, fmul, fdiv, frem, fadd ninf").map(binary).collect();
    all.extend(calls(FLOATS, "fabs, sqrt, floor, ceil, trunc, round, rint, roundeven", "T %a"));
    all.extend(calls(FLOATS, "copysign, minimum, maximum", "T %a, T %b"));
    all
}

fn integer_conversions() -> Vec<Operation> {
    each(INTEGERS, "i1, i8, i32, i64, i128")
        .flat_map(|(from, to)| match lane_width(to).cmp(&lane_width(from)) {
            std::cmp::Ordering::Less => casts(&["trunc", "trunc nuw", "trunc nsw"], from, to),
            std::cmp::Ordering::Greater if !from.starts_with("<16") => casts(&["zext", "zext nneg", "sext"], from, to),
            _ => Vec::new(),
        })
        .collect()
}

fn float_conversions() -> Vec<Operation> {
    let mut all: Vec<_> = each(FLOATS, "i8, i32, i64, i128")
        .flat_map(|(float, integer)| {
            let lane = float.trim_end_matches('>').rsplit(' ').next().unwrap();
            [casts(&["fptosi", "fptoui"], float, integer), casts(&["sitofp", "uitofp"], &shaped(float, integer), lane)]
                .concat()
        })
        .collect();
    let pairs = (0..5).flat_map(|narrow| FLOATS[narrow + 1..5].iter().map(move |wide| (FLOATS[narrow], wide)));
    all.extend(
        pairs.flat_map(|(narrow, wide)| [casts(&["fpext"], narrow, wide), casts(&["fptrunc"], wide, narrow)].concat()),
    );
    all
}
