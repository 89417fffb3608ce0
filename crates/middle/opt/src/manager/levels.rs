//! The standard pipelines, from `-O0` to `-Oz`.

/// Turns coroutines into ordinary functions, and optimises nothing.
pub const LOWER_COROUTINES: &str = "coro-early,coro-split,coro-cleanup";
/// Clears away what a front end leaves, so that the inliner sees true sizes.
const PREPARE: &str = "ee-instrument,coro-early,lower-target-intrinsics,inferattrs,prune-eh,\
function(lower-expect,sroa,simplifycfg<assume-reachable>),globalopt,ipsccp<on-demand;rounds=3>,globaldce";
/// Makes use of what inlining has brought together. The test of whether an inlined coroutine is done has to be threaded
/// before its state turns into selects.
const SIMPLIFY: &str = "sroa,coro-cond(simplifycfg<no-speculate-blocks>,jump-threading),instcombine,\
simplifycfg<assume-reachable>,early-cse,jump-threading,instcombine,simplifycfg<assume-reachable>,\
coro-annotation-elide,coro-elide";
/// Simplifies loops, before their function is considered for inlining.
const LOOPS: &str = "tailcallelim<no-mark-calls>,inline-recursion,loop-rotate,licm<no-reassociate;no-sink>,\
simple-loop-unswitch,indvars,loop-idiom,loop-deletion";
const MEMORY: &str = "sroa,gvn,memcpyopt,dse,instcombine,constraint-elimination,jump-threading,dce,\
simplifycfg<hoist-common-insts;sink-common-insts>";
/// Inlines the last required calls, and removes what was only there to be inlined.
const CLEAR: &str = "coro-cleanup,always-inline,elim-avail-extern,globalopt,globaldce";
/// Now hints can go, and code can take the shape that suits the machine.
const FINISH: &str = "switch-to-lookup,\
function(lower-constant-intrinsics,drop-unnecessary-assumes,instcombine,simplifycfg<sink-common-insts>,dce)";
/// Follows the passes that copy or widen code.
const CLEAN_UP: &str = "early-cse,instcombine,simplifycfg";

/// Only the functions that inlining has left are worth another signature.
const SIGNATURES: &str = "deadargelim,argpromotion,function(sroa)";
/// Comes last, when the most is equal, and when no more code is inlined under another function's name.
const SHARE: &str = "function(merge-cold-blocks,tailcallelim),constmerge,mergefunc";

/// How hard to optimise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    O0,
    O1,
    O2,
    O3,
    Os,
    Oz,
}

/// What a user may change about a standard pipeline. `None` leaves the choice to the level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tuning {
    /// Whether the module is optimised again after a link. The passes that fit loops to the machine wait until then.
    pub is_before_link: bool,
    /// Without it, only loops that ask for it are vectorised.
    pub vectorise_loops: Option<bool>,
    pub vectorise_slp: Option<bool>,
    /// Without it, only loops that ask for it are unrolled or interleaved.
    pub unroll_loops: Option<bool>,
    /// These three stand for the hints of each loop that has none.
    pub vector_width: Option<u32>,
    pub interleave_count: Option<u32>,
    pub unroll_count: Option<u32>,
}

impl Level {
    /// The level spelled as in `default<O2>`.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "O0" => Self::O0,
            "O1" => Self::O1,
            "O2" => Self::O2,
            "O3" => Self::O3,
            "Os" => Self::Os,
            "Oz" => Self::Oz,
            _ => return None,
        })
    }

    /// The passes, as `-passes` would list them.
    pub fn passes(self, tuning: Tuning) -> String {
        let late = self.late_passes(tuning);
        let (threshold, unroll) = match self {
            // Required inlining may bring suspend points into a coroutine, and splitting makes more such calls.
            Self::O0 => {
                return format!("ee-instrument,coro-cond(coro-early,always-inline),{LOWER_COROUTINES},always-inline");
            }
            Self::O1 => {
                let callees_first = format!("inline<threshold=75>,function({SIMPLIFY}),function-attrs,coro-split");
                return format!("{PREPARE},cgscc({callees_first}),{CLEAR},{FINISH},function({late})");
            }
            Self::O2 => (225, "loop-unroll<O2>"),
            Self::O3 => (250, "loop-unroll<O3>"),
            Self::Os => (50, "no-op-function"),
            Self::Oz => (5, "no-op-function"),
        };
        let inline = format!("inline<threshold={threshold}>");
        let each = format!("{SIMPLIFY},{LOOPS},{unroll},{MEMORY},coro-elide");
        let callees_first = format!("{inline},function({each}),elide-allocations,function-attrs,coro-split");
        format!("{PREPARE},cgscc({callees_first}),{CLEAR},{SIGNATURES},{FINISH},function({late}),{SHARE}")
    }

    /// Fits loops and straight-line code to the machine. That hides what they do, so it comes after all inlining.
    fn late_passes(self, tuning: Tuning) -> String {
        if tuning.is_before_link {
            return "sink".into();
        }
        let vectorises = matches!(self, Self::O2 | Self::O3 | Self::Os);
        let mut options = Vec::new();
        if !tuning.vectorise_loops.unwrap_or(vectorises) {
            options.push("vectorize-forced-only".into());
        }
        if !tuning.unroll_loops.unwrap_or(vectorises) {
            options.push("interleave-forced-only".into());
        }
        options.extend(tuning.vector_width.map(|width| format!("force-width={width}")));
        options.extend(tuning.interleave_count.map(|count| format!("force-interleave={count}")));
        let vectorise = registered(&format!("loop-vectorize<{}>", options.join(";")));
        let slp = registered(if tuning.vectorise_slp.unwrap_or(vectorises) { "slp-vectorizer" } else { "" });
        let combine = registered("vector-combine");
        let reduce = registered("loop-reduce");
        let prepare = if vectorise == "no-op-function" { "no-op-function" } else { "loop-rotate" };
        format!(
            "{prepare},{vectorise},if-changed({CLEAN_UP}),function({slp},{combine}),if-changed({CLEAN_UP}),licm,\
            sink,{reduce}"
        )
    }
}

/// A pass takes its place in the pipeline as soon as the registry lists it.
fn registered(pass: &str) -> String {
    let name = pass.split('<').next().unwrap_or_default();
    if super::registry::is_pass(name) { pass } else { "no-op-function" }.into()
}
