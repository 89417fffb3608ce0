//! A module: reading, verifying, optimising and writing it.

use std::fmt;
use std::sync::OnceLock;

use bezoar_codegen::{Options, Relocation};
use bezoar_text::ReadOptions;

use crate::builder::Owner;
use crate::error::Source;
use crate::{Result, threads};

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

/// Functions and data. A module is displayed as text that [`Module::parse`] reads.
///
/// ```
/// let module = bezoar::Module::parse("old.ll", "declare i32 @puts(i8*)")?;
/// assert!(module.to_string().contains("declare i32 @puts(ptr)"));
/// # Ok::<(), bezoar::Error>(())
/// ```
pub struct Module {
    pub(crate) ir: Box<bezoar_ir::Module>,
    pub(crate) source: Source,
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
        let input = input.as_ref();
        let is_text = !bezoar_bitcode::is_bitcode(input);
        let read = if is_text { bezoar_text::read } else { bezoar_bitcode::read };
        let source = Source::new(name, is_text.then_some(input));
        let default_triple = Some(bezoar_driver::DEFAULT_TRIPLE.into());
        let options = ReadOptions { identifier: name.into(), default_triple, ..ReadOptions::default() };
        let ir = threads::work(|| read(input, &options).map(Box::new).map_err(|error| source.error(error)))?;
        let module = Self { ir, source, owner: Owner::new(), verdict: OnceLock::new() };
        module.verify().map(|()| module)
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
        self.verdict.get_or_init(|| threads::work(|| self.source.first_error(bezoar_ir::verify(&self.ir)))).clone()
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
        let level = match level {
            Level::O0 => bezoar_opt::Level::O0,
            Level::O1 => bezoar_opt::Level::O1,
            Level::O2 => bezoar_opt::Level::O2,
            Level::O3 => bezoar_opt::Level::O3,
            Level::Os => bezoar_opt::Level::Os,
        };
        self.verify()?;
        self.owner = Owner::new();
        let outcome = threads::work(|| {
            bezoar_driver::optimise(&mut self.ir, level).or_else(|errors| self.source.first_error(errors))
        });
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
        self.ir.context.take_warnings().into_iter().map(|warning| self.source.error(warning)).collect()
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
        self.verify().and_then(|()| threads::work(|| Ok(bezoar_bitcode::write(&self.ir))))
    }

    /// Compiles the module, as it is, to a position-independent object file for its target.
    ///
    /// ```
    /// let module = bezoar::Module::parse("main.ll", "define i32 @main() { ret i32 0 }")?;
    /// assert!(module.into_object(bezoar::Level::O0)?.starts_with(b"\x7fELF"));
    /// # Ok::<(), bezoar::Error>(())
    /// ```
    pub fn into_object(mut self, level: Level) -> Result<Vec<u8>> {
        let options = Options {
            optimises: level != Level::O0,
            relocation: Relocation::PositionIndependent,
            ..Options::default()
        };
        self.verify()?;
        threads::work(|| bezoar_driver::compile(&mut self.ir, &options).map_err(|error| self.source.error(error)))
    }
}

impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&threads::work(|| Ok(bezoar_text::to_string(&self.ir))).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Module").field(&self.source.name).finish()
    }
}
