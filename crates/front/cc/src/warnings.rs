//! Applies `-w`, `-Werror` and their kin to the warnings of the optimiser and the code generator.

use bezoar_driver::{Diagnostic, Severity};

/// clang's name for each group that we have too, and what tells our message.
const GROUPS: [(&str, &str); 4] = [
    ("frame-larger-than", "the stack frame size of "),
    ("attribute-warning", "\"dontcall-warn\""),
    ("inline-asm", "the assembly says: "),
    (PASS_FAILED, "although a hint asks for it"),
];
/// clang may well follow a hint that we cannot, so a plain `-Werror` spares this group.
const PASS_FAILED: &str = "pass-failed";

#[derive(Default)]
pub struct Warnings {
    pub are_silenced: bool,
    /// In order, and without their `-W`.
    pub flags: Vec<String>,
}

impl Warnings {
    /// The warning as it is to be shown, if at all. One that clang lacks never becomes an error, since a project that
    /// builds with clang cannot have prepared for it.
    pub fn apply(&self, mut warning: Diagnostic) -> Option<Diagnostic> {
        if warning.severity == Severity::Remark {
            return Some(warning);
        }
        if self.are_silenced {
            return None;
        }
        if let Some((group, _)) = GROUPS.iter().find(|(_, mark)| warning.main.text.contains(mark)) {
            warning.severity = self.severity(group)?;
            warning.main.text += &format!(" [-W{group}]");
        }
        Some(warning)
    }

    fn severity(&self, group: &str) -> Option<Severity> {
        let (mut is_enabled, mut is_error, mut all_are_errors) = (true, None, false);
        for flag in &self.flags {
            match (flag.as_str(), flag.split_once(group).map(|(prefix, _)| prefix)) {
                ("error", _) => all_are_errors = group != PASS_FAILED,
                ("no-error", _) => all_are_errors = false,
                ("no-everything", _) | (_, Some("no-")) => is_enabled = false,
                ("everything", _) | (_, Some("")) => is_enabled = true,
                (_, Some("error=")) => (is_enabled, is_error) = (true, Some(true)),
                (_, Some("no-error=")) => is_error = Some(false),
                _ => {}
            }
        }
        is_enabled.then_some(if is_error.unwrap_or(all_are_errors) { Severity::Error } else { Severity::Warning })
    }
}
