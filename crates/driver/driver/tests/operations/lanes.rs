//! Vector operations with constant or uniform operands, and the short sequences that a selector fuses.
//!
//! In these texts `T` is the vector, `E` a lane, `M` a mask for it and `B` the integer with a bit for each lane.

use crate::{Group, Operation, Types, lane_count, lane_width, shaped};

pub const GROUPS: [Group; 3] = [("uniform_operands", uniform_operands), ("masks", masks), ("float_masks", float_masks)];

/// Each of `templates` gives a `T`, unless it starts with another type and a colon.
fn instances(types: &[&str], templates: &[&str]) -> Vec<Operation> {
    let instance = |ty: &str, template: &str| {
        let count = lane_count(ty);
        let list = |lane: &dyn Fn(u32) -> String| format!("<{}>", (0..count).map(lane).collect::<Vec<_>>().join(", "));
        let text = (template.replace("STEPS", &list(&|lane| format!("E {}", lane * 5 % 8))))
            .replace("ROTATED", &format!("I {}", list(&|lane| format!("i32 {}", lane + 1))))
            .replace("MIXED", &format!("I {}", list(&|lane| format!("i32 {}", lane * 7 % (2 * count)))))
            .replace('I', &shaped(ty, "i32"))
            .replace('Y', &shaped(ty, "i8"))
            .replace('M', &shaped(ty, "i1"))
            .replace('B', &format!("i{count}"))
            .replace('E', ty.trim_end_matches('>').rsplit(' ').next().unwrap())
            .replace('T', ty);
        let (result, code) = text.split_once(':').unwrap_or((ty, &text));
        (ty.into(), result.into(), code.into())
    };
    let vectors = types.iter().filter(|ty| ty.starts_with('<') && !ty.ends_with("i1>"));
    vectors.flat_map(|ty| templates.iter().map(|template| instance(ty, template))).collect()
}

fn uniform_operands(types: Types) -> Vec<Operation> {
    const SPLAT: &str = "%e = extractelement T %b, i32 1; %n = and E %e, 7; %v = insertelement T poison, E %n, i32 0; \
        %s = shufflevector T %v, T poison, I zeroinitializer";
    let mut templates = Vec::new();
    for op in ["shl", "lshr", "ashr"] {
        templates.extend([
            format!("{op} T %a, splat (E 3)"),
            format!("{op} T %a, STEPS"),
            format!("{SPLAT}; {op} T %a, %s"),
        ]);
        templates.push(format!("%n = and T %b, splat (E 7); {op} T %a, %n"));
    }
    for name in ["fshl", "fshr"] {
        let operands = ["T %a, T splat (E 8)", "T %a, T splat (E 37)", "T %b, T splat (E 5)"];
        templates.extend(operands.map(|rest| format!("call T @llvm.{name}(T %a, {rest})")));
    }
    templates.extend(["mul", "udiv", "sdiv"].map(|op| format!("{op} T %a, splat (E 7)")));
    let mut all = instances(types.integers, &templates.iter().map(String::as_str).collect::<Vec<_>>());
    for &ty in types.integers.iter().filter(|ty| lane_width(ty) > 8) {
        let (top, half) = (lane_width(ty) - 1, (1u64 << (lane_width(ty) / 2)) - 1);
        let sign = format!("ashr T %a, splat (E {top})");
        let halves =
            format!("%x = and T %a, splat (E {half}); %y = lshr T %b, splat (E {}); mul T %x, %y", top / 2 + 1);
        all.extend(instances(&[ty], &[&sign, &halves, "call T @llvm.bswap(T %a)"]));
    }
    all
}

