//! A panic reaches the user as an internal error, in the chosen message format, and not as Rust's own message.

use std::sync::OnceLock;

use bezoar_driver::{Error, ErrorKind};

/// Where in our own source the first panic began.
static LOCATION: OnceLock<String> = OnceLock::new();

/// Whoever sets `RUST_BACKTRACE` still gets Rust's message, with the backtrace.
pub fn keep_quiet() {
    let standard = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if let Some(location) = panic.location() {
            _ = LOCATION.set(location.to_string());
        }
        if std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
            standard(panic);
        }
    }));
}

pub fn with_location(error: Error) -> Error {
    match LOCATION.get() {
        Some(location) if error.kind == ErrorKind::Internal => error.with_note(format!("it began at {location}")),
        _ => error,
    }
}
