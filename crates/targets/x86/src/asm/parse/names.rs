//! What the name of an instruction or prefix can mean.

use std::borrow::Cow;
use std::sync::LazyLock;

use bezoar_asm::Dialect;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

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
    ("fcmovnae", &[Fcmovb]),
    ("fcmovna", &[Fcmovbe]),
    ("ud2b", &[Ud1]),
    ("xstorerng", &[Xstore]),
    ("enterq", &[Enter]),
    ("icebp", &[Int1]),
    ("iret", &[Iretd]),
    ("lret", &[Retf]),
    ("ins", &[Insb, Insw, Insd]),
    ("outs", &[Outsb, Outsw, Outsd]),
    ("movs", &[Movsb, Movsw, Movsd, Movsq]),
    ("cmps", &[Cmpsb, Cmpsw, Cmpsd, Cmpsq]),
    ("stos", &[Stosb, Stosw, Stosd, Stosq]),
    ("lods", &[Lodsb, Lodsw, Lodsd, Lodsq]),
    ("scas", &[Scasb, Scasw, Scasd, Scasq]),
];

/// The comparisons of `cmpps` by number, each with its spellings. Without VEX there are only the first eight.
const FLOAT_PREDICATES: &str = "eq/eq_oq lt/lt_os le/le_os unord/unord_q neq/neq_uq nlt/nlt_us nle/nle_us ord/ord_q \
    eq_uq nge/nge_us ngt/ngt_us false/false_oq neq_oq ge/ge_os gt/gt_os true/true_uq \
    eq_os lt_oq le_oq unord_s neq_us nlt_uq nle_uq ord_s eq_us nge_uq ngt_uq false_os neq_os ge_oq gt_oq true_us";

/// Mnemonics whose last operand may be named instead: what comes before that name, the names, and the mnemonics.
const COMPARISONS: [(&str, &str, &[Mnemonic]); 4] = [
    ("cmp", "eq lt le unord neq nlt nle ord", &[Cmpps, Cmppd, Cmpss, Cmpsd]),
    ("vcmp", FLOAT_PREDICATES, &[Vcmpps, Vcmppd, Vcmpph, Vcmpss, Vcmpsd, Vcmpsh]),
    ("vpcmp", "eq lt le false neq nlt nle true", &[Vpcmpb, Vpcmpw, Vpcmpd, Vpcmpq, Vpcmpub, Vpcmpuw, Vpcmpud, Vpcmpuq]),
    ("vpcom", "lt le gt ge eq neq false true", &[Vpcomb, Vpcomw, Vpcomd, Vpcomq, Vpcomub, Vpcomuw, Vpcomud, Vpcomuq]),
];

/// The names of both dialects, without suffixes.
#[derive(Default)]
struct Names(FxHashMap<Cow<'static, str>, SmallVec<[Reading<'static>; 1]>>);

static NAMES: LazyLock<Names> = LazyLock::new(|| {
    let mut names = Names::default();
    names.0.reserve(2 * Mnemonic::PLAIN.len());
    for &mnemonic in Mnemonic::PLAIN {
        names.add(mnemonic.stem(), mnemonic);
        if crate::asm::print::stem(mnemonic, false) != mnemonic.stem() {
            names.add(crate::asm::print::stem(mnemonic, false), mnemonic);
        }
    }
    for (condition, spellings) in SPELLINGS {
        for mnemonic in Mnemonic::testing(condition) {
            spellings.iter().for_each(|spelling| names.add([mnemonic.stem(), spelling].concat(), mnemonic));
        }
        names.equate(spellings.iter().map(|spelling| ["cmp", spelling, "xadd"].concat()).collect());
    }
    for &(name, mnemonics) in ALIASES {
        mnemonics.iter().for_each(|&mnemonic| names.add(name, mnemonic));
    }
    for (verb, predicates, mnemonics) in COMPARISONS {
        mnemonics.iter().for_each(|&mnemonic| names.add_comparisons(verb, predicates, mnemonic));
    }
    for (halves, number) in [("lqlq", 0), ("hqlq", 1), ("lqhq", 0x10), ("hqhq", 0x11)] {
        names.add_selecting(format!("pclmul{halves}dq"), Pclmulqdq, number);
        names.add_selecting(format!("vpclmul{halves}dq"), Vpclmulqdq, number);
    }
    names
});

impl Names {
    fn add(&mut self, name: impl Into<Cow<'static, str>>, mnemonic: Mnemonic) {
        self.0.entry(name.into()).or_default().push(Reading { mnemonic, suffix: "", selector: None });
    }

    /// Gives all of `synonyms` the meaning that one of them has.
    fn equate(&mut self, synonyms: Vec<String>) {
        let meaning = synonyms.iter().find_map(|name| self.0.get(&**name)).expect("one of them is known").clone();
        self.0.extend(synonyms.into_iter().map(|name| (name.into(), meaning.clone())));
    }

    /// A mnemonic of that name, such as `vpcmpeqd`, keeps it.
    fn add_selecting(&mut self, name: String, mnemonic: Mnemonic, selector: i64) {
        self.0.entry(name.into()).or_insert(smallvec![Reading { mnemonic, suffix: "", selector: Some(selector) }]);
    }

    fn add_comparisons(&mut self, verb: &str, predicates: &str, mnemonic: Mnemonic) {
        let lanes = &mnemonic.stem()[verb.len()..];
        for (spellings, number) in predicates.split(' ').zip(0..) {
            spellings
                .split('/')
                .for_each(|spelling| self.add_selecting([verb, spelling, lanes].concat(), mnemonic, number));
        }
    }
}

/// The meanings of `name`, with those that need the shortest suffix first.
pub(super) fn readings(name: &str, dialect: Dialect) -> Vec<Reading<'_>> {
    let longest = if dialect == Dialect::Intel { 0 } else { 2 };
    let splits = (0..=longest).filter_map(|length| name.split_at_checked(name.len().checked_sub(length)?));
    let splits = splits.filter(|(_, suffix)| suffix.bytes().all(|letter| b"bwlqstxyz".contains(&letter)));
    let with_suffix = |(stem, suffix)| {
        NAMES.0.get::<str>(stem).into_iter().flatten().map(move |&reading| Reading { suffix, ..reading })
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
        "rex" => 0x40,
        "rex64" => 0x48,
        _ => return name.strip_prefix("rex.").and_then(rex),
    })
}

/// The REX prefix with some of the bits `wrxb`.
fn rex(letters: &str) -> Option<u8> {
    letters.chars().try_fold(0x40, |prefix, letter| Some(prefix | 8 >> "wrxb".find(letter)?))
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
