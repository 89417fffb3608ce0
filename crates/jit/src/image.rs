//! Loads one of our own ELF objects. Its memory is writable while it is filled, and executable only afterwards.

use std::ffi::{CString, c_char, c_void};

use memmap2::MmapMut;
use object::elf::*;
use object::read::elf::ElfFile64;
use object::{
    Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionKind, SymbolIndex,
    SymbolSection,
};
use rustc_hash::FxHashMap;

use crate::thread_local::{self, Variable};

const PAGE_SIZE: u64 = 4096;
/// Each symbol has a cell with its address, and a jump through that.
const CELL_SIZE: u64 = 8;
const STUB_SIZE: u64 = 8;

unsafe extern "C" {
    fn __register_frame(frames: *const c_void);
    fn __deregister_frame(frames: *const c_void);
    fn __cxa_finalize(handle: *const c_void);
    fn __cxa_atexit(function: u64, argument: *const c_void, handle: *const c_void) -> i32;
    static environ: *const *const c_char;
}

pub(crate) struct LoadError {
    pub message: String,
    pub symbol: Option<Vec<u8>>,
}

impl<E: std::error::Error> From<E> for LoadError {
    fn from(error: E) -> Self {
        Self { message: format!("cannot load the code: {error}"), symbol: None }
    }
}

/// A module's code and data, which last as long as this does.
pub struct Image {
    memory: MmapMut,
    symbols: FxHashMap<Vec<u8>, u64>,
    frames: Option<u64>,
    /// In the order that they run.
    constructors: Vec<u64>,
    destructors: Vec<u64>,
}

/// The parts of the memory, which differ in what they allow.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Code,
    Constants,
    Data,
}

struct Loader<'a> {
    file: &'a ElfFile64<'a, Endianness>,
    bind: &'a dyn Fn(&[u8]) -> Option<u64>,
    memory: MmapMut,
    /// Offsets: of each section, of the stubs and of the cells.
    sections: Vec<u64>,
    stubs: u64,
    cells: u64,
    commons: FxHashMap<SymbolIndex, u64>,
    addresses: FxHashMap<SymbolIndex, u64>,
}

impl Image {
    pub(crate) fn load(object: &[u8], bind: &dyn Fn(&[u8]) -> Option<u64>) -> Result<Self, LoadError> {
        let file = ElfFile64::<Endianness>::parse(object)?;
        let (symbol_count, mut size) = (file.symbols().count() as u64 + 1, 0u64);
        let mut take = |bytes: u64, align: u64| {
            size = size.next_multiple_of(align.max(1)) + bytes;
            size - bytes
        };
        let (mut sections, mut starts) = (vec![0; file.sections().count() + 1], Vec::new());
        for (part, extra) in [(Part::Code, STUB_SIZE), (Part::Constants, 2 * CELL_SIZE), (Part::Data, 0)] {
            starts.push(take(extra * symbol_count, PAGE_SIZE));
            for section in file.sections().filter(|section| part_of(section.kind()) == Some(part)) {
                // Unwind tables end in a zero.
                sections[section.index().0] =
                    take(section.size() + if section.name() == Ok(".eh_frame") { 4 } else { 0 }, section.align());
            }
        }
        let commons = file
            .symbols()
            .filter(|symbol| symbol.is_common())
            .map(|symbol| (symbol.index(), take(symbol.size(), 64)))
            .collect();
        let memory = MmapMut::map_anon(take(1, 1) as usize + 1)?;
        let mut loader = Loader {
            file: &file,
            bind,
            memory,
            sections,
            stubs: starts[0],
            cells: starts[1],
            commons,
            addresses: FxHashMap::default(),
        };
        loader.fill()?;
        let (base, protections) = (loader.memory.as_ptr() as u64, [libc::PROT_READ | libc::PROT_EXEC, libc::PROT_READ]);
        for (&[start, end], protection) in starts.array_windows().zip(protections) {
            // SAFETY: the pages are ours, and nothing writes to them any more.
            if unsafe { libc::mprotect((base + start) as *mut _, (end - start) as usize, protection) } != 0 {
                return Err(std::io::Error::last_os_error().into());
            }
        }
        let mut symbols = FxHashMap::default();
        for symbol in file.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined()) {
            symbols.insert(symbol.name_bytes()?.to_vec(), loader.address(symbol.index())?);
        }
        let frames = file.section_by_name(".eh_frame").map(|section| base + loader.sections[section.index().0]);
        // SAFETY: the tables are complete, and are taken back before the memory goes.
        frames.inspect(|&frames| unsafe { __register_frame(frames as *const _) });
        Ok(Self {
            constructors: loader.routines(".init_array"),
            destructors: loader.routines(".fini_array"),
            memory: loader.memory,
            symbols,
            frames,
        })
    }

    /// The address of a function or variable that other modules could name.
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
            self.destructors
                .drain(..)
                .for_each(|destructor| _ = __cxa_atexit(destructor, std::ptr::null(), self.memory.as_ptr().cast()));
            self.constructors.drain(..).for_each(|constructor| _ = call_like_main(constructor, arguments));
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

