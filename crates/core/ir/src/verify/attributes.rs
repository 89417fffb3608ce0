//! Attributes: where each may stand, on what types, and which exclude each other.

use std::ops::Range;

use super::Verifier;
use crate::AttributeKind::*;
use crate::{AttributeKind, AttributeList, AttributePlaces, AttributeValue, Attributes, Result, Type};

/// No two of one row go together.
const EXCLUSIVE: [&[AttributeKind]; 12] = [
    &[ByVal, InAlloca, Preallocated, Nest, ByRef, StructRet],
    &[ByVal, InAlloca, Preallocated, Nest, ByRef, InReg],
    &[ZeroExt, SignExt, NoExt],
    &[ReadNone, ReadOnly, WriteOnly],
    &[ReadNone, ReadOnly, Writable],
    &[InAlloca, ReadOnly],
    &[StructRet, Returned],
    &[NoInline, AlwaysInline],
    &[OptNone, OptSize],
    &[OptNone, MinSize],
    &[OptNone, OptDebug],
    &[SanitizeRealtime, SanitizeRealtimeBlocking],
];

/// Few sets have two of these, and only those have to be held against the rows.
const ALL_EXCLUSIVE: u128 = {
    let (mut mask, mut row) = (0, 0);
    while row < EXCLUSIVE.len() {
        mask |= Attributes::mask(EXCLUSIVE[row]);
        row += 1;
    }
    mask
};

/// One parameter at most has each of these.
const UNIQUE: [AttributeKind; 6] = [Nest, Returned, StructRet, SwiftSelf, SwiftAsync, SwiftError];

