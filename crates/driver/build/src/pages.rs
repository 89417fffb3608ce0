//! The allocator asks the kernel for huge pages, which suits a large module. After an edit there is often only a small
//! one to compile, and clearing those pages would take several times as long as the work.

use libc::{PR_GET_THP_DISABLE, PR_SET_THP_DISABLE, c_ulong, prctl};

/// While this lives, the process gets only ordinary pages. The programs that it starts would inherit that.
pub struct SmallPages;

impl SmallPages {
    /// `None` if huge pages are off already.
    pub fn new() -> Option<Self> {
        let has_changed = control(PR_GET_THP_DISABLE, 0) == 0 && control(PR_SET_THP_DISABLE, 1) == 0;
        if has_changed { Some(Self) } else { None }
    }
}

impl Drop for SmallPages {
    fn drop(&mut self) {
        control(PR_SET_THP_DISABLE, 0);
    }
}

fn control(request: libc::c_int, value: c_ulong) -> libc::c_int {
    const UNUSED: c_ulong = 0;
    // SAFETY: both requests take only numbers, and change nothing but the size of pages.
    unsafe { prctl(request, value, UNUSED, UNUSED, UNUSED) }
}
