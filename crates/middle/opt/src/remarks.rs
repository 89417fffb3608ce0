//! What passes tell the user: remarks, for those who ask, and warnings.

use std::fmt::Display;

use crate::analysis::SourcePlace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RemarkKind {
    /// Something was done.
    Passed,
    /// Something was not done, and why.
    Missed,
    /// What a decision rested on.
    Analysis,
    /// Something that the program asks for was not done. It is reported without being asked for.
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub pass: &'static str,
    pub kind: RemarkKind,
    pub place: SourcePlace,
    /// In lower case and without a full stop.
    pub text: String,
}

#[derive(Default)]
pub struct Remarks {
    /// Whether anything but warnings is kept.
    pub are_wanted: bool,
    pub list: Vec<Remark>,
}

impl Remarks {
    pub fn new(are_wanted: bool) -> Self {
        Self { are_wanted, list: Vec::new() }
    }

    /// `text` is only formatted if the remark is kept, so give it as `format_args!(..)`. A loop's place is
    /// `CanonicalLoop::place`.
    pub fn add(&mut self, pass: &'static str, kind: RemarkKind, place: SourcePlace, text: impl Display) {
        if self.are_wanted || kind == RemarkKind::Warning {
            self.list.push(Remark { pass, kind, place, text: text.to_string() });
        }
    }
}
