//! Taking a call of `llvm.experimental.gc.statepoint` apart, and what else garbage collectors rely on.

use super::Call;
use crate::{AttributeKind, Context, Intrinsic, Type, Value};

/// The tag of the bundle that holds the state from which a runtime can rebuild a frame.
pub const DEOPT_BUNDLE: &[u8] = b"deopt";
/// The tag of the bundle that holds the pointers which a statepoint may relocate.
pub const GC_LIVE_BUNDLE: &[u8] = b"gc-live";
/// The tag of the bundle that marks a call into code which the collector does not manage.
pub const GC_TRANSITION_BUNDLE: &[u8] = b"gc-transition";
/// The variable that points to the innermost frame of the shadow stack.
pub const ROOT_CHAIN: &[u8] = b"llvm_gc_root_chain";

impl Context {
    /// Whether `ty` is a pointer that statepoints relocate, or a vector of them. These are in address space 1.
    pub fn is_managed(&self, ty: Type) -> bool {
        self.lane_type(ty).address_space() == Some(1)
    }
}

/// A call at which a collector may move objects.
#[derive(Clone, Copy)]
pub struct Statepoint<'a> {
    pub id: u64,
    /// If not zero, this many bytes of no-ops take the place of the call.
    pub patch_bytes: u32,
    pub callee: Value,
    /// The callee's function type.
    pub ty: Type,
    pub flags: u64,
    pub arguments: &'a [Value],
}

impl<'a> Statepoint<'a> {
    /// How many of the intrinsic's arguments precede the callee's.
    pub const HEADER_LENGTH: usize = 5;
    /// The flag of a call into code which the collector does not manage.
    pub const TRANSITION: u64 = 1;
    /// The flag that says that the `deopt` state is needed only when the call starts.
    pub const DEOPT_LIVE_IN: u64 = 2;
    /// What `llvm.experimental.deoptimize` calls.
    pub const DEOPTIMISER: &'static str = "__llvm_deoptimize";
    /// The attributes by which an ordinary call chooses the fields of its statepoint.
    pub const ID_ATTRIBUTE: &'static str = "statepoint-id";
    pub const PATCH_BYTES_ATTRIBUTE: &'static str = "statepoint-num-patch-bytes";

    /// `None` for any other call, and for a statepoint that the verifier rejects.
    pub fn of(context: &Context, call: &Call<'a>) -> Option<Self> {
        if call.intrinsic(context) != Some(Intrinsic::ExperimentalGcStatepoint) {
            return None;
        }
        let &[id, patch_bytes, callee, count, flags, ref arguments @ .., transitions, deopts] = call.arguments else {
            return None;
        };
        let ty = context.parameter_attributes(call.site.attributes, 2).ty(AttributeKind::ElementType)?;
        let is_counted = context.as_u64(count)? == arguments.len() as u64;
        let is_ended = [transitions, deopts].into_iter().all(|zero| context.as_u64(zero) == Some(0));
        let (id, patch_bytes, flags) =
            (context.as_u64(id)?, context.as_u64(patch_bytes)? as u32, context.as_u64(flags)?);
        let statepoint = Self { id, patch_bytes, callee, ty, flags, arguments };
        (is_counted && is_ended && context.is_function_type(ty)).then_some(statepoint)
    }

    /// The statepoint that an ordinary call stands for, as its attributes and bundles describe it.
    pub fn wrapping(context: &Context, call: &Call<'a>, default_id: u64) -> Self {
        let [own, declared] =
            [call.site.attributes, call.callee_attributes(context)].map(|list| context.function_attributes(list));
        let text = |key| own.string(key).and_then(|value| str::from_utf8(value).ok()).unwrap_or_default();
        let mut flags = if call.bundle(context, GC_TRANSITION_BUNDLE).is_some() { Self::TRANSITION } else { 0 };
        if own.string("deopt-lowering").or(declared.string("deopt-lowering")) == Some(b"live-in") {
            flags |= Self::DEOPT_LIVE_IN;
        }
        Self {
            id: text(Self::ID_ATTRIBUTE).parse().unwrap_or(default_id),
            patch_bytes: text(Self::PATCH_BYTES_ATTRIBUTE).parse().unwrap_or(0),
            callee: call.callee,
            ty: call.site.ty,
            flags,
            arguments: call.arguments,
        }
    }
}
