//! The threads that do the work. They need more stack than usual, for deeply nested input.

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use bezoar_ir::ErrorKind;
use bezoar_ir::limits::STACK_SIZE;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::error::{Error, Result};

static OWNS_PROCESS: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

/// For use inside someone else's program, whose threads and global pool may have too little stack.
static PRIVATE_POOL: LazyLock<Result<ThreadPool, ThreadPoolBuildError>> = LazyLock::new(|| pool_builder().build());

/// The start of a pool that is fit for the driver. A step that is called on one of its threads stays in it.
pub fn pool_builder() -> ThreadPoolBuilder {
    ThreadPoolBuilder::new().stack_size(STACK_SIZE).start_handler(|_| IS_WORKER.set(true))
}

/// Whether a pool from [`pool_builder`] started this thread.
pub fn is_worker_thread() -> bool {
    IS_WORKER.get()
}

/// For a front end that owns its process: makes the calling thread one of `count` workers, or of one for each core.
/// Without this call, the driver starts threads of its own when it first needs them.
pub fn start_threads(count: Option<NonZeroUsize>) -> Result<()> {
    let pool = pool_builder().num_threads(count.map_or(0, NonZeroUsize::get));
    pool.use_current_thread().build_global().map_err(|cause| cannot_start(&cause))?;
    OWNS_PROCESS.store(true, Ordering::Relaxed);
    Ok(())
}

pub(crate) fn run<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if is_worker_thread() || OWNS_PROCESS.load(Ordering::Relaxed) {
        return work();
    }
    PRIVATE_POOL.as_ref().map_err(cannot_start)?.install(work)
}

fn cannot_start(cause: &ThreadPoolBuildError) -> Error {
    Error::new(ErrorKind::Io, format!("cannot start threads: {cause}"))
}
