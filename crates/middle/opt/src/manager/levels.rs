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
const LOOPS: &str =
    "tailcallelim<no-mark-calls>,loop-rotate,licm,simple-loop-unswitch,indvars,loop-idiom,loop-deletion";
const MEMORY: &str = "sroa,gvn,memcpyopt,dse,instcombine,constraint-elimination,jump-threading,dce,\
simplifycfg<hoist-common-insts;sink-common-insts>";
/// Inlines the last required calls, and removes what was only there to be inlined.
const CLEAR: &str = "coro-cleanup,always-inline,elim-avail-extern,globalopt,globaldce";
/// Now hints can go, and code can take the shape that suits the machine.
const FINISH: &str = "switch-to-lookup,\
function(lower-constant-intrinsics,drop-unnecessary-assumes,instcombine,simplifycfg<sink-common-insts>,dce,sink)";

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
    pub fn passes(self) -> String {
        let (threshold, unroll) = match self {
            // Required inlining may bring suspend points into a coroutine, and splitting makes more such calls.
            Self::O0 => {
                return format!("ee-instrument,coro-cond(coro-early,always-inline),{LOWER_COROUTINES},always-inline");
            }
            Self::O1 => {
                let callees_first = format!("inline<threshold=75>,function({SIMPLIFY}),function-attrs,coro-split");
                return format!("{PREPARE},cgscc({callees_first}),{CLEAR},{FINISH}");
            }
            Self::O2 => (225, "loop-unroll<O2>"),
            Self::O3 => (250, "loop-unroll<O3>"),
            Self::Os => (50, "no-op-function"),
            Self::Oz => (5, "no-op-function"),
        };
        let inline = format!("inline<threshold={threshold}>");
        let each = format!("{SIMPLIFY},{LOOPS},{unroll},{MEMORY},coro-elide");
        let callees_first = format!("{inline},function({each}),elide-allocations,function-attrs,coro-split");
        format!("{PREPARE},cgscc({callees_first}),{CLEAR},{SIGNATURES},{FINISH},{SHARE}")
    }
}
