//! Random instances of every form, judged by iced's decoder, by GNU as, and by our own parsers.

use std::process::Command;

use bezoar_asm::{Dialect, Mode, Symbols, Unit};
use fastrand::Rng;
use iced_x86::{Decoder, Formatter, IntelFormatter, OpKind};
use object::{Object, ObjectSection};

use crate::asm::condition::SPELLINGS;
use crate::asm::operand::MAX_OPERANDS;
use crate::asm::table::form::{Flags, Form, shape, shape_of};
use crate::asm::{Class, Instruction, Memory, Mnemonic, Operand, Prefix, Register, Size, X86};

const INSTANCES_OF_A_FORM: usize = 6;
const NUMBERS: [i64; 12] = [0, 1, -1, 5, 0x7f, -0x80, 0x80, 0xff, 0x1234, -0x4321, 0x1234_5678, 0x12_3456_789a];

fn memory(random: &mut Rng, size: Size) -> Memory {
    let class = if random.u8(..8) == 0 { Class::Dword } else { Class::Qword };
    let mut register = |odds| (random.u8(..4) < odds).then(|| Register::new(class, random.u8(..16)));
    let (base, index) = (register(3), register(2));
    let scale = if index.is_some() { 1 << random.u8(..4) } else { 1 };
    let segment = (random.u8(..10) == 0).then_some(Register::FS);
    Memory { base, index, scale, segment, ..Memory::absolute(size, NUMBERS[random.usize(..11)] as i32) }
}

fn instance(random: &mut Rng, mnemonic: Mnemonic, form: &Form) -> Option<Instruction> {
    let mut operands: Vec<Operand> = Vec::new();
    for shapes in (0..MAX_OPERANDS).map(|index| form.shapes(index)).take_while(|&shapes| shapes != shape::ABSENT) {
        let sizes = Size::SIZED.into_iter().chain([Size::Unsized]);
        let mut choices: Vec<Operand> = sizes.flat_map(|size| [memory(random, size).into(); 6]).collect();
        choices.extend(Class::ALL.into_iter().flat_map(Class::registers).map(Operand::from));
        choices.extend(NUMBERS.map(Operand::from));
        choices.retain(|choice| shape_of(choice, operands.first().unwrap_or(choice)) & !shapes == 0);
        // Assemblers take a move to `cs`, but no processor does.
        choices.retain(|&choice| choice != Register::new(Class::Segment, 1).into());
        operands.push(random.choice(choices)?);
    }
    let mut instruction = Instruction::from_slice(mnemonic, &operands);
    instruction.prefix = (form.flags.contains(Flags::LOCKABLE) && random.bool()).then_some(Prefix::Lock);
    super::encode::checked_form(&instruction).is_some().then_some(instruction)
}

/// Direct branches have tests of their own.
fn instances() -> Vec<Instruction> {
    let mut random = Rng::with_seed(1);
    let conditional = SPELLINGS.into_iter().flat_map(|(condition, _)| Mnemonic::testing(condition));
    let mut instances = Vec::new();
    for mnemonic in Mnemonic::PLAIN.iter().copied().chain(conditional) {
        for form in mnemonic.forms().iter().filter(|form| form.shapes(0) != shape::BRANCH) {
            let found = (0..200).filter_map(|_| instance(&mut random, mnemonic, form)).take(INSTANCES_OF_A_FORM);
            let before = instances.len();
            instances.extend(found);
            assert!(instances.len() > before, "a form of {mnemonic} accepts nothing");
        }
    }
    instances
}

fn written(mode: Mode, write: impl FnOnce(&mut Unit<X86>)) -> Vec<u8> {
    let symbols = Symbols::new();
    let mut unit = Unit::new(&symbols, mode, 0);
    write(&mut unit);
    bezoar_asm::join(&symbols, mode, b"test", vec![unit]).unwrap()
}

fn code_of(object: &[u8]) -> Vec<u8> {
    object::File::parse(object).unwrap().section_by_name(".text").unwrap().data().unwrap().to_vec()
}

/// Skips the `fwait` of a waiting instruction.
fn decoded(bytes: &[u8]) -> iced_x86::Instruction {
    let bytes = bytes.strip_prefix(&[0x9b]).filter(|rest| !rest.is_empty()).unwrap_or(bytes);
    let instruction = Decoder::new(64, bytes, 0).decode();
    assert!(!instruction.is_invalid() && instruction.len() == bytes.len(), "{bytes:02x?} is not one instruction");
    instruction
}

fn encoded(instruction: &Instruction) -> Vec<u8> {
    code_of(&written(Mode::Object, |unit| unit.instruction(instruction)))
}

fn assembled(text: &[u8], dialect: Dialect) -> Result<Vec<u8>, String> {
    let mut result = Ok(());
    let object = written(Mode::Object, |unit| result = unit.assemble(text, dialect));
    result.map(|()| code_of(&object)).map_err(|error| error.message)
}

fn is_same_register(ours: Option<Register>, theirs: iced_x86::Register) -> bool {
    let name = format!("{theirs:?}").to_lowercase();
    ours == match name.strip_prefix("st") {
        Some(depth) => Some(Register::st(depth.parse().unwrap())),
        None => Register::named(&name).or_else(|| Register::named(&name.replace('l', "b"))),
    }
}

fn reads_selector(instruction: &iced_x86::Instruction) -> bool {
    matches!(instruction.mnemonic(), iced_x86::Mnemonic::Lldt | iced_x86::Mnemonic::Ltr)
        || instruction.op0_register().is_segment_register()
}

