//! What the name of an instruction or prefix can mean.

use std::sync::LazyLock;

use bezoar_asm::Dialect;
use rustc_hash::FxHashMap;

use crate::asm::Mnemonic::{self, *};
use crate::asm::condition::SPELLINGS;

/// One meaning of a name.
#[derive(Clone, Copy)]
pub(super) struct Reading<'a> {
    pub mnemonic: Mnemonic,
    /// AT&T's letters for the size, if any.
    pub suffix: &'a str,
    /// A last operand that the name stands for, as in `cmpltps`.
    pub selector: Option<i64>,
}

const ALIASES: &[(&str, &[Mnemonic])] = &[
    ("sal", &[Shl]),
    ("movsx", &[Movsxd]),
    ("pushf", &[Pushfq]),
    ("popf", &[Popfq]),
    ("xlat", &[Xlatb]),
    ("wait", &[Fwait]),
    ("loopz", &[Loope]),
    ("loopnz", &[Loopne]),
    ("ud2a", &[Ud2]),
    ("fcompi", &[Fcomip]),
    ("fucompi", &[Fucomip]),
    ("fcmova", &[Fcmovnbe]),
    ("fcmovae", &[Fcmovnb]),
    ("movs", &[Movsb, Movsw, Movsd, Movsq]),
    ("cmps", &[Cmpsb, Cmpsw, Cmpsd, Cmpsq]),
    ("stos", &[Stosb, Stosw, Stosd, Stosq]),
    ("lods", &[Lodsb, Lodsw, Lodsd, Lodsq]),
    ("scas", &[Scasb, Scasw, Scasd, Scasq]),
];

/// The comparisons of `cmpps`, by number. Without VEX there are only the first eight.
const PREDICATES: &str = "eq lt le unord neq nlt nle ord eq_uq nge ngt false neq_oq ge gt true \
    eq_os lt_oq le_oq unord_s neq_us nlt_uq nle_uq ord_s eq_us nge_uq ngt_uq false_os neq_os ge_oq gt_oq true_us";

/// The names of both dialects, without suffixes.
static NAMES: LazyLock<FxHashMap<String, Vec<Reading>>> = LazyLock::new(|| {
    let mut names = FxHashMap::<_, Vec<_>>::default();
    let mut add =
        |name, mnemonic, selector| names.entry(name).or_default().push(Reading { mnemonic, suffix: "", selector });
    for &mnemonic in Mnemonic::PLAIN {
        add(mnemonic.stem().to_owned(), mnemonic, None);
        if crate::asm::print::stem(mnemonic, false) != mnemonic.stem() {
            add(crate::asm::print::stem(mnemonic, false).to_owned(), mnemonic, None);
        }
    }
    for (condition, spellings) in SPELLINGS {
        for mnemonic in Mnemonic::testing(condition) {
            spellings.iter().for_each(|spelling| add(format!("{}{spelling}", mnemonic.stem()), mnemonic, None));
        }
    }
    for &(name, mnemonics) in ALIASES {
        mnemonics.iter().for_each(|&mnemonic| add(name.to_owned(), mnemonic, None));
    }
    for mnemonic in [Cmpps, Cmppd, Cmpss, Cmpsd, Vcmpps, Vcmppd, Vcmpss, Vcmpsd] {
        let (verb, lanes) = mnemonic.stem().split_at(mnemonic.stem().len() - 2);
        for (predicate, number) in PREDICATES.split(' ').zip(0..if verb == "cmp" { 8 } else { 32 }) {
            add(format!("{verb}{predicate}{lanes}"), mnemonic, Some(number));
        }
    }
    for (halves, number) in [("lqlq", 0), ("hqlq", 1), ("lqhq", 0x10), ("hqhq", 0x11)] {
        add(format!("pclmul{halves}dq"), Pclmulqdq, Some(number));
        add(format!("vpclmul{halves}dq"), Vpclmulqdq, Some(number));
    }
    names
});

/// The meanings of `name`, with those that need the shortest suffix first.
pub(super) fn readings(name: &str, dialect: Dialect) -> Vec<Reading<'_>> {
    let longest = if dialect == Dialect::Intel { 0 } else { 2 };
    let splits = (0..=longest).filter_map(|length| name.split_at_checked(name.len().checked_sub(length)?));
    let splits = splits.filter(|(_, suffix)| suffix.bytes().all(|letter| b"bwlqstxy".contains(&letter)));
    let with_suffix = |(stem, suffix)| {
        NAMES.get::<str>(stem).into_iter().flatten().map(move |&reading| Reading { suffix, ..reading })
    };
    splits.flat_map(with_suffix).collect()
}

/// The byte of the prefix called `name`.
pub(super) fn prefix(name: &str) -> Option<u8> {
    Some(match name {
        "lock" => 0xf0,
        "rep" | "repe" | "repz" | "xrelease" => 0xf3,
        "repne" | "repnz" | "xacquire" | "bnd" => 0xf2,
        "notrack" | "ds" => 0x3e,
        "es" => 0x26,
        "cs" => 0x2e,
        "ss" => 0x36,
        "fs" => 0x64,
        "gs" => 0x65,
        "data16" => 0x66,
        "addr32" => 0x67,
        "rex64" => 0x48,
        _ => return None,
    })
}

/// An operand that a string instruction implies, and that may be written out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Implied {
    Source,
    Destination,
    Accumulator,
    Port,
}

/// The operands of a string instruction, and the bytes that it moves at a time.
pub(super) fn string_operands(mnemonic: Mnemonic) -> Option<([Implied; 2], u32)> {
    use Implied::*;
    const FAMILIES: [(&[Mnemonic], [Implied; 2]); 7] = [
        (&[Movsb, Movsw, Movsd, Movsq], [Destination, Source]),
        (&[Cmpsb, Cmpsw, Cmpsd, Cmpsq], [Source, Destination]),
        (&[Stosb, Stosw, Stosd, Stosq], [Destination, Accumulator]),
        (&[Lodsb, Lodsw, Lodsd, Lodsq], [Accumulator, Source]),
        (&[Scasb, Scasw, Scasd, Scasq], [Accumulator, Destination]),
        (&[Insb, Insw, Insd], [Destination, Port]),
        (&[Outsb, Outsw, Outsd], [Port, Source]),
    ];
    FAMILIES.iter().find_map(|(family, operands)| Some((*operands, 1 << family.iter().position(|&m| m == mnemonic)?)))
}
