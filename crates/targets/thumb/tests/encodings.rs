//! Random instructions of every form: their text gives their bytes, in our own assembler and in LLVM's.

use std::process::Command;

use bezoar_asm::{Dialect, Mode, Symbols, Unit, join};
use bezoar_thumb::asm::{Condition, Flags, Form, Instruction, Kind, Statement, Thumb};
use fastrand::Rng;
use libtest_mimic::{Arguments, Trial};
use object::{Object, ObjectSection};

fn operand(kind: Kind, random: &mut Rng) -> i32 {
    match kind {
        Kind::Register if random.bool() => random.i32(0..3),
        Kind::Register => random.i32(0..13),
        Kind::Single => random.i32(0..32),
        Kind::Double | Kind::Number => random.i32(0..16),
        Kind::Immediate | Kind::Offset | Kind::Half => match random.u8(..5) {
            0 => random.i32(0..8),
            1 => random.i32(-64..300) * 4,
            2 => random.i32(0..256) << random.u32(..25),
            3 => random.i32(0..256).wrapping_mul(random.choice([0x0001_0001, 0x0100_0100, 0x0101_0101]).unwrap()),
            _ => random.i32(0..40),
        },
        Kind::Shift if random.bool() => random.i32(4..128),
        Kind::Scale => random.i32(0..4),
        Kind::Float => random.i32(0..256),
        Kind::List => random.i32(1..1 << 13) >> random.choice([0, 5]).unwrap() | 0x18,
        Kind::Doubles => random.i32(0..8) << 8 | (random.i32(1..9) * 2),
        Kind::Barrier => random.choice([11, 15]).unwrap(),
        Kind::Special => random.choice([8, 16, 20]).unwrap(),
        _ => 0,
    }
}

/// Whether the architecture leaves it unpredictable, which LLVM's assembler refuses.
fn is_unpredictable(instruction: &Instruction) -> bool {
    let ([a, b, c, d, _], name) = (instruction.operands, format!("{:?}", instruction.form));
    match instruction.form {
        Form::Extract | Form::ExtractSigned => c + d > 32,
        Form::LoadMany | Form::StoreMany | Form::StoreManyBelow => b >> a & 1 != 0,
        Form::ClearExclusive => false,
        _ => a == b && ["Long", "Pair", "Before", "After", "Words", "Exclusive"].iter().any(|word| name.contains(word)),
    }
}

fn samples(forms: impl Iterator<Item = Form>) -> Vec<Statement> {
    let (mut random, mut all) = (Rng::with_seed(7), Vec::<Statement>::new());
    for form in forms.filter(|form| !form.kinds().any(|kind| matches!(kind, Kind::Target | Kind::Conditions))) {
        let start = all.len();
        for _ in 0..200 {
            let mut instruction =
                Instruction::new(form, []).with_flags(random.choice([Flags::Keep, Flags::Set, Flags::Either]).unwrap());
            form.kinds().zip(&mut instruction.operands).for_each(|(kind, value)| *value = operand(kind, &mut random));
            if random.u8(..4) == 0
                && !matches!(form, Form::Breakpoint | Form::Undefined)
                && !["able", "RoundAway", "RoundEven", "Ceiling", "Floor"]
                    .iter()
                    .any(|it| format!("{form:?}").contains(it))
            {
                instruction.condition = Condition::Less;
            }
            if instruction.size().is_some() && !is_unpredictable(&instruction) {
                all.extend(
                    (instruction.condition != Condition::Always)
                        .then(|| Statement::from(Instruction::block(&[Condition::Less]))),
                );
                all.push(instruction.into());
            }
        }
        assert!(all.len() > start, "no sample of {form:?}");
    }
    all
}

fn write(mode: Mode, fill: impl Fn(&mut Unit<Thumb<false>>)) -> Vec<u8> {
    let symbols = Symbols::new();
    let mut unit = Unit::new(&symbols, mode, 0);
    fill(&mut unit);
    join(&symbols, mode, b"test", vec![unit]).unwrap()
}

/// Also branches at each distance, forwards and backwards.
fn put(statements: &[Statement], unit: &mut Unit<Thumb<false>>) {
    statements.iter().for_each(|statement| unit.instruction(statement));
    for gap in [2, 100, 250, 254, 2040, 2046, 5000, 300_000] {
        let (start, end) = (unit.here(), unit.new_label());
        let branches = [
            Instruction::new(Form::Branch, []),
            Instruction::new(Form::Branch, []).when(Condition::Higher),
            Instruction::new(Form::Call, []),
        ];
        branches.iter().for_each(|branch| unit.instruction(&branch.to(end)));
        if gap < 120 {
            unit.instruction(&Instruction::new(Form::BranchIfZero, [5]).to(end));
        }
        unit.zeros(gap);
        unit.bind(end);
        branches.iter().for_each(|branch| unit.instruction(&branch.to(start)));
    }
}

fn assert_same(statements: &[Statement], other: &[u8]) {
    let ours = write(Mode::Object, |unit| put(statements, unit));
    let [ours, other] = [&ours[..], other]
        .map(|file| object::File::parse(file).unwrap().section_by_name(".text").unwrap().data().unwrap());
    let mut offset = 0;
    for Statement { instruction, .. } in statements {
        let end = offset + instruction.size().unwrap() as usize;
        assert_eq!(ours[offset..end], other[offset..end], "{instruction:?}");
        offset = end;
    }
    assert!(ours == other, "the branches differ");
}

fn main() {
    let has_llvm = Command::new("llvm-mc-22").arg("--version").output().is_ok();
    let trial = |name: &str, test: fn()| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    let trials = vec![
        trial("our_assembler_reads_listings", our_assembler_reads_listings),
        trial("llvm_assembles_listings_to_our_bytes", llvm_assembles_listings_to_our_bytes)
            .with_ignored_flag(!has_llvm),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn our_assembler_reads_listings() {
    let statements = samples(Form::all());
    let listing =
        String::from_utf8(write(Mode::Listing, |unit| put(&statements, unit))).unwrap().replace(".LBB", ".Lplace");
    let text: Vec<_> = listing.lines().filter(|line| !line.contains(".cfi_") && !line.contains(".note")).collect();
    assert_same(
        &statements,
        &write(Mode::Object, |unit| unit.assemble(text.join("\n").as_bytes(), Dialect::Gnu).unwrap()),
    );
}

fn llvm_assembles_listings_to_our_bytes() {
    let is_for_cortex_m = |form: &Form| matches!(form, Form::ReadSpecial | Form::WriteSpecial);
    for (processor, wanted) in [("cortex-a15", false), ("cortex-m4", true)] {
        let (statements, source) = (
            samples(Form::all().filter(|form| is_for_cortex_m(form) == wanted)),
            tempfile::NamedTempFile::new().unwrap(),
        );
        std::fs::write(&source, write(Mode::Listing, |unit| put(&statements, unit))).unwrap();
        let arguments =
            ["-triple=thumb-none-eabi", &format!("-mcpu={processor}"), "-mattr=+fp-armv8d16", "-filetype=obj"];
        let output = Command::new("llvm-mc-22").args(arguments).arg(source.path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert_same(&statements, &output.stdout);
    }
}
