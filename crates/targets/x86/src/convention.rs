//! Calling conventions: where arguments and results go, and which registers survive a call.

use bezoar_codegen::registers::{Class, Physical, RegisterSet};
pub use bezoar_codegen::select::result_types;
use bezoar_ir::{Align, AttributeKind, Attributes, Context, Convention, Error, Result, Type};
use bezoar_legalise::{PAIR_ATTRIBUTE, WHOLE_PAIR};

use crate::registers::*;

pub const VECTOR_ARGUMENTS: u8 = 8;
const WORD: Align = Align::at_least(8);
/// The most bytes of arguments that a call may pass on the stack.
const MAX_STACK_BYTES: u64 = 1 << 23;

/// The offsets of the fields of a `va_list`, and within the save area that it points to.
pub mod va_list {
    pub const GENERAL_OFFSET: i32 = 0;
    pub const VECTOR_OFFSET: i32 = 4;
    pub const STACK_AREA: i32 = 8;
    pub const SAVE_AREA: i32 = 16;
    /// The six general argument registers come first.
    pub const SAVED_VECTORS: i32 = 6 * 8;
    pub const SAVE_AREA_SIZE: i32 = SAVED_VECTORS + 16 * super::VECTOR_ARGUMENTS as i32;
}

#[derive(Clone, Copy, PartialEq)]
pub struct Rules {
    pub arguments: &'static [Physical],
    pub preserved: RegisterSet,
    /// How many of the first vector registers can hold a `float` or a `double` of a result.
    float_results: u8,
}

impl Rules {
    pub const SYSTEM_V: Self = Self {
        arguments: &[RDI, RSI, RDX, RCX, R8, R9],
        preserved: RegisterSet::of(&[RBX, RBP, RSP, R12, R13, R14, R15]),
        float_results: 2,
    };

    pub fn of(convention: Convention) -> Result<Self> {
        let preserving = |preserved| Ok(Self { preserved, ..Self::SYSTEM_V });
        match convention {
            Convention::C | Convention::X86_64_SYSV => Ok(Self::SYSTEM_V),
            Convention::FAST | Convention::TAIL => Ok(Self { float_results: 3, ..Self::SYSTEM_V }),
            Convention::COLD => preserving(ALL - RAX),
            Convention::PRESERVE_MOST => preserving(GENERAL - R11),
            Convention::PRESERVE_ALL => preserving(ALL - R11),
            Convention::PRESERVE_NONE => Ok(Self {
                arguments: &[R12, R13, R14, R15, RDI, RSI, RDX, RCX, R8, R9, R11, RAX],
                preserved: RegisterSet::of(&[RBP, RSP]),
                ..Self::SYSTEM_V
            }),
            _ => {
                let name = convention.keyword().map_or_else(|| format!("cc {}", convention.0), String::from);
                Err(Error::unsupported(format!("the calling convention `{name}` is not supported on x86-64")))
            }
        }
    }

    /// Whether arguments go where C has them, and the same registers survive.
    pub fn is_like_c(self) -> bool {
        (self.arguments, self.preserved) == (Self::SYSTEM_V.arguments, Self::SYSTEM_V.preserved)
    }

    /// What a call that gives `results` may change.
    pub fn clobbers(self, results: impl Iterator<Item = Option<Physical>>) -> RegisterSet {
        results.flatten().fold(ALL - self.preserved, |set, result| set | result)
    }
}

#[derive(Clone, Copy)]
pub enum Place {
    Register(Physical),
    /// At this offset among the stack arguments.
    Stack(i32),
    /// The argument is a pointer, and what it points to goes on the stack.
    Copy {
        offset: i32,
        size: u64,
    },
}

/// Finds the places of one call's arguments, from left to right.
pub struct Placer {
    rules: Rules,
    pub general_used: RegisterSet,
    pub vectors_used: u8,
    pub stack_size: u64,
    pub stack_align: Align,
    /// Whether the next argument is the second half of one that went on the stack.
    continues_on_stack: bool,
}

