//! The options of `opt` that say what a pass did and did not do, and why.

use bezoar_driver::{Module, Session, Severity};
use bezoar_opt::{Remark, RemarkKind};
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
            let pattern =
                if remark.kind == RemarkKind::Passed { &self.pass_remarks } else { &self.pass_remarks_missed };
            pattern.as_ref().is_some_and(|pattern| pattern.is_match(remark.pass))
        });
        // A call may be judged more than once.
        remarks.sort_by(|a, b| (a.place.position, &a.text).cmp(&(b.place.position, &b.text)));
        remarks.dedup_by(|a, b| (a.place.position, &a.text) == (b.place.position, &b.text));
        let messages: Vec<_> =
            remarks.into_iter().map(|it| bezoar_ir::Error::new(it.place.position, it.text)).collect();
        session.report(Severity::Remark, module, &messages);
    }
}
