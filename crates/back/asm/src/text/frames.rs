//! The `.cfi_*` directives.

use super::{Parser, Syntax, unsupported};
use crate::{Cfi, Error, PointerEncoding, Target};

/// The encoding that says that there is no pointer.
const OMITTED: u8 = 0xff;

impl<I: Syntax> Parser<'_, '_, I> {
    /// Reads the rest of `.cfi_NAME`.
    pub(super) fn frame_directive(&mut self, name: &str) -> Result<(), Error> {
        let cfi = match name {
            "startproc" if self.cursor.eat_word("simple") => Cfi::StartSimpleProcedure,
            "startproc" => Cfi::StartProcedure,
            "endproc" => Cfi::EndProcedure,
            "signal_frame" => Cfi::SignalFrame,
            "remember_state" => Cfi::RememberState,
            "restore_state" => Cfi::RestoreState,
            "return_column" => {
                Cfi::ReturnColumn(self.register()?.try_into().map_err(|_| Error::new("the column is too large"))?)
            }
            "def_cfa" => Cfi::DefineCfa(self.register_and_comma()?, self.constant()?),
            "def_cfa_register" => Cfi::DefineCfaRegister(self.register()?),
            "def_cfa_offset" => Cfi::DefineCfaOffset(self.constant()?),
            "adjust_cfa_offset" => Cfi::AdjustCfaOffset(self.constant()?),
            "offset" => Cfi::Offset(self.register_and_comma()?, self.constant()?),
            "rel_offset" => Cfi::RelativeOffset(self.register_and_comma()?, self.constant()?),
            "register" => Cfi::Register(self.register_and_comma()?, self.register()?),
            "restore" => return self.for_registers(Cfi::Restore),
            "undefined" => return self.for_registers(Cfi::Undefined),
            "same_value" => return self.for_registers(Cfi::SameValue),
            "escape" => return self.each(|parser| parser.constant().map(|byte| parser.unit.cfi(Cfi::Escape(byte)))),
            // Debuggers and unwinders both read `.eh_frame`, the only one that is written.
            "sections" => return self.each(|parser| parser.cursor.name().map(drop)),
            "personality" | "lsda" => {
                let encoding = match self.constant()? {
                    OMITTED => return Ok(()),
                    encoding => PointerEncoding(encoding),
                };
                self.cursor.expect(",")?;
                match self.symbol()? {
                    table if name == "lsda" => Cfi::Lsda(encoding, Target::Symbol(table)),
                    routine => Cfi::Personality(encoding, routine),
                }
            }
            _ => return Err(unsupported("directive", format!(".cfi_{name}").as_bytes())),
        };
        self.unit.cfi(cfi);
        Ok(())
    }

    fn register(&mut self) -> Result<u16, Error> {
        self.cursor.attempt(I::frame_register).map_or_else(|| self.constant(), Ok)
    }

    fn register_and_comma(&mut self) -> Result<u16, Error> {
        let register = self.register()?;
        self.cursor.expect(",")?;
        Ok(register)
    }

    fn for_registers(&mut self, rule: fn(u16) -> Cfi) -> Result<(), Error> {
        self.each(|parser| parser.register().map(|register| parser.unit.cfi(rule(register))))
    }
}
