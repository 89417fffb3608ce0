//! The names that code may come to use although no module mentions them.

const FUNCTIONS: &str = "abort aligned_alloc bcmp calloc free malloc mcount _mcount memalign memchr memcmp memcpy \
memmove memset posix_memalign realloc strlen";

/// Each has variants for other types.
const MATHEMATICS: &str = "acos asin atan atan2 ceil copysign cos cosh exp exp10 exp2 fabs floor fma fmax fmin fmod \
frexp ldexp llrint llround log log10 log2 lrint lround modf nearbyint pow rint round roundeven sin sincos sinh sqrt \
tan tanh trunc";

/// Whether the optimiser, the code generator or the C library may call a function of this name.
pub fn is_library_name(name: &[u8]) -> bool {
    let Ok(name) = str::from_utf8(name) else { return false };
    if name.starts_with("__") || name.starts_with("_Unwind_") {
        return true;
    }
    let is_variant_of = |stem: &str| name.strip_prefix(stem).is_some_and(|rest| ["", "f", "l", "f128"].contains(&rest));
    // Mangled names, which are most, are longer than any of these.
    name.len() < 16 && (FUNCTIONS.split(' ').any(|it| it == name) || MATHEMATICS.split(' ').any(is_variant_of))
}
