//! `trigger-crash-function` and `trigger-crash-module`: passes that fail on purpose, to try out the reporting of
//! internal errors.

use crate::analysis::PreservedAnalyses;
use crate::context::{ModulePassContext, PassContext};

pub fn in_function(_: &mut PassContext<'_>) -> PreservedAnalyses {
    panic!("it crashes on purpose")
}

pub fn in_module(_: &mut ModulePassContext<'_>) -> bool {
    panic!("it crashes on purpose")
}
