//! The notation that the table is written in. All of it runs at compile time.

use super::form::{Flags, Form, Role, Shapes, shape};
use crate::asm::operand::MAX_OPERANDS;

/// What a form accepts as one operand, and where that goes.
#[derive(Clone, Copy)]
pub struct Slot {
    shapes: Shapes,
    role: Role,
    /// Whether it takes on each of the sizes that the form is repeated for.
    scales: bool,
}

impl Slot {
    const fn new(shapes: Shapes, role: Role) -> Self {
        Self { shapes, role, scales: false }
    }

    const fn scaling(shapes: Shapes, role: Role) -> Self {
        Self { shapes, role, scales: true }
    }

    /// This register, or `memory`, in the `r/m` field.
    pub const fn or(self, memory: Slot) -> Self {
        Self { shapes: self.shapes | memory.shapes, ..self.rm() }
    }

    pub const fn rm(self) -> Self {
        Self { role: Role::Rm, ..self }
    }

    pub const fn vvvv(self) -> Self {
        Self { role: Role::Vvvv, ..self }
    }

    pub const fn in_opcode(self) -> Self {
        Self { role: Role::InOpcode, ..self }
    }

    pub const fn in_immediate(self) -> Self {
        Self { role: Role::InImmediate, ..self }
    }
}

const IMMEDIATE_8: Shapes = shape::ONE | shape::SIGNED_8 | shape::UNSIGNED_8 | shape::ADDRESS;
const IMMEDIATE_16: Shapes = IMMEDIATE_8 | shape::ANY_16;
const IMMEDIATE_32: Shapes = IMMEDIATE_16 | shape::SIGNED_32;

// Operands of the size that the form is repeated for.
pub const R: Slot = Slot::scaling(shape::R8 | shape::R16 | shape::R32 | shape::R64, Role::Reg);
pub const M: Slot = Slot::scaling(shape::MEMORY, Role::Rm);
pub const RM: Slot = R.or(M);
pub const ACCUMULATOR: Slot = Slot::scaling(shape::AL | shape::AX | shape::EAX | shape::RAX, Role::Implied);
pub const NOT_ACCUMULATOR: Slot = Slot::scaling(R.shapes & !ACCUMULATOR.shapes, Role::InOpcode);
/// At 64 bits it has 32, and their sign is extended.
pub const I: Slot = Slot::scaling(IMMEDIATE_32, Role::Immediate(4));

// Operands of one size.
pub const R8: Slot = Slot::new(shape::R8, Role::Reg);
pub const R16: Slot = Slot::new(shape::R16, Role::Reg);
pub const R32: Slot = Slot::new(shape::R32, Role::Reg);
pub const R64: Slot = Slot::new(shape::R64, Role::Reg);
/// A register of which only 32 bits matter, by either name.
pub const R32_64: Slot = Slot::new(shape::R32 | shape::R64, Role::Reg);
pub const X: Slot = Slot::new(shape::XMM, Role::Reg);
pub const Y: Slot = Slot::new(shape::YMM, Role::Reg);
pub const SEGMENT: Slot = Slot::new(shape::SEGMENT, Role::Reg);
pub const ST: Slot = Slot::new(shape::ST0 | shape::OTHER_ST, Role::Rm);
pub const M8: Slot = Slot::new(shape::M8, Role::Rm);
pub const M16: Slot = Slot::new(shape::M16, Role::Rm);
pub const M32: Slot = Slot::new(shape::M32, Role::Rm);
pub const M64: Slot = Slot::new(shape::M64, Role::Rm);
pub const M80: Slot = Slot::new(shape::M80, Role::Rm);
pub const M128: Slot = Slot::new(shape::M128, Role::Rm);
pub const M256: Slot = Slot::new(shape::M256, Role::Rm);
pub const MEMORY: Slot = Slot::new(shape::MEMORY, Role::Rm);
pub const UNSIZED: Slot = Slot::new(shape::UNSIZED, Role::Rm);
pub const RM8: Slot = R8.or(M8);
pub const RM16: Slot = R16.or(M16);
pub const RM32: Slot = R32.or(M32);
pub const RM64: Slot = R64.or(M64);
pub const XM16: Slot = X.or(M16);
pub const XM32: Slot = X.or(M32);
pub const XM64: Slot = X.or(M64);
pub const XM: Slot = X.or(M128);
pub const YM: Slot = Y.or(M256);
pub const I8: Slot = Slot::new(IMMEDIATE_8, Role::Immediate(1));
/// A byte whose sign is extended.
pub const SIGNED_8: Slot = Slot::new(shape::ONE | shape::SIGNED_8, Role::Immediate(1));
pub const I16: Slot = Slot::new(IMMEDIATE_16, Role::Immediate(2));
pub const I32: Slot = Slot::new(IMMEDIATE_32, Role::Immediate(4));
pub const I64: Slot = Slot::new(IMMEDIATE_32 | shape::ANY_64, Role::Immediate(8));
pub const DISTANCE_8: Slot = Slot::new(shape::BRANCH, Role::Distance(1));
pub const DISTANCE_32: Slot = Slot::new(shape::BRANCH, Role::Distance(4));
pub const JUMP: Slot = Slot::new(shape::BRANCH, Role::Jump);

