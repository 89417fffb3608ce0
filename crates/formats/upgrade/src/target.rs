//! The triple that a module is for, and the data layout that it implies where none is stated.

use bezoar_ir::{Context, DataLayout};

use crate::ReadOptions;

/// Applies the options to the triple in `context`, and gives it a layout if it has none.
pub fn settle_target(context: &mut Context, options: &ReadOptions) {
    // llvmlite states a triple that says nothing.
    let is_open = context.triple.split('-').all(|part| matches!(part, "" | "unknown"));
    let default = if is_open { options.default_triple.as_ref() } else { None };
    if let Some(triple) = options.triple.as_ref().or(default) {
        context.triple.clone_from(triple);
    }
    if context.data_layout().text().is_empty()
        && !options.infers_no_layout
        && let Some(text) = layout_of_triple(&context.triple)
    {
        context.set_data_layout(DataLayout::parse(&text).expect("the layouts of triples are well formed"));
    }
}

/// The data layout of a target; `None` for an architecture that we do not know.
pub fn layout_of_triple(triple: &str) -> Option<String> {
    let (architecture, system) = triple.split_once('-').unwrap_or((triple, ""));
    let system = System(system);
    let order = |big_endian| if big_endian { "E" } else { "e" };
    let fixed = match architecture {
        "x86_64" | "x86_64h" | "amd64" => return Some(x86_64(system)),
        "i386" | "i486" | "i586" | "i686" => return Some(x86_32(system)),
        "aarch64" | "aarch64_be" | "aarch64_32" | "arm64" | "arm64e" | "arm64ec" | "arm64_32" => {
            return Some(format!("{}-{}", order(architecture.ends_with("_be")), aarch64(architecture, system)));
        }
        _ if architecture.starts_with("arm") || architecture.starts_with("thumb") => {
            return Some(format!("{}-{}", order(architecture.contains("eb")), arm(architecture, system)));
        }
        "bpf" | "bpfel" | "riscv64" | "loongarch64" => "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
        "bpfeb" => "E-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
        "riscv32" | "loongarch32" => "e-m:e-p:32:32-i64:64-n32-S128",
        "powerpc" | "ppc" if system.is_elf() => "E-m:e-p:32:32-Fn32-i64:64-n32",
        "powerpc64" | "ppc64" if system.has("linux") => {
            return Some(format!("E-m:e-Fi64-i64:64-i128:128-n32:64{POWERPC_LINUX}"));
        }
        "powerpc64le" | "ppc64le" => {
            let vectors = if system.has("linux") { POWERPC_LINUX } else { "" };
            return Some(format!("e-m:e-Fn32-i64:64-i128:128-n32:64{vectors}"));
        }
        "s390x" | "systemz" if system.is_elf() => "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
        "wasm32" | "wasm64" => {
            let (bits, quad) = (&architecture[4..], if system.has("emscripten") { "-f128:64" } else { "" });
            return Some(format!("e-m:e-p:{bits}:{bits}-p10:8:8-p20:8:8-i64:64-i128:128{quad}-n32:64-S128-ni:1:10:20"));
        }
        "mips" => "E-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64",
        "mipsel" => "e-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64",
        "mips64" if !system.has("gnuabin32") => "E-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128",
        "mips64el" if !system.has("gnuabin32") => "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128",
        "sparc" => "E-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64",
        "sparcv9" | "sparc64" => "E-m:e-i64:64-i128:128-n32:64-S128",
        "avr" => "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
        "msp430" => "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
        "nvptx" => "e-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        "nvptx64" => "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        "hexagon" => {
            "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-v32:32:32\
             -v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048"
        }
        "amdgcn" => {
            "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32\
             -p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256\
             -v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
        }
        _ => return None,
    };
    Some(fixed.to_owned())
}

/// The address spaces of pointers that are 32 bits signed, 32 bits unsigned and 64 bits on any target.
pub(crate) const MIXED_POINTERS: &str = "p270:32:32-p271:32:32-p272:64:64";
const POWERPC_LINUX: &str = "-S128-v256:256:256-v512:512:512";

/// All of a triple after its architecture.
#[derive(Clone, Copy)]
struct System<'a>(&'a str);

impl System<'_> {
    fn has(self, name: &str) -> bool {
        self.0.split('-').any(|part| part.starts_with(name))
    }

    fn has_any(self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    fn is_darwin(self) -> bool {
        self.has_any(&["darwin", "macos", "ios", "tvos", "watchos", "xros", "driverkit"])
    }

    fn is_elf(self) -> bool {
        self.mangling() == 'e' && !self.has_any(&["aix", "zos"])
    }

    /// The letter for the object format: ELF, Mach-O or COFF.
    fn mangling(self) -> char {
        if self.0.ends_with("elf") {
            'e'
        } else if self.is_darwin() || self.0.ends_with("macho") {
            'o'
        } else if self.has_any(&["windows", "win32", "mingw", "cygwin", "uefi"]) {
            'w'
        } else {
            'e'
        }
    }
}

fn x86_64(system: System<'_>) -> String {
    let pointer = if system.0.ends_with("x32") { "-p:32:32" } else { "" };
    format!("e-m:{}{pointer}-{MIXED_POINTERS}-i64:64-i128:128-f80:128-n8:16:32:64-S128", system.mangling())
}

fn x86_32(system: System<'_>) -> String {
    let (mangling, rest) = match system.mangling() {
        'w' if system.has_any(&["gnu", "mingw", "cyg"]) => ('x', "i64:64-i128:128-f80:32-n8:16:32-a:0:32-S32"),
        'w' => ('x', "i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32"),
        'o' => ('o', "i128:128-f64:32:64-f80:128-n8:16:32-S128"),
        _ => ('e', "i128:128-f64:32:64-f80:32-n8:16:32-S128"),
    };
    format!("e-m:{mangling}-p:32:32-{MIXED_POINTERS}-{rest}")
}

fn aarch64(architecture: &str, system: System<'_>) -> String {
    let pointer = if architecture.ends_with("_32") { "-p:32:32" } else { "" };
    let mangling = system.mangling();
    let narrow = match mangling {
        'o' => "",
        'w' => "-p:64:64-i32:32",
        _ => "-i8:8:32-i16:16:32",
    };
    format!("m:{mangling}{pointer}-{MIXED_POINTERS}{narrow}-i64:64-i128:128-n32:64-S128-Fn32")
}

fn arm(architecture: &str, system: System<'_>) -> String {
    let is_embedded = architecture.ends_with('m') && architecture != "arm" || system.has("eabi");
    let rest = match system.is_darwin() {
        true if architecture.ends_with("v7k") => "i64:64-a:0:32-n32-S128",
        true if !is_embedded => "f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32",
        _ => "i64:64-v128:64:128-a:0:32-n32-S64",
    };
    format!("m:{}-p:32:32-Fi8-{rest}", system.mangling())
}
