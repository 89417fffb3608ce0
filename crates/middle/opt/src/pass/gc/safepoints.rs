//! Which functions use statepoints, and during which of their calls a collector may run.

use bezoar_ir::{AttributeKind, ConstantKind, Context, Global, Inst, Intrinsic, Op, TailKind};

use crate::analysis::FunctionRef;

/// Functions of the C library, which knows nothing of any collector.
const LIBRARY: &str = "abort abs atof atoi atol bcmp calloc exit fclose fflush fgetc fgets fopen fprintf fputc fputs \
    fread free fscanf fwrite getchar getenv labs malloc memchr memcmp memcpy memmove memset open printf putc putchar \
    puts read realloc scanf snprintf sprintf sscanf strcat strchr strcmp strcpy strdup strlen strncmp strncpy strrchr \
    strstr strtod strtol strtoul vfprintf vprintf vsnprintf write";
/// The same for those that also exist with `f` and `l` at the end.
const MATHEMATICS: &str = "acos asin atan atan2 cbrt ceil cos cosh exp exp2 fabs floor fmax fmin fmod ldexp log log10 \
    log2 pow rint round sin sinh sqrt tan tanh trunc";

pub fn uses_statepoints(context: &Context, function: Global) -> bool {
    let strategy = context.function(function).garbage_collector;
    strategy.is_some_and(|name| matches!(context.text(name), b"statepoint-example" | b"coreclr"))
}

/// Whether a collector may run during `inst`, which is no statepoint yet.
pub fn is_safepoint(function: FunctionRef<'_>, inst: Inst) -> bool {
    use Intrinsic::*;
    let (context, Some(call)) = (function.context, function.call(inst)) else { return false };
    let callee = call.callee.as_global().and_then(|callee| context.globals[callee].as_function());
    let mut lists = callee.map(|callee| callee.attributes).into_iter().chain([call.site.attributes]);
    if lists.any(|list| context.function_attributes(list).string("gc-leaf-function").is_some()) {
        return false;
    }
    if matches!(function.body.op(inst), Op::Call(_, TailKind::MustTail)) {
        return false; // the frame is gone by then
    }
    if let Some(intrinsic) = call.intrinsic(context) {
        return matches!(
            intrinsic,
            ExperimentalDeoptimize | MemcpyElementUnorderedAtomic | MemmoveElementUnorderedAtomic
        );
    }
    match call.callee.as_constant().map(|callee| context.constant_kind(callee)) {
        Some(ConstantKind::InlineAssembly(_)) => false,
        Some(ConstantKind::Global(callee)) => {
            !is_in_library(function, callee) || call.has(context, AttributeKind::NoBuiltin)
        }
        _ => true,
    }
}

fn is_in_library(function: FunctionRef<'_>, callee: Global) -> bool {
    let data = &function.context.globals[callee];
    let name = data.name();
    let is_among = |list: &str, name: &[u8]| list.split(' ').any(|own| own.as_bytes() == name);
    let is_variant = matches!(name, [stem @ .., b'f' | b'l'] if is_among(MATHEMATICS, stem));
    data.is_declaration()
        && (is_variant || is_among(LIBRARY, name) || is_among(MATHEMATICS, name))
        && function.allows_builtin(name)
}
