//! Threads that obey the jobserver of make and cargo.
//!
//! Each piece of work gets a pool. Its first thread runs on the token that every process has, and each of the others
//! starts only when the jobserver grants one more.

use std::cmp::Reverse;
use std::fmt::Display;
use std::io;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use bezoar_driver::{Error, ErrorKind, Result};
use jobserver::{Acquired, Client, FromEnvErrorKind, HelperThread};
use rayon::ThreadBuilder;
use rayon::prelude::*;

use crate::pages::SmallPages;

/// Less bitcode than this is not worth another thread.
const BYTES_PER_THREAD: usize = 64 << 10;
/// And less than this is not worth huge pages.
const BYTES_FOR_HUGE_PAGES: usize = 1 << 20;

#[derive(Default)]
pub struct Jobs {
    /// Without one, all threads start at once.
    pub server: Option<Client>,
    /// The most threads to use. `None` stands for one for each core.
    pub limit: Option<NonZeroUsize>,
}

impl Jobs {
    /// To be called before the process opens a file, which could get the number of a pipe that make did not pass on.
    pub fn from_environment() -> Self {
        // SAFETY: the descriptors are used only if they are pipes, and are opened anew or duplicated, never closed.
        match unsafe { Client::from_env_ext(true) }.client {
            Ok(server) => Self { server: Some(server), limit: None },
            Err(cause) if matches!(cause.kind(), FromEnvErrorKind::NoEnvVar | FromEnvErrorKind::NoJobserver) => {
                Self::default()
            }
            // Other jobs are running, and we cannot ask how many.
            Err(_) => Self { server: None, limit: Some(NonZeroUsize::MIN) },
        }
    }

    /// Runs `work` in a pool, or in the one that this thread belongs to. All tokens are back when it returns.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.run_for(usize::MAX, work)
    }

    /// The same, with no more threads than so many bytes of bitcode can keep busy.
    pub fn run_for<T: Send>(&self, bytes: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if bezoar_driver::is_worker_thread() {
            return work();
        }
        let _pages = if bytes < BYTES_FOR_HUGE_PAGES { SmallPages::new() } else { None };
        let count = match bytes / BYTES_PER_THREAD {
            0 | 1 => 1,
            useful => useful.min(self.limit.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from)),
        };
        // These three end in reverse order, also in a panic: no more tokens come, the threads stop, and are waited for.
        let workers = Workers::default();
        let builder = bezoar_driver::pool_builder().num_threads(count);
        let pool = builder.spawn_handler(|worker| workers.add(worker)).build().map_err(cannot_start)?;
        let _requests = workers.start(count, self.server.as_ref()).map_err(cannot_start)?;
        pool.install(work)
    }

    /// Works on each item, the largest first, and gives the results in order. `size` is in bytes of bitcode.
    pub(crate) fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        size: impl Fn(&T) -> usize,
        work: impl Fn(&T) -> R + Sync,
    ) -> Result<Vec<R>> {
        if items.is_empty() {
            return Ok(Vec::new());
        }
        let mut queue: Vec<_> = items.iter().enumerate().collect();
        queue.sort_by_key(|(_, item)| Reverse(size(item)));
        self.run_for(items.iter().map(size).sum(), || {
            // A bridge keeps a thread that waits inside one item from starting on another, and so bounds the memory.
            let mut done: Vec<_> = queue.into_iter().par_bridge().map(|(index, item)| (index, work(item))).collect();
            done.sort_unstable_by_key(|&(index, _)| index);
            Ok(done.into_iter().map(|(_, result)| result).collect())
        })
    }
}

fn cannot_start(cause: impl Display) -> Error {
    Error::new(ErrorKind::Io, format!("cannot start threads: {cause}"))
}

/// The threads of one pool. Dropping this waits for those that started.
#[derive(Default)]
struct Workers(Arc<Mutex<Threads>>);

#[derive(Default)]
struct Threads {
    waiting: Vec<ThreadBuilder>,
    running: Vec<JoinHandle<()>>,
}

impl Workers {
    fn add(&self, worker: ThreadBuilder) -> io::Result<()> {
        lock(&self.0).waiting.push(worker);
        Ok(())
    }

    /// Threads go on starting for as long as the result lives.
    fn start(&self, count: usize, server: Option<&Client>) -> io::Result<Option<HelperThread>> {
        let (Some(server), 2..) = (server, count) else {
            return (0..count).try_for_each(|_| lock(&self.0).start_one(None)).map(|()| None);
        };
        lock(&self.0).start_one(None)?;
        let threads = self.0.clone();
        // If one more thread fails to start, the others do its share.
        let start = move |token: io::Result<_>| _ = token.and_then(|token| lock(&threads).start_one(Some(token)));
        let requests = server.clone().into_helper_thread(start)?;
        (1..count).for_each(|_| requests.request_token());
        Ok(Some(requests))
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        let Threads { running, .. } = std::mem::take(&mut *lock(&self.0));
        running.into_iter().for_each(|thread| _ = thread.join());
    }
}

impl Threads {
    fn start_one(&mut self, token: Option<Acquired>) -> io::Result<()> {
        let Some(worker) = self.waiting.pop() else { return Ok(()) };
        let builder = thread::Builder::new().stack_size(worker.stack_size().expect("the driver states it"));
        self.running.push(builder.spawn(move || {
            worker.run();
            drop(token);
        })?);
        Ok(())
    }
}

fn lock(threads: &Mutex<Threads>) -> MutexGuard<'_, Threads> {
    threads.lock().unwrap_or_else(PoisonError::into_inner)
}
