//! Pairs of small functions, decided by trying everything. The checker must give the same verdict.

use std::collections::BTreeSet;

use bezoar_check::{Function, Options, Verdict};
use bezoar_ir::{Body, Context, Int, Op, Type, Value};
use bezoar_semantics::{Concrete, Lane, Operand, Poison};
use fastrand::Rng;

/// The values that one use may see. `None` is poison.
type Possible = BTreeSet<Option<u64>>;

fn any_value(width: u32) -> Possible {
    (0..1 << width).map(Some).collect()
}

/// What the result can be, once for each way of freezing; `None` if behaviour can be undefined.
fn outcomes(context: &Context, body: &Body, arguments: &[Possible]) -> Option<Vec<Possible>> {
    let mut worlds: Vec<Vec<Possible>> = vec![Vec::new()];
    for inst in body.all_insts() {
        let possible =
            |world: &[Possible], value: Value| match (value.as_parameter(), value.as_inst(), context.as_u64(value)) {
                (Some(index), ..) => arguments[index as usize].clone(),
                (_, Some(inst), _) => world[body.all_insts().position(|other| other == inst).unwrap()].clone(),
                (.., Some(number)) => [Some(number)].into(),
                _ if value == context.poison(body.type_of(context, value)).into() => [None].into(),
                _ => any_value(body.type_of(context, value).int_width().unwrap()),
            };
        let mut next = Vec::new();
        for world in &worlds {
            let operands: Vec<(Type, Possible)> = body
                .operands(inst)
                .iter()
                .map(|&value| (body.type_of(context, value), possible(world, value)))
                .collect();
            let results = match body.op(inst) {
                Op::Ret => vec![operands[0].1.clone()],
                Op::Freeze if operands[0].1.contains(&None) => {
                    any_value(operands[0].0.int_width().unwrap()).into_iter().map(|it| [it].into()).collect()
                }
                Op::Freeze => operands[0].1.iter().map(|&it| [it].into()).collect(),
                _ => vec![compute(context, &body[inst], &operands)?],
            };
            next.extend(results.into_iter().map(|result| [&world[..], &[result]].concat()));
        }
        worlds = next;
    }
    Some(worlds.into_iter().map(|mut world| world.pop().unwrap()).collect())
}

fn compute(context: &Context, data: &bezoar_ir::InstData, operands: &[(Type, Possible)]) -> Option<Possible> {
    let mut rows: Vec<Vec<Lane<Concrete>>> = vec![Vec::new()];
    for (ty, possible) in operands {
        let lane = |value: &Option<u64>| Lane {
            bits: Int::new(ty.int_width().unwrap(), value.unwrap_or(0).into()),
            poison: value.is_none().then_some(Poison::Given(0)),
        };
        rows = rows.iter().flat_map(|row| possible.iter().map(|value| [&row[..], &[lane(value)]].concat())).collect();
    }
    let result = |row: &Vec<Lane<Concrete>>| {
        let domain = Concrete::default();
        let typed: Vec<_> =
            operands.iter().zip(row.chunks(1)).map(|(operand, lanes)| Operand { ty: operand.0, lanes }).collect();
        let lane =
            bezoar_semantics::operation(&domain, context, data.op, data.flags, data.ty, &typed).unwrap().remove(0);
        if domain.take_undefined().is_some() {
            return None;
        }
        Some(if lane.poison.is_some() { None } else { lane.bits.to_u64() })
    };
    rows.iter().map(result).collect()
}

/// What an argument may be: plain values, or else poison and values with undef bits, or else poison and any set.
fn inputs(width: u32, is_defined: bool, is_any_set: bool) -> Vec<Possible> {
    let values = || 0..1u64 << width;
    if is_defined {
        return values().map(|value| [Some(value)].into()).collect();
    }
    let with_undef_bits = |mask: u64| {
        let set = move |known: u64| values().filter(|value| value & !mask == known).map(Some).collect();
        values().filter(move |known| known & mask == 0).map(set)
    };
    let subset = |members: u32| values().filter(|value| members >> value & 1 == 1).map(Some).collect();
    let mut inputs: Vec<Possible> = if is_any_set {
        (1..1 << (1 << width)).map(subset).collect()
    } else {
        values().flat_map(with_undef_bits).collect()
    };
    inputs.push([None].into());
    inputs
}

