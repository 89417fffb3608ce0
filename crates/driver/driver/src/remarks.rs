//! Chooses which of the passes' remarks the user sees.

use bezoar_opt::{Remark, RemarkKind};
use regex_lite::Regex;

/// For each kind of remark, a pattern for the names of the passes whose remarks are wanted.
#[derive(Clone, Debug, Default)]
pub struct RemarkFilter {
    pub passed: Option<Regex>,
    pub missed: Option<Regex>,
    pub analysis: Option<Regex>,
}

impl RemarkFilter {
    /// Wants all kinds of remark from the passes that match.
    pub fn of_all_kinds(pattern: Regex) -> Self {
        Self { passed: Some(pattern.clone()), missed: Some(pattern.clone()), analysis: Some(pattern) }
    }

    pub(crate) fn wants_any(&self) -> bool {
        self.passed.is_some() || self.missed.is_some() || self.analysis.is_some()
    }

    /// The warnings and the wanted remarks, in the order of the input. A call or a loop may be judged more than once,
    /// and so may its copies, but each verdict is given once.
    pub(crate) fn select(&self, mut remarks: Vec<Remark>) -> Vec<Remark> {
        remarks.retain(|remark| self.wants(remark));
        remarks.sort_by(|a, b| (a.place.position, &a.text).cmp(&(b.place.position, &b.text)));
        remarks.dedup_by(|a, b| (a.place.position, &a.text) == (b.place.position, &b.text));
        remarks
    }

    fn wants(&self, remark: &Remark) -> bool {
        let pattern = match remark.kind {
            RemarkKind::Passed => &self.passed,
            RemarkKind::Missed => &self.missed,
            RemarkKind::Analysis => &self.analysis,
            RemarkKind::Warning => return true,
        };
        pattern.as_ref().is_some_and(|pattern| pattern.is_match(remark.pass))
    }
}
