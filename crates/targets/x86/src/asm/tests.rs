//! Random instances of every form, judged by iced's decoder, by GNU as, and by our own parsers.

use std::process::Command;
use std::sync::LazyLock;

use bezoar_asm::{Dialect, Mode, Symbols, Unit};
use fastrand::Rng;
use iced_x86::{Decoder, EncodingKind, Formatter, IntelFormatter, OpKind, RoundingControl};
use object::{Object, ObjectSection};

use crate::asm::condition::SPELLINGS;
use crate::asm::encode::checked_form;
use crate::asm::encode::lookup::shape_of;
use crate::asm::table::form::{Flags, Form, Shapes, shape};
use crate::asm::{Class, Encoding, Instruction, Memory, Mnemonic, Operand, Prefix, Register, Rounding, Size, X86};

const INSTANCES_OF_A_FORM: usize = 6;
const NUMBERS: [i64; 12] = [0, 1, -1, 5, 0x7f, -0x80, 0x80, 0xff, 0x1234, -0x4321, 0x1234_5678, 0x12_3456_789a];
/// Each instruction is padded to this many bytes.
const ROOM: usize = 16;
const PADDING: u8 = 0xd6;

fn memory(random: &mut Rng, size: Size, form: &Form) -> Memory {
    let class = if random.u8(..8) == 0 { Class::Dword } else { Class::Qword };
    let mut register = |odds| (random.u8(..4) < odds).then(|| Register::new(class, random.u8(..16)));
    let (base, mut index) = (register(3), register(2));
    if form.index_size != 0 {
        index = Size::of_bytes(form.index_size.into()).map(|size| Register::vector(random.u8(..32), size));
    }
    let scale = if index.is_some() { 1 << random.u8(..4) } else { 1 };
    let segment = (random.u8(..10) == 0).then_some(Register::FS);
    // Multiples of the operand's size are what EVEX compresses.
    let displacement = (NUMBERS[random.usize(..11)] as i32).wrapping_shl(random.bool() as u32 * random.u32(..7));
    Memory { base, index, scale, segment, ..Memory::absolute(size, displacement) }
}

/// Registers by shape. Assemblers take some that no processor does, such as `cs` as a destination.
static REGISTERS: LazyLock<Vec<Vec<Register>>> = LazyLock::new(|| {
    let exists = |register: &Register| match register.class() {
        Class::Control => matches!(register.number(), 0 | 2..=4 | 8),
        _ => register.name() != "cs",
    };
    let mut registers = vec![Vec::new(); Shapes::BITS as usize];
    for register in Class::ALL.into_iter().flat_map(Class::registers).filter(exists) {
        registers[shape_of(&register.into(), &register.into()).ilog2() as usize].push(register);
    }
    registers
});

fn operand(random: &mut Rng, form: &Form, shapes: Shapes, first: Option<&Operand>) -> Option<Operand> {
    let bits =
        |shapes: Shapes| (0..Shapes::BITS as usize).filter(move |bit| shapes >> bit & 1 != 0).collect::<Vec<_>>();
    if shapes & shape::ONE != 0 {
        let number = Operand::Immediate(if shapes == shape::ONE { 1 } else { random.choice(NUMBERS)? });
        (shape_of(&number, first.unwrap_or(&number)) & shapes != 0).then_some(number)
    } else if shapes & !shape::MEMORY == 0 || (shapes & shape::MEMORY != 0 && random.bool()) {
        let size = Size::SIZED.get(random.choice(bits(shapes & shape::MEMORY))?).copied();
        Some(memory(random, size.unwrap_or(Size::Unsized), form).into())
    } else {
        let registers = &REGISTERS[random.choice(bits(shapes & !shape::MEMORY))?];
        random.choice(registers).map(|&register| register.into())
    }
}

/// Tries each kind of decoration now and then, and keeps those that we accept, for the judges to disagree.
fn decorated(random: &mut Rng, mut instruction: Instruction) -> Instruction {
    let mask = Register::mask(random.u8(1..8));
    let mut attempt = |change: &dyn Fn(Instruction, &mut Rng) -> Instruction| {
        let changed = change(instruction, random);
        if random.bool() && changed.is_encodable() {
            instruction = changed;
        }
    };
    attempt(&|instruction, random| instruction.masked(mask, random.bool()));
    attempt(&|instruction, random| instruction.with_rounding(Rounding::ALL[random.usize(..4)]));
    attempt(&|instruction, _| instruction.with_rounding(Rounding::Current));
    attempt(&|mut instruction, _| {
        let Some(form) = Form::of(&instruction).filter(|form| form.broadcast_lane != 0) else { return instruction };
        for operand in instruction.operands_mut() {
            if let Operand::Memory(memory) = operand {
                memory.size = Size::of_bytes(form.broadcast_lane.into()).unwrap();
            }
        }
        instruction.broadcasting_to(form.broadcast_lanes())
    });
    instruction
}

