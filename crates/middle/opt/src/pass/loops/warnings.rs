//! `transform-warning`: warns of each hint that asks for a transformation which has not been made.
//!
//! A pass that follows a hint takes it off the loop, so this runs after them all. Changes nothing.

use bezoar_ir::AttachmentKind;

use crate::analysis::{LoopHints, LoopNest, PreservedAnalyses, Request};
use crate::context::PassContext;
use crate::remarks::RemarkKind;

const NAME: &str = "transform-warning";

/// How the names start of the properties that some pass reads or writes, after `llvm.loop.`.
#[rustfmt::skip]
const KNOWN: [&str; 13] = [
    "disable_nonforced", "distribute.", "estimated_trip_count", "interleave.", "isdistributed", "isvectorized",
    "licm_versioning.", "mustprogress", "parallel_accesses", "peeled.", "unroll", "unswitch.", "vectorize.",
];

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let (context, body) = (pass.context, &*pass.body);
    let has_requests = |node| !unmet_requests(LoopHints::new(context, Some(node))).is_empty();
    if body.may_have_attachment(|it| it.kind == AttachmentKind::LOOP && has_requests(it.node))
        && let Some(nest) = LoopNest::of(&pass.analyses, body)
    {
        for id in nest.loops.loops.ids() {
            for text in unmet_requests(LoopHints::new(context, nest.loop_id(body, id))) {
                pass.remarks.add(NAME, RemarkKind::Warning, nest.place(context, body, id), text);
            }
        }
    }
    PreservedAnalyses::all()
}

fn unmet_requests(hints: LoopHints<'_>) -> Vec<String> {
    const LACKING: &str = "bezoar has no such transformation";
    let widened = if hints.width() == Some(1) { "interleaved" } else { "vectorised" };
    let requests = [
        (hints.vectorise(), widened, "the missed remarks of `loop-vectorize` say why"),
        (hints.unroll(), "unrolled", "the missed remarks of `loop-unroll` say why"),
        (hints.unroll_and_jam(), "unrolled and jammed", LACKING),
        (hints.distribute(), "distributed", LACKING),
    ];
    let forced = requests.into_iter().filter(|request| request.0 == Request::Forced);
    let known =
        forced.map(|(_, done, reason)| format!("the loop is not {done}, although a hint asks for it; {reason}"));
    let unknown = hints.properties().map(|(name, _)| name).filter(|name| is_unknown_request(hints, name));
    let unknown = unknown
        .map(|name| format!("the loop gets no `{}`, although a hint asks for it; {LACKING}", name.escape_ascii()));
    known.chain(unknown).collect()
}

/// To forbid what no pass does is to ask for nothing.
fn is_unknown_request(hints: LoopHints<'_>, name: &[u8]) -> bool {
    let Ok(name) = str::from_utf8(name) else { return false };
    let is_unknown = |rest: &str| !KNOWN.iter().any(|known| rest.starts_with(known));
    name.strip_prefix("llvm.loop.").is_some_and(is_unknown)
        && !name.ends_with(".disable")
        && hints.flag(name) != Some(false)
}
