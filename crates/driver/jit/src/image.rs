//! An ELF object of our own, loaded into this process. Its memory is writable while it is filled, and executable only
//! afterwards.

use std::ffi::{CString, c_char, c_void};

use memmap2::MmapMut;
use object::{Object, ObjectSection, ObjectSymbol, SectionFlags};
use rustc_hash::FxHashMap;

use crate::layout::{File, Layout};
use crate::loader::{__cxa_atexit, LoadError, Loader};

unsafe extern "C" {
    fn __register_frame(frames: *const c_void);
    fn __deregister_frame(frames: *const c_void);
    fn __cxa_finalize(handle: *const c_void);
    static environ: *const *const c_char;
}

/// A module's code and data, which last as long as this does.
pub struct Image {
    _memory: MmapMut,
    /// Also the handle under which exit handlers are registered.
    base: u64,
    symbols: FxHashMap<Vec<u8>, u64>,
    frames: Option<u64>,
    /// In the order that they run.
    constructors: Vec<u64>,
    destructors: Vec<u64>,
}

impl Image {
    /// `bind` is asked for a symbol before the host is.
    pub fn load(object: &[u8], bind: &dyn Fn(&[u8]) -> Option<u64>) -> Result<Self, LoadError> {
        let file = File::parse(object)?;
        let layout = Layout::of(&file);
        let mut memory = MmapMut::map_anon((layout.size + layout.align) as usize)?;
        let slack = memory.as_ptr().align_offset(layout.align as usize);
        let base = memory[slack..].as_ptr() as u64;
        let mut loader = Loader {
            file: &file,
            layout: &layout,
            bind,
            memory: &mut memory[slack..],
            addresses: FxHashMap::default(),
            templates: FxHashMap::default(),
        };
        loader.fill()?;
        let mut symbols = FxHashMap::default();
        for symbol in file.symbols().filter(|symbol| !symbol.is_undefined()) {
            if !symbol.is_global() && symbol.name_bytes()? != b"__LLVM_StackMaps" {
                continue;
            }
            symbols.insert(symbol.name_bytes()?.to_vec(), loader.address(symbol.index())?);
        }
        let (constructors, destructors) = (loader.function_array(".init_array"), loader.function_array(".fini_array"));
        for (&[start, end], protection) in
            layout.starts.array_windows().zip([libc::PROT_READ | libc::PROT_EXEC, libc::PROT_READ])
        {
            // SAFETY: the pages are ours, and nothing writes to them any more.
            let status = unsafe { libc::mprotect((base + start) as *mut _, (end - start) as usize, protection) };
            if status != 0 {
                return Err(std::io::Error::last_os_error().into());
            }
        }
        if file.section_by_name(".note.GNU-stack").is_some_and(|note| is_executable(&note)) {
            crate::stack::make_executable()?;
        }
        let frames =
            file.section_by_name(".eh_frame").and_then(|section| Some(base + layout.section(section.index())?));
        if let Some(frames) = frames {
            // SAFETY: the tables are complete, and are taken back before the memory goes.
            unsafe { __register_frame(frames as *const _) };
        }
        Ok(Self { _memory: memory, base, symbols, frames, constructors, destructors })
    }

    /// The address of a function or variable that other modules could name, or of `__LLVM_StackMaps`.
    pub fn symbol(&self, name: &[u8]) -> Option<u64> {
        self.symbols.get(name).copied()
    }

    /// Runs the constructors, and arranges for the destructors to run when the image is dropped or the process exits.
    ///
    /// # Safety
    /// The module's code does what it likes.
    pub unsafe fn initialise(&mut self, arguments: &[*const c_char]) {
        // SAFETY: as the caller promises. Constructors take what `main` does.
        unsafe {
            for destructor in self.destructors.drain(..) {
                __cxa_atexit(destructor, std::ptr::null(), self.base as *const _);
            }
            for constructor in self.constructors.drain(..) {
                call_like_main(constructor, arguments);
            }
        }
    }

    /// Runs the constructors and `main`, if there is one.
    ///
    /// # Safety
    /// The module's code does what it likes.
    pub unsafe fn run_main(&mut self, arguments: &[CString]) -> Option<i32> {
        let list = arguments
            .iter()
            .map(|argument| argument.clone().into_raw().cast_const())
            .chain([std::ptr::null()])
            .collect::<Vec<_>>()
            .leak();
        // SAFETY: as the caller promises.
        self.symbol(b"main").map(|main| unsafe {
            self.initialise(list);
            call_like_main(main, list)
        })
    }
}

fn is_executable<'a>(section: &impl ObjectSection<'a>) -> bool {
    matches!(section.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(object::elf::SHF_EXECINSTR))
}

unsafe fn call_like_main(function: u64, list: &[*const c_char]) -> i32 {
    type Main = unsafe extern "C-unwind" fn(i32, *const *const c_char, *const *const c_char) -> i32;
    // SAFETY: the address is a function's, which may ignore its arguments.
    unsafe { std::mem::transmute::<u64, Main>(function)(list.len() as i32 - 1, list.as_ptr(), environ) }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: runs what was registered under this image's handle, and takes back the tables that were registered.
        unsafe {
            __cxa_finalize(self.base as *const _);
            if let Some(frames) = self.frames {
                __deregister_frame(frames as *const _);
            }
        }
    }
}
