//! A module: reading, verifying, optimising and writing it.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bezoar_driver::{DEFAULT_TRIPLE, Diagnostic, ErrorKind, Options, Relocation, Session};

use crate::error::{Error, Result};
use crate::history::{History, command};
use crate::owner::Owner;

/// How hard to work for good code.
///
/// ```
/// # use bezoar::{Level, Module};
/// let mut module = Module::parse("unused.ll", "@unused = internal global i8 0")?;
/// module.optimise(Level::O0)?;
/// assert!(module.to_string().contains("@unused"));
/// module.optimise(Level::O1)?;
/// assert!(!module.to_string().contains("@unused"));
/// # Ok::<(), bezoar::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// The quickest compilation.
    O0,
    /// Little inlining, and no work on loops.
    O1,
    /// The usual choice.
    O2,
    /// More inlining and unrolling.
    O3,
    /// Like `O2`, but for smaller code.
    Os,
}

impl Level {
    /// The driver's level, and its flag on the command line.
    fn internal(self) -> (bezoar_driver::Level, &'static str) {
        match self {
            Self::O0 => (bezoar_driver::Level::O0, "-O0"),
            Self::O1 => (bezoar_driver::Level::O1, "-O1"),
            Self::O2 => (bezoar_driver::Level::O2, "-O2"),
            Self::O3 => (bezoar_driver::Level::O3, "-O3"),
            Self::Os => (bezoar_driver::Level::Os, "-Os"),
        }
    }

    /// The code generator only tells `O0` from the rest.
    pub(crate) fn for_code_generator(self) -> Self {
        if self == Self::O0 { Self::O0 } else { Self::O2 }
    }
}

/// Functions and data. A module is displayed as text that [`Module::parse`] reads.
///
/// ```
/// let module = bezoar::Module::parse("old.ll", "declare i32 @puts(i8*)")?;
/// assert!(module.to_string().contains("declare i32 @puts(ptr)"));
/// # Ok::<(), bezoar::Error>(())
/// ```
pub struct Module {
    pub(crate) name: String,
    pub(crate) ir: Box<bezoar_ir::Module>,
    pub(crate) session: Session,
    /// The session's handler adds to these.
    warnings: Arc<Mutex<Vec<Diagnostic>>>,
    pub(crate) history: History,
    pub(crate) owner: Owner,
    /// What the verifier has said, unless the module has been added to since.
    pub(crate) verdict: OnceLock<Result<()>>,
}

impl Module {
    /// An empty module, for x86-64 Linux. Errors call it `name`. For another target, [parse](Module::parse) a line that
    /// states its `target triple`.
    ///
    /// ```
    /// assert!(bezoar::Module::new("empty")?.to_string().contains("x86_64"));
    /// # Ok::<(), bezoar::Error>(())
    /// ```
    pub fn new(name: &str) -> Result<Self> {
        Self::parse(name, "")
    }

    /// Reads and verifies text or bitcode. Without a `target triple`, it is for x86-64 Linux.
    ///
    /// ```
    /// # use bezoar::Module;
    /// assert!(Module::parse("right.ll", "define void @f() { ret void }").is_ok());
    /// assert!(Module::parse("wrong.ll", "define void @f() { ret i32 0 }").is_err());
    /// ```
    pub fn parse(name: &str, input: impl AsRef<[u8]>) -> Result<Self> {
        let warnings = Arc::<Mutex<Vec<Diagnostic>>>::default();
        let collected = warnings.clone();
        let options = Options {
            default_triple: Some(DEFAULT_TRIPLE.into()),
            relocation: Relocation::PositionIndependent,
            ..Options::default()
        };
        let mut session = Session::new(options, move |warning| {
            collected.lock().unwrap_or_else(PoisonError::into_inner).push(warning)
        });
        let history = History::default();
        let ir = match session.parse(name, input.as_ref().to_vec()) {
            Ok(ir) => Box::new(ir),
            Err(error) => {
                return Err(Error::in_module(name, history.explain(&session, error, Some(command(&["verify"])))));
            }
        };
        Ok(Self { name: name.into(), ir, session, warnings, history, owner: Owner::new(), verdict: Ok(()).into() })
    }

    /// Holds the module to the rules of the language. Whatever needs a valid module does this itself.
    ///
    /// ```
    /// # use bezoar::{Module, Type};
    /// let mut module = Module::new("example")?;
    /// let function = module.declare("answer", Some(Type::I32), &[])?;
    /// module.define(function, |builder| builder.ret(None))?;
    /// assert!(module.verify().is_err());
    /// # Ok::<(), bezoar::Error>(())
    /// ```
    pub fn verify(&self) -> Result<()> {
        self.verdict.get_or_init(|| self.read("verify", Session::verify)).clone()
    }

