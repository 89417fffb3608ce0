//! Intrinsic functions: recognising them by name, and declaring them with the right name and attributes.

/// Declares [`Intrinsic`] together with each variant's name and [`Definition`].
macro_rules! intrinsics {
    ($($attributes:tt $memory:ident {$(
        ($($parameter:ident $(($($detail:expr),*))? $([$($on_parameter:ident)*])?),*)
            -> $result:ident $(($($result_detail:expr),*))? $([$($on_result:ident)*])?:
            $($variant:ident $name:literal),*;
    )*})*) => {
        /// A function that the language itself defines. Each variant is the name in camel case.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic {
            $($($($variant,)*)*)*
            /// Any other name that starts with `llvm.`, those of targets included.
            Other,
        }

        impl Intrinsic {
            /// All but [`Intrinsic::Other`].
            pub const ALL: &[Self] = &[$($($(Self::$variant,)*)*)*];

            /// The name without the suffixes for overloaded types, such as `llvm.memcpy`.
            pub fn name(self) -> &'static str {
                match self {
                    $($($(Self::$variant => concat!("llvm.", $name),)*)*)*
                    Self::Other => "llvm.*",
                }
            }

            pub(super) fn from_stem(stem: &str) -> Option<Self> {
                match stem {
                    $($($($name => Some(Self::$variant),)*)*)*
                    _ => None,
                }
            }

            pub(super) fn definition(self) -> Option<&'static Definition> {
                match self {
                    $($($(Self::$variant)|* => Some(&Definition {
                        attributes: intrinsics!(@kinds $attributes),
                        memory: $memory,
                        result: ($result $(($($result_detail),*))?, intrinsics!(@kinds [$($($on_result)*)?])),
                        parameters: &[$(
                            ($parameter $(($($detail),*))?, intrinsics!(@kinds [$($($on_parameter)*)?]))
                        ),*],
                    }),)*)*
                    Self::Other => None,
                }
            }
        }
    };
    (@kinds [$($kind:ident)*]) => { &[$(AttributeKind::$kind),*] };
}

mod mangle;
mod pattern;
mod table;

use smallvec::SmallVec;
pub use table::Intrinsic;

use self::pattern::{Overloads, Pattern};
use crate::MemoryAccess::{Read, ReadWrite, Write};
use crate::MemoryLocation::{Argument, Inaccessible};
use crate::{
    AttributeKind, AttributeList, AttributeValue, Attributes, Builder, CallSiteData, Context, Function, Global,
    GlobalData, GlobalKind, MemoryEffects, Type, Value,
};

const ANY: MemoryEffects = MemoryEffects::ANY;
const NONE: MemoryEffects = MemoryEffects::NONE;
const READS: MemoryEffects = MemoryEffects::everywhere(Read);
const WRITES: MemoryEffects = MemoryEffects::everywhere(Write);
const READS_ARGUMENTS: MemoryEffects = NONE.with(Argument, Read);
const WRITES_ARGUMENTS: MemoryEffects = NONE.with(Argument, Write);
const USES_ARGUMENTS: MemoryEffects = NONE.with(Argument, ReadWrite);
const WRITES_STATE: MemoryEffects = NONE.with(Inaccessible, Write);
const USES_STATE: MemoryEffects = NONE.with(Inaccessible, ReadWrite);
const USES_ARGUMENTS_AND_STATE: MemoryEffects = USES_STATE.with(Argument, ReadWrite);

