//! What vectorised loops are made of: narrow integers in wide lanes, sums, choices, and interleaved accesses.

use crate::case::CELL;
use crate::idioms::{case, indices, lane, vectors};
use crate::{Group, Operation, Types, lane_count, lane_width, shaped};

pub const GROUPS: [Group; 7] = [
    ("loop_truncations", truncations),
    ("loop_products", products),
    ("loop_constants", constants),
    ("loop_sums", sums),
    ("loop_masks", masks),
    ("loop_floats", floats),
    ("loop_interleaving", interleaving),
];

/// Vectors that fill a part of a register, one, or several.
const NARROW: [&str; 7] = ["<4 x i8>", "<16 x i8>", "<32 x i8>", "<7 x i16>", "<8 x i16>", "<32 x i16>", "<8 x i32>"];

/// In `code`, `W` is `ty` with lanes of `width` bits, `D` is such a lane, and `M` is a mask.
fn widened(ty: &str, width: u32, result: &str, code: &str) -> Operation {
    let wide = format!("i{width}");
    case(ty, result, &code.replace('W', &shaped(ty, &wide)).replace('D', &wide).replace('M', &shaped(ty, "i1")))
}

/// Each narrow type with each wider lane, and the code that extends `%a` and `%b` to `%x` and `%y`.
fn extensions() -> impl Iterator<Item = (&'static str, u32, &'static str, String)> {
    let widths = NARROW.into_iter().flat_map(|ty| [16, 32, 64].map(|width| (ty, width)));
    widths.filter(|&(ty, width)| (lane_width(ty) + 1..=4 * lane_width(ty)).contains(&width)).flat_map(|(ty, width)| {
        ["zext", "sext"].map(|op| (ty, width, op, format!("%x = {op} T %a to W; %y = {op} T %b to W")))
    })
}

fn truncations(_: Types) -> Vec<Operation> {
    let mut all = Vec::new();
    for (ty, width, op, extended) in extensions() {
        let bits = lane_width(ty);
        let (least, most) =
            if op == "zext" { (0, (1i64 << bits) - 1) } else { (-1 << (bits - 1), (1 << (bits - 1)) - 1) };
        let clamped = |op| {
            format!(
                "%s = {op} W %x, %y; %l = call W @llvm.smax(W %s, W splat (D {least})); \
                %w = call W @llvm.smin(W %l, W splat (D {most}))"
            )
        };
        let endings = [
            clamped("add"),
            clamped("sub"),
            clamped("mul"),
            format!("%s = add W %x, %y; %w = call W @llvm.umin(W %s, W splat (D {most}))"),
            "%s = add W %x, %y; %w = lshr W %s, splat (D 1)".into(),
            "%s = add W %x, splat (D 1); %t = add W %y, %s; %w = ashr W %t, splat (D 1)".into(),
            "%s = sub W %x, %y; %w = call W @llvm.abs(W %s, i1 false)".into(),
            format!("%s = mul W %x, %y; %w = ashr W %s, splat (D {bits})"),
            format!("%s = mul W %x, %y; %w = ashr W %s, splat (D {})", bits - 3),
            format!("%s = mul W %x, %y; %w = lshr W %s, splat (D {})", bits - 1),
            "%w = call W @llvm.umin(W %x, W %y)".into(),
            "%w = call W @llvm.smax(W %x, W %y)".into(),
        ];
        all.extend(endings.map(|code| widened(ty, width, ty, &format!("{extended}; {code}; trunc W %w to T"))));
    }
    all
}

fn products(_: Types) -> Vec<Operation> {
    let mut all = Vec::new();
    for (ty, width, _, extended) in extensions().filter(|it| lane_count(it.0) * it.1 <= 8 * CELL as u32) {
        let codes = [
            "mul W %x, %y",
            "mul W %x, splat (D -77)",
            "mul W %x, splat (D 40503)",
            "%s = sub W %x, %y; mul W %s, %s",
            "%z = zext T %c to W; mul W %x, %z",
            "%s = ashr W %x, splat (D 1); %t = xor W %y, splat (D 9); mul W %s, %t",
        ];
        let result = shaped(ty, &format!("i{width}"));
        all.extend(codes.map(|code| widened(ty, width, &result, &format!("{extended}; {code}"))));
    }
    all
}

fn constants(types: Types) -> Vec<Operation> {
    let mut all = Vec::new();
    for ty in vectors(types.integers).filter(|&ty| lane_count(ty) * lane_width(ty) <= 256) {
        let (width, count) = (lane_width(ty), lane_count(ty));
        for (op, number) in [("mul", 10), ("mul", 7), ("mul", -4), ("udiv", 7), ("urem", 10), ("sdiv", 7), ("srem", -3)]
        {
            all.push(case(ty, ty, &format!("{op} T %a, splat (E {number})")));
        }
        let amounts: Vec<_> = (0..count).map(|lane| format!("E {}", (5 * lane + 1) % width)).collect();
        for op in ["shl", "lshr", "ashr"] {
            all.push(case(ty, ty, &format!("{op} T %a, splat (E 1)")));
            all.push(case(ty, ty, &format!("{op} T %a, <{}>", amounts.join(", "))));
            all.push(case(ty, ty, &format!("%n = and T %b, splat (E {}); {op} T %a, %n", width - 1)));
        }
        let most = i64::MAX >> (64 - width);
        for (predicate, end) in [("ult", 0), ("ugt", -1), ("sle", most), ("sge", !most)] {
            for number in [end, 1] {
                all.push(case(ty, &shaped(ty, "i1"), &format!("icmp {predicate} T %a, splat (E {number})")));
            }
        }
    }
    all
}