    /// Runs the passes of a level. The [`Function`](crate::Function)s that were declared before are no longer valid.
    ///
    /// ```
    /// let mut module = bezoar::Module::parse("sum.ll", "define i32 @f() { %sum = add i32 2, 3  ret i32 %sum }")?;
    /// module.optimise(bezoar::Level::O2)?;
    /// assert!(module.to_string().contains("ret i32 5"));
    /// # Ok::<(), bezoar::Error>(())
    /// ```
    pub fn optimise(&mut self, level: Level) -> Result<()> {
        self.verify()?;
        self.owner = Owner::new();
        let outcome = self.transform(&["opt"], level, Session::optimise);
        self.verdict = outcome.clone().into();
        outcome
    }

    /// What [`Module::optimise`] has had to say since the last call, without failing.
    ///
    /// ```
    /// let text = "define void @spin() alwaysinline { call void @spin()  ret void }";
    /// let mut module = bezoar::Module::parse("spin.ll", text)?;
    /// module.optimise(bezoar::Level::O0)?;
    /// assert!(module.take_warnings()[0].message().ends_with("it is recursive"));
    /// # Ok::<(), bezoar::Error>(())
    /// ```
    pub fn take_warnings(&mut self) -> Vec<crate::Error> {
        let warnings = std::mem::take(&mut *self.warnings.lock().unwrap_or_else(PoisonError::into_inner));
        let as_error =
            |warning| bezoar_driver::Error { kind: ErrorKind::BadInput, diagnostics: vec![warning], reproducer: None };
        warnings.into_iter().map(|warning| Error::in_module(&self.name, as_error(warning))).collect()
    }

    /// The module as bitcode, which LLVM 22 reads too.
    ///
    /// ```
    /// # use bezoar::Module;
    /// let bitcode = Module::parse("seven.ll", "@seven = constant i8 7")?.to_bitcode()?;
    /// assert!(Module::parse("seven.bc", bitcode)?.to_string().contains("@seven = constant i8 7"));
    /// # Ok::<(), bezoar::Error>(())
    /// ```
    pub fn to_bitcode(&self) -> Result<Vec<u8>> {
        self.verify()?;
        self.read("as", Session::to_bitcode)
    }

    /// Compiles the module, as it is, to a position-independent object file for its target.
    ///
    /// ```
    /// let module = bezoar::Module::parse("main.ll", "define i32 @main() { ret i32 0 }")?;
    /// assert!(module.into_object(bezoar::Level::O0)?.starts_with(b"\x7fELF"));
    /// # Ok::<(), bezoar::Error>(())
    /// ```
    pub fn into_object(mut self, level: Level) -> Result<Vec<u8>> {
        self.verify()?;
        self.transform(&["llc", "-filetype=obj", "-relocation-model=pic"], level.for_code_generator(), Session::compile)
    }

    /// Runs a step of the driver that only reads the module. `name` is the command that does the same.
    fn read<T>(&self, name: &str, step: fn(&Session, &bezoar_ir::Module) -> bezoar_driver::Result<T>) -> Result<T> {
        step(&self.session, &self.ir)
            .map_err(|error| self.error(self.history.explain(&self.session, error, Some(command(&[name])))))
    }

    /// Runs a step of the driver that changes the module. `words` begin the command that does the same.
    pub(crate) fn transform<T>(
        &mut self,
        words: &[&str],
        level: Level,
        step: impl FnOnce(&Session, &mut bezoar_ir::Module) -> bezoar_driver::Result<T>,
    ) -> Result<T> {
        let (level, flag) = level.internal();
        self.session.options.level = level;
        let triple = format!("-mtriple={}", self.ir.context.triple);
        let noted = self.history.note_step(&self.session, &self.ir, command(&[words, &[flag, &triple]].concat()));
        let outcome = noted.and_then(|()| step(&self.session, &mut self.ir));
        outcome.map_err(|error| self.error(self.history.explain(&self.session, error, None)))
    }

    pub(crate) fn error(&self, error: bezoar_driver::Error) -> Error {
        Error::in_module(&self.name, error)
    }
}

impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.read("dis", Session::to_text) {
            Ok(text) => out.write_str(&text),
            // A failure here would make `to_string` panic. No reader takes this text for a module.
            Err(error) => write!(out, "error: {error}"),
        }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Module").field(&self.name).finish()
    }
}
