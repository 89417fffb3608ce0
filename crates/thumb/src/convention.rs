//! Where arguments and results go: by the AAPCS, by its variant for floating-point registers, or by Apple's older rules.

pub use bezoar_codegen::select::result_types;
use bezoar_ir::{AttributeKind, AttributeList, Attributes, Context, Convention, Error, Result, Type, TypeKind};
use bezoar_legalise::{GROUP_ATTRIBUTE, PAIR_ATTRIBUTE};
use smallvec::SmallVec;

use crate::cpu::Platform;

pub const APCS: Convention = Convention(66);
pub const AAPCS: Convention = Convention(67);
const AAPCS_VFP: Convention = Convention(68);

/// Arguments in the core registers and on the stack are one row of words, whose first so many are registers.
pub const CORE_ARGUMENTS: u32 = 4;
/// The most bytes that a call's arguments may take.
const MAX_STACK_BYTES: u64 = 1 << 28;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    Base,
    Floating,
    /// Aligns nothing beyond a word.
    Apple,
}

impl Rules {
    pub fn of(platform: Platform, convention: Convention, is_variadic: bool) -> Result<Self> {
        Ok(match convention {
            Convention::C | Convention::FAST | Convention::COLD | Convention::TAIL if platform.is_apple => Self::Apple,
            Convention::C | Convention::FAST | Convention::COLD | Convention::TAIL
                if platform.is_hard_float && !is_variadic =>
            {
                Self::Floating
            }
            AAPCS_VFP if !is_variadic => Self::Floating,
            Convention::C | Convention::FAST | Convention::COLD | Convention::TAIL | AAPCS | AAPCS_VFP => Self::Base,
            APCS => Self::Apple,
            _ => {
                let name = convention.keyword().map_or_else(|| format!("cc {}", convention.0), String::from);
                return Err(Error::unplaced(format!("the calling convention `{name}` is not supported on ARM")));
            }
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// From this word of the row on. A double takes two.
    Word(u32),
    /// The same, for so many bytes that the argument points to.
    Copy(u32, u32),
    /// From this single-precision register on.
    Floating(u8),
}

/// The distance of a word from the caller's stack pointer, as it would be if the registers were pushed.
pub fn stack_offset(word: u32) -> i32 {
    4 * (word as i32 - CORE_ARGUMENTS as i32)
}

pub struct Placement {
    pub places: SmallVec<[Place; 8]>,
    /// The first word that is left for variadic arguments.
    pub next_word: u32,
    pub stack_size: u32,
}

struct Placer<'a> {
    context: &'a Context,
    rules: Rules,
    core_used: u32,
    stack_words: u32,
    /// A bit for each single-precision register.
    floats_used: u32,
}

pub fn place(
    context: &Context,
    rules: Rules,
    types: &[Type],
    attributes: &dyn Fn(usize) -> AttributeList,
) -> Result<Placement> {
    let (mut placer, mut places) =
        (Placer { context, rules, core_used: 0, stack_words: 0, floats_used: 0 }, SmallVec::new());
    while let rest @ [_, ..] = &types[places.len()..] {
        let stated = context.parameter_attributes(attributes(places.len()), places.len());
        let unsupported = [
            AttributeKind::InAlloca,
            AttributeKind::Preallocated,
            AttributeKind::Nest,
            AttributeKind::SwiftError,
            AttributeKind::SwiftSelf,
        ];
        if let Some(kind) = unsupported.into_iter().find(|&kind| stated.has(kind)) {
            return Err(Error::unplaced(format!("the attribute `{kind}` is not supported on ARM")));
        }
        placer.argument(rest, stated, &mut places);
        if 4 * u64::from(placer.stack_words) > MAX_STACK_BYTES {
            return Err(Error::unplaced(format!("the arguments exceed the limit of {MAX_STACK_BYTES} bytes")));
        }
    }
    let next_word = if placer.stack_words == 0 { placer.core_used } else { CORE_ARGUMENTS + placer.stack_words };
    Ok(Placement { places, next_word, stack_size: 4 * placer.stack_words })
}

/// `None` if the pieces of a result do not all find a register.
pub fn place_result(context: &Context, rules: Rules, pieces: &[Type]) -> Option<SmallVec<[Place; 8]>> {
    place(context, rules, pieces, &|_| AttributeList::EMPTY).ok().filter(|it| it.stack_size == 0).map(|it| it.places)
}

pub fn words(ty: Type) -> u32 {
    if ty == Type::DOUBLE { 2 } else { 1 }
}

impl Placer<'_> {
    /// Places the first of `types`, or all of those that were one value with it.
    fn argument(&mut self, types: &[Type], stated: &Attributes, places: &mut SmallVec<[Place; 8]>) {
        if let Some(ty) = stated.ty(AttributeKind::ByVal) {
            let size = self.context.alloc_size(ty).min(2 * MAX_STACK_BYTES) as u32;
            let is_aligned = stated.align().unwrap_or(self.context.abi_align(ty)).bytes() >= 8;
            return places.push(Place::Copy(self.in_row(size.div_ceil(4), is_aligned), size));
        }
        let grouped = stated.string(GROUP_ATTRIBUTE).and_then(|count| str::from_utf8(count).ok()?.parse().ok());
        let count = grouped.unwrap_or(if stated.string(PAIR_ATTRIBUTE).is_some() { 2 } else { 1 });
        let (pieces, original) =
            (&types[..count.clamp(1, types.len())], stated.ty(AttributeKind::ElementType).unwrap_or(types[0]));
        let (each, member) = (words(pieces[0]), self.member_words(original));
        let (total, is_uniform) = (each * pieces.len() as u32, pieces.iter().all(|&piece| piece == pieces[0]));
        let is_aligned =
            self.context.abi_align(original).bytes() >= 8 || each == 2 || stated.string(PAIR_ATTRIBUTE).is_some();
        let starts = (0..total).step_by(each as usize);
        match (self.rules == Rules::Floating && pieces[0].is_float(), is_uniform) {
            (true, true) if total <= 4 * member => match self.in_floats(total, member) {
                Some(first) => places.extend(starts.map(|start| Place::Floating((first + start) as u8))),
                None => {
                    let first = self.on_stack(total, is_aligned);
                    places.extend(starts.map(|start| Place::Word(first + start)));
                }
            },
            (false, true) => {
                let first = self.in_row(total, is_aligned);
                places.extend(starts.map(|start| Place::Word(first + start)));
            }
            // No front end passes these to C, so each piece is on its own.
            _ => self.argument(&pieces[..1], &Attributes::default(), places),
        }
    }

    /// The size of what a homogeneous aggregate is made of.
    fn member_words(&self, ty: Type) -> u32 {
        match self.context.type_kind(ty) {
            TypeKind::Struct(_) | TypeKind::Array { .. } => {
                self.context.element_type(ty, 0).map_or(1, |first| self.member_words(first))
            }
            _ => (self.context.store_size(ty) as u32 / 4).clamp(1, 4),
        }
    }

    /// Fills gaps, until something has not fitted.
    fn in_floats(&mut self, count: u32, align: u32) -> Option<u32> {
        let run = |first: u32| ((1u64 << count) - 1) << first;
        let first = (0..16)
            .step_by(align as usize)
            .find(|&first| first + count <= 16 && u64::from(self.floats_used) & run(first) == 0);
        self.floats_used |= first.map_or(!0, |first| run(first) as u32);
        first
    }

    /// A value may straddle the registers and the stack only while that is empty.
    fn in_row(&mut self, count: u32, is_aligned: bool) -> u32 {
        let first =
            if is_aligned && self.rules != Rules::Apple { self.core_used.next_multiple_of(2) } else { self.core_used };
        if first + count > CORE_ARGUMENTS && (first == CORE_ARGUMENTS || self.stack_words > 0) {
            self.core_used = CORE_ARGUMENTS;
            return self.on_stack(count, is_aligned);
        }
        self.core_used = CORE_ARGUMENTS.min(first + count);
        self.stack_words += first + count - self.core_used;
        first
    }

    fn on_stack(&mut self, count: u32, is_aligned: bool) -> u32 {
        let first = if is_aligned && self.rules != Rules::Apple {
            self.stack_words.next_multiple_of(2)
        } else {
            self.stack_words
        };
        self.stack_words = first + count;
        CORE_ARGUMENTS + first
    }
}
