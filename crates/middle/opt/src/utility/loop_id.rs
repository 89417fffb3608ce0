//! Makes the `!llvm.loop` of a loop that a transformation leaves, as "Code Transformation Metadata" in LLVM's manual
//! lays down. `analysis::LoopHints` reads it.
//!
//! An id need not be unique to one loop, so a plain copy of a loop shares it. New ids are distinct nodes, which writers
//! number in the order that they meet them, so the output does not depend on which thread made one first.

use bezoar_ir::{Attachment, AttachmentKind, Block, Body, Context, Metadata, MetadataKind, Type};

use super::edges;
use crate::analysis::LoopHints;

const ESTIMATE: &str = "llvm.loop.estimated_trip_count";

/// A loop that a transformation leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Followup {
    Vectorised,
    /// The scalar loop that runs what a vector loop leaves.
    Epilogue,
    Unrolled,
    /// The loop that runs what an unrolled loop leaves.
    Remainder,
}

/// An id that is being put together.
#[derive(Clone)]
pub struct LoopId<'a> {
    context: &'a Context,
    locations: Vec<Metadata>,
    properties: Vec<(&'a [u8], Metadata)>,
}

impl<'a> LoopId<'a> {
    /// With all that `hints` has.
    pub fn like(hints: LoopHints<'a>) -> Self {
        let (locations, properties) = (hints.locations().collect(), hints.properties().collect());
        Self { context: hints.context, locations, properties }
    }

    /// For a loop that is made of one with `hints`. It gets the follow-up properties that those state for it. If they
    /// state none, it keeps those about other matters, and is marked so that the transformation is not repeated.
    pub fn of_followup(hints: LoopHints<'a>, followup: Followup) -> Self {
        let names: &[&str] = match followup {
            Followup::Vectorised => &["llvm.loop.vectorize.followup_all", "llvm.loop.vectorize.followup_vectorized"],
            Followup::Epilogue => &["llvm.loop.vectorize.followup_all", "llvm.loop.vectorize.followup_epilogue"],
            Followup::Unrolled => {
                &["llvm.loop.unroll.followup_all", "llvm.loop.unroll.followup_unrolled", "llvm.loop.unroll.followup"]
            }
            Followup::Remainder => &["llvm.loop.unroll.followup_all", "llvm.loop.unroll.followup_remainder"],
        };
        let stated: Vec<_> = names.iter().filter_map(|name| hints.arguments(name)).collect();
        if !stated.is_empty() {
            let nodes = stated.into_iter().flatten().flatten();
            let properties = nodes.flat_map(|&node| followup_properties(hints.context, node)).collect();
            return Self { properties, ..Self::like(hints) };
        }
        let kept = Self::like(hints).without(ESTIMATE);
        match followup {
            Followup::Unrolled | Followup::Remainder => {
                kept.without("llvm.loop.unroll.").with("llvm.loop.unroll.disable")
            }
            Followup::Vectorised => kept.marked_as_vectorised(),
            Followup::Epilogue if hints.properties().any(|(name, _)| name.starts_with(b"llvm.loop.unroll.")) => {
                kept.marked_as_vectorised()
            }
            Followup::Epilogue => kept.marked_as_vectorised().with("llvm.loop.unroll.runtime.disable"),
        }
    }

    fn marked_as_vectorised(self) -> Self {
        self.without("llvm.loop.vectorize.").without("llvm.loop.interleave.").with_number("llvm.loop.isvectorized", 1)
    }

    /// Drops the properties whose names start with `prefix`.
    pub fn without(mut self, prefix: &str) -> Self {
        self.properties.retain(|(name, _)| !name.starts_with(prefix.as_bytes()));
        self
    }

    /// Sets a property that has no argument.
    pub fn with(self, name: &'a str) -> Self {
        self.with_property(name, None)
    }

    pub fn with_number(self, name: &'a str, number: u32) -> Self {
        let argument = self.context.metadata.constant(self.context.int(Type::I32, number.into()));
        self.with_property(name, Some(argument))
    }

    fn with_property(mut self, name: &'a str, argument: Option<Metadata>) -> Self {
        let (name, metadata) = (name.as_bytes(), &self.context.metadata);
        let operands = [Some(metadata.string(name)), argument];
        self.properties.retain(|property| property.0 != name);
        self.properties.push((name, metadata.tuple(&operands[..1 + usize::from(argument.is_some())])));
        self
    }

    /// Tells later passes about how often the loop runs.
    pub fn with_trip_count(self, estimate: u32) -> Self {
        self.with_number(ESTIMATE, estimate)
    }

    /// Makes this the id of the loop that `latch` closes.
    pub fn attach(self, body: &mut Body, latch: Block) {
        let id = self.context.metadata.reserve(1);
        let properties = self.properties.iter().map(|property| property.1);
        let operands: Vec<_> = [id].into_iter().chain(self.locations).chain(properties).map(Some).collect();
        self.context.metadata.define_distinct(id, MetadataKind::Tuple(&operands));
        set(body, latch, Some(id));
    }
}

/// An argument of a follow-up is a property, or, from older front ends, a whole id.
fn followup_properties(context: &Context, node: Metadata) -> Vec<(&[u8], Metadata)> {
    match context.metadata.operand(node, 0) {
        Some(first) if first == node => LoopHints::new(context, Some(node)).properties().collect(),
        first => first.and_then(|name| context.metadata.as_string(name)).map(|name| (name, node)).into_iter().collect(),
    }
}

/// Replaces or removes the id on the branch that ends `latch`.
pub fn set(body: &mut Body, latch: Block, id: Option<Metadata>) {
    let branch = edges::terminator(body, latch);
    let others = body.attachments(branch).iter().copied().filter(|it| it.kind != AttachmentKind::LOOP);
    let attachments: Vec<_> = others.chain(id.map(|node| Attachment { kind: AttachmentKind::LOOP, node })).collect();
    body.set_attachments(branch, &attachments);
}