impl Placer {
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
            general_used: RegisterSet::EMPTY,
            vectors_used: 0,
            stack_size: 0,
            stack_align: WORD,
            continues_on_stack: false,
        }
    }

    #[inline]
    pub fn place(&mut self, context: &Context, ty: Type, attributes: &Attributes) -> Result<Place> {
        if !attributes.is_empty()
            && let Some(place) = self.special_place(context, attributes)?
        {
            return Ok(place);
        }
        if Class::of(ty) == Class::Float {
            if ty == Type::X86_FP80 || self.vectors_used == VECTOR_ARGUMENTS {
                let size = context.alloc_size(ty).max(8);
                return self.reserve(size, Align::at_least(size)).map(Place::Stack);
            }
            self.vectors_used += 1;
            return Ok(Place::Register(xmm(self.vectors_used - 1)));
        }
        // In every convention, LLVM passes the narrowest integers in C's registers.
        let rules = if matches!(ty.int_width(), Some(..32)) { Rules::SYSTEM_V } else { self.rules };
        let (is_second_half, free) = (std::mem::take(&mut self.continues_on_stack), self.unused(rules).next());
        match free {
            Some(register) if !is_second_half => {
                self.general_used |= register;
                Ok(Place::Register(register))
            }
            _ => self.reserve(8, WORD).map(Place::Stack),
        }
    }

    /// The general registers for arguments that are still free.
    #[inline]
    pub fn unused(&self, rules: Rules) -> impl Iterator<Item = Physical> + use<> {
        let used = self.general_used;
        rules.arguments.iter().copied().filter(move |&register| !used.contains(register))
    }

    fn special_place(&mut self, context: &Context, attributes: &Attributes) -> Result<Option<Place>> {
        use AttributeKind::{ByVal, Nest};
        Ok(
            if attributes.has(ByVal)
                && let Some(ty) = attributes.ty(ByVal)
            {
                let (size, align) =
                    (context.alloc_size(ty), attributes.align().unwrap_or_else(|| context.abi_align(ty)));
                Some(Place::Copy { offset: self.reserve(size.max(1), align.max(WORD))?, size })
            } else if attributes.has(Nest) {
                Some(Place::Register(R10))
            } else if self.unused(self.rules).count() < 2 && attributes.string(PAIR_ATTRIBUTE) == Some(WHOLE_PAIR) {
                self.continues_on_stack = true;
                Some(Place::Stack(self.reserve(8, Align::at_least(16))?))
            } else {
                None
            },
        )
    }

    fn reserve(&mut self, size: u64, align: Align) -> Result<i32> {
        let offset = align.round_up(self.stack_size);
        self.stack_size = offset.saturating_add(size).min(2 * MAX_STACK_BYTES).next_multiple_of(8);
        self.stack_align = self.stack_align.max(align);
        if self.stack_size > MAX_STACK_BYTES {
            return Err(Error::unplaced(format!("the arguments exceed the limit of {MAX_STACK_BYTES} bytes")));
        }
        Ok(offset as i32)
    }
}

/// Finds the places of a result's parts, from first to last. Beyond what C can return, they are LLVM's.
#[derive(Default)]
struct ResultPlacer {
    general_used: usize,
    vectors_used: u8,
    x87_used: u8,
}

enum ResultPlace {
    Register(Physical),
    X87,
    /// Then the whole result goes through memory.
    Nowhere,
}

impl ResultPlacer {
    #[inline]
    fn place(&mut self, rules: Rules, ty: Type) -> ResultPlace {
        if Class::of(ty) == Class::Integer {
            self.general_used += 1;
            return [RAX, RDX, RCX]
                .get(self.general_used - 1)
                .map_or(ResultPlace::Nowhere, |&it| ResultPlace::Register(it));
        }
        let (vectors, x87) = match ty {
            Type::X86_FP80 => (0, 2),
            Type::FLOAT | Type::DOUBLE => (rules.float_results, 2),
            Type::HALF | Type::BFLOAT => (3, 0),
            Type::FP128 => (2, 0),
            _ => (4, 0),
        };
        if self.vectors_used < vectors {
            self.vectors_used += 1;
            ResultPlace::Register(xmm(self.vectors_used - 1))
        } else if self.x87_used < x87 {
            self.x87_used += 1;
            ResultPlace::X87
        } else {
            ResultPlace::Nowhere
        }
    }
}

impl Rules {
    pub fn returns_in_registers(self, types: &[Type]) -> bool {
        let mut placer = ResultPlacer::default();
        types.iter().all(|&ty| !matches!(placer.place(self, ty), ResultPlace::Nowhere))
    }

    /// The register of each part of a result; none for a part that is on the x87 stack.
    pub fn result_registers(self, types: &[Type]) -> impl Iterator<Item = Option<Physical>> {
        let mut placer = ResultPlacer::default();
        types.iter().map(move |&ty| match placer.place(self, ty) {
            ResultPlace::Register(register) => Some(register),
            ResultPlace::X87 => None,
            ResultPlace::Nowhere => unreachable!("such a result is legalised into memory"),
        })
    }
}
