//! Parsers for the values of options that several commands have.

use std::time::Duration;

use bezoar_driver::Level;

pub fn level(name: &str) -> Result<Level, &'static str> {
    Level::from_name(&format!("O{name}")).ok_or("the levels are 0, 1, 2, 3, s and z")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds")
}
