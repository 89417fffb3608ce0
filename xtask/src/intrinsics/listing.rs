//! The instructions of an object's functions, as an independent decoder reads them.

use std::collections::HashMap;

use anyhow::{Context, Result};
use iced_x86::{Decoder, DecoderOptions, Instruction, InstructionInfoFactory, OpAccess, OpKind, Register};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::samples::Sample;

pub struct Listing(HashMap<String, Vec<Instruction>>);

impl Listing {
    pub fn of(object: &[u8]) -> Result<Self> {
        let file = object::File::parse(object)?;
        let mut functions = HashMap::new();
        for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
            let section = file.section_by_index(symbol.section_index().context("a function is undefined")?)?;
            let code = &section.data()?[symbol.address() as usize..][..symbol.size() as usize];
            functions.insert(symbol.name()?.into(), Decoder::new(64, code, DecoderOptions::NONE).into_iter().collect());
        }
        Ok(Self(functions))
    }

    pub fn code(&self, sample: &Sample) -> &[Instruction] {
        &self.0[&sample.symbol]
    }

    /// The instruction that the sample's entry names, if it is there. In place of registers, this gives where in the
    /// buffer their values came from, so that it does not depend on the register allocator.
    pub fn describe(&self, sample: &Sample) -> Option<String> {
        let wanted = family(&sample.entry.mnemonic().to_string());
        let mut origins = Origins::default();
        for instruction in self.code(sample) {
            if family(&mnemonic(instruction)) == wanted {
                return Some(origins.describe(instruction));
            }
            origins.follow(instruction);
        }
        None
    }
}

fn mnemonic(instruction: &Instruction) -> String {
    format!("{:?}", instruction.mnemonic()).to_lowercase()
}

/// What an SSE mnemonic and its twin have in common.
fn family(mnemonic: &str) -> String {
    mnemonic.trim_start_matches('v').into()
}

/// For each register that holds a copy of an argument, the argument's offset in the buffer.
#[derive(Default)]
struct Origins(HashMap<Register, u64>);

impl Origins {
    fn follow(&mut self, instruction: &Instruction) {
        if instruction.op_count() == 0 || instruction.op0_kind() != OpKind::Register {
            return;
        }
        let name = mnemonic(instruction);
        let origin = match instruction.op1_kind() {
            // This clears what is above a short mask.
            OpKind::Immediate8to32 if name == "and" => return,
            _ if !name.contains("mov") && name != "vpinsrw" => None,
            _ if (0..instruction.op_count()).any(|index| instruction.op_kind(index) == OpKind::Memory) => {
                Some(instruction.memory_displacement64())
            }
            _ => self.of(instruction.op_register(instruction.op_count() - 1)),
        };
        let destination = instruction.op0_register().full_register();
        match origin {
            Some(origin) => self.0.insert(destination, origin),
            None => self.0.remove(&destination),
        };
    }

    fn of(&self, register: Register) -> Option<u64> {
        self.0.get(&register.full_register()).copied()
    }

    fn describe(&self, instruction: &Instruction) -> String {
        let mut factory = InstructionInfoFactory::new();
        let info = factory.info(instruction);
        let shown = |register| self.of(register).map_or("?".into(), |offset| format!("@{offset}"));
        let mut parts = vec![format!("{:?}", instruction.code())];
        parts.extend((0..instruction.op_count()).map(|index| match instruction.op_kind(index) {
            OpKind::Register if info.op_access(index) == OpAccess::Write => "result".into(),
            OpKind::Register => shown(instruction.op_register(index)),
            OpKind::Memory => format!("memory*{}", instruction.memory_index_scale()),
            _ => instruction.try_immediate(index).unwrap_or_default().to_string(),
        }));
        // The first two operands are the factors, in either order.
        if mnemonic(instruction).contains("213") {
            parts[1..3].sort();
        }
        if instruction.op_mask() != Register::None {
            parts.push(format!("mask {}, zeroing {}", shown(instruction.op_mask()), instruction.zeroing_masking()));
        }
        parts.push(format!("{:?}, sae {}", instruction.rounding_control(), instruction.suppress_all_exceptions()));
        let is_named = |register: Register| {
            (0..instruction.op_count())
                .any(|index| instruction.op_register(index).full_register() == register.full_register())
        };
        let read = info.used_registers().iter().filter(|used| used.access() != OpAccess::Write);
        parts.extend(
            read.filter(|used| !is_named(used.register()) && !used.register().is_k())
                .filter_map(|used| Some(format!("{:?} @{}", used.register(), self.of(used.register())?))),
        );
        parts.join(", ")
    }
}
