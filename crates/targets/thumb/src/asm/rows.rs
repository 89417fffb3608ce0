//! The table, read into the form that the encoder, the printer and the parser use.

use std::sync::LazyLock;

use smallvec::SmallVec;

use crate::asm::table::{Form, TABLE};

/// What an operand is, and after `=` its letter in a syntax.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    Register = b'r',
    Single = b's',
    Double = b'd',
    Immediate = b'i',
    /// Sixteen bits, or half of an address.
    Half = b'w',
    /// A number without `#`.
    Number = b'n',
    /// The eight bits that stand for a float.
    Float = b'f',
    /// This and the next two are left out when they are zero.
    Shift = b'h',
    Scale = b'x',
    Offset = b'o',
    /// A bit for each register.
    List = b'l',
    /// The first register, above a byte with twice their number.
    Doubles = b'v',
    Barrier = b'b',
    Special = b'y',
    /// The first condition of an IT block, above its mask.
    Conditions = b'c',
    Target = b't',
}

impl Kind {
    fn lettered(letter: u8) -> Self {
        use Kind::*;
        let all = [
            Register, Single, Double, Immediate, Half, Number, Float, Shift, Scale, Offset, List, Doubles, Barrier,
            Special, Conditions, Target,
        ];
        all.into_iter().find(|&kind| kind as u8 == letter).expect("the table is well formed")
    }
}

/// What an encoding asks of an operand, or does to it, written after that operand's letter.
#[derive(Clone, Copy)]
pub enum Rule {
    /// `=a`: it is the same as another.
    Same(usize),
    /// `=13`
    Fixed(i32),
    /// `<a`: it is a copy of another, which the encoding has twice.
    Copy(usize),
    /// `/4`
    Scaled(i32),
    /// `~`: twelve bits stand for it.
    Modified,
    /// `w`: its bit 11 comes first.
    Wide,
    /// `-`
    Negative,
    /// `±`
    Signed,
    /// `>`
    Positive,
    /// `1`: one less is stored.
    Counted,
    /// `^14`: a list of low registers, and of this one, which takes the ninth bit.
    Low(u32),
    /// `!`: a list of one register.
    Only,
}

#[derive(Default)]
pub struct Row {
    pub flags: u8,
    pub is_wide: bool,
    pub bits: u32,
    /// Where each operand's bits go, and the lowest of a single-precision register.
    pub masks: [u32; 5],
    pub low_masks: [u32; 5],
    pub sets_flags: u32,
    pub is_positive: u32,
    pub rules: SmallVec<[(usize, Rule); 3]>,
}

pub struct Entry {
    pub form: Form,
    /// The mnemonic, and what follows its condition.
    pub stem: &'static str,
    pub suffix: &'static str,
    /// Each operand with the text before it, and then the text after the last.
    pub operands: SmallVec<[(&'static str, Kind); 5]>,
    pub end: &'static str,
    pub rows: Vec<Row>,
}

pub static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| TABLE.iter().map(entry).collect());

impl Form {
    pub(crate) fn entry(self) -> &'static Entry {
        &ENTRIES[self as usize]
    }

    pub fn kinds(self) -> impl Iterator<Item = Kind> {
        self.entry().operands.iter().map(|operand| operand.1)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|entry| entry.0)
    }
}

fn entry(&(form, mnemonic, syntax, rows): &(Form, &'static str, &'static str, &[&str])) -> Entry {
    let (mut operands, mut end) = (SmallVec::<[_; 5]>::new(), syntax);
    while let Some((before, after)) = end.split_once('%') {
        operands.push((before, Kind::lettered(after.as_bytes()[0])));
        end = &after[1..];
    }
    let (stem, suffix) = mnemonic.split_at(mnemonic.find('.').unwrap_or(mnemonic.len()));
    let rows = rows.iter().map(|text| row(text, &|index| operands[index].1 == Kind::Single)).collect();
    Entry { form, stem, suffix, operands, end, rows }
}

fn row(text: &str, is_single: &dyn Fn(usize) -> bool) -> Row {
    let (pattern, rules) = text[2..].split_once('|').expect("the table is well formed");
    let mut row = Row {
        flags: text.as_bytes()[0],
        is_wide: pattern.len() > 16,
        rules: rules.split_whitespace().map(rule).collect(),
        ..Row::default()
    };
    for (bit, letter) in pattern.bytes().filter(|&letter| letter != b' ').rev().enumerate() {
        *match letter {
            b'1' => &mut row.bits,
            b'S' => &mut row.sets_flags,
            b'U' => &mut row.is_positive,
            b'a'..=b'e' => &mut row.masks[usize::from(letter - b'a')],
            b'A'..=b'E' if is_single(usize::from(letter - b'A')) => &mut row.low_masks[usize::from(letter - b'A')],
            _ => continue,
        } |= 1 << bit;
    }
    row
}

fn rule(text: &str) -> (usize, Rule) {
    let index = |letter: &str| usize::from(letter.as_bytes()[0] - b'a');
    let mut rest = text[1..].chars();
    let rule = match (rest.next(), rest.as_str().parse::<i32>()) {
        (Some('='), Ok(number)) => Rule::Fixed(number),
        (Some('='), _) => Rule::Same(index(rest.as_str())),
        (Some('<'), _) => Rule::Copy(index(rest.as_str())),
        (Some('/'), Ok(scale)) => Rule::Scaled(scale),
        (Some('^'), Ok(register)) => Rule::Low(register as u32),
        (Some('~'), _) => Rule::Modified,
        (Some('w'), _) => Rule::Wide,
        (Some('-'), _) => Rule::Negative,
        (Some('±'), _) => Rule::Signed,
        (Some('>'), _) => Rule::Positive,
        (Some('1'), _) => Rule::Counted,
        _ => Rule::Only,
    };
    (index(text), rule)
}

pub const BARRIERS: [(&str, i32); 8] =
    [("sy", 15), ("st", 14), ("ish", 11), ("ishst", 10), ("nsh", 7), ("nshst", 6), ("osh", 3), ("oshst", 2)];

/// Those of Cortex-M.
pub const SPECIAL_REGISTERS: [(&str, i32); 9] = [
    ("xpsr", 3),
    ("ipsr", 5),
    ("msp", 8),
    ("psp", 9),
    ("primask", 16),
    ("basepri", 17),
    ("basepri_max", 18),
    ("faultmask", 19),
    ("control", 20),
];
