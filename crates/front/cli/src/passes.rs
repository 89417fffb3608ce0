//! The options that say which passes to run.

use bezoar_driver::{Diagnostic, Level, Session, Severity};
use bezoar_opt::Pipeline;

use crate::failure::{Failure, Outcome};
use crate::loops::Loops;
use crate::spellings::PASS_OPTION;

#[derive(clap::Args)]
pub struct Passes {
    /// Run the standard pipeline of a level: 0, 1, 2, 3, s or z
    #[arg(short = 'O', value_name = "LEVEL", value_parser = crate::values::level)]
    level: Option<Level>,
    /// Run these passes, listed as in LLVM. `-sccp -inline` is short for `-passes=sccp,inline`, and may follow a level
    #[arg(long, short, value_name = "LIST", conflicts_with_all = ["level", "flags"])]
    passes: Option<String>,
    #[arg(long = PASS_OPTION, hide = true, value_name = "NAME")]
    flags: Vec<String>,
    #[command(flatten)]
    loops: Loops,
}

impl Passes {
    pub fn pipeline(&self, session: &Session) -> Outcome<Pipeline> {
        let level = self.level.map(|level| format!("default<{level:?}>"));
        let list = self.passes.clone().unwrap_or_else(|| [level.as_slice(), &self.flags].concat().join(","));
        // Every input is verified as it is read.
        let list = if list == "verify" { "" } else { &list };
        let pipeline = Pipeline::parse_tuned(list, self.loops.tuning()).map_err(Failure::usage)?;
        for warning in &pipeline.warnings {
            session.emit(Diagnostic::new(Severity::Warning, warning));
        }
        Ok(pipeline)
    }
}