/// Each addend alone, and then two of them in one sum.
fn sums(_: Types) -> Vec<Operation> {
    let addends = [
        "%w = freeze W %y; %v = add W %x, %w",
        "%v = mul W %x, %y",
        "%s = sub W %x, %y; %v = mul W %s, %s",
        "%s = sub W %x, %y; %v = call W @llvm.abs(W %s, i1 false)",
        "%m = icmp ult T %a, %b; %v = zext M %m to W",
        "%m = icmp ult W %x, %y; %v = zext M %m to W",
    ];
    let mut all = Vec::new();
    for (ty, width, _, extended) in extensions() {
        for ending in
            ["call D @llvm.vector.reduce.add(W %v)", "%u = add W %v, %x; call D @llvm.vector.reduce.add(W %u)"]
        {
            let result = format!("i{width}");
            all.extend(addends.map(|code| widened(ty, width, &result, &format!("{extended}; {code}; {ending}"))));
        }
    }
    all
}

fn masks(types: Types) -> Vec<Operation> {
    let mut all = Vec::new();
    for ty in vectors(types.integers) {
        let choices = [
            "select M %m, T splat (E 5), T splat (E -9)",
            "select M %m, T splat (E -1), T %c",
            "%s = sub T %c, %b; select M %m, T %s, T %c",
            "%s = sub T %b, %c; select M %m, T %s, T %c",
            "%s = add T %b, %c; select M %m, T %c, T %s",
            "%s = sub T %a, %b; %t = sub T %b, %a; select M %m, T %t, T %s",
            "%s = sub T %a, %b; %t = sub T %b, %a; select M %m, T %s, T %t",
            "%s = sub T %a, %b; %t = sub T %b, %a; %n = icmp ugt T %a, %b; select M %n, T %s, T %t",
        ];
        all.extend(choices.map(|code| widened(ty, 8, ty, &format!("%m = icmp sle T %a, %b; {code}"))));
        for (predicate, op) in [("eq", "or"), ("ne", "and")] {
            let code = format!("%m = icmp {predicate} T %a, %b; call i1 @llvm.vector.reduce.{op}(M %m)");
            all.push(widened(ty, 8, "i1", &code));
        }
        let bits = format!("i{}", lane_count(ty));
        all.push(widened(ty, 8, &bits, &format!("%m = icmp sgt T %a, %b; bitcast M %m to {bits}")));
        for width in [8, 16, 32, 64].into_iter().filter(|width| lane_count(ty) * width <= 8 * CELL as u32) {
            all.push(widened(ty, width, &shaped(ty, &format!("i{width}")), "%m = icmp sgt T %a, %b; sext M %m to W"));
        }
    }
    all
}

fn floats(types: Types) -> Vec<Operation> {
    let mut all = Vec::new();
    for ty in vectors(types.floats).filter(|&ty| lane(ty) != "half") {
        for (intrinsic, width) in ["fptosi", "fptoui"].into_iter().flat_map(|name| [8, 16, 32].map(|it| (name, it))) {
            let code = format!("call W @llvm.{intrinsic}.sat(T %a)");
            all.push(widened(ty, width, &shaped(ty, &format!("i{width}")), &code));
        }
        for (predicate, other) in [("olt", "zeroinitializer"), ("ule", "%b"), ("uge", "%b"), ("ogt", "zeroinitializer")]
        {
            for sides in [format!("T %a, T {other}"), format!("T {other}, T %a")] {
                all.push(widened(ty, 8, ty, &format!("%m = fcmp {predicate} T %a, {other}; select M %m, {sides}")));
            }
        }
        all.extend(
            ["minnum", "maxnum"].map(|name| case(ty, ty, &format!("call T @llvm.{name}(T %a, T zeroinitializer)"))),
        );
    }
    all
}

fn interleaving(_: Types) -> Vec<Operation> {
    let types =
        ["<16 x i8>", "<32 x i8>", "<8 x i16>", "<16 x i16>", "<4 x i32>", "<8 x float>", "<2 x i64>", "<4 x double>"];
    let mut all = Vec::new();
    for (ty, factor) in types.into_iter().flat_map(|ty| [2, 3, 4, 5, 6].map(|factor| (ty, factor))) {
        let (count, bits) = (lane_count(ty), if types.iter().step_by(2).any(|&it| it == ty) { 128 } else { 256 });
        let of = |lanes: u32| format!("<{lanes} x {}>", lane(ty));
        let (pair, whole) = (of(2 * count), of(factor * count));
        let pairs = format!(
            "%p = shufflevector T %a, T %b, {0}; %q = shufflevector T %c, T %a, {0}",
            indices(2 * count, |it| it)
        );
        let joined = indices(factor * count, |lane| (lane + lane / (3 * count)) % (3 * count));
        let source = format!("{pairs}; %w = shufflevector {pair} %p, {pair} %q, {joined}");
        for member in [0, factor / 2, factor - 1] {
            let code =
                format!("shufflevector {whole} %w, {whole} poison, {}", indices(count, |lane| factor * lane + member));
            all.push(case(ty, ty, &format!("{source}; {code}")));
            if lane(ty) == "i8" && matches!(factor, 2 | 4) {
                let extended = |op| format!("{source}; %e = {code}; {op} T %e to W");
                all.extend(["zext", "sext"].map(|op| widened(ty, 32, &shaped(ty, "i32"), &extended(op))));
            }
        }
        if factor * bits <= 8 * CELL as u32 {
            let turns = indices(factor * count, |lane| lane % factor % 3 * count + lane / factor);
            all.push(case(ty, &whole, &format!("{pairs}; shufflevector {pair} %p, {pair} %q, {turns}")));
        }
    }
    all
}
