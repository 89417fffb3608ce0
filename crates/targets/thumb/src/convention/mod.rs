//! Where arguments and results go: by the AAPCS, by its variant for floating-point registers, or by Apple's older rules.

mod types;

pub use bezoar_codegen::select::result_types;
use bezoar_ir::{AttributeKind, AttributeList, Attributes, Context, Convention, Error, Result, Type};
use bezoar_legalise::{GROUP_ATTRIBUTE, PAIR_ATTRIBUTE};
use smallvec::SmallVec;

pub use self::types::passed_as;
use crate::cpu::{Cpu, Platform};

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
                return Err(Error::unsupported(format!("the calling convention `{name}` is not supported on ARM")));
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
    cpu: Cpu,
    rules: Rules,
    places: SmallVec<[Place; 8]>,
    core_used: u32,
    stack_words: u32,
    /// A bit for each single-precision register.
    floats_used: u32,
}

pub fn place(
    context: &Context,
    cpu: Cpu,
    rules: Rules,
    types: &[Type],
    attributes: &dyn Fn(usize) -> AttributeList,
) -> Result<Placement> {
    let mut placer =
        Placer { context, cpu, rules, places: SmallVec::new(), core_used: 0, stack_words: 0, floats_used: 0 };
    while let rest @ [_, ..] = &types[placer.places.len()..] {
        let index = placer.places.len();
        placer.argument(rest, context.parameter_attributes(attributes(index), index));
        if 4 * u64::from(placer.stack_words) > MAX_STACK_BYTES {
            return Err(Error::unplaced(format!("the arguments exceed the limit of {MAX_STACK_BYTES} bytes")));
        }
    }
    let next_word = if placer.stack_words == 0 { placer.core_used } else { CORE_ARGUMENTS + placer.stack_words };
    Ok(Placement { places: placer.places, next_word, stack_size: 4 * placer.stack_words })
}

/// `None` if the pieces of a result do not all find a register.
pub fn place_result(context: &Context, cpu: Cpu, rules: Rules, pieces: &[Type]) -> Option<SmallVec<[Place; 8]>> {
    let placement = place(context, cpu, rules, pieces, &|_| AttributeList::EMPTY).ok()?;
    if placement.stack_size == 0 { Some(placement.places) } else { None }
}

pub fn words(ty: Type) -> u32 {
    if ty == Type::DOUBLE { 2 } else { 1 }
}

