//! Rewrites the metadata of inlined code. Above all, each debug location gets an `inlinedAt` that names the call.

use bezoar_ir::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) struct Locations<'a> {
    metadata: &'a MetadataTable,
    /// The call's location, if the caller has debug information.
    call: Option<Metadata>,
    callee_has_locations: bool,
    /// What each location of the callee has become. No location stands for the call itself.
    done: FxHashMap<Option<Metadata>, Metadata>,
    loops: FxHashMap<Metadata, Metadata>,
}

impl<'a> Locations<'a> {
    pub fn new(context: &'a Context, caller: Global, callee: Global, call: Option<Metadata>) -> Self {
        let is_described =
            |function: Global| context.globals[function].attachments.iter().any(|it| it.kind == AttachmentKind::DBG);
        let hides_lines =
            context.function_attributes(context.function(caller).attributes).string("no-inline-line-tables");
        Self {
            metadata: &context.metadata,
            call: if is_described(caller) { call } else { None },
            callee_has_locations: is_described(callee) && matches!(hides_lines, None | Some(b"false")),
            done: FxHashMap::default(),
            loops: FxHashMap::default(),
        }
    }

    /// `location`, with the call added at the end of the `inlinedAt` chain.
    fn inlined(&mut self, location: Metadata) -> Option<Metadata> {
        if let Some(&done) = self.done.get(&Some(location)) {
            return Some(done);
        }
        let (metadata, call) = (self.metadata, self.metadata.as_debug(self.call?)?);
        let mut chain = SmallVec::<[_; 4]>::new();
        let mut next = Some(location);
        while let Some(step) = next
            && !self.done.contains_key(&next)
        {
            let node = metadata.as_debug(step)?;
            chain.push((step, node));
            next = node.reference(Field::InlinedAt);
        }
        let mut outer = *self.done.entry(next).or_insert_with(|| metadata.distinct(call.to_builder().finish()));
        for (step, node) in chain.into_iter().rev() {
            let mut builder = node.to_builder();
            builder.set(Field::InlinedAt, outer);
            outer = if metadata.is_distinct(step) { metadata.distinct(builder.finish()) } else { builder.intern() };
            self.done.insert(Some(step), outer);
        }
        Some(outer)
    }

    /// Also drops the metadata whose promises held only within one run of the callee.
    pub fn restate(&mut self, body: &mut Body, inst: Inst) {
        let location = match body.location(inst) {
            Some(own) if self.callee_has_locations => self.inlined(own),
            // A store without a location saves an argument, which a debugger should find there on stepping in.
            None if matches!(body.op(inst), Op::Store(_)) => self.call,
            None if self.callee_has_locations && body.op(inst).call_site().is_none() => None,
            _ => self.call,
        };
        body.set_location(inst, location);
        let is_bound =
            |kind| matches!(kind, AttachmentKind::ASSIGN_ID | AttachmentKind::CALLSITE | AttachmentKind::MEMPROF);
        if body.attachments(inst).iter().any(|it| is_bound(it.kind) || it.kind == AttachmentKind::LOOP) {
            let kept = body.attachments(inst).iter().filter(|it| !is_bound(it.kind));
            let renewed: Vec<_> = kept
                .map(|&it| {
                    if it.kind == AttachmentKind::LOOP {
                        Attachment { node: self.renewed_loop(it.node), ..it }
                    } else {
                        it
                    }
                })
                .collect();
            body.set_attachments(inst, &renewed);
        }
    }

    /// A loop's node names itself, and may hold the locations of its start and end.
    fn renewed_loop(&mut self, node: Metadata) -> Metadata {
        let metadata = self.metadata;
        let is_location = |operand| metadata.as_debug(operand).is_some_and(|node| node.kind() == DebugKind::Location);
        let Some([_, rest @ ..]) =
            metadata.as_tuple(node).filter(|all| all.iter().flatten().any(|&operand| is_location(operand)))
        else {
            return node;
        };
        if let Some(&done) = self.loops.get(&node) {
            return done;
        }
        let new = metadata.reserve(1);
        let restated = rest
            .iter()
            .flatten()
            .filter_map(|&operand| if is_location(operand) { self.inlined(operand) } else { Some(operand) });
        let operands: Vec<_> = [new].into_iter().chain(restated).map(Some).collect();
        metadata.define_distinct(new, MetadataKind::Tuple(&operands));
        self.loops.insert(node, new);
        new
    }

    pub fn add_record(&mut self, body: &mut Body, inst: Inst, data: &RecordData, operands: &[Value]) {
        if !self.callee_has_locations || body.op(inst) == Op::Phi {
            return;
        }
        let Some(location) = self.inlined(data.location) else { return };
        let (kind, operands) = match (data.kind, operands) {
            (RecordKind::Assign, [values @ .., _]) => (RecordKind::Value, values),
            other => other,
        };
        let record = body.new_record(RecordData { kind, location, assignment: None, ..*data }, operands);
        body.append_record(inst, record);
    }
}
