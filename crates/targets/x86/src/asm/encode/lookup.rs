//! Finds the form that fits an instruction.

use crate::asm::decorations::Broadcast;
use crate::asm::operand::MAX_OPERANDS;
use crate::asm::table::form::{Flags, Form, Role, Shapes, shape};
use crate::asm::{Class, Encoding, Instruction, Operand, Register, Rounding, Size};

impl Form {
    /// The first, and so the shortest, of the mnemonic's forms that fits.
    #[inline(always)]
    pub fn of(instruction: &Instruction) -> Option<&'static Form> {
        let shapes = shapes_of(instruction.operands());
        match instruction.mnemonic.forms().iter().find(|form| form.accepts(shapes)) {
            Some(form) if instruction.decorations.is_empty() && form.index_size == 0 => Some(form),
            _ => Self::of_decorated(instruction),
        }
    }

    /// The same where the shapes do not decide.
    #[inline(never)]
    fn of_decorated(instruction: &Instruction) -> Option<&'static Form> {
        let mut shapes = shapes_of(instruction.operands());
        let broadcast = instruction.decorations.broadcast();
        if broadcast.is_some() {
            // The size is a lane's, which `allows_memory` checks.
            shapes = shapes.map(|shapes| shapes & !shape::MEMORY);
        }
        let mut fitting = instruction.mnemonic.forms().iter().filter(|form| {
            form.accepts(shapes)
                && form.allows_encoding(instruction)
                && form.allows_mask(instruction)
                && form.allows_rounding(instruction)
                && form.allows_memory(instruction)
        });
        let first = fitting.next()?;
        let is_ambiguous = broadcast == Some(Broadcast::Implied) && fitting.next().is_some();
        (!is_ambiguous).then_some(first)
    }

    /// Most forms that do not fit fail on the first two operands.
    #[inline(always)]
    fn accepts(&self, shapes: [Shapes; MAX_OPERANDS]) -> bool {
        let refused = |index: usize| shapes[index] & !self.accepts[index];
        refused(0) | refused(1) == 0 && refused(2) | refused(3) == 0
    }

    fn allows_encoding(&self, instruction: &Instruction) -> bool {
        match instruction.decorations.encoding() {
            None => true,
            Some(Encoding::Vex | Encoding::Vex3) => self.flags.contains(Flags::VEX),
            Some(Encoding::Evex) => self.flags.contains(Flags::EVEX),
        }
    }

    fn allows_mask(&self, instruction: &Instruction) -> bool {
        let is_indexed = self.index_size != 0;
        let writes_vector =
            matches!(instruction.operands(), [Operand::Register(destination), ..] if destination.is_vector());
        match (instruction.decorations.mask(), instruction.decorations.is_zeroing()) {
            // A gather or scatter records its progress in the mask.
            (0, false) => !(is_indexed && self.flags.contains(Flags::EVEX)),
            (0, true) => false,
            (_, false) => self.flags.contains(Flags::MASKABLE),
            (_, true) => self.flags.contains(Flags::MASKABLE) && writes_vector && !is_indexed,
        }
    }

    fn allows_rounding(&self, instruction: &Instruction) -> bool {
        let Some(rounding) = instruction.decorations.rounding() else { return true };
        let needed = if rounding == Rounding::Current { Flags::SAE } else { Flags::ROUNDS };
        self.flags.contains(needed) && instruction.memory().is_none()
    }

    fn allows_memory(&self, instruction: &Instruction) -> bool {
        let broadcast = instruction.decorations.broadcast();
        let Some(memory) = instruction.memory() else { return broadcast.is_none() };
        let index_size = memory.index.filter(|index| index.is_vector()).map_or(0, |index| index.size().bytes());
        index_size == u32::from(self.index_size)
            && match broadcast {
                None => true,
                Some(Broadcast::Implied) => self.can_broadcast(instruction),
                Some(Broadcast::To(lanes)) => self.can_broadcast(instruction) && lanes == self.broadcast_lanes(),
            }
    }

    /// Whether the memory operand is in the right place, and has the size of a lane.
    fn can_broadcast(&self, instruction: &Instruction) -> bool {
        let fits = |(operand, role): (&Operand, Role)| match operand {
            Operand::Memory(memory) => role == Role::Rm && memory.size.bytes() == self.broadcast_lane.into(),
            _ => true,
        };
        self.broadcast_lane != 0 && instruction.operands().iter().zip(self.roles).all(fits)
    }
}

