//! Internal errors: a panic or a failed self-check becomes an [`Error`] that says what bezoar was doing.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Context, Error, ErrorKind, Global, Position, Result};

/// A pass or a step of code generation, at work on a module or on one function.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    name: &'a str,
    function: Option<(&'a Context, Global)>,
}

impl<'a> Stage<'a> {
    pub fn on_module(name: &'a str) -> Self {
        Self { name, function: None }
    }

    pub fn on_function(name: &'a str, context: &'a Context, function: Global) -> Self {
        Self { name, function: Some((context, function)) }
    }

    /// Runs `work`, and turns its panic into an internal error. What `work` was changing is then only fit to be
    /// dropped.
    #[inline]
    pub fn guard<T>(self, work: impl FnOnce() -> T) -> Result<T> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
            let formatted = payload.downcast_ref::<String>().map(String::as_str);
            self.internal_error(formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic"))
        })
    }

    #[cold]
    pub fn internal_error(self, cause: &str) -> Error {
        let (position, target) = match self.function {
            Some((context, function)) => {
                let data = &context.globals[function];
                (data.position, data.display_name())
            }
            None => (Position::UNKNOWN, "the module".to_owned()),
        };
        Error::new(position, format!("`{}` failed on {target}: {cause}", self.name)).with_kind(ErrorKind::Internal)
    }
}