fn has_operand(theirs: &iced_x86::Instruction, index: u32, ours: &Operand) -> bool {
    match (*ours, theirs.op_kind(index)) {
        (Operand::Register(register), OpKind::Register) => {
            // Where only part of a register is read, the name of its low 32 bits may stand for it.
            let is_partial = register.class() == Class::Qword || reads_selector(theirs);
            let half = is_partial.then(|| register.resized(Size::Dword));
            [Some(register), half].into_iter().any(|ours| is_same_register(ours, theirs.op_register(index)))
        }
        (Operand::Memory(memory), OpKind::Memory) => {
            is_same_register(memory.base, theirs.memory_base())
                && is_same_register(memory.index, theirs.memory_index())
                && u32::from(memory.scale) == theirs.memory_index_scale()
                && memory.displacement == theirs.memory_displacement32() as i32
                && is_same_register(memory.segment, theirs.segment_prefix())
        }
        (Operand::Immediate(value), OpKind::Immediate8 | OpKind::Immediate8_2nd) => {
            value as u8 == theirs.immediate(index) as u8
        }
        (Operand::Immediate(value), OpKind::Immediate16) => value as u16 == theirs.immediate16(),
        (Operand::Immediate(value), OpKind::Immediate32) => value as u32 == theirs.immediate32(),
        (Operand::Immediate(value), _) => theirs.try_immediate(index).is_ok_and(|theirs| theirs as i64 == value),
        _ => false,
    }
}

fn agrees(ours: &Instruction, theirs: &iced_x86::Instruction) -> bool {
    let (name, their_name) = (ours.mnemonic.to_string(), format!("{:?}", theirs.mnemonic()).to_lowercase());
    let is_synonym = matches!((&*name, &*their_name), ("movabs", "mov") | ("movd", "movq") | ("vmovd", "vmovq"))
        || (name == "fwait" && their_name == "wait")
        || (ours.mnemonic.forms()[0].flags.contains(Flags::WAIT) && name.replacen('f', "fn", 1) == their_name);
    let has_exact_size = |operand: &Operand| match operand {
        Operand::Memory(memory) => {
            ours.mnemonic.forms().iter().any(|form| (form.shapes(0) | form.shapes(1)) & shape::UNSIZED != 0)
                || memory.size.bytes() as usize == theirs.memory_size().size()
        }
        _ => true,
    };
    // iced also lists implied operands, and `xchg` and `test` have no order.
    let mut their_operands = 0..theirs.op_count();
    let is_listed = |operand: &Operand| match ours.mnemonic {
        Mnemonic::Xchg | Mnemonic::Test => their_operands.clone().any(|index| has_operand(theirs, index, operand)),
        _ => their_operands.any(|index| has_operand(theirs, index, operand)),
    };
    (name == their_name || is_synonym)
        && ours.operands().iter().all(is_listed)
        && ours.operands().iter().all(has_exact_size)
        && theirs.has_lock_prefix() == ours.prefix.is_some()
}

fn assert_none(failures: impl Iterator<Item = String>) {
    let failures: Vec<_> = failures.collect();
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn a_decoder_finds_what_was_encoded() {
    assert_none(instances().iter().filter_map(|ours| {
        let theirs = decoded(&encoded(ours));
        (!agrees(ours, &theirs)).then(|| format!("{} {:?} became {theirs}", ours.mnemonic, ours.operands()))
    }));
}

#[test]
fn gnu_as_and_we_read_a_listing_as_it_was_meant() {
    const ROOM: usize = 16;
    let instances = instances();
    let write = |unit: &mut Unit<X86>| {
        for instruction in &instances {
            unit.instruction(instruction);
            unit.align_with(ROOM as u64, Some(0), None);
        }
    };
    let (listing, direct) = (written(Mode::Listing, write), code_of(&written(Mode::Object, write)));
    assert!(assembled(&listing, Dialect::Gnu).unwrap() == direct);

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("all.s"), listing).unwrap();
    let output = Command::new("as").args(["-W", "all.s", "-o", "all.o"]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let theirs = code_of(&std::fs::read(folder.path().join("all.o")).unwrap());
    let meaning = |bytes| Decoder::new(64, bytes, 0).decode().to_string();
    let pairs = direct.chunks(ROOM).zip(theirs.chunks(ROOM)).filter(|(ours, theirs)| ours != theirs);
    let pairs = pairs.map(|(ours, theirs)| (meaning(ours), meaning(theirs)));
    assert_none(pairs.filter(|(ours, theirs)| ours != theirs).map(|(ours, theirs)| format!("{ours} became {theirs}")));
}

#[test]
fn intel_text_from_a_disassembler_is_read_back() {
    let mut formatter = IntelFormatter::new();
    // iced spells these in ways of its own, with operands that they only imply.
    let is_usual = |instruction: &&Instruction| {
        let name = instruction.mnemonic.to_string();
        !name.starts_with('f') && !matches!(&*name, "xlatb" | "nop" | "prefetch")
    };
    assert_none(instances().iter().filter(is_usual).filter_map(|instruction| {
        let (original, mut text) = (decoded(&encoded(instruction)), String::new());
        formatter.format(&original, &mut text);
        match assembled(text.as_bytes(), Dialect::Intel).map(|bytes| decoded(&bytes).to_string()) {
            Ok(again) if again == original.to_string() => None,
            Ok(other) | Err(other) => Some(format!("{text}: {other}")),
        }
    }));
}
