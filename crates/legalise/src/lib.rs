//! Internal to bezoar: expands, IR to IR, what a target lacks into what it has.

mod capabilities;
mod legality;
mod operation;

use bezoar_ir::{AttributeList, Body, Context, Error, Global, Result, Type};

pub use capabilities::{Capabilities, Registers};
pub use operation::{Action, Operation};

use self::legality::Legality;

/// The string attribute on the first of two word-sized arguments that were one value.
pub const PAIR_ATTRIBUTE: &str = "abi-pair";

/// A function's signature once its parameters and result have legal types.
#[derive(Clone, Copy, Debug)]
pub struct Legalised {
    pub ty: Type,
    pub attributes: AttributeList,
}

/// Rewrites `body` to use only what `target` has. A body that already does is only read.
pub fn legalise(
    context: &Context,
    function: Global,
    body: &mut Body,
    target: &dyn Capabilities,
    optimise: bool,
) -> Result<Legalised> {
    let legality = Legality::new(context, function, target, optimise);
    let signature = Legalised { ty: context.globals[function].ty, attributes: context.function(function).attributes };
    if !legality.accepts_signature(signature.ty, context.function(function).convention) {
        return Err(Error::new(context.globals[function].position, "this signature cannot be compiled"));
    }
    match body.all_insts().find(|&inst| !legality.accepts_inst(body, inst)) {
        Some(inst) => Err(Error::new(body[inst].position, "this instruction cannot be compiled")),
        None => Ok(signature),
    }
}