impl Verifier<'_> {
    /// The attributes of a function or call, of whose `parameters` those in `named` are not variable arguments.
    pub(super) fn attribute_list(
        &mut self,
        list: AttributeList,
        result: Type,
        parameters: &[Type],
        named: Range<usize>,
    ) -> Result<()> {
        let (context, data) = (self.context, self.context.attribute_list_data(list));
        require!(data.parameters.len() <= parameters.len(), "there are attributes for a parameter past the last");
        self.function_attributes(context.attributes(data.function), parameters)?;
        self.value_attributes(context.attributes(data.result), AttributePlaces::RESULT, result)?;
        let mut seen = [false; UNIQUE.len()];
        for (index, (&set, &ty)) in data.parameters.iter().zip(parameters).enumerate() {
            let attributes = context.attributes(set);
            self.value_attributes(attributes, AttributePlaces::PARAMETER, ty)?;
            for (&kind, seen) in UNIQUE.iter().zip(&mut seen).filter(|(kind, _)| attributes.has(**kind)) {
                require!(!*seen, "only one parameter can be `{kind}`");
                *seen = true;
            }
            require!(
                !attributes.has(StructRet) || named.clone().take(2).any(|early| early == index),
                "only the first or second parameter can be `sret`"
            );
            require!(
                !attributes.has(InAlloca) || index + 1 == parameters.len(),
                "only the last parameter can be `inalloca`"
            );
            let fits = ty == result || result != Type::VOID && context.bit_size(ty) == context.bit_size(result);
            require!(!attributes.has(Returned) || fits, "a `returned` parameter has the type of the result");
        }
        Ok(())
    }

    fn placed(&self, attributes: &Attributes, place: AttributePlaces) -> Result<()> {
        if attributes.is_empty() {
            return Ok(());
        }
        strings(attributes)?;
        let name = match place {
            AttributePlaces::FUNCTION => "a function",
            AttributePlaces::RESULT => "a result",
            _ => "a parameter",
        };
        for (kind, _) in attributes.iter() {
            require!(kind.places().contains(place), "`{kind}` is no attribute of {name}");
        }
        if attributes.count_among(ALL_EXCLUSIVE) < 2 {
            return Ok(());
        }
        for row in EXCLUSIVE {
            let mut present = row.iter().filter(|&&kind| attributes.has(kind));
            if let (Some(first), Some(second)) = (present.next(), present.next()) {
                return Err(super::mistake(format_args!("`{first}` and `{second}` exclude each other")));
            }
        }
        Ok(())
    }

    fn function_attributes(&self, attributes: &Attributes, parameters: &[Type]) -> Result<()> {
        self.placed(attributes, AttributePlaces::FUNCTION)?;
        require!(!attributes.has(OptNone) || attributes.has(NoInline), "`optnone` needs `noinline` too");
        if let Some(packed) = attributes.number(AllocSize) {
            let is_integer = |index: u32| parameters.get(index as usize).is_some_and(|ty| ty.is_int());
            let (size, count) = ((packed >> 32) as u32, packed as u32);
            require!(
                is_integer(size) && (count == u32::MAX || is_integer(count)),
                "`allocsize` names integer parameters"
            );
        }
        if let Some(kinds) = attributes.number(AllocKind) {
            require!((kinds & 7).is_power_of_two(), "`allockind` has exactly one of `alloc`, `realloc` and `free`");
            require!(kinds & 24 != 24, "`allockind` cannot be both `zeroed` and `uninitialized`");
        }
        if let Some(packed) = attributes.number(VScaleRange) {
            let (least, most) = ((packed >> 32) as u32, packed as u32);
            let fits = least.is_power_of_two() && (most == 0 || most.is_power_of_two() && least <= most);
            require!(fits, "`vscale_range` takes two powers of two, the lesser first");
        }
        if let Some(value) = attributes.string("frame-pointer") {
            let is_known = matches!(value, b"all" | b"non-leaf" | b"non-leaf-no-reserve" | b"none" | b"reserved");
            require!(is_known, "\"frame-pointer\" cannot be \"{}\"", value.escape_ascii());
        }
        Ok(())
    }

    fn value_attributes(&mut self, attributes: &Attributes, place: AttributePlaces, ty: Type) -> Result<()> {
        self.placed(attributes, place)?;
        let context = self.context;
        let lane = context.lane_type(ty);
        for (kind, value) in attributes.iter() {
            let fits = match (kind, value) {
                (ZeroExt | SignExt | NoExt | AllocAlign, _) => ty.is_int(),
                (Range, &AttributeValue::Range(low, high)) => {
                    require!(low != high || context.is_zero(low), "a `range` with equal bounds is written with zeros");
                    context.constant_type(low) == lane
                }
                (Align, _) => lane.is_pointer(),
                (NoFpClass, _) => {
                    let innermost = std::iter::successors(Some(ty), |&outer| context.element_type(outer, 0)).last();
                    innermost.is_some_and(Type::is_float)
                }
                (NoUndef, _) => ty != Type::VOID,
                (ByVal | ByRef | InAlloca | Preallocated | StructRet, &AttributeValue::Type(pointee)) => {
                    self.sized(pointee, "passed in memory")?;
                    ty.is_pointer()
                }
                (Initializes, AttributeValue::Ranges(ranges)) => {
                    let bounds = ranges.iter().flat_map(|&(start, end)| [start, end]);
                    require!(
                        bounds.is_sorted_by(|left, right| left < right),
                        "the ranges of `initializes` must rise, apart"
                    );
                    ty.is_pointer()
                }
                (NoAlias | Captures | NonNull | ReadNone | ReadOnly | WriteOnly | Writable | Nest | SwiftError, _)
                | (Dereferenceable | DereferenceableOrNull | DeadOnUnwind | DeadOnReturn | ElementType | AllocPtr, _) => {
                    ty.is_pointer()
                }
                _ => true,
            };
            require!(fits, "this `{kind}` cannot stand on a value of type {}", self.show(ty));
        }
        Ok(())
    }
}

/// Bitcode ends these strings with a null byte.
pub(super) fn strings(attributes: &Attributes) -> Result<()> {
    let has_null = attributes.strings().any(|(key, value)| key.contains(&0) || value.contains(&0));
    require!(!has_null, "a string attribute cannot hold a null byte");
    Ok(())
}
