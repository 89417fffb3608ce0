//! Internal to bezoar: compiles a module into this process's memory, bound to the host's symbols.

mod image;
mod layout;
mod loader;
mod snippet;
mod stack;
mod thread_local;

use std::ffi::CStr;

use bezoar_codegen::{Options, Relocation};
use bezoar_ir::{Context, Error, ErrorKind, Function, GlobalData, Module, Result, ThreadLocalModel, Visibility};
use bezoar_x86::TARGET;
pub use image::Image;
pub use loader::LoadError;
pub use snippet::Snippets;

/// Makes a library's symbols available to all modules that are compiled afterwards.
pub fn open_library(name: &CStr) -> Result<()> {
    // SAFETY: the caller has asked for the library, and so for its constructors to run. A failure leaves a message.
    unsafe {
        let handle = libc::dlopen(name.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL);
        if handle.is_null() {
            return Err(Error::unplaced(CStr::from_ptr(libc::dlerror()).to_string_lossy()).with_kind(ErrorKind::Io));
        }
    }
    Ok(())
}

/// Compiles a verified module, which loses its bodies. `bind` is asked for a symbol before the host is.
pub fn compile(module: &mut Module, optimises: bool, bind: &dyn Fn(&[u8]) -> Option<u64>) -> Result<Image> {
    let cpu = if leaves_features_to_the_host(&module.context) { "native" } else { "" };
    compile_for(module, cpu, optimises, bind)
}

/// The same for a processor, as `-mcpu` names it.
fn compile_for(module: &mut Module, cpu: &str, optimises: bool, bind: &dyn Fn(&[u8]) -> Option<u64>) -> Result<Image> {
    if !cfg!(all(target_arch = "x86_64", target_os = "linux"))
        || !(module.context.triple.is_empty() || (TARGET.serves)(&module.context.triple))
    {
        return Err(Error::unsupported("only a module for x86-64 Linux can be compiled into memory, and only there"));
    }
    // The host's symbols are out of reach of a 32-bit distance, and its threads have no room for our variables.
    for global in module.context.globals.in_order() {
        let data = &mut module.context.globals[global];
        data.thread_local = data.thread_local.map(|_| ThreadLocalModel::GeneralDynamic);
        if data.is_declaration() || data.linkage == bezoar_ir::Linkage::AvailableExternally {
            (data.dso_local, data.visibility) = (false, Visibility::Default);
        }
    }
    for name in [c"libm.so.6", c"libgcc_s.so.1", c"libstdc++.so.6"] {
        // A module that needs one of these finds out when its symbols are bound.
        _ = open_library(name);
    }
    let options = Options { optimises, cpu: cpu.into(), relocation: Relocation::Loaded, ..Options::default() };
    let object = TARGET.compile(module, &options)?;
    Image::load(&object, bind).map_err(|error| {
        let position = error
            .symbol
            .and_then(|name| module.context.globals.find(&name))
            .map(|global| module.context.globals[global].position);
        Error::new(position.unwrap_or_default(), error.message).with_kind(error.kind)
    })
}

/// Whether the module uses the processor's intrinsics, and nowhere says which features it has. `lli` takes the host's.
fn leaves_features_to_the_host(context: &Context) -> bool {
    let globals = context.globals.in_order().into_iter().map(|global| &context.globals[global]);
    let states_features = |function: &Function| {
        let attributes = context.function_attributes(function.attributes);
        attributes.string("target-cpu").or(attributes.string("target-features")).is_some()
    };
    globals.clone().any(|data| data.name().starts_with(b"llvm.x86."))
        && !globals.filter_map(GlobalData::as_function).any(states_features)
}
