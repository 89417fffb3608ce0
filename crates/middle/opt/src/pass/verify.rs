//! Ends the run if the module is not valid.

use crate::ModuleSubject;

pub fn run(subject: &mut ModuleSubject<'_>) -> bool {
    subject.errors = bezoar_ir::verify(subject.module);
    false
}
