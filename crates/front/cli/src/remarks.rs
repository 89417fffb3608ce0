//! The options that say what a pass did and did not do, and why.

use bezoar_driver::{Regex, RemarkFilter};

#[derive(clap::Args)]
pub struct Remarks {
    /// Say what the passes whose names match have done, such as `inline`, `loop-vectorize` and `loop-unroll`
    #[arg(long, value_name = "REGEX")]
    pass_remarks: Option<Regex>,
    /// Say what they have left undone, and why
    #[arg(long, value_name = "REGEX")]
    pass_remarks_missed: Option<Regex>,
    /// Say what their decisions rested on
    #[arg(long, value_name = "REGEX")]
    pass_remarks_analysis: Option<Regex>,
}

impl Remarks {
    pub fn into_filter(self) -> RemarkFilter {
        RemarkFilter {
            passed: self.pass_remarks,
            missed: self.pass_remarks_missed,
            analysis: self.pass_remarks_analysis,
        }
    }
}
