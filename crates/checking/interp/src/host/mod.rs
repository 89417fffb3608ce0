//! The host's libraries: finding their symbols, calling them, and being called by them.

mod convention;
mod interpose;
mod trampoline;

use std::cell::Cell;
use std::ffi::{CStr, CString, c_void};

use bezoar_ir::{AttributeKind, AttributeList, Global, Id, Type};

use self::convention::Places;
use self::trampoline::{ABANDONED, RETURNED, THREW, Transfer};
use crate::call::ByValue;
use crate::general::Typed;
use crate::machine::Machine;
use crate::memory::Use;
use crate::stop::{Result, Stop};
use crate::value::{Slot, Slots};

const USUAL_LIBRARIES: [&CStr; 4] = [c"libc.so.6", c"libm.so.6", c"libgcc_s.so.1", c"libstdc++.so.6"];
const THUNK_SIZE: usize = 32;
/// How deeply the program and the libraries may call each other. Each level takes room on our own stack.
const MAX_NESTING: usize = 4096;

thread_local! {
    /// The machine that is waiting for a host function, and that call's transfer.
    static WAITING: Cell<Option<(*mut c_void, *const Transfer)>> = const { Cell::new(None) };
}

pub struct Host {
    libraries: Vec<*mut c_void>,
    /// Code for each global, which a library can call in place of the function. A library may keep that for good.
    thunks: &'static memmap2::Mmap,
    nesting: usize,
    /// Why the run cannot go on after the call that is under way.
    stop: Option<Stop>,
}

impl Host {
    pub fn new(names: &[CString], global_count: usize) -> std::result::Result<Self, String> {
        let open = |name: &CStr| {
            // SAFETY: the user has asked for the library, and so for its constructors to run.
            let handle = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) };
            if handle.is_null() {
                // SAFETY: a failed `dlopen` leaves a message.
                Err(unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy().into_owned())
            } else {
                Ok(handle)
            }
        };
        let mut libraries = names.iter().map(|name| open(name)).collect::<std::result::Result<Vec<_>, _>>()?;
        libraries.push(libc::RTLD_DEFAULT);
        libraries.extend(USUAL_LIBRARIES.into_iter().filter_map(|name| open(name).ok()));
        interpose::install();
        let mut thunks =
            memmap2::MmapMut::map_anon((global_count + 1) * THUNK_SIZE).map_err(|error| error.to_string())?;
        for (number, thunk) in (0u32..).zip(thunks.chunks_mut(THUNK_SIZE)) {
            // mov r11d, number; jmp [rip]
            let code = [
                &[0x41, 0xbb][..],
                &number.to_le_bytes(),
                &[0xff, 0x25, 0, 0, 0, 0],
                &(trampoline::receive as *const () as u64).to_le_bytes(),
            ]
            .concat();
            thunk[..code.len()].copy_from_slice(&code);
        }
        let thunks = Box::leak(thunks.make_exec().map_err(|error| error.to_string())?.into());
        Ok(Self { libraries, thunks, nesting: 0, stop: None })
    }

    pub fn symbol(&self, name: &[u8]) -> Option<u64> {
        let name = CString::new(name.strip_prefix(b"\x01").unwrap_or(name)).ok()?;
        // SAFETY: the handles are open, and the name is a C string.
        let found = self
            .libraries
            .iter()
            .map(|&library| unsafe { libc::dlsym(library, name.as_ptr()) } as u64)
            .find(|&address| address != 0);
        // Only its address is ever used, to tell one library's handlers from another's.
        found
            .or_else(|| archived_symbol(&name))
            .or((name.as_c_str() == c"__dso_handle").then_some(self.thunks.as_ptr() as u64))
    }

    pub fn thunk(&self, global: Global) -> u64 {
        self.thunks.as_ptr() as u64 + (global.index() * THUNK_SIZE) as u64
    }

    pub fn function_at(&self, address: u64) -> Option<Global> {
        let offset = address.checked_sub(self.thunks.as_ptr() as u64)? as usize;
        (offset.is_multiple_of(THUNK_SIZE) && offset + THUNK_SIZE < self.thunks.len())
            .then(|| Global::new(offset / THUNK_SIZE))
    }
}

/// The symbols that a linker takes from an archive, and that the shared libraries keep only under an old version.
pub fn archived_symbol(name: &CStr) -> Option<u64> {
    let version = match name.to_bytes() {
        b"__cpu_model" | b"__cpu_indicator_init" => c"GCC_4.8.0",
        b"pthread_atfork" => c"GLIBC_2.2.5",
        _ => return None,
    };
    // SAFETY: both are C strings.
    Some(unsafe { libc::dlvsym(libc::RTLD_DEFAULT, name.as_ptr(), version.as_ptr()) } as u64).filter(|&it| it != 0)
}

