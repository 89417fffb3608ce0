//! Enumerations whose variants each have one spelling.

/// Declares an enumeration together with the word that spells each variant.
#[macro_export]
macro_rules! keywords {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        $visibility enum $name { $($(#[$variant_meta])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            #[inline]
            pub const fn keyword(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }

            #[inline]
            pub fn from_keyword(word: &[u8]) -> Option<Self> {
                match word {
                    $(_ if word == $word.as_bytes() => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                formatter.write_str(self.keyword())
            }
        }
    };
}