fn refines(context: &Context, [source, target]: [&Body; 2], inputs: &[Possible]) -> bool {
    inputs.iter().flat_map(|first| inputs.iter().map(move |second| [first.clone(), second.clone()])).all(|arguments| {
        let Some(allowed) = outcomes(context, source, &arguments) else { return true };
        let is_allowed =
            |found: &Possible| allowed.iter().any(|wanted| wanted.contains(&None) || found.is_subset(wanted));
        outcomes(context, target, &arguments).is_some_and(|all| all.iter().all(is_allowed))
    })
}

/// The line that defines `%v{index}`.
fn line(random: &mut Rng, index: usize, width: u32) -> String {
    let [a, b, c, d] = [(); 4].map(|()| match random.u8(..12) {
        0 => "undef".to_owned(),
        1 if random.bool() => "poison".to_owned(),
        1..=3 => random.u32(..1 << width).to_string(),
        4..=7 if index > 0 => format!("%v{}", index - 1),
        _ => random.choice(["%x", "%y"]).unwrap().to_owned(),
    });
    let operations = [
        "add",
        "add nsw",
        "add nuw",
        "sub",
        "sub nsw",
        "mul",
        "mul nuw",
        "and",
        "or",
        "or disjoint",
        "xor",
        "shl",
        "lshr exact",
        "ashr",
        "udiv",
        "srem",
    ];
    match random.u8(..6) {
        0 => format!("%v{index} = freeze i{width} {a}\n"),
        1 => {
            let predicate = random.choice(["eq", "ult", "sle", "samesign ugt"]).unwrap();
            format!(
                "%c{index} = icmp {predicate} i{width} {a}, {b}\n%v{index} = select i1 %c{index}, i{width} {c}, i{width} {d}\n"
            )
        }
        _ => format!("%v{index} = {} i{width} {a}, {b}\n", random.choice(operations).unwrap()),
    }
}

#[test]
fn verdicts_are_those_of_enumeration() {
    let mut counts = [0; 3];
    for seed in 0..1000 {
        let mut random = Rng::with_seed(seed);
        let (width, count) = (random.choice([1, 2, 2, 3, 3, 4]).unwrap(), random.usize(1..=3));
        // Four bits can be partly undef in too many ways.
        let is_defined = random.bool() || width == 4;
        let source: Vec<String> = (0..count).map(|index| line(&mut random, index, width)).collect();
        let (mut target, changed) = (source.clone(), random.usize(..count));
        target[changed] = line(&mut random, changed, width);
        let ty = format!("i{width}{}", if is_defined { " noundef" } else { "" });
        let define = |name, lines: &[String]| {
            format!(
                "define i{width} @{name}({ty} %x, {ty} %y) {{\n{}ret i{width} %v{}\n}}\n",
                lines.concat(),
                count - 1
            )
        };
        let text = define("src", &source) + &define("tgt", &target);
        let module = bezoar_text::read(text.as_bytes(), &Default::default()).unwrap();
        let [source, target] = [0, 1].map(|index| module.definitions()[index]).map(|(global, body)| Function {
            context: &module.context,
            global,
            body,
        });
        let holds =
            |is_any_set| refines(&module.context, [source.body, target.body], &inputs(width, is_defined, is_any_set));
        // Three bits make too many sets to try for each seed.
        let wanted = holds(width <= 2);
        let verdict = bezoar_check::check(
            source,
            target,
            &Options { timeout: std::time::Duration::from_secs(600), ..Options::default() },
        );
        if let Verdict::Unknown(reason) = &verdict
            && (reason.contains("mixes undef with frozen") && wanted
                || reason.contains("several values") && !holds(true))
        {
            counts[2] += 1;
            continue;
        }
        assert!(
            matches!((&verdict, wanted), (Verdict::Proved, true) | (Verdict::Counterexample(_), false)),
            "seed {seed}:\n{text}{verdict:?}"
        );
        counts[usize::from(wanted)] += 1;
    }
    assert!(counts[0] > 200 && counts[1] > 200 && counts[2] < 15, "refuted, proved and unknown: {counts:?}");
}
