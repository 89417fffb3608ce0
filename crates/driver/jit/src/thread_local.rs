//! Thread-local variables of loaded code, which each thread gets when it first asks.

use std::alloc::Layout;
use std::cell::Cell;
use std::ffi::{CStr, CString};

use rustc_hash::FxHashMap;

pub enum Variable {
    /// `template` is the address of its first value.
    Own {
        template: u64,
        size: usize,
        align: usize,
    },
    Host(CString),
}

thread_local! {
    /// Never freed: a program may use its variables until the thread's very last destructor.
    static INSTANCES: Cell<*mut FxHashMap<*const Variable, u64>> = const { Cell::new(std::ptr::null_mut()) };
}

/// Of a thread-local symbol, this is the calling thread's instance.
pub fn host_symbol(name: &CStr) -> Option<u64> {
    // SAFETY: the name is a C string.
    Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) } as u64)
        .filter(|&address| address != 0)
        .or_else(|| bezoar_interp::archived_symbol(name))
}

/// Stands in for `__tls_get_addr`.
pub extern "C" fn address(variable: &&'static Variable) -> u64 {
    if INSTANCES.get().is_null() {
        INSTANCES.set(Box::leak(Box::default()));
    }
    // SAFETY: the map is this thread's own, and making an instance does not come back here.
    *unsafe { &mut *INSTANCES.get() }.entry(std::ptr::from_ref(*variable)).or_insert_with(|| match **variable {
        Variable::Host(ref name) => host_symbol(name).unwrap_or(0),
        Variable::Own { template, size, align } => {
            let layout =
                Layout::from_size_align(size.max(1), align.max(1)).expect("a section's alignment is a power of two");
            // SAFETY: the layout is not empty, and the template is in the image whose code is asking.
            unsafe {
                let instance = Some(std::alloc::alloc(layout))
                    .filter(|it| !it.is_null())
                    .unwrap_or_else(|| std::alloc::handle_alloc_error(layout));
                instance.copy_from(template as *const u8, size);
                instance as u64
            }
        }
    })
}