/// Runs `work` on the machine that has called the library which is now calling us.
fn with_waiting<T>(work: impl FnOnce(&mut Machine<'_>, *const Transfer) -> T) -> Option<T> {
    // SAFETY: the machine lent itself for as long as its call lasts, and does not touch itself meanwhile.
    WAITING.get().map(|(machine, transfer)| work(unsafe { &mut *machine.cast() }, transfer))
}

/// Runs function `number` for a library.
extern "C" fn answer(number: u32, transfer: &mut Transfer) -> u64 {
    let status = with_waiting(|machine, outer| match machine.answer(Global::new(number as usize), transfer) {
        Ok(()) => RETURNED,
        Err(Stop::Unwind(exception)) => {
            transfer.general[0] = exception;
            THREW
        }
        Err(stop) => {
            // SAFETY: the outer call is still under way.
            (machine.host.stop, transfer.escape) = (Some(stop), unsafe { (*outer).escape });
            ABANDONED
        }
    });
    // Another thread, or a run that is over, has no machine to go to.
    status.unwrap_or_else(|| {
        transfer.extended_count = 0;
        RETURNED
    })
}

impl Machine<'_> {
    fn cross(&mut self, address: u64, transfer: &mut Transfer) -> Result {
        if self.host.nesting == MAX_NESTING {
            return Err(
                self.cannot(format!("the program and its libraries call each other more than {MAX_NESTING} deep"))
            );
        }
        self.host.nesting += 1;
        let transfer = &raw mut *transfer;
        let outer = WAITING.replace(Some((std::ptr::from_mut(self).cast(), transfer)));
        // SAFETY: nothing can make this safe: the program calls what it likes, as a compiled one would.
        let (status, exception) = unsafe { (trampoline::call(address, transfer), (*transfer).general[0]) };
        WAITING.set(outer);
        self.host.nesting -= 1;
        match self.host.stop.take() {
            Some(stop) => Err(stop),
            None if status == THREW => Err(Stop::Unwind(exception)),
            None => Ok(()),
        }
    }

    pub fn call_with_words(&mut self, address: u64, words: &[u64]) -> Result<u64> {
        let mut transfer = Transfer::default();
        transfer.general[..words.len()].copy_from_slice(words);
        self.cross(address, &mut transfer).map(|()| transfer.general[0])
    }

    pub fn call_named(&mut self, name: &[u8], words: &[u64]) -> Result<u64> {
        let address = self
            .host
            .symbol(name)
            .ok_or_else(|| self.cannot(format!("no library defines `{}`", name.escape_ascii())))?;
        self.call_with_words(address, words)
    }

    pub fn call_host(
        &mut self,
        address: u64,
        ty: Type,
        arguments: &[Typed],
        lists: [AttributeList; 2],
    ) -> Result<Slots> {
        let (context, mut transfer, mut stack, mut places) =
            (self.context, Transfer::default(), Vec::new(), Places::of_arguments());
        let reads_only = lists.iter().any(|&list| !context.function_attributes(list).memory().may_write());
        for (index, argument) in arguments.iter().enumerate() {
            let attributes = lists.map(|list| context.parameter_attributes(list, index));
            if let Some(ByValue { size, align }) =
                attributes.iter().find_map(|attributes| ByValue::of(context, attributes))
            {
                let (span, place) = (self.span(argument.slots[0], size, 1, Use::Read)?, places.on_stack(size, align));
                place.write(&mut transfer, &mut stack, span.bytes());
                continue;
            } else if argument.ty.is_pointer() {
                self.expose(
                    argument.slots[0],
                    !reads_only && !attributes.iter().any(|attributes| attributes.has(AttributeKind::ReadOnly)),
                );
            }
            let is_signed = attributes.iter().any(|attributes| attributes.has(AttributeKind::SignExt));
            self.pass(argument, is_signed, &mut places, &mut transfer, &mut stack)?;
        }
        stack.resize(stack.len().next_multiple_of(16), 0);
        (transfer.stack, transfer.stack_size, transfer.extended_count) =
            (stack.as_ptr() as u64, stack.len() as u64, self.extended_count(ty));
        self.cross(address, &mut transfer)?;
        self.receive(ty, &mut Places::of_results(), &transfer)
    }

    fn answer(&mut self, function: Global, transfer: &mut Transfer) -> Result {
        let (context, data) = (self.context, &self.context.globals[function]);
        let (signature, mut places, mut arguments) = (context.signature(data.ty), Places::of_arguments(), Vec::new());
        if signature.variadic {
            return Err(self.cannot(format!("a library calls {}, which is variadic", data.display_name())));
        }
        for (index, &ty) in signature.parameters.iter().enumerate() {
            let slots = match ByValue::of(
                context,
                context.parameter_attributes(context.function(function).attributes, index),
            ) {
                Some(ByValue { size, align }) => {
                    Slots::from_elem(Slot::number(places.on_stack(size, align).address(transfer)), 1)
                }
                None => self.receive(ty, &mut places, transfer)?,
            };
            arguments.push(Typed { value: function.into(), ty, slots });
        }
        let slots = self.call_back(Slot::number(self.host.thunk(function)), signature.result, &arguments)?;
        let is_signed = context.result_attributes(context.function(function).attributes).has(AttributeKind::SignExt);
        transfer.extended_count = self.extended_count(signature.result);
        self.pass(
            &Typed { value: function.into(), ty: signature.result, slots },
            is_signed,
            &mut Places::of_results(),
            transfer,
            &mut Vec::new(),
        )
    }
}
