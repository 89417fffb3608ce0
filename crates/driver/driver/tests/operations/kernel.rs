//! Loads and test-runs a program of the type `syscall`, whose context is plain memory. Nothing is ever attached.

use std::ffi::CStr;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

const LOAD: i32 = 5;
const TEST_RUN: i32 = 10;
const SYSCALL_TYPE: u32 = 31;
const SLEEPABLE: u32 = 1 << 4;

#[repr(C)]
#[derive(Default)]
struct Load {
    kind: u32,
    count: u32,
    code: u64,
    licence: u64,
    log_level: u32,
    log_size: u32,
    log: u64,
    kernel_version: u32,
    flags: u32,
}

#[repr(C)]
#[derive(Default)]
struct TestRun {
    program: u32,
    unused: [u32; 9],
    context_size: u32,
    result_size: u32,
    context: u64,
}

/// # Safety
/// `attributes` must be the command's, and the addresses in them valid for it.
unsafe fn bpf<T>(command: i32, attributes: &mut T) -> io::Result<i32> {
    // SAFETY: the caller's promise.
    let result = unsafe { libc::syscall(libc::SYS_bpf, command, std::ptr::from_mut(attributes), size_of::<T>()) };
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result as i32) }
}

pub struct Program(OwnedFd);

impl Program {
    /// Whether `r0 = (s8) r0`, which came with v4, loads between `r0 = 0` and `exit`.
    pub fn is_allowed() -> bool {
        Self::load([0xb7u64, 0x08_00bf, 0x95].map(u64::to_le_bytes).as_flattened()).is_ok()
    }

    /// Fails with the end of the verifier's log.
    pub fn load(code: &[u8]) -> Result<Self, String> {
        let mut log = [0u8; 2048];
        let plain = || Load {
            kind: SYSCALL_TYPE,
            count: code.len() as u32 / 8,
            code: code.as_ptr() as u64,
            licence: c"MIT".as_ptr() as u64,
            flags: SLEEPABLE,
            ..Load::default()
        };
        let mut logging = Load { log_level: 1, log_size: log.len() as u32, log: log.as_mut_ptr() as u64, ..plain() };
        // SAFETY: the addresses are of live buffers of the stated sizes, and the descriptor is new.
        let loaded =
            unsafe { bpf(LOAD, &mut plain()).or_else(|_| bpf(LOAD, &mut logging)).map(|it| OwnedFd::from_raw_fd(it)) };
        loaded
            .map(Self)
            .map_err(|error| format!("{error}\n{}", CStr::from_bytes_until_nul(&log).unwrap().to_string_lossy()))
    }

    pub fn run(&self, memory: &mut [u8]) {
        let (context, context_size) = (memory.as_mut_ptr() as u64, memory.len() as u32);
        // SAFETY: the address is of a live buffer of the stated size.
        unsafe {
            bpf(
                TEST_RUN,
                &mut TestRun { program: self.0.as_raw_fd() as u32, context, context_size, ..TestRun::default() },
            )
        }
        .unwrap();
    }
}
