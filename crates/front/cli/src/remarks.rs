//! The options of `opt` that say what a pass did and did not do, and why.

use bezoar_driver::{Module, Session, Severity};
use bezoar_opt::Remark;
use regex_lite::Regex;

#[derive(clap::Args)]
pub struct Remarks {
    /// Say what the passes whose names match have done. Only `inline` has anything to say
    #[arg(long, value_name = "REGEX")]
    pass_remarks: Option<Regex>,
    /// Say what they have left undone, and why
    #[arg(long, value_name = "REGEX")]
    pass_remarks_missed: Option<Regex>,
}

impl Remarks {
    pub fn are_wanted(&self) -> bool {
        self.pass_remarks.is_some() || self.pass_remarks_missed.is_some()
    }

    pub fn print(&self, mut remarks: Vec<Remark>, module: &Module, session: &Session) {
        remarks.retain(|remark| {
            let pattern = if remark.is_missed { &self.pass_remarks_missed } else { &self.pass_remarks };
            pattern.as_ref().is_some_and(|pattern| pattern.is_match(remark.pass))
        });
        // A call may be judged more than once.
        remarks.sort_by(|a, b| (a.message.position, &a.message.message).cmp(&(b.message.position, &b.message.message)));
        remarks.dedup_by(|a, b| a.message == b.message);
        let messages: Vec<_> = remarks.into_iter().map(|remark| remark.message).collect();
        session.report(Severity::Remark, module, &messages);
    }
}