// Operands that the opcode implies.
pub const ONE: Slot = Slot::new(shape::ONE, Role::Implied);
pub const CL: Slot = Slot::new(shape::CL, Role::Implied);
pub const AX: Slot = Slot::new(shape::AX, Role::Implied);
pub const DX: Slot = Slot::new(shape::DX, Role::Implied);
pub const ST0: Slot = Slot::new(shape::ST0, Role::Implied);

// Sets of sizes, with the size in bytes as the bit.
pub const BYTE: u8 = 1;
pub const WORD: u8 = 2;
pub const DWORD: u8 = 4;
pub const QWORD: u8 = 8;
pub const LONG: u8 = DWORD | QWORD;
pub const WIDE: u8 = WORD | LONG;
pub const ANY: u8 = BYTE | WIDE;

/// Some forms, the preferred ones first.
#[derive(Clone, Copy)]
pub struct Forms {
    list: [Form; 20],
    count: usize,
    /// A bit for each operand of the first form that scales.
    scaling: u8,
}

/// Runs the body for each of the forms. `for` loops and closures are not available at compile time.
macro_rules! for_each {
    ($form:ident in $forms:expr => $body:expr) => {{
        let mut index = 0;
        while index < $forms.count {
            let $form = &mut $forms.list[index];
            $body;
            index += 1;
        }
    }};
}

pub(super) const BLANK: Form = Form {
    accepts: 0,
    roles: [Role::Implied; MAX_OPERANDS],
    prefix: 0,
    map: 0,
    opcode: 0,
    modrm: 0,
    flags: Flags::empty(),
    suffix: [0; 2],
};

const NONE: Forms = Forms { list: [BLANK; 20], count: 0, scaling: 0 };

/// One form. `encoding` has the bytes as the manuals list them: any prefix and escapes, the opcode, any fixed ModRM.
pub const fn op(encoding: u32, operands: &[Slot]) -> Forms {
    let mut forms = NONE.with(Form::from_bytes(encoding));
    let form = &mut forms.list[0];
    let mut index = 0;
    while index < MAX_OPERANDS {
        let slot = if index < operands.len() { operands[index] } else { Slot::new(shape::ABSENT, Role::Implied) };
        form.set(index, slot.shapes, slot.role);
        forms.scaling |= (slot.scales as u8) << index;
        if matches!(slot.role, Role::Rm) {
            form.add(Flags::MODRM);
        }
        index += 1;
    }
    forms
}

/// A form that the manuals write as `encoding /digit`.
pub const fn group(encoding: u32, digit: u8, operands: &[Slot]) -> Forms {
    let mut forms = op(encoding, operands);
    forms.list[0].modrm = digit << 3;
    forms
}

/// A form without operands.
pub const fn plain(encoding: u32) -> Forms {
    op(encoding, &[])
}

impl Form {
    const fn from_bytes(encoding: u32) -> Self {
        let all = encoding.to_be_bytes();
        let bytes = all.split_at((encoding | 1).leading_zeros() as usize / 8).1;
        let (prefix, bytes) = match bytes {
            [prefix @ (0x66 | 0xf2 | 0xf3), rest @ ..] => (*prefix, rest),
            _ => (0, bytes),
        };
        let (map, bytes) = match bytes {
            [0x0f, 0x38, rest @ ..] => (2, rest),
            [0x0f, 0x3a, rest @ ..] => (3, rest),
            [0x0f, rest @ ..] => (1, rest),
            _ => (0, bytes),
        };
        match *bytes {
            [opcode] => Self { prefix, map, opcode, ..BLANK },
            [opcode, modrm] => Self { prefix, map, opcode, modrm, flags: Flags::MODRM, ..BLANK },
            _ => panic!("an encoding ends in an opcode and at most a ModRM byte"),
        }
    }

    const fn add(&mut self, flags: Flags) {
        self.flags = self.flags.union(flags);
    }

    const fn set(&mut self, operand: usize, shapes: Shapes, role: Role) {
        self.accepts ^= ((self.shapes(operand) ^ shapes) as u128) << (32 * operand);
        self.roles[operand] = role;
    }

