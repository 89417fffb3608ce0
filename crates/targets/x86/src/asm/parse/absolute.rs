//! `movabs` between the accumulator and memory. Its address has 64 bits, which no [`Memory`] has room for.

use bezoar_asm::{Expression, Unit};

use crate::asm::encode::segment_prefix;
use crate::asm::{Memory, Operand, Register, Size, X86};

pub(super) struct Access {
    memory: Memory,
    size: Size,
    is_store: bool,
}

impl Access {
    pub fn of(operands: &[Operand], suffix: &str) -> Option<Self> {
        let (register, memory, is_store) = match *operands {
            [Operand::Register(register), Operand::Memory(memory)] => (register, memory, false),
            [Operand::Memory(memory), Operand::Register(register)] => (register, memory, true),
            _ => return None,
        };
        let size = register.size();
        let fits = register == Register::RAX.resized(size)
            && memory.base.or(memory.index).is_none()
            && [size, Size::Unsized].contains(&memory.size)
            && ["", size.suffix()].contains(&suffix);
        fits.then_some(Self { memory, size, is_store })
    }

    pub fn emit(&self, unit: &mut Unit<X86>) {
        let mut bytes = Vec::from_iter(self.memory.segment.map(segment_prefix));
        match self.size {
            Size::Word => bytes.push(0x66),
            Size::Qword => bytes.push(0x48),
            _ => {}
        }
        bytes.push(0xa0 | u8::from(self.is_store) << 1 | u8::from(self.size != Size::Byte));
        unit.bytes(&bytes);
        let addend = self.memory.displacement.into();
        unit.address(8, Expression { reference: self.memory.target, base: None, addend });
    }
}
