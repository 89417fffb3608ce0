//! The standard pipelines, from `-O0` to `-Oz`.

/// Clears away what a front end leaves, so that the inliner sees true sizes.
const PREPARE: &str = "ee-instrument,lower-target-intrinsics,inferattrs,\
function(lower-expect,sroa,simplifycfg),globalopt,ipsccp<rounds=2>,globaldce";
/// Makes use of what inlining has brought together.
const SIMPLIFY: &str = "sroa,instcombine,simplifycfg,early-cse,jump-threading,instcombine,simplifycfg";
const LOOPS: &str = "tailcallelim,loop-rotate,licm,indvars,loop-idiom,loop-deletion";
const MEMORY: &str =
    "sroa,gvn,memcpyopt,dse,instcombine,jump-threading,dce,simplifycfg<hoist-common-insts;sink-common-insts>";
/// Once the last required call is inlined, hints can go, and code can take the shape that suits the machine.
const FINISH: &str = "always-inline,elim-avail-extern,globalopt,globaldce,switch-to-lookup,\
function(lower-constant-intrinsics,drop-unnecessary-assumes,instcombine,simplifycfg<sink-common-insts>,dce,sink)";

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
            Self::O0 => return "ee-instrument,always-inline".to_owned(),
            Self::O1 => {
                return format!("{PREPARE},cgscc(inline<threshold=75>,function({SIMPLIFY}),function-attrs),{FINISH}");
            }
            Self::O2 => (225, "loop-unroll<O2>"),
            Self::O3 => (275, "loop-unroll<O3>"),
            Self::Os => (50, "no-op-function"),
            Self::Oz => (5, "no-op-function"),
        };
        let inline = format!("inline<threshold={threshold}>");
        format!("{PREPARE},cgscc({inline},function({SIMPLIFY},{LOOPS},{unroll},{MEMORY}),function-attrs),{FINISH}")
    }
}