/// A result or parameter. `Captures` stands for `captures(none)`, and `Range` for -1, 0 and 1.
type Slot = (Pattern, &'static [AttributeKind]);

struct Definition {
    attributes: &'static [AttributeKind],
    memory: MemoryEffects,
    result: Slot,
    parameters: &'static [Slot],
}

impl Definition {
    fn slots(&self) -> impl Iterator<Item = &Slot> {
        std::iter::once(&self.result).chain(self.fixed_parameters())
    }

    fn fixed_parameters(&self) -> &[Slot] {
        match self.parameters {
            [fixed @ .., (Pattern::Variadic, _)] => fixed,
            all => all,
        }
    }

    fn is_variadic(&self) -> bool {
        self.fixed_parameters().len() < self.parameters.len()
    }
}

impl Intrinsic {
    /// The intrinsic with the longest name that `name` starts with; `None` unless it starts with `llvm.`.
    pub fn from_name(name: &[u8]) -> Option<Self> {
        let rest = name.strip_prefix(b"llvm.")?;
        let text = rest.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let mut stems = std::iter::successors(Some(text), |stem| Some(stem.rsplit_once('.')?.0));
        let found = stems.find_map(|stem| Some((Self::from_stem(stem)?, stem.len() == rest.len())));
        Some(found.filter(|&(found, exact)| exact || found.is_overloaded()).map_or(Self::Other, |(found, _)| found))
    }

    /// Whether the name goes on to spell some of the types.
    pub fn is_overloaded(self) -> bool {
        self.definition().is_some_and(|definition| definition.slots().any(|(pattern, _)| pattern.has_overload()))
    }

    /// Whether this is one of `llvm.experimental.constrained.*`.
    pub fn is_constrained(self) -> bool {
        self.name().starts_with("llvm.experimental.constrained.")
    }

    /// Whether this is one of `llvm.vp.*` or `llvm.experimental.vp.*`.
    pub fn is_predicated(self) -> bool {
        self.name().contains(".vp.")
    }

    /// Whether the intrinsic may have the function type `ty`, and if not, why. [`Intrinsic::Other`] may have any.
    pub fn check_type(self, context: &Context, ty: Type) -> Result<(), String> {
        self.overloads(context, ty).map(drop)
    }

    fn overloads(self, context: &Context, ty: Type) -> Result<Overloads, String> {
        self.definition().map_or(Ok(Overloads::new()), |definition| definition.bind(context, context.signature(ty)))
    }

    /// The full name of the declaration with function type `ty`.
    ///
    /// `None` where a name has to stay as it is: for [`Intrinsic::Other`], for a type that the intrinsic
    /// cannot have, and for one that holds a struct known only by a number.
    pub fn mangled_name(self, context: &Context, ty: Type) -> Option<Vec<u8>> {
        let mut name = Vec::from(self.name());
        for overload in self.definition()?.bind(context, context.signature(ty)).ok()? {
            name.push(b'.');
            mangle::append(context, overload, &mut name)?;
        }
        Some(name)
    }

    /// The attributes of the declaration with function type `ty`; `None` for [`Intrinsic::Other`] and for a type
    /// that the intrinsic cannot have.
    pub fn attributes(self, context: &Context, ty: Type) -> Option<AttributeList> {
        let definition = self.definition()?;
        self.check_type(context, ty).ok()?;
        let mut function = Attributes::of(definition.attributes);
        if definition.memory != ANY {
            function.set(AttributeKind::Memory, AttributeValue::Number(definition.memory.0));
        }
        let lane = context.lane_type(context.signature(ty).result);
        let set_of = |&(_, kinds): &Slot| {
            let mut attributes = Attributes::default();
            for &kind in kinds {
                let value = match kind {
                    AttributeKind::Captures => AttributeValue::Number(0),
                    AttributeKind::Range if lane == Type::I1 => continue,
                    AttributeKind::Range => AttributeValue::Range(context.int(lane, -1), context.int(lane, 2)),
                    _ => AttributeValue::None,
                };
                attributes.set(kind, value);
            }
            context.attribute_set(&attributes)
        };
        let sets: SmallVec<[_; 8]> = definition.slots().map(set_of).collect();
        Some(context.attribute_list(context.attribute_set(&function), sets[0], &sets[1..]))
    }
}

impl Context {
    /// The declaration of `intrinsic` with function type `ty`, made if there is none.
    ///
    /// # Panics
    /// If [`Intrinsic::mangled_name`] has no name for it.
    pub fn declare_intrinsic(&self, intrinsic: Intrinsic, ty: Type) -> Global {
        let name = intrinsic.mangled_name(self, ty);
        let name = name.unwrap_or_else(|| panic!("{} cannot have type {}", intrinsic.name(), self.display_type(ty)));
        self.globals.request(&name, || {
            let attributes = intrinsic.attributes(self, ty).unwrap_or_default();
            GlobalData::new(&name, ty, GlobalKind::Function(Function { attributes, ..Function::default() }))
        })
    }
}

impl Builder<'_> {
    /// Calls an intrinsic, declaring it if need be.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, result: Type, arguments: &[Value]) -> Value {
        let variadic = intrinsic.definition().filter(|definition| definition.is_variadic());
        let fixed = variadic.map_or(arguments.len(), |definition| definition.fixed_parameters().len());
        let parameters: SmallVec<[Type; 8]> = arguments[..fixed].iter().map(|&value| self.type_of(value)).collect();
        let ty = self.context.function_type(result, &parameters, variadic.is_some());
        self.call(CallSiteData::plain(ty), self.context.declare_intrinsic(intrinsic, ty).into(), arguments)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_name_wins() {
        for &intrinsic in Intrinsic::ALL {
            assert_eq!(Intrinsic::from_name(intrinsic.name().as_bytes()), Some(intrinsic));
        }
        assert_eq!(Intrinsic::from_name(b"llvm.memcpy.inline.p0.p0.i64"), Some(Intrinsic::MemcpyInline));
        assert_eq!(Intrinsic::from_name(b"llvm.memcpy.p0.p0.i64"), Some(Intrinsic::Memcpy));
        assert_eq!(Intrinsic::from_name(b"llvm.trap.i32"), Some(Intrinsic::Other));
        assert_eq!(Intrinsic::from_name(b"llvm.x86.sse2.pause"), Some(Intrinsic::Other));
        assert_eq!(Intrinsic::from_name(b"memcpy"), None);
    }

    #[test]
    fn a_declaration_spells_its_overloads() {
        let context = Context::default();
        let (words, mask) = (context.vector_type(Type::I32, 4), context.vector_type(Type::I1, 4));
        let ty = context.function_type(context.struct_type(&[words, mask], false), &[words, words], false);
        let declared = context.declare_intrinsic(Intrinsic::SaddWithOverflow, ty);
        assert_eq!(context.globals[declared].name(), b"llvm.sadd.with.overflow.v4i32");
        assert_eq!(context.function_attributes(context.function(declared).attributes).memory(), MemoryEffects::NONE);

        let wrong = context.function_type(Type::I32, &[Type::I64], false);
        assert_eq!(Intrinsic::Ctpop.check_type(&context, wrong).unwrap_err(), "parameter 1 must be i32, not i64");
    }
}
