//! Lowers coroutines in the switched-resume form, which is that of C++20.
//!
//! [`early`] makes a coroutine fit for the other passes. [`split`] moves what it needs across suspend points into a
//! *frame*, and cuts it into a *ramp*, which its callers call, and *parts* that resume and destroy it. [`elide`] puts
//! the frame on the stack of a function that has inlined the ramp. [`cleanup`] lowers the intrinsics that are left.

mod abi;
mod calls;
pub mod cleanup;
pub mod early;
pub mod elide;
mod handles;
pub mod split;
mod worklist;

use bezoar_ir::{Global, Module};

/// Whether the passes for coroutines may have anything to do. This looks into no body.
pub fn occur_in(module: &Module) -> bool {
    let context = &module.context;
    let is_sign = |global: Global| calls::is_intrinsic(context, global) || calls::is_presplit(context, global);
    context.globals.in_order().into_iter().any(is_sign)
}
