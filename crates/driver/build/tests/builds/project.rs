//! A folder of inputs, and a compiler for them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember};
use bezoar_build::{Cache, Compiler, Jobs, Lto};
use bezoar_driver::{Diagnostic, Options, Relocation, Result};
use tempfile::TempDir;

pub const ALL_KINDS: [Lto; 5] = [Lto::Off, Lto::Local, Lto::Units, Lto::Thin, Lto::Fat];

/// A function that is valid, and that no target of ours can compile.
pub const UNSUPPORTED: &str = "define spir_func void @_ZN5outer3odd17h0123456789abcdefE() noinline { ret void }\n";

pub fn bitcode(text: &str) -> Vec<u8> {
    let text = format!("source_filename = \"test\"\ntarget triple = \"x86_64-unknown-linux-gnu\"\n{text}");
    bezoar_bitcode::write(&bezoar_text::read(text.as_bytes(), &Default::default()).unwrap())
}

pub struct Project {
    folder: TempDir,
    pub options: Options,
    pub jobs: Jobs,
    pub cache_limit: u64,
    /// What the fallback gives, if there is one.
    pub fallback: Option<Vec<u8>>,
    /// What it was given.
    pub left_to_fallback: Mutex<Vec<Vec<u8>>>,
    pub warnings: Mutex<Vec<String>>,
}

impl Project {
    pub fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            options: Options { relocation: Relocation::PositionIndependent, verify_each: true, ..Options::default() },
            jobs: Jobs::default(),
            cache_limit: 1 << 30,
            fallback: None,
            left_to_fallback: Mutex::default(),
            warnings: Mutex::default(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn module(&self, name: &str, text: &str) -> PathBuf {
        self.file(name, bitcode(text))
    }

    pub fn native(&self, name: &str, source: &str) -> PathBuf {
        self.file("native.c", source);
        self.tool(&format!("cc -fPIC -O1 -c native.c -o {name}"));
        self.path(name)
    }

    /// `ar` itself would look for a plug-in to read the bitcode.
    pub fn archive(&self, name: &str, members: &str) -> PathBuf {
        let read =
            |it: &str| NewArchiveMember::new(fs::read(self.path(it)).unwrap(), &DEFAULT_OBJECT_READER, it.into());
        let members: Vec<_> = members.split(' ').map(read).collect();
        let mut file = fs::File::create(self.path(name)).unwrap();
        ar_archive_writer::write_archive_to_stream(&mut file, &members, ArchiveKind::Gnu, false, None).unwrap();
        self.path(name)
    }

    /// Runs a command that must succeed, and gives what it printed.
    pub fn tool(&self, line: &str) -> String {
        let output = Command::new("sh").args(["-c", line]).current_dir(&self.folder).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    pub fn cache(&self) -> Cache {
        Cache::new(self.path("cache"), self.cache_limit)
    }

    pub fn entries(&self) -> BTreeSet<PathBuf> {
        let files = fs::read_dir(self.path("cache")).into_iter().flatten().map(|file| file.unwrap().path());
        files.filter(|path| path.file_name().unwrap().len() == 32).collect()
    }

    pub fn with_compiler<T>(&self, lto: Lto, work: impl FnOnce(&Compiler<'_>) -> T) -> T {
        let fallback = |bitcode: &[u8]| {
            self.left_to_fallback.lock().unwrap().push(bitcode.into());
            Ok(self.fallback.clone().unwrap())
        };
        work(&Compiler {
            options: self.options.clone(),
            lto,
            cache: Some(self.cache()),
            jobs: &self.jobs,
            describe: &|name| format!("the file `{}`", Path::new(name).file_name().unwrap().display()),
            fallback: if self.fallback.is_some() { Some(&fallback) } else { None },
            report: &|warning: Diagnostic| self.warnings.lock().unwrap().push(warning.main.text),
        })
    }

    pub fn compile(&self, text: &str) -> Result<Vec<u8>> {
        self.with_compiler(Lto::Off, |compiler| compiler.compile("one.o", bitcode(text)))
    }

    /// What the linker gets for each input. `main` and the names that start with `exported` are exported.
    pub fn prepare(&self, lto: Lto, inputs: &[&PathBuf]) -> Result<Vec<Vec<PathBuf>>> {
        let scratch = tempfile::tempdir_in(&self.folder).unwrap().keep();
        let inputs: Vec<PathBuf> = inputs.iter().copied().cloned().collect();
        let exports = |name: &[u8]| name == b"main" || name.starts_with(b"exported");
        self.with_compiler(lto, |compiler| compiler.compile_for_link(&inputs, &exports, &scratch))
    }

    /// Links `files` into `program`, and gives its exit status.
    pub fn run_files(&self, flags: &str, files: &[PathBuf]) -> i32 {
        let files: Vec<_> = files.iter().map(|file| format!("'{}'", file.display())).collect();
        self.tool(&format!("cc {flags} {} -Wl,--no-whole-archive -o program", files.join(" ")));
        Command::new(self.path("program")).status().unwrap().code().unwrap()
    }

    pub fn run(&self, lto: Lto, inputs: &[&PathBuf]) -> i32 {
        self.run_files("", &self.prepare(lto, inputs).unwrap().concat())
    }

    /// The external symbols of a file, each as `nm`'s letter and its name.
    pub fn symbols(&self, file: &Path) -> Vec<String> {
        let listing = self.tool(&format!("nm -g '{}'", file.display()));
        let symbols = listing.lines().map(|line| line[17..].to_owned());
        symbols.filter(|symbol| !symbol.ends_with("_GLOBAL_OFFSET_TABLE_")).collect()
    }
}
