//! The threads that do the work. They need more stack than usual, for deeply nested input.

use std::num::NonZeroUsize;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use bezoar_ir::ErrorKind;
use bezoar_ir::limits::STACK_SIZE;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::error::{Error, Result};

static OWNS_PROCESS: AtomicBool = AtomicBool::new(false);

/// For use inside someone else's program, whose threads and global pool may have too little stack.
static PRIVATE_POOL: LazyLock<Result<ThreadPool, ThreadPoolBuildError>> =
    LazyLock::new(|| ThreadPoolBuilder::new().stack_size(STACK_SIZE).build());

/// For a front end that owns its process: makes the calling thread one of `count` workers, or of one for each core.
/// Without this call, the driver starts threads of its own when it first needs them.
pub fn start_threads(count: Option<NonZeroUsize>) -> Result<()> {
    let pool = ThreadPoolBuilder::new().num_threads(count.map_or(0, NonZeroUsize::get)).stack_size(STACK_SIZE);
    pool.use_current_thread().build_global().map_err(|cause| cannot_start(&cause))?;
    OWNS_PROCESS.store(true, Ordering::Relaxed);
    Ok(())
}

pub(crate) fn run<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if OWNS_PROCESS.load(Ordering::Relaxed) {
        return work();
    }
    PRIVATE_POOL.as_ref().map_err(cannot_start)?.install(work)
}

fn cannot_start(cause: &ThreadPoolBuildError) -> Error {
    Error::new(ErrorKind::Io, format!("cannot start threads: {cause}"))
}
