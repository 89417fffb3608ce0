//! The threads that do the work. The caller's own may have too little stack for deeply nested input.

use std::sync::LazyLock;

use bezoar_ir::limits::STACK_SIZE;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::{Error, Result};

static POOL: LazyLock<Result<ThreadPool, ThreadPoolBuildError>> =
    LazyLock::new(|| ThreadPoolBuilder::new().stack_size(STACK_SIZE).build());

pub(crate) fn work<T: Send>(job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    POOL.as_ref().map_err(|cause| Error::new(format!("cannot start threads: {cause}")))?.install(job)
}
