//! An entry is one row of the table at one width: one intrinsic, as one instruction.

use bezoar_ir::{Context, Type};

use super::group::{Effect, Group, Row, Spelling};
use super::slot::{Lane, Role, Shape, Slot};
use super::table;
use crate::Features;
use crate::asm::{Encoding, Mnemonic, Size};

pub(super) const PREFIX: &str = "llvm.x86.";
/// The stem of a width that a row does not have.
const ABSENT: &str = "-";
const AVX512_FAMILY: Features = Features::AVX512
    .union(Features::AVX512BW)
    .union(Features::AVX512DQ)
    .union(Features::AVX512CD)
    .union(Features::AVX512VBMI)
    .union(Features::AVX512VBMI2)
    .union(Features::AVX512BITALG)
    .union(Features::AVX512IFMA)
    .union(Features::AVX512VNNI)
    .union(Features::AVX512BF16)
    .union(Features::AVX512FP16)
    .union(Features::AVX512VP2INTERSECT);

#[derive(Clone, Copy)]
pub struct Entry {
    group: &'static Group,
    spelling: &'static Spelling,
    row: &'static Row,
    stem: &'static str,
    /// In bits; 0 for an instruction on scalars.
    width: u32,
}

/// Finding entries.
impl Entry {
    /// Those of LLVM's intrinsics.
    pub fn all() -> impl Iterator<Item = Self> {
        table::groups().flat_map(|group| group.rows.iter().flat_map(move |row| Self::of_row(group, row)))
    }

    /// Those with this name, the preferred one first.
    pub(super) fn named(name: &str) -> impl Iterator<Item = Self> {
        let may_match = move |group: &&Group| group.spellings.iter().any(|spelling| spelling.may_give(name));
        let groups = table::groups().chain(table::INTERNAL).filter(may_match);
        let rows = groups.flat_map(|group| group.rows.iter().map(move |row| (group, row)));
        rows.flat_map(|(group, row)| Self::of_row(group, row))
            .filter(move |entry| name.contains(entry.stem) && entry.name() == name)
    }

    fn of_row(group: &'static Group, row: &'static Row) -> impl Iterator<Item = Self> {
        let widths = group.spellings.iter().flat_map(|spelling| spelling.widths.iter().map(move |&it| (spelling, it)));
        widths
            .zip(row.stems.split(' ').cycle())
            .filter(|&(_, stem)| stem != ABSENT)
            .map(move |((spelling, width), stem)| Self { group, spelling, row, stem, width })
    }
}

impl Spelling {
    fn may_give(&self, name: &str) -> bool {
        let start = self.pattern.split_once('$').map_or("", |(start, _)| start);
        name[PREFIX.len()..].starts_with(start)
    }
}

/// The instruction.
impl Entry {
    pub fn name(&self) -> String {
        format!("{PREFIX}{}", self.spelling.pattern.replace('$', self.stem).replace('#', &self.width.to_string()))
    }

    pub fn mnemonic(&self) -> Mnemonic {
        self.row.mnemonic
    }

    pub fn effect(&self) -> Effect {
        self.group.effect
    }

    /// The names of the features that it needs.
    pub fn feature_names(&self) -> impl Iterator<Item = &'static str> {
        self.features().names()
    }

    pub(crate) fn features(&self) -> Features {
        let features = self.spelling.features;
        let is_short = matches!(self.width, 128 | 256) && features.intersects(AVX512_FAMILY);
        if is_short { features | Features::AVX512VL } else { features }
    }

    /// These extensions give a VEX form to instructions that AVX-512 had first.
    pub(crate) fn encoding(&self) -> Option<Encoding> {
        let later = Features::AVXVNNI | Features::AVXIFMA | Features::AVXNECONVERT;
        self.spelling.features.intersects(later).then_some(Encoding::Vex)
    }

    pub(crate) fn uses_mmx(&self) -> bool {
        self.group.parameters.iter().chain(self.group.results).any(|slot| slot.shape == Shape::Mmx)
    }

    /// Whether the encoding has room for a rounding mode.
    pub fn can_round(&self) -> bool {
        matches!(self.width, 0 | 512)
    }

    /// With the hidden ones.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = Slot> + Clone {
        self.group.parameters.iter().copied().filter(|slot| !slot.needs_512 || self.width == 512)
    }

    /// With the hidden ones, which come last.
    pub(crate) fn outputs(&self) -> &'static [Slot] {
        self.group.results
    }
}

/// Types.
impl Entry {
    pub fn parameters(&self) -> impl Iterator<Item = Slot> {
        self.inputs().filter(|slot| slot.shape != Shape::Hidden)
    }

    pub(crate) fn results(&self) -> impl Iterator<Item = Slot> {
        self.outputs().iter().copied().filter(|slot| slot.shape != Shape::Hidden)
    }