/// Sizes and alignments are in words.
impl Placer<'_> {
    /// Places the first of `types`, or all of those that were one value with it.
    fn argument(&mut self, types: &[Type], stated: &Attributes) {
        if let Some(ty) = stated.ty(AttributeKind::ByVal) {
            let size = self.context.alloc_size(ty).min(2 * MAX_STACK_BYTES) as u32;
            let align = stated.align().unwrap_or(self.context.abi_align(ty)).bytes().clamp(4, 2 * MAX_STACK_BYTES);
            let first = self.in_row(size.div_ceil(4), align as u32 / 4);
            return self.places.push(Place::Copy(first, size));
        }
        let grouped =
            stated.string(GROUP_ATTRIBUTE).and_then(|count| str::from_utf8(count).ok()?.parse::<usize>().ok());
        match grouped.zip(stated.ty(AttributeKind::ElementType)) {
            Some((count, original)) => self.group(&types[..count.clamp(1, types.len())], original, stated),
            None if stated.string(PAIR_ATTRIBUTE).is_some() => self.one_by_one(&types[..types.len().min(2)], 2),
            None => self.together(&types[..1], 1, 1),
        }
    }

    /// Places the pieces of a value of the type `original`.
    fn group(&mut self, mut pieces: &[Type], original: Type, stated: &Attributes) {
        let (context, cpu, leaves) = (self.context, self.cpu, types::leaves(self.context, original));
        let in_words = |bytes: u64| if bytes >= 8 { 2 } else { 1 };
        // LLVM caps a vector's alignment at the stack's, and overlooks that of `fp128`, which is greater.
        let align = |leaf| if leaf == Type::FP128 { 1 } else { in_words(context.abi_align(leaf).bytes()) };
        let float_align = |leaf| if types::takes_quads(cpu, context, leaf) { 4 } else { 1 };
        if self.rules == Rules::Floating && types::is_block(context, original, &leaves) {
            // LLVM looks at this attribute only where the triple names no system's variant of the EABI.
            let align = match stated.number(AttributeKind::AlignStack) {
                Some(bytes) if cpu.platform.is_plain_eabi => in_words(bytes),
                _ => align(leaves[0]),
            };
            return self.together(pieces, align, float_align(leaves[0]));
        }
        for leaf in leaves {
            let count = types::size_in_words(cpu, context, leaf) / words(pieces[0]);
            let own = pieces.split_off(..count as usize).expect("the pieces are those of the leaves");
            if self.rules == Rules::Floating && float_align(leaf) == 4 {
                own.chunks(2).for_each(|quad| self.together(quad, 2, 4));
            } else {
                // A `float` on its own is never aligned further when it finds no floating-point register.
                let is_floating = self.rules == Rules::Floating && own[0].is_float();
                self.one_by_one(own, if is_floating { 1 } else { align(leaf) });
            }
        }
    }

    /// Only the first is aligned, and the others follow wherever there is room.
    fn one_by_one(&mut self, pieces: &[Type], align: u32) {
        for (index, piece) in pieces.chunks(1).enumerate() {
            self.together(piece, if index == 0 { align } else { 1 }, 1);
        }
    }

    /// In a run of floating-point registers that starts at a multiple of `float_align`, or else in the row.
    fn together(&mut self, pieces: &[Type], align: u32, float_align: u32) {
        let (each, total) = (words(pieces[0]), pieces.iter().map(|&piece| words(piece)).sum());
        let is_floating =
            self.rules == Rules::Floating && pieces.iter().all(|&piece| piece.is_float() && piece == pieces[0]);
        let (place, mut next): (fn(u32) -> Place, _) = if !is_floating {
            (Place::Word, self.in_row(total, align.max(each)))
        } else if let Some(first) = self.in_floats(total, float_align.max(each)) {
            (|single| Place::Floating(single as u8), first)
        } else {
            (Place::Word, self.on_stack(total, align.max(each)))
        };
        for &piece in pieces {
            self.places.push(place(next));
            next += words(piece);
        }
    }

    /// Fills gaps, until something has not fitted.
    fn in_floats(&mut self, count: u32, align: u32) -> Option<u32> {
        let run = |first: u32| ((1u64 << count.min(16)) - 1) << first;
        let first = (0..16)
            .step_by(align as usize)
            .find(|&first| first + count <= 16 && u64::from(self.floats_used) & run(first) == 0);
        self.floats_used |= first.map_or(!0, |first| run(first) as u32);
        first
    }

    /// A value may straddle the registers and the stack only while that is empty.
    fn in_row(&mut self, count: u32, align: u32) -> u32 {
        let skipped = if self.rules == Rules::Apple { 0 } else { (CORE_ARGUMENTS - self.core_used) % align };
        let first = self.core_used + skipped;
        if first + count > CORE_ARGUMENTS && (first == CORE_ARGUMENTS || self.stack_words > 0) {
            self.core_used = CORE_ARGUMENTS;
            return self.on_stack(count, align);
        }
        self.core_used = CORE_ARGUMENTS.min(first + count);
        self.stack_words += first + count - self.core_used;
        first
    }

    fn on_stack(&mut self, count: u32, align: u32) -> u32 {
        let first =
            if self.rules == Rules::Apple { self.stack_words } else { self.stack_words.next_multiple_of(align) };
        self.stack_words = first + count;
        CORE_ARGUMENTS + first
    }
}
