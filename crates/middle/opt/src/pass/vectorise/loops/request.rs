//! What a loop's hints, the pass's options and the function's attributes ask of the vectoriser.

use crate::analysis::{LoopHints, Request};
use crate::context::PassContext;

pub const MAX_LANES: u32 = 64;
const MAX_PARTS: u32 = 16;

#[derive(Clone, Copy)]
pub struct Wishes {
    pub request: Request,
    pub lanes: Option<u32>,
    /// The interleave count.
    pub parts: Option<u32>,
    pub prefers_size: bool,
    /// Whether the loop is a small part of much code, and so deserves fewer copies of its body.
    pub is_frugal: bool,
}

impl Wishes {
    pub fn new(pass: &PassContext<'_>, hints: LoopHints<'_>) -> Self {
        let option = |name| pass.options.number(name).and_then(|it| u32::try_from(it).ok()).filter(|&it| it != 0);
        let is_set = |name| pass.options.flag(name) == Some(true);
        let lanes = hints.width().or_else(|| option("force-width"));
        let parts = hints.interleave_count().or_else(|| option("force-interleave"));
        let request = match hints.vectorise() {
            Request::Open if lanes > Some(1) => Request::Forced,
            Request::Open if is_set("vectorize-forced-only") => Request::Forbidden,
            request => request,
        };
        let parts = parts.or(is_set("interleave-forced-only").then_some(1));
        Self { request, lanes, parts, prefers_size: pass.prefers_size(), is_frugal: false }
    }

    pub fn is_forced(self) -> bool {
        self.request == Request::Forced
    }

    /// The most lanes that may be tried.
    pub fn lane_limit(self) -> u32 {
        self.lanes.map_or(MAX_LANES, |lanes| lanes.min(MAX_LANES))
    }

    pub fn possible_parts(self) -> Option<u32> {
        self.parts.map(|parts| parts.min(MAX_PARTS))
    }
}
