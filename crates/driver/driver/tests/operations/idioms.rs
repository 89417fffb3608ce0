//! Random shuffles, and the sequences that stand for one instruction of x86-64.

use crate::{Group, Operation, Types, lane_count, lane_width, shaped};

pub const GROUPS: [Group; 5] = [
    ("shuffles", shuffles),
    ("integer_idioms", integer_idioms),
    ("float_idioms", float_idioms),
    ("reductions", reductions),
    ("bit_manipulation", bit_manipulation),
];

pub fn vectors(types: &'static [&'static str]) -> impl Iterator<Item = &'static str> {
    types.iter().copied().filter(|ty| ty.starts_with('<') && !ty.ends_with("i1>"))
}

pub fn lane(ty: &str) -> &str {
    ty.trim_end_matches('>').rsplit(' ').next().unwrap()
}

pub fn indices(count: u32, index: impl FnMut(u32) -> u32) -> String {
    let lanes: Vec<_> = (0..count).map(index).map(|index| format!("i32 {index}")).collect();
    format!("<{count} x i32> <{}>", lanes.join(", "))
}

/// In `code`, `T` is the type of the operands and `E` that of a lane.
pub fn case(ty: &str, result: &str, code: &str) -> Operation {
    (ty.into(), result.into(), code.replace('T', ty).replace('E', lane(ty)))
}

fn shuffles(types: Types) -> Vec<Operation> {
    let (mut all, mut random) = (Vec::new(), fastrand::Rng::with_seed(0));
    for ty in vectors(types.integers).chain(vectors(types.floats)) {
        let count = lane_count(ty);
        let mut mask = |length| {
            let (group, range) = (count.min(2 << random.u32(..6)), random.u32(1..=2));
            let picks: Vec<_> = (0..group).map(|_| random.u32(..range) * count + random.u32(..group)).collect();
            indices(length, |lane| (picks[(lane % group) as usize] + lane - lane % group) % (2 * count))
        };
        for second in ["%b", "%b", "%a", "zeroinitializer"] {
            all.push(case(ty, ty, &format!("shufflevector T %a, T {second}, {}", mask(count))));
        }
        let (first, second) = (mask(count), mask(count));
        all.push(case(ty, ty, &format!("%s = shufflevector T %a, T %b, {first}; shufflevector T %s, T %a, {second}")));
        for length in [count.div_ceil(4), count / 2, count.max(4) - 1] {
            let result = format!("<{length} x {}>", lane(ty));
            all.push(case(ty, &result, &format!("shufflevector T %a, T %b, {}", mask(length))));
        }
        for index in [0, count / 2, count - 1] {
            let extract = format!("extractelement T %b, i32 {index}");
            let splat =
                format!("insertelement T poison, E %e, i32 0; shufflevector T %v, T poison, {}", indices(count, |_| 0));
            all.push(case(ty, lane(ty), &extract));
            all.push(case(ty, ty, &format!("%e = {extract}; %v = {splat}")));
            all.push(case(ty, ty, &format!("%e = {extract}; insertelement T %a, E %e, i32 {}", count - 1 - index)));
            all.push(case(ty, ty, &format!("%e = {extract}; insertelement T zeroinitializer, E %e, i32 {index}")));
        }
    }
    all
}

/// `code` gets each even lane in `%x` and the one after it in `%y`, in the order of `haddps` and its like.
fn horizontal(ty: &str, code: &str, lane_bits: u32) -> Operation {
    let (count, block) = (lane_count(ty), 128 / lane_bits);
    let even = |lane: u32| lane - lane % block + 2 * lane % block + lane % block * 2 / block * count;
    let [left, right] = [0, 1].map(|start| indices(count, |lane| (even(lane) + start) % (2 * count)));
    case(ty, ty, &format!("%x = shufflevector T %a, T %b, {left}; %y = shufflevector T %a, T %b, {right}; {code}"))
}

fn integer_idioms(types: Types) -> Vec<Operation> {
    let mut all = Vec::new();
    for ty in vectors(types.integers) {
        let (width, half) = (lane_width(ty), lane_width(ty) / 2);
        let (wide, narrow, mask) =
            (shaped(ty, &format!("i{}", 2 * width)), shaped(ty, &format!("i{half}")), shaped(ty, "i1"));
        let mut add = |result, code: String| {
            let code = code.replace('W', &wide).replace('D', &format!("i{}", 2 * width)).replace('N', &narrow);
            all.push(case(ty, result, &code.replace('M', &mask)));
        };
        let extended = |op| format!("%x = {op} T %a to W; %y = {op} T %b to W");
        let rounded = "%s = add W %x, %y; %t = add W %s, splat (D 1); %u = lshr W %t, splat (D 1); trunc W %u to T";
        add(ty, format!("{}; {rounded}", extended("zext")));
        add(
            ty,
            format!(
                "%n = and T %b, splat (E 127); %m = icmp ult T %n, splat (E {width}); \
                %s = shl T %a, %n; select M %m, T %s, T zeroinitializer"
            ),
        );
        add(ty, format!("%n = call T @llvm.umin(T %b, T splat (E {})); ashr T %a, %n", width - 1));
        for op in ["zext", "sext"] {
            add(ty, format!("{}; %p = mul W %x, %y; %h = lshr W %p, splat (D {width}); trunc W %h to T", extended(op)));
            add(
                ty,
                format!(
                    "%x = trunc T %a to N; %y = trunc T %b to N; %l = {op} N %x to T; %m = {op} N %y to T; mul T %l, %m"
                ),
            );
        }
        for (least, most) in [(-1i64 << (half - 1), (1i64 << (half - 1)) - 1), (0, (1 << half) - 1), (1, 100)] {
            add(
                &narrow,
                format!(
                    "%x = call T @llvm.smax(T %a, T splat (E {least})); \
                    %y = call T @llvm.smin(T %x, T splat (E {most})); trunc T %y to N"
                ),
            );
        }
        for distance in [half - 1, half] {
            add(&narrow, format!("%x = lshr T %a, splat (E {distance}); trunc T %x to N"));
        }
        let pairwise = ["add T %x, %y", "sub T %x, %y", "add T %y, %x", "call T @llvm.ssub.sat(T %x, T %y)"];
        all.extend(pairwise.map(|code| horizontal(ty, code, width)));
        let bits = format!("i{}", lane_count(ty));
        all.push(case(ty, &bits, &format!("%m = icmp slt T %a, zeroinitializer; bitcast {mask} %m to {bits}")));
        let pair = "%e = extractelement T %b, i32 0; %f = extractelement T %c, i32 1";
        all.push(case(
            ty,
            ty,
            &format!("{pair}; %v = insertelement T %a, E %e, i32 1; insertelement T %v, E %f, i32 0"),
        ));
    }
    all
}