    /// The function type that LLVM 22 declares it with.
    pub fn signature(&self, context: &Context) -> Type {
        let parameters: Vec<Type> = self.parameters().map(|slot| self.type_of(context, slot)).collect();
        let result = match self.results().map(|slot| self.type_of(context, slot)).collect::<Vec<_>>()[..] {
            [] => Type::VOID,
            [only] => only,
            ref fields => context.struct_type(fields, false),
        };
        context.function_type(result, &parameters, false)
    }

    /// Whether a declaration may have this function type.
    pub(super) fn admits(&self, context: &Context, ty: Type) -> bool {
        let signature = context.signature(ty);
        let results = match context.as_struct(signature.result) {
            Some(results) if results.fields().len() > 1 => results.fields(),
            _ if signature.result == Type::VOID => &[],
            _ => std::slice::from_ref(&signature.result),
        };
        !signature.variadic
            && self.all_fit(context, self.parameters(), &signature.parameters)
            && self.all_fit(context, self.results(), results)
    }

    fn all_fit(&self, context: &Context, mut slots: impl Iterator<Item = Slot>, types: &[Type]) -> bool {
        let fits = |slot: Slot, ty: Type| {
            let own = self.type_of(context, slot);
            let has_integers =
                context.as_vector(ty).is_some_and(|it| !it.scalable && it.element.int_width() >= Some(8));
            let is_alike = if own.is_pointer() { ty.is_pointer() } else { has_integers };
            ty == own || (slot.is_loose && is_alike && context.bit_size(ty) == context.bit_size(own))
        };
        types.iter().all(|&ty| slots.next().is_some_and(|slot| fits(slot, ty))) && slots.next().is_none()
    }

    pub(crate) fn type_of(&self, context: &Context, slot: Slot) -> Type {
        match slot.shape {
            Shape::Hidden => Type::VOID,
            Shape::Fixed(ty) => ty,
            Shape::Scalar(lane) => self.lane(lane),
            Shape::Full(lane) | Shape::Counted(lane) | Shape::Xmm(lane) | Shape::Low(lane) => {
                context.vector_type(self.lane(lane), self.bits(slot.shape).max(128) / self.lane_bits(lane))
            }
            Shape::Bools => context.vector_type(Type::I1, self.lane_count()),
            Shape::MaskByName if self.spelling.pattern.contains(".mask.") => {
                context.vector_type(Type::I1, self.lane_count())
            }
            Shape::Bits | Shape::MaskByName => Type::int(self.lane_count().max(8)),
            Shape::MaskRegister => context.vector_type(Type::I1, self.lane_bits(Lane::First)),
            Shape::Mmx => context.vector_type(Type::I64, 1),
        }
    }

    /// A row with one lane type has it twice.
    fn lane(&self, lane: Lane) -> Type {
        let lanes = self.row.lanes;
        lanes[if lane == Lane::First { 0 } else { lanes.len() - 1 }]
    }

    fn lane_bits(&self, lane: Lane) -> u32 {
        scalar_bits(self.lane(lane))
    }

    fn lane_count(&self) -> u32 {
        self.width.max(128) / self.lane_bits(Lane::First).max(self.lane_bits(Lane::Second))
    }

    /// How many bits the instruction reads or writes of a value.
    pub(crate) fn bits(&self, shape: Shape) -> u32 {
        match shape {
            Shape::Hidden => 0,
            Shape::Fixed(ty) => scalar_bits(ty),
            Shape::Scalar(lane) | Shape::Low(lane) => self.lane_bits(lane),
            Shape::Full(_) => self.width.max(128),
            Shape::Counted(lane) => self.lane_count() * self.lane_bits(lane),
            Shape::Xmm(_) => 128,
            Shape::Bits | Shape::Bools | Shape::MaskByName if self.width == 0 => 1,
            Shape::Bits | Shape::Bools | Shape::MaskByName => self.lane_count(),
            Shape::MaskRegister => self.lane_bits(Lane::First),
            Shape::Mmx => 64,
        }
    }

    /// The size of a slot's operand, if that is memory.
    pub(crate) fn memory_size(&self, slot: Slot) -> Size {
        let shape = if let Role::Memory(contents) = slot.role { contents } else { slot.shape };
        slot.size.or(Size::of_bytes(self.bits(shape) / 8)).unwrap_or(Size::Unsized)
    }

    /// The same if it is a register.
    pub(crate) fn register_size(&self, slot: Slot) -> Size {
        let size = self.memory_size(slot);
        if matches!(slot.shape, Shape::Counted(_) | Shape::Low(_)) && size.bytes() < 16 { Size::Xmmword } else { size }
    }
}

fn scalar_bits(ty: Type) -> u32 {
    ty.int_width().or(ty.float_kind().map(|kind| kind.width())).unwrap_or(64)
}
