//! Thread-local variables of loaded code. Each thread gets its copy of a section when it first asks for an address in
//! it.

use std::alloc::Layout;
use std::cell::Cell;
use std::ffi::{CStr, CString};

use rustc_hash::FxHashMap;

/// A thread-local section. It is copied whole, as several symbols may name the same bytes.
pub struct Template {
    /// Where its first contents are.
    pub address: u64,
    pub size: usize,
    pub align: usize,
}

pub enum Variable {
    Own { template: &'static Template, offset: u64 },
    Host(CString),
}

thread_local! {
    /// By the address of a [`Template`], or of a [`Variable`] of the host's. Never freed: a program may use its
    /// variables until the thread's very last destructor.
    static INSTANCES: Cell<*mut FxHashMap<usize, u64>> = const { Cell::new(std::ptr::null_mut()) };
}

/// Of a thread-local symbol, this is the calling thread's instance.
pub fn host_symbol(name: &CStr) -> Option<u64> {
    // SAFETY: the name is a C string.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) } as u64;
    if address == 0 { bezoar_interp::archived_symbol(name) } else { Some(address) }
}

/// Stands in for `__tls_get_addr`.
pub extern "C" fn address(variable: &&'static Variable) -> u64 {
    if INSTANCES.get().is_null() {
        INSTANCES.set(Box::leak(Box::default()));
    }
    // SAFETY: the map is this thread's own, and making an instance does not come back here.
    let instances = unsafe { &mut *INSTANCES.get() };
    match **variable {
        Variable::Own { template, offset } => {
            *instances.entry(std::ptr::from_ref(template).addr()).or_insert_with(|| template.instantiate()) + offset
        }
        Variable::Host(ref name) => {
            *instances.entry(std::ptr::from_ref(*variable).addr()).or_insert_with(|| host_symbol(name).unwrap_or(0))
        }
    }
}

impl Template {
    fn instantiate(&self) -> u64 {
        let layout = Layout::from_size_align(self.size.max(1), self.align.max(1))
            .expect("the section is in memory, and its alignment is a power of two");
        // SAFETY: the layout is not empty, and the template is in the image whose code is asking.
        unsafe {
            let instance = std::alloc::alloc(layout);
            if instance.is_null() {
                std::alloc::handle_alloc_error(layout);
            }
            instance.copy_from(self.address as *const u8, self.size);
            instance as u64
        }
    }
}
