//! Copies an object into memory, and binds its symbols.

use std::ffi::{CString, c_void};

use bezoar_ir::ErrorKind;
use object::elf::*;
use object::{
    Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionIndex, SymbolIndex, SymbolSection,
};
use rustc_hash::FxHashMap;

use crate::layout::{File, Layout};
use crate::thread_local::{self, Template, Variable};

unsafe extern "C" {
    pub fn __cxa_atexit(function: u64, argument: *const c_void, handle: *const c_void) -> i32;
}

pub struct LoadError {
    pub kind: ErrorKind,
    pub message: String,
    pub symbol: Option<Vec<u8>>,
}

impl LoadError {
    fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), symbol: None }
    }
}

impl From<std::io::Error> for LoadError {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("cannot load the code: {error}"))
    }
}

/// We wrote the object, so it is our fault if it cannot be read.
impl From<object::Error> for LoadError {
    fn from(error: object::Error) -> Self {
        Self::new(ErrorKind::Internal, format!("cannot load the code: {error}"))
    }
}

pub struct Loader<'a> {
    pub file: &'a File<'a>,
    pub layout: &'a Layout,
    pub bind: &'a dyn Fn(&[u8]) -> Option<u64>,
    pub memory: &'a mut [u8],
    pub addresses: FxHashMap<SymbolIndex, u64>,
    pub templates: FxHashMap<SectionIndex, &'static Template>,
}

