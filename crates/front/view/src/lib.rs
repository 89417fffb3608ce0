//! Internal to bezoar: one HTML page that shows each function's graph, and what each pass did to it.

mod history;
mod page;

pub use history::{Judge, Recorder, Verdict};

/// The page for all that `recorder` has observed.
pub fn page(title: &str, recorder: Recorder<'_>) -> String {
    page::write(title, &recorder.finish())
}
