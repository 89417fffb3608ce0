//! Intrinsic functions: the table of their names, signatures and attributes, and recognising them by name.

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

            pub(crate) fn definition(self) -> Option<&'static Definition> {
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

pub(crate) mod pattern;
mod table;

pub use table::Intrinsic;

use self::pattern::Pattern;
use crate::MemoryAccess::{Read, ReadWrite, Write};
use crate::MemoryLocation::{Argument, Inaccessible};
use crate::{AttributeKind, MemoryEffects};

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
pub(crate) type Slot = (Pattern, &'static [AttributeKind]);

pub(crate) struct Definition {
    pub attributes: &'static [AttributeKind],
    pub memory: MemoryEffects,
    result: Slot,
    parameters: &'static [Slot],
}

impl Definition {
    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        std::iter::once(&self.result).chain(self.fixed_parameters())
    }

    pub fn fixed_parameters(&self) -> &[Slot] {
        match self.parameters {
            [fixed @ .., (Pattern::Variadic, _)] => fixed,
            all => all,
        }
    }

    pub fn is_variadic(&self) -> bool {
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
}
