//! Ending tidily on a signal.

use std::ffi::{CString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

/// The temporary files that exist now. No command has more at once.
static TEMPORARY: [AtomicPtr<c_char>; 4] = [const { AtomicPtr::new(null_mut()) }; 4];

/// Rust ignores the signal, which would turn `bezoar ... | head` into an error message.
pub fn end_on_closed_pipe() {
    // SAFETY: this sets a default action, and no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
}

/// Threads that `work` starts never get a signal from outside, which may be meant for a program that we run.
pub fn held_back<T>(work: impl FnOnce() -> T) -> T {
    use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGSEGV, SIGXFSZ};
    // SAFETY: zeros are a valid set, and only this thread's mask changes, for a while.
    unsafe {
        let [mut held, mut old] = [std::mem::zeroed(); 2];
        libc::sigfillset(&mut held);
        for own in [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGSEGV, SIGXFSZ] {
            libc::sigdelset(&mut held, own);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &held, &mut old);
        let result = work();
        libc::pthread_sigmask(libc::SIG_SETMASK, &old, null_mut());
        result
    }
}

/// While this lives, a signal that ends the process first removes a file.
pub struct RemovalOnSignal(&'static AtomicPtr<c_char>);

impl RemovalOnSignal {
    pub fn new(path: &Path) -> Self {
        // It is never freed, since a handler on another thread may be reading it.
        let path = CString::new(path.as_os_str().as_bytes()).expect("a file's path has no null byte").into_raw();
        let claim =
            |slot: &&AtomicPtr<_>| slot.compare_exchange(null_mut(), path, Ordering::AcqRel, Ordering::Acquire).is_ok();
        let slot = TEMPORARY.iter().find(claim).expect("there is a slot for each temporary file");
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGXFSZ] {
            // SAFETY: the handler only makes calls that are safe in one. What the parent ignores stays ignored.
            unsafe {
                if libc::signal(signal, remove_and_end as extern "C" fn(c_int) as libc::sighandler_t) == libc::SIG_IGN {
                    libc::signal(signal, libc::SIG_IGN);
                }
            }
        }
        Self(slot)
    }
}

impl Drop for RemovalOnSignal {
    fn drop(&mut self) {
        self.0.store(null_mut(), Ordering::Release);
    }
}

extern "C" fn remove_and_end(signal: c_int) {
    for path in TEMPORARY.iter().map(|slot| slot.load(Ordering::Acquire)).filter(|path| !path.is_null()) {
        // SAFETY: a slot holds a C string that is never freed.
        unsafe { libc::unlink(path) };
    }
    end_by(signal)
}

/// Ends the process as the signal does where nothing handles it.
pub fn end_by(signal: c_int) -> ! {
    // SAFETY: all these calls are safe in a handler, where the signal is blocked.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigaddset(&mut set, signal);
        libc::signal(signal, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, null_mut());
        libc::raise(signal);
        libc::_exit(128 + signal)
    }
}