fn masks(types: Types) -> Vec<Operation> {
    const BITS: &str =
        "%t = icmp slt T %c, zeroinitializer; %i = bitcast M %t to B; %j = mul B %i, 3; %m = bitcast B %j to M";
    let by_bits = [
        "select M %m, T %a, T %b",
        "select M %m, T %a, T zeroinitializer",
        "%x = add T %a, %b; select M %m, T %x, T %c",
        "%x = xor T %a, %b; select M %m, T %x, T zeroinitializer",
        "%x = shl T %a, splat (E 2); select M %m, T %x, T %b",
        "%x = call T @llvm.abs(T %a, i1 false); select M %m, T %x, T %b",
        "sext M %m to T",
        "%p = icmp ult T %a, %b; %q = and M %p, %m; zext M %q to T",
        "%p = icmp sgt T %a, %b; %q = shufflevector M %m, M %p, ROTATED; sext M %q to T",
        "%p = icmp ne T %a, %b; %q = shufflevector M %m, M %p, MIXED; sext M %q to T",
        "%e = extractelement M %m, i32 1; %q = insertelement M %m, i1 %e, i32 0; sext M %q to T",
    ]
    .map(|rest| format!("{BITS}; {rest}"));
    let by_comparisons = [
        "%m = icmp ugt T %a, %b; select M %m, T %b, T %c",
        "%m = icmp slt T %c, zeroinitializer; select M %m, T %a, T %b",
        "%m = icmp eq T %a, %b; select M %m, T zeroinitializer, T %c",
        "%x = and T %a, %b; %m = icmp ne T %x, zeroinitializer; select M %m, T %b, T %c",
        "B:%m = icmp eq T zeroinitializer, %a; bitcast M %m to B",
        "%p = icmp slt T %a, %b; %i = bitcast M %p to B; %m = bitcast B %i to M; select M %m, T %b, T %c",
        "%p = icmp slt T %a, %b; %i = bitcast M %p to B; %j = zext B %i to i128; %k = trunc i128 %j to B; \
            %m = bitcast B %k to M; sext M %m to T",
        "%m = icmp slt T %a, %b; sext M %m to T",
        "Y:%m = icmp sge T %a, %b; sext M %m to Y",
        "B:%m = icmp ule T %a, %b; bitcast M %m to B",
        "%p = icmp ult T %a, %b; %q = icmp sgt T %b, %c; %m = or M %p, %q; select M %m, T %a, T %c",
        "%p = icmp ult T %a, %b; %q = icmp sgt T %b, %c; %m = xor M %p, %q; %n = and M %m, %p; select M %n, T %a, T %c",
        "%p = icmp ult T %a, %b; %m = xor M %p, splat (i1 true); select M %m, T %a, T %c",
        "%x = and T %a, %b; %y = xor T %c, splat (E -1); %z = or T %x, %y; xor T %z, %a",
        "%x = xor T %a, splat (E -1); and T %b, %x",
        "shufflevector T %a, T %b, MIXED",
        "%e = extractelement T %b, i32 1; %f = extractelement T %c, i32 0; %g = add E %e, %f; insertelement T %a, E %g, i32 1",
    ];
    instances(types.integers, &by_bits.iter().map(String::as_str).chain(by_comparisons).collect::<Vec<_>>())
}

fn float_masks(types: Types) -> Vec<Operation> {
    let templates = [
        "%m = fcmp olt T %a, %b; select M %m, T %a, T %b",
        "%m = fcmp olt T %a, %b; select M %m, T %b, T %a",
        "%m = fcmp ueq T %a, %b; select M %m, T %c, T %a",
        "%m = fcmp ogt T %a, %b; %x = fmul T %a, %c; select M %m, T %x, T %b",
        "%m = fcmp uge T %a, %b; %x = call T @llvm.sqrt(T %c); select M %m, T %x, T zeroinitializer",
        "I:%m = fcmp one T %a, %b; sext M %m to I",
        "B:%m = fcmp ole T %a, %b; bitcast M %m to B",
        "fneg T %a",
        "call T @llvm.fma(T %a, T %b, T %c)",
    ];
    instances(types.floats, &templates)
}
