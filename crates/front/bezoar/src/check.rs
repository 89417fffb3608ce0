//! Proving that one function refines another.

use std::time::Duration;

use bezoar_check::{Function, Options};

use crate::history::{command, explain_reading};
use crate::{Error, Module, Result};

/// Whether a function may take another's place. The texts are for people, and their wording may change.
///
/// ```
/// # use bezoar::{Module, Verdict};
/// let before = Module::parse("before.ll", "define i8 @f(i8 %x) { %y = add i8 %x, 1  ret i8 %y }")?;
/// let after = Module::parse("after.ll", "define i8 @f(i8 %x) { %y = add nsw i8 %x, 1  ret i8 %y }")?;
/// let verdict = after.refines(&before, "f", std::time::Duration::from_secs(60))?;
/// assert!(matches!(verdict, Verdict::Counterexample(story) if story.contains("127")));
/// # Ok::<(), bezoar::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It may, for all inputs.
    Proved,
    /// It may not: this says what goes wrong, and for which arguments.
    Counterexample(String),
    /// Neither could be shown, for this reason.
    Unknown(String),
}

impl Module {
    /// Checks that this module's `function` does only what the one in `source` allows. A proof covers the
    /// functions and globals that it leads to as well.
    ///
    /// ```
    /// # use bezoar::{Module, Verdict};
    /// let before = Module::parse("before.ll", "define i32 @f(i32 %x) { %y = mul i32 %x, 8  ret i32 %y }")?;
    /// let after = Module::parse("after.ll", "define i32 @f(i32 %x) { %y = shl i32 %x, 3  ret i32 %y }")?;
    /// assert_eq!(after.refines(&before, "f", std::time::Duration::from_secs(60))?, Verdict::Proved);
    /// # Ok::<(), bezoar::Error>(())
    /// ```
    pub fn refines(&self, source: &Module, function: &str, timeout: Duration) -> Result<Verdict> {
        let global = source.definition(function)?.global;
        self.definition(function)?;
        // A deadline has to be a time that the clock can tell.
        let timeout = timeout.min(Duration::from_secs(u32::MAX.into()));
        let options = Options { timeout, ..Options::default() };
        let verdict = source.session.check_with_callees([&source.ir, &self.ir], global, &options).map_err(|error| {
            let modules = [("source.bc", &*source.ir), ("target.bc", &*self.ir)];
            source.error(explain_reading(&self.session, error, &modules, command(&["check", "source.bc", "target.bc"])))
        })?;
        Ok(match verdict.ok_or_else(|| self.missing(function))? {
            bezoar_check::Verdict::Proved => Verdict::Proved,
            bezoar_check::Verdict::Unknown(reason) => Verdict::Unknown(reason),
            bezoar_check::Verdict::Counterexample(example) => {
                let detail = example.detail.map(|detail| format!(": {detail}")).unwrap_or_default();
                Verdict::Counterexample(format!("for ({}), {}{detail}", example.arguments.join(", "), example.problem))
            }
        })
    }

    fn definition(&self, name: &str) -> Result<Function<'_>> {
        self.verify()?;
        bezoar_driver::defined_function(&self.ir, name).ok_or_else(|| self.missing(name))
    }

    fn missing(&self, function: &str) -> Error {
        Error::misuse(format!("{} does not define a function `@{function}`", self.name))
    }
}