fn float_idioms(types: Types) -> Vec<Operation> {
    let mut all = Vec::new();
    for &ty in types.floats.iter().filter(|ty| matches!(lane(ty), "float" | "double")) {
        for [left, addend] in [["%x", "%c"], ["%a", "%y"], ["%x", "%y"]] {
            all.push(case(
                ty,
                ty,
                &format!("%x = fneg T %a; %y = fneg T %c; call T @llvm.fma(T {left}, T %b, T {addend})"),
            ));
        }
        all.push(case(ty, ty, "%x = fsub T %a, %b; call T @llvm.fma(T %x, T %c, T %b)"));
        if ty.starts_with('<') {
            let turns = indices(lane_count(ty), |lane| lane + lane % 2 * lane_count(ty));
            let fused =
                "%n = fneg T %c; %x = call T @llvm.fma(T %a, T %b, T %n); %y = call T @llvm.fma(T %a, T %b, T %c)";
            for both in [fused, "%x = fsub T %a, %b; %y = fadd T %a, %b"] {
                all.push(case(ty, ty, &format!("{both}; shufflevector T %x, T %y, {turns}")));
                all.push(case(ty, ty, &format!("{both}; shufflevector T %y, T %x, {turns}")));
            }
            all.extend(
                ["fadd T %x, %y", "fsub T %x, %y"]
                    .map(|code| horizontal(ty, code, if lane(ty) == "float" { 32 } else { 64 })),
            );
            let first = "%x = extractelement T %a, i32 0; %y = extractelement T %b, i32 0; %z = fsub E %x, %y";
            all.push(case(ty, ty, &format!("{first}; insertelement T %a, E %z, i32 0")));
        }
    }
    all
}

fn reductions(types: Types) -> Vec<Operation> {
    let mut all = Vec::new();
    for ty in vectors(types.integers) {
        for op in ["add", "or", "umin", "umax", "smin", "smax"] {
            all.push(case(ty, lane(ty), &format!("call E @llvm.vector.reduce.{op}(T %a)")));
        }
        for both in ["and T %a, %b", "and T %n, %a", "and T %n, %b", "xor T %a, %a"] {
            let any = "%s = call E @llvm.vector.reduce.or(T %x); icmp eq E %s, 0";
            all.push(case(ty, "i1", &format!("%n = xor T %a, splat (E -1); %x = {both}; {any}")));
        }
        let sums = [
            "%x = zext T %a to W",
            "%m = icmp ult T %a, %b; %x = zext M %m to W",
            "%l = sext T %a to W; %m = sext T %b to W; %x = mul W %l, %m",
            "%l = zext T %a to W; %m = zext T %b to W; %d = sub W %l, %m; %x = call W @llvm.abs(W %d, i1 false)",
        ];
        if lane_width(ty) < 32 {
            let code = sums.map(|sum| format!("{sum}; call i32 @llvm.vector.reduce.add(W %x)"));
            all.extend(
                code.map(|code| {
                    case(ty, "i32", &code.replace('W', &shaped(ty, "i32")).replace('M', &shaped(ty, "i1")))
                }),
            );
        }
    }
    all
}

fn bit_manipulation(_: Types) -> Vec<Operation> {
    let templates = [
        "%x = xor T %a, -1; and T %b, %x",
        "%x = add T %a, -1; and T %x, %a",
        "%x = add T %a, -1; xor T %a, %x",
        "%x = sub T 0, %a; and T %x, %a",
        "%x = shl T 1, %b; %y = add T %x, -1; and T %a, %y",
        "%x = shl T -1, %b; %y = xor T %x, -1; and T %y, %a",
        "call T @llvm.fshl(T %a, T %a, T 5)",
        "call T @llvm.fshr(T %a, T %a, T 5)",
        "call T @llvm.bswap(T %a)",
        "%x = add T %a, %b; call T @llvm.bswap(T %x)",
        "%x = zext T %a to i128; %y = zext T %b to i128; %p = mul i128 %x, %y; \
        %h = lshr i128 %p, 64; trunc i128 %h to T",
    ];
    ["i16", "i32", "i64"].into_iter().flat_map(|ty| templates.map(|code| case(ty, ty, code))).collect()
}