unsafe fn call_like_main(function: u64, list: &[*const c_char]) -> i32 {
    type Main = unsafe extern "C-unwind" fn(i32, *const *const c_char, *const *const c_char) -> i32;
    // SAFETY: the address is a function's, which may ignore its arguments.
    unsafe { std::mem::transmute::<u64, Main>(function)(list.len() as i32 - 1, list.as_ptr(), environ) }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: runs what was registered under this image's handle, and takes back the tables that were registered.
        unsafe {
            __cxa_finalize(self.memory.as_ptr().cast());
            self.frames.inspect(|&frames| __deregister_frame(frames as *const _));
        }
    }
}

fn part_of(kind: SectionKind) -> Option<Part> {
    match kind {
        SectionKind::Text => Some(Part::Code),
        SectionKind::ReadOnlyData | SectionKind::ReadOnlyString | SectionKind::Tls | SectionKind::UninitializedTls => {
            Some(Part::Constants)
        }
        SectionKind::Data | SectionKind::UninitializedData => Some(Part::Data),
        SectionKind::Other
        | SectionKind::OtherString
        | SectionKind::Debug
        | SectionKind::DebugString
        | SectionKind::Metadata
        | SectionKind::Note => None,
        _ => Some(Part::Constants),
    }
}

impl Loader<'_> {
    fn base(&self) -> u64 {
        self.memory.as_ptr() as u64
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) {
        self.memory[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    fn fill(&mut self) -> Result<(), LoadError> {
        for section in self.file.sections().filter(|section| part_of(section.kind()).is_some()) {
            let start = self.sections[section.index().0];
            self.write(start, section.data()?);
            for (offset, relocation) in section.relocations() {
                let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
                    (relocation.target(), relocation.flags())
                else {
                    continue;
                };
                self.relocate(start + offset, r_type, symbol, relocation.addend())?;
            }
        }
        Ok(())
    }

    fn address(&mut self, index: SymbolIndex) -> Result<u64, LoadError> {
        if let Some(&known) = self.addresses.get(&index) {
            return Ok(known);
        }
        let symbol = self.file.symbol_by_index(index)?;
        let (name, refusal) = (symbol.name_bytes()?, |message: String| LoadError {
            message,
            symbol: symbol.name_bytes().ok().map(Vec::from),
        });
        let address = match symbol.section() {
            _ if symbol.elf_symbol().st_type() == STT_GNU_IFUNC => {
                return Err(refusal("an `ifunc` cannot be compiled into memory".into()));
            }
            SymbolSection::Section(section) => self.base() + self.sections[section.0] + symbol.address(),
            SymbolSection::Common => self.base() + self.commons[&index],
            SymbolSection::Absolute => symbol.address(),
            _ => self
                .outside(name)
                .or(symbol.is_weak().then_some(0))
                .ok_or_else(|| refusal(format!("no library defines `{}`", name.escape_ascii())))?,
        };
        Ok(*self.addresses.entry(index).or_insert(address))
    }

    fn outside(&self, name: &[u8]) -> Option<u64> {
        unsafe extern "C" fn at_exit(function: u64) -> i32 {
            // SAFETY: as safe as the program's own call.
            unsafe { __cxa_atexit(function, std::ptr::null(), std::ptr::null()) }
        }
        (self.bind)(name).or_else(|| match name {
            b"__dso_handle" => Some(self.base()),
            b"__tls_get_addr" => Some(thread_local::address as *const () as u64),
            // The C library keeps this one in an archive.
            b"atexit" => Some(at_exit as *const () as u64),
            _ => thread_local::host_symbol(&CString::new(name).ok()?),
        })
    }

    fn relocate(
        &mut self,
        place: u64,
        kind: RelocationType,
        symbol: SymbolIndex,
        addend: i64,
    ) -> Result<(), LoadError> {
        let (base, address) = (self.base(), self.address(symbol)?);
        let (cell, stub) = (self.cells + 2 * CELL_SIZE * symbol.0 as u64, self.stubs + STUB_SIZE * symbol.0 as u64);
        let is_near = address.wrapping_sub(base) < self.memory.len() as u64;
        let target = match kind {
            R_X86_64_64 | R_X86_64_PC64 => {
                let origin = if kind == R_X86_64_PC64 { base + place } else { 0 };
                self.write(place, &address.wrapping_add_signed(addend).wrapping_sub(origin).to_le_bytes());
                return Ok(());
            }
            R_X86_64_PLT32 if !is_near => {
                self.write(cell, &address.to_le_bytes());
                self.write(stub, &[&[0xff, 0x25][..], &(cell as i32 - stub as i32 - 6).to_le_bytes()].concat());
                base + stub
            }
            R_X86_64_PC32 | R_X86_64_PLT32 => address,
            R_X86_64_GOTPCREL | R_X86_64_GOTPCRELX | R_X86_64_REX_GOTPCRELX => {
                self.write(cell, &address.to_le_bytes());
                base + cell
            }
            R_X86_64_TLSGD => self.describe_thread_local(symbol, address, cell + CELL_SIZE)?,
            _ => {
                return Err(LoadError {
                    message: "the code has a relocation that cannot be applied in memory".into(),
                    symbol: None,
                });
            }
        };
        let distance = i32::try_from(target.wrapping_add_signed(addend).wrapping_sub(base + place) as i64)?;
        self.write(place, &distance.to_le_bytes());
        Ok(())
    }

    /// Makes `cell` point to the variable's description, and gives the cell's address.
    fn describe_thread_local(&mut self, index: SymbolIndex, template: u64, cell: u64) -> Result<u64, LoadError> {
        let symbol = self.file.symbol_by_index(index)?;
        if self.memory[cell as usize..][..8] == [0; 8] {
            let variable = match symbol.section_index() {
                Some(section) => Variable::Own {
                    template,
                    size: symbol.size() as usize,
                    align: self.file.section_by_index(section)?.align() as usize,
                },
                None => Variable::Host(CString::new(symbol.name_bytes()?)?),
            };
            // Threads know a variable by this address, so it is never given to another.
            self.write(cell, &(std::ptr::from_mut(Box::leak(variable.into())) as u64).to_le_bytes());
        }
        Ok(self.base() + cell)
    }

    /// The pointers in the sections with this name, by priority.
    fn routines(&self, name: &str) -> Vec<u64> {
        let priority = |own: &str| Some(own.strip_prefix(name)?.trim_start_matches('.').parse().unwrap_or(u32::MAX));
        let mut lists: Vec<_> = self
            .file
            .sections()
            .filter_map(|section| {
                Some((priority(section.name().ok()?)?, self.sections[section.index().0], section.size()))
            })
            .collect();
        lists.sort_unstable();
        lists
            .into_iter()
            .flat_map(|(_, start, size)| self.memory[start as usize..][..size as usize].as_chunks().0)
            .map(|&bytes| u64::from_le_bytes(bytes))
            .collect()
    }
}
