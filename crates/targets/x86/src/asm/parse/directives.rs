//! The directives that only x86 has, or that mean something else on other targets.

use bezoar_asm::{Dialect, Error, Parser};

use crate::asm::X86;
use crate::asm::machine::LONGEST_NOP;

/// The relocations of the System V ABI that can be in an object file, and GNU's own names for some.
#[rustfmt::skip]
pub(super) const RELOCATIONS: &[(&str, u32)] = &[
    ("R_X86_64_NONE", 0), ("R_X86_64_64", 1), ("R_X86_64_PC32", 2), ("R_X86_64_GOT32", 3), ("R_X86_64_PLT32", 4),
    ("R_X86_64_GOTPCREL", 9), ("R_X86_64_32", 10), ("R_X86_64_32S", 11), ("R_X86_64_16", 12), ("R_X86_64_PC16", 13),
    ("R_X86_64_8", 14), ("R_X86_64_PC8", 15), ("R_X86_64_DTPMOD64", 16), ("R_X86_64_DTPOFF64", 17),
    ("R_X86_64_TPOFF64", 18), ("R_X86_64_TLSGD", 19), ("R_X86_64_TLSLD", 20), ("R_X86_64_DTPOFF32", 21),
    ("R_X86_64_GOTTPOFF", 22), ("R_X86_64_TPOFF32", 23), ("R_X86_64_PC64", 24), ("R_X86_64_GOTOFF64", 25),
    ("R_X86_64_GOTPC32", 26), ("R_X86_64_GOT64", 27), ("R_X86_64_GOTPCREL64", 28), ("R_X86_64_GOTPC64", 29),
    ("R_X86_64_GOTPLT64", 30), ("R_X86_64_PLTOFF64", 31), ("R_X86_64_SIZE32", 32), ("R_X86_64_SIZE64", 33),
    ("R_X86_64_GOTPC32_TLSDESC", 34), ("R_X86_64_TLSDESC_CALL", 35), ("R_X86_64_GOTPCRELX", 41),
    ("R_X86_64_REX_GOTPCRELX", 42),
    ("BFD_RELOC_NONE", 0), ("BFD_RELOC_8", 14), ("BFD_RELOC_16", 12), ("BFD_RELOC_32", 10), ("BFD_RELOC_64", 1),
];

pub(super) fn directive(name: &str, parser: &mut Parser<X86>) -> Result<(), Error> {
    match name {
        ".word" | ".value" => parser.data(2),
        ".align" => parser.alignment(false),
        ".nops" => parser.nops(LONGEST_NOP),
        ".code64" => Ok(()),
        ".code16" | ".code16gcc" | ".code32" => Err(Error::unsupported("only 64-bit code can be assembled")),
        // Every instruction is allowed anyway.
        ".arch" => {
            parser.cursor.take_rest();
            Ok(())
        }
        ".att_syntax" => {
            *parser.dialect = Dialect::Gnu;
            parser.cursor.eat_word("prefix");
            Ok(())
        }
        // Intel's dialect takes registers with or without `%`.
        ".intel_syntax" => {
            *parser.dialect = Dialect::Intel;
            parser.cursor.eat_word("noprefix");
            Ok(())
        }
        _ => Err(Error::unsupported(format!("the directive `{name}` is not supported"))),
    }
}