    /// This form for one operand size. That of a byte has the opcode's low bit clear.
    const fn at_size(mut self, size: u8, scaling: u8) -> Self {
        let (shapes, flags, suffix) = match size {
            BYTE => (shape::R8 | shape::M8 | IMMEDIATE_8, Flags::empty(), b'b'),
            WORD => (shape::R16 | shape::M16 | IMMEDIATE_16, Flags::WORD, b'w'),
            DWORD => (shape::R32 | shape::M32 | IMMEDIATE_32, Flags::empty(), b'l'),
            _ => (shape::R64 | shape::M64 | IMMEDIATE_32, Flags::W, b'q'),
        };
        self.add(flags);
        self.opcode &= !(size & BYTE);
        self.suffix[(self.suffix[0] != 0) as usize] = suffix;
        let mut index = 0;
        while index < MAX_OPERANDS {
            if scaling >> index & 1 != 0 {
                let role = match self.roles[index] {
                    Role::Immediate(_) if size < DWORD => Role::Immediate(size),
                    role => role,
                };
                self.set(index, self.shapes(index) & shapes, role);
            }
            index += 1;
        }
        self
    }

    /// This VEX form with its first `count` operands twice as large. Later ones stay.
    const fn doubled(mut self, count: usize) -> Self {
        self.add(Flags::L);
        let mut index = 0;
        while index < count {
            let shapes = self.shapes(index);
            let smaller = shapes & (shape::M16 | shape::M32 | shape::M64);
            if smaller != 0 {
                let larger = if smaller == shape::M64 { shape::M128 } else { smaller << 1 };
                self.set(index, shapes ^ smaller ^ larger, self.roles[index]);
            } else {
                let whole = shapes & (shape::XMM | shape::M128);
                self.set(index, shapes ^ whole ^ whole << 1, self.roles[index]);
            }
            index += 1;
        }
        self
    }
}

impl Forms {
    pub(super) const fn as_slice(&self) -> &[Form] {
        self.list.split_at(self.count).0
    }

    const fn with(mut self, form: Form) -> Self {
        self.list[self.count] = form;
        self.count += 1;
        self
    }

    pub const fn or(mut self, mut others: Forms) -> Self {
        for_each!(form in others => self = self.with(*form));
        self
    }

    /// Repeats one form for each of `sizes`, the most frequent first, and adds the size to its suffix.
    pub const fn sizes(self, sizes: u8) -> Self {
        let mut forms = NONE;
        let mut size = QWORD;
        while size != 0 {
            if sizes & size != 0 {
                forms = forms.with(self.list[0].at_size(size, self.scaling));
            }
            size >>= 1;
        }
        forms
    }

    pub const fn suffix(mut self, suffix: &str) -> Self {
        let suffix = suffix.as_bytes();
        let padded = [if suffix.is_empty() { 0 } else { suffix[0] }, if suffix.len() < 2 { 0 } else { suffix[1] }];
        for_each!(form in self => form.suffix = padded);
        self
    }

    const fn flagged(mut self, flags: Flags) -> Self {
        for_each!(form in self => form.add(flags));
        self
    }

    pub const fn w(self) -> Self {
        self.flagged(Flags::W)
    }

    pub const fn waiting(self) -> Self {
        self.flagged(Flags::WAIT)
    }

    pub const fn lockable(self) -> Self {
        self.flagged(Flags::LOCKABLE)
    }

    /// Marks the forms of 32 and 64 bits as ones that the linker can rewrite.
    pub const fn relaxable(mut self) -> Self {
        for_each!(form in self => if matches!(form.suffix, [b'l' | b'q', 0]) {
            form.add(Flags::RELAXABLE);
        });
        self
    }

    /// The same operands, encoded with VEX.
    pub const fn vex(self) -> Self {
        self.flagged(Flags::VEX)
    }

    /// The same operands, encoded with VEX for 256 bits.
    pub const fn vex_256(self) -> Self {
        self.vex().flagged(Flags::L)
    }

    /// VEX, where the destination no longer doubles as the first source.
    pub const fn split(mut self) -> Self {
        for_each!(form in self => {
            form.set(3, form.shapes(2), form.roles[2]);
            form.set(2, form.shapes(1), form.roles[1]);
            // A shift by a constant has no `reg` operand, and puts its destination in `vvvv`.
            let destination = if matches!(form.roles[0], Role::Rm) { 0 } else { 1 };
            form.set(1, form.shapes(0), form.roles[0]);
            form.roles[destination] = Role::Vvvv;
        });
        self.vex()
    }

    const fn and_doubled(mut self, count: usize) -> Self {
        let mut narrow = self;
        for_each!(form in narrow => self = self.with(form.doubled(count)));
        self
    }

    /// VEX at both 128 and 256 bits.
    pub const fn wide(self) -> Self {
        self.vex().and_doubled(MAX_OPERANDS)
    }

    /// Like [`Forms::wide`], but only the destination grows.
    pub const fn broadcast(self) -> Self {
        self.vex().and_doubled(1)
    }

    pub const fn split_wide(self) -> Self {
        self.split().and_doubled(MAX_OPERANDS)
    }

    /// Like [`Forms::split_wide`], but the count stays as it is.
    pub const fn split_shift(self) -> Self {
        self.split().and_doubled(2)
    }
}