fn instance(random: &mut Rng, mnemonic: Mnemonic, form: &Form) -> Option<Instruction> {
    let mut operands = Vec::new();
    for shapes in form.accepts.into_iter().take_while(|&shapes| shapes != shape::ABSENT) {
        operands.push(operand(random, form, shapes, operands.first())?);
    }
    let mut instruction = Instruction::from_slice(mnemonic, &operands);
    instruction.prefix = (form.flags.contains(Flags::LOCKABLE) && random.bool()).then_some(Prefix::Lock);
    if form.flags.contains(Flags::EXPLICIT) {
        instruction = instruction.with_encoding(Encoding::Vex);
    } else if form.flags.contains(Flags::EVEX) {
        instruction = decorated(random, instruction);
        if Form::of(&instruction).is_some_and(|found| found.flags.contains(Flags::VEX)) {
            instruction = instruction.with_encoding(Encoding::Evex);
        }
    }
    if matches!(mnemonic, Mnemonic::Movdir64b | Mnemonic::Enqcmd | Mnemonic::Enqcmds)
        && instruction.memory()?.has_32_bit_address()
    {
        return None;
    }
    checked_form(&instruction).is_some_and(|found| std::ptr::eq(found, form)).then_some(instruction)
}

/// Direct branches have tests of their own.
static INSTANCES: LazyLock<Vec<Instruction>> = LazyLock::new(|| {
    let mut random = Rng::with_seed(1);
    let conditional = SPELLINGS.into_iter().flat_map(|(condition, _)| Mnemonic::testing(condition));
    let mut instances = Vec::new();
    for mnemonic in Mnemonic::PLAIN.iter().copied().chain(conditional) {
        for form in mnemonic.forms().iter().filter(|form| form.accepts[0] != shape::BRANCH) {
            let count = if form.accepts[0] == shape::ABSENT { 1 } else { INSTANCES_OF_A_FORM };
            let before = instances.len();
            instances.extend((0..500).filter_map(|_| instance(&mut random, mnemonic, form)).take(count));
            assert!(instances.len() > before, "a form of {mnemonic} is never chosen: {form:x?}");
        }
    }
    instances
});

fn written(mode: Mode, write: impl FnOnce(&mut Unit<X86>)) -> Vec<u8> {
    let symbols = Symbols::new();
    let mut unit = Unit::new(&symbols, mode, 0);
    write(&mut unit);
    bezoar_asm::join(&symbols, mode, b"test", vec![unit]).unwrap()
}

fn code_of(object: &[u8]) -> Vec<u8> {
    object::File::parse(object).unwrap().section_by_name(".text").unwrap().data().unwrap().to_vec()
}

/// Skips the `fwait` of a waiting instruction. The result is invalid unless only padding follows.
fn decoded(bytes: &[u8]) -> iced_x86::Instruction {
    let bytes = bytes.strip_prefix(&[0x9b]).filter(|rest| rest.iter().any(|&byte| byte != PADDING)).unwrap_or(bytes);
    let instruction = Decoder::new(64, bytes, 0).decode();
    if bytes[instruction.len()..].iter().all(|&byte| byte == PADDING) { instruction } else { Default::default() }
}

fn padded(mode: Mode, instructions: &[Instruction]) -> Vec<u8> {
    written(mode, |unit| {
        for instruction in instructions {
            unit.instruction(instruction);
            unit.align_with(ROOM as u64, Some(PADDING), None);
        }
    })
}

