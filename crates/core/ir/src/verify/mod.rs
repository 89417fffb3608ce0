//! The verifier: the rules of the Language Reference, which every later stage takes for granted.
//!
//! It assumes only what the readers ensure: that ids are in range and each operation has its number of operands.

/// Fails the enclosing check with a message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::verify::mistake(format_args!($($message)+)));
        }
    };
}

mod attachments;
mod attributes;
mod body;
mod calls;
mod constants;
mod debug;
pub(crate) mod flags;
mod globals;
mod intrinsics;
mod operations;
mod pads;
mod scope;
mod statepoints;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::{Attachment, Body, CallSite, Constant, Context, Error, Function, Global, Module, Op, Type, Value};

/// Every error in a module, in the order of the input. An instruction or a global is blamed for one at most.
pub fn verify(module: &Module) -> Vec<Error> {
    let context = &module.context;
    let globals = || {
        let each = context.globals.in_order().into_par_iter().fold(
            || Verifier::new(context),
            |mut verifier, global| {
                verifier.global(module, global);
                verifier
            },
        );
        each.flat_map_iter(|verifier| verifier.errors).collect::<Vec<_>>()
    };
    let (mut errors, debug_errors) = rayon::join(globals, || debug::nodes(context));
    errors.extend(debug_errors);
    errors.extend(flags::check(context).err());
    errors.sort_by_key(|error| error.position);
    errors
}

/// The errors in one body, as that of `global` with the attributes and personality in `function`.
pub fn verify_body(context: &Context, global: Global, function: &Function, body: &Body) -> Vec<Error> {
    let mut verifier = Verifier::new(context);
    verifier.body(global, function, body);
    verifier.errors
}

/// Whether a constant expression's operands, of `types`, fit its operation and result. A reader can ask this before it
/// has seen the data layout and every type, so what depends on those is left to [`verify`].
pub fn is_well_typed(context: &Context, op: Op, ty: Type, operands: &[Value], types: &[Type]) -> bool {
    let mut verifier = Verifier { is_early: true, ..Verifier::without_debug_info(context) };
    verifier.operation(operations::Operation { op, ty, operands, types }).is_ok()
}

#[cold]
#[inline(never)]
fn mistake(message: std::fmt::Arguments<'_>) -> Error {
    Error::unplaced(message.to_string())
}

/// One thread's findings, and what it has already found to be right.
struct Verifier<'a> {
    context: &'a Context,
    errors: Vec<Error>,
    has_debug_info: bool,
    /// Whether the module is still being read.
    is_early: bool,
    good_constants: FxHashSet<Constant>,
    good_sites: FxHashSet<CallSite>,
    good_attachments: FxHashSet<Attachment>,
    /// Composite types that have a size, and whether it is scalable.
    sized_types: rustc_hash::FxHashMap<Type, operations::Size>,
}

impl<'a> Verifier<'a> {
    fn new(context: &'a Context) -> Self {
        Self { has_debug_info: debug::is_current(context), ..Self::without_debug_info(context) }
    }

    fn without_debug_info(context: &'a Context) -> Self {
        Self {
            context,
            errors: Default::default(),
            has_debug_info: false,
            is_early: false,
            good_constants: Default::default(),
            good_sites: Default::default(),
            good_attachments: Default::default(),
            sized_types: Default::default(),
        }
    }

    fn show(&self, ty: Type) -> impl std::fmt::Display + use<'a> {
        self.context.display_type(ty)
    }
}