impl Loader<'_> {
    fn base(&self) -> u64 {
        self.memory.as_ptr() as u64
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) {
        self.memory[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn fill(&mut self) -> Result<(), LoadError> {
        for section in self.file.sections() {
            let Some(start) = self.layout.section(section.index()) else { continue };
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

    pub fn address(&mut self, index: SymbolIndex) -> Result<u64, LoadError> {
        if let Some(&known) = self.addresses.get(&index) {
            return Ok(known);
        }
        let symbol = self.file.symbol_by_index(index)?;
        let name = symbol.name_bytes()?;
        let refusal = |kind, message: &str| LoadError { symbol: Some(name.into()), ..LoadError::new(kind, message) };
        if symbol.elf_symbol().st_type() == STT_GNU_IFUNC {
            return Err(refusal(ErrorKind::Unsupported, "an `ifunc` cannot be compiled into memory"));
        }
        let address = match symbol.section() {
            SymbolSection::Section(section) => {
                let Some(start) = self.layout.section(section) else {
                    return Err(refusal(ErrorKind::Unsupported, "a symbol is in a section that is not loaded"));
                };
                self.base() + start + symbol.address()
            }
            SymbolSection::Common => self.base() + self.layout.common(index),
            SymbolSection::Absolute => symbol.address(),
            _ => match self.resolve_undefined(index, name) {
                Some(address) => address,
                None if symbol.is_weak() => 0,
                None => {
                    return Err(refusal(ErrorKind::BadInput, &format!("no library defines `{}`", name.escape_ascii())));
                }
            },
        };
        Ok(*self.addresses.entry(index).or_insert(address))
    }

    fn resolve_undefined(&mut self, symbol: SymbolIndex, name: &[u8]) -> Option<u64> {
        (self.bind)(name).or_else(|| match name {
            b"__dso_handle" | b"_GLOBAL_OFFSET_TABLE_" => Some(self.base()),
            b"__tls_get_addr" => Some(thread_local::address as *const () as u64),
            b"atexit" => Some(self.write_at_exit(self.layout.stub(symbol))),
            _ => thread_local::host_symbol(&CString::new(name).ok()?),
        })
    }

    /// Each library has an `atexit` of its own, so that its handlers run when it goes.
    fn write_at_exit(&mut self, stub: u64) -> u64 {
        let (handle, register) = (self.base().to_le_bytes(), (__cxa_atexit as *const () as u64).to_le_bytes());
        // xor esi, esi; mov rdx, handle; mov rax, register; jmp rax
        self.write(stub, &[&[0x31, 0xf6, 0x48, 0xba][..], &handle, &[0x48, 0xb8], &register, &[0xff, 0xe0]].concat());
        self.base() + stub
    }

    fn refuse_reference(&self, symbol: SymbolIndex, how: &str) -> LoadError {
        let name = self.file.symbol_by_index(symbol).and_then(|symbol| symbol.name_bytes()).unwrap_or_default();
        let target = if name.is_empty() { "a section".into() } else { format!("`{}`", name.escape_ascii()) };
        let message = format!("the code refers to {target} {how}");
        LoadError { symbol: Some(name.into()), ..LoadError::new(ErrorKind::Unsupported, message) }
    }

    fn relocate(
        &mut self,
        place: u64,
        kind: RelocationType,
        symbol: SymbolIndex,
        addend: i64,
    ) -> Result<(), LoadError> {
        let base = self.base();
        let address = self.address(symbol)?;
        let [got_entry, description] = self.layout.got_entries(symbol);
        let stub = self.layout.stub(symbol);
        let is_near = address.wrapping_sub(base) < self.memory.len() as u64;
        let target = match kind {
            R_X86_64_64 | R_X86_64_PC64 | R_X86_64_GOTOFF64 => {
                let origin = match kind {
                    R_X86_64_PC64 => base + place,
                    R_X86_64_GOTOFF64 => base,
                    _ => 0,
                };
                self.write(place, &address.wrapping_add_signed(addend).wrapping_sub(origin).to_le_bytes());
                return Ok(());
            }
            R_X86_64_GOT64 => {
                self.write(got_entry, &address.to_le_bytes());
                self.write(place, &got_entry.wrapping_add_signed(addend).to_le_bytes());
                return Ok(());
            }
            R_X86_64_PLT32 if !is_near => {
                self.write(got_entry, &address.to_le_bytes());
                self.write(stub, &[&[0xff, 0x25][..], &(got_entry as i32 - stub as i32 - 6).to_le_bytes()].concat());
                base + stub
            }
            R_X86_64_PC32 | R_X86_64_PLT32 => address,
            R_X86_64_GOTPCREL | R_X86_64_GOTPCRELX | R_X86_64_REX_GOTPCRELX => {
                self.write(got_entry, &address.to_le_bytes());
                base + got_entry
            }
            R_X86_64_TLSGD => self.describe_thread_local(symbol, address, description)?,
            _ => return Err(self.refuse_reference(symbol, "by a relocation that cannot be applied in memory")),
        };
        let Ok(distance) = i32::try_from(target.wrapping_add_signed(addend).wrapping_sub(base + place) as i64) else {
            return Err(self.refuse_reference(symbol, "by a distance of 32 bits, which does not reach it"));
        };
        self.write(place, &distance.to_le_bytes());
        Ok(())
    }

    /// Makes a GOT entry point to the variable's description, and gives the entry's address.
    fn describe_thread_local(&mut self, index: SymbolIndex, address: u64, got_entry: u64) -> Result<u64, LoadError> {
        let symbol = self.file.symbol_by_index(index)?;
        if self.memory[got_entry as usize..][..8] == [0; 8] {
            let variable = match symbol.section_index() {
                Some(section) => {
                    let offset = symbol.address();
                    Variable::Own { template: self.template(section, address - offset)?, offset }
                }
                None => {
                    Variable::Host(CString::new(symbol.name_bytes()?).expect("a name in ELF ends at its first zero"))
                }
            };
            // Threads know a variable by this address, so it is never given to another.
            self.write(got_entry, &(std::ptr::from_mut(Box::leak(variable.into())) as u64).to_le_bytes());
        }
        Ok(self.base() + got_entry)
    }

    /// Threads know a section by the template's own address, so it is never freed and given to another.
    fn template(&mut self, index: SectionIndex, address: u64) -> Result<&'static Template, LoadError> {
        let section = self.file.section_by_index(index)?;
        let template = Template { address, size: section.size() as usize, align: section.align() as usize };
        Ok(*self.templates.entry(index).or_insert_with(|| Box::leak(template.into())))
    }

    /// The pointers in the sections with this name, by priority.
    pub fn function_array(&self, name: &str) -> Vec<u64> {
        let priority = |own: &str| Some(own.strip_prefix(name)?.trim_start_matches('.').parse().unwrap_or(u32::MAX));
        let mut lists: Vec<_> = self
            .file
            .sections()
            .filter_map(|section| {
                Some((priority(section.name().ok()?)?, self.layout.section(section.index())?, section.size()))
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