#[inline(always)]
fn shapes_of(operands: &[Operand]) -> [Shapes; MAX_OPERANDS] {
    let mut shapes = [shape::ABSENT; MAX_OPERANDS];
    for (shape, operand) in shapes.iter_mut().zip(operands) {
        *shape = shape_of(operand, &operands[0]);
    }
    shapes
}

#[inline(always)]
pub(crate) fn shape_of(operand: &Operand, first: &Operand) -> Shapes {
    match *operand {
        Operand::Register(register) => register_shape(register),
        Operand::Memory(memory) => 1 << memory.size as u32,
        Operand::Immediate(value) => immediate_shape(value, first),
        Operand::Address(..) => shape::ADDRESS,
        Operand::Branch(_) => shape::BRANCH,
    }
}

#[inline(always)]
fn register_shape(register: Register) -> Shapes {
    /// The number of each register's bit, by class and number.
    static BITS: [[u8; 32]; Class::ALL.len()] = {
        let (mut bits, mut index) = ([[0; 32]; Class::ALL.len()], 0);
        while index < 32 * Class::ALL.len() {
            let (class, number) = (Class::ALL[index / 32], index % 32);
            bits[class as usize][number] = classify(class, number).trailing_zeros() as u8;
            index += 1;
        }
        bits
    };
    1 << BITS[register.class() as usize][usize::from(register.number() % 32)]
}

const fn classify(class: Class, number: usize) -> Shapes {
    use shape::*;
    match (class, number) {
        (Class::Byte, 0) => AL,
        (Class::Byte, 1) => CL,
        (Class::Byte | Class::HighByte, _) => OTHER_8,
        (Class::Word, 0) => AX,
        (Class::Word, 2) => DX,
        (Class::Word, _) => OTHER_16,
        (Class::Dword, 0) => EAX,
        (Class::Dword, _) => OTHER_32,
        (Class::Qword, 0) => RAX,
        (Class::Qword, _) => OTHER_64,
        (Class::Xmm, _) => [XMM_0, XMM_8, XMM_16, XMM_16][number / 8],
        (Class::Ymm, _) => [YMM_0, YMM_8, YMM_16, YMM_16][number / 8],
        (Class::Zmm, _) => ZMM,
        (Class::Mask, _) => MASK,
        (Class::Mmx, _) => MMX,
        (Class::Tile, _) => TILE,
        (Class::X87, 0) => ST0,
        (Class::X87, _) => OTHER_ST,
        (Class::Segment, 4) => FS,
        (Class::Segment, 5) => GS,
        (Class::Segment, _) => OTHER_SEGMENT,
        (Class::Control, _) => CONTROL,
        (Class::Debug, _) => DEBUG,
        // No form accepts this.
        (Class::Rip, _) => ABSENT << 1,
    }
}

#[inline]
fn immediate_shape(value: i64, first: &Operand) -> Shapes {
    let size = match first {
        Operand::Register(register) => register.size(),
        Operand::Memory(memory) => memory.size,
        _ => Size::Qword,
    };
    // An unsigned value with its top bit set may have a shorter signed twin.
    let value = match size {
        Size::Word if value >> 16 == 0 => (value as i16).into(),
        Size::Dword if value >> 32 == 0 => (value as i32).into(),
        _ => value,
    };
    match value {
        1 => shape::ONE,
        -0x80..0x80 => shape::SIGNED_8,
        0x80..0x100 => shape::UNSIGNED_8,
        -0x8000..0x1_0000 => shape::ANY_16,
        -0x8000_0000..0x8000_0000 => shape::SIGNED_32,
        _ => shape::ANY_64,
    }
}