/// Each instance with what iced makes of its bytes.
fn decoded_instances() -> impl Iterator<Item = (&'static Instruction, iced_x86::Instruction)> {
    let code = code_of(&padded(Mode::Object, &INSTANCES));
    INSTANCES.iter().zip(code.chunks(ROOM).map(decoded).collect::<Vec<_>>())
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
    use iced_x86::Mnemonic::*;
    matches!(instruction.mnemonic(), Lldt | Ltr | Verr | Verw | Lmsw | Lkgs | Lar | Lsl)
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

fn has_decorations(theirs: &iced_x86::Instruction, ours: &Instruction) -> bool {
    let (decorations, form) = (ours.decorations, checked_form(ours).unwrap());
    let rounding = match theirs.rounding_control() {
        RoundingControl::None => theirs.suppress_all_exceptions().then_some(Rounding::Current),
        RoundingControl::RoundToNearest => Some(Rounding::Nearest),
        RoundingControl::RoundDown => Some(Rounding::Down),
        RoundingControl::RoundUp => Some(Rounding::Up),
        RoundingControl::RoundTowardZero => Some(Rounding::TowardZero),
    };
    theirs.op_mask().number() == usize::from(decorations.mask())
        && theirs.zeroing_masking() == decorations.is_zeroing()
        && theirs.is_broadcast() == decorations.broadcast().is_some()
        && rounding == decorations.rounding()
        && (theirs.encoding() == EncodingKind::EVEX) == form.flags.contains(Flags::EVEX)
}

/// Pairs of our name and iced's.
const SYNONYMS: &[(&str, &str)] = &[
    ("movabs", "mov"),
    ("movd", "movq"),
    ("vmovd", "vmovq"),
    ("fwait", "wait"),
    ("pushw", "push"),
    ("pushfw", "pushf"),
    ("popfw", "popf"),
    ("iretw", "iret"),
    ("retfq", "retf"),
    ("ljmp", "jmp"),
    ("ljmpw", "jmp"),
    ("ljmpq", "jmp"),
    ("lcall", "call"),
    ("lcallw", "call"),
    ("lcallq", "call"),
];

fn agrees(ours: &Instruction, theirs: &iced_x86::Instruction) -> bool {
    let (name, their_name) = (ours.mnemonic.to_string(), format!("{:?}", theirs.mnemonic()).to_lowercase());
    if ours.mnemonic == Mnemonic::Xchg && ours.operands() == [Register::AX.into(); 2] {
        return their_name == "nop";
    }
    let is_synonym = SYNONYMS.contains(&(&name, &their_name))
        || (ours.mnemonic.forms()[0].flags.contains(Flags::WAIT) && name.replacen('f', "fn", 1) == their_name);
    let has_exact_size = |operand: &Operand| match operand {
        Operand::Memory(memory) => {
            ours.mnemonic.forms().iter().any(|form| (form.accepts[0] | form.accepts[1]) & shape::UNSIZED != 0)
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
        && has_decorations(theirs, ours)
}

fn assert_none(failures: impl Iterator<Item = String>) {
    let failures: Vec<_> = failures.collect();
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}

fn text_of(instruction: &Instruction) -> String {
    let listing = String::from_utf8(written(Mode::Listing, |unit| unit.instruction(instruction))).unwrap();
    listing.lines().find(|line| !line.trim().starts_with('.')).unwrap().trim().to_owned()
}

/// Returns the code, or the messages.
fn gnu_as(listing: &[u8]) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("all.s"), listing).unwrap();
    let output = Command::new("as").args(["-W", "all.s", "-o", "all.o"]).current_dir(&folder).output().unwrap();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    Ok(code_of(&std::fs::read(folder.path().join("all.o")).unwrap()))
}

#[test]
fn a_decoder_finds_what_was_encoded() {
    let disagreements = decoded_instances().filter(|(ours, theirs)| !agrees(ours, theirs));
    assert_none(disagreements.map(|(ours, theirs)| format!("{} became {theirs}", text_of(ours))));
}

#[test]
fn we_read_a_listing_as_it_was_meant() {
    let again = assembled(&padded(Mode::Listing, &INSTANCES), Dialect::Gnu).unwrap();
    let direct = code_of(&padded(Mode::Object, &INSTANCES));
    let pairs = INSTANCES.iter().zip(direct.chunks(ROOM).zip(again.chunks(ROOM)));
    assert_eq!(direct.len(), again.len());
    assert_none(pairs.filter(|(_, (direct, again))| direct != again).map(|(ours, _)| text_of(ours)));
}

#[test]
fn gnu_as_reads_a_listing_as_it_was_meant() {
    // Version 2.40 lacks these.
    const UNKNOWN: [&str; 9] = ["eret", "lkgs", "vsha512", "vsm", "vpdpwsu", "vpdpwu", "tcmm", "ljmpq", "lcallq"];
    let is_known = |ours: &&Instruction| !UNKNOWN.iter().any(|start| ours.mnemonic.stem().starts_with(start));
    let instances: Vec<_> = INSTANCES.iter().filter(is_known).copied().collect();
    let theirs = gnu_as(&padded(Mode::Listing, &instances)).unwrap_or_else(|messages| panic!("{messages}"));
    let direct = code_of(&padded(Mode::Object, &instances));
    let pairs = direct.chunks(ROOM).zip(theirs.chunks(ROOM)).filter(|(ours, theirs)| ours != theirs);
    let pairs = pairs.map(|(ours, theirs)| (decoded(ours).to_string(), decoded(theirs).to_string()));
    assert_none(pairs.filter(|(ours, theirs)| ours != theirs).map(|(ours, theirs)| format!("{ours} became {theirs}")));
}

#[test]
fn intel_text_from_a_disassembler_is_read_back() {
    let mut formatter = IntelFormatter::new();
    // iced spells these in ways of its own.
    const PECULIAR: [&str; 10] = ["f", "pushw", "nop", "bextr", "pushfw", "popfw", "iretw", "retf", "ljmp", "lcall"];
    let is_usual = |name: &str| name != "prefetch" && !PECULIAR.iter().any(|start| name.starts_with(start));
    assert_none(decoded_instances().filter(|(ours, _)| is_usual(ours.mnemonic.stem())).filter_map(
        |(ours, original)| {
            let mut text = String::new();
            formatter.format(&original, &mut text);
            // Unlike assemblers, it lists the mask of a gather as an operand.
            if ours.memory().is_some_and(|memory| memory.index.is_some_and(Register::is_vector)) {
                let mask = ours.decorations.mask();
                text = text.replace(&format!(",k{mask}"), &format!("{{k{mask}}}"));
            }
            text = text.replace("rne-sae", "rn-sae");
            match assembled(text.as_bytes(), Dialect::Intel).map(|bytes| decoded(&bytes).to_string()) {
                Ok(again) if again == original.to_string() => None,
                Ok(other) | Err(other) => Some(format!("{text}: {other}")),
            }
        },
    ));
}
