//! The records and strings of `.BTF`, and names that the kernel takes.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

/// The longest name that all kernels take.
const MAX_NAME: usize = 127;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Integer = 1,
    Pointer,
    Array,
    Struct,
    Union,
    Enumeration,
    Forward,
    Typedef,
    Volatile,
    Constant,
    Restrict,
    Function,
    Prototype,
    Variable,
    Section,
    Float,
    DeclarationTag,
    TypeTag,
    WideEnumeration,
}

#[derive(Clone, Default)]
pub struct Record {
    pub kind: Kind,
    pub name: u32,
    /// The number of members, or a function's linkage.
    pub count: usize,
    pub flag: bool,
    /// A size, or another type.
    pub value: u32,
    pub rest: Vec<u32>,
}

impl Record {
    pub fn new(kind: Kind, name: u32, value: u32) -> Self {
        Self { kind, name, value, ..Self::default() }
    }

    pub fn header(&self) -> [u32; 3] {
        [self.name, u32::from(self.flag) << 31 | (self.kind as u32) << 24 | self.count as u32, self.value]
    }
}

pub struct Table {
    /// The type with number 1 comes first; 0 is `void`.
    pub records: Vec<Record>,
    pub strings: Vec<u8>,
    offsets: FxHashMap<Vec<u8>, u32>,
}

impl Table {
    pub fn new() -> Self {
        Self { records: Vec::new(), strings: vec![0], offsets: [(Vec::new(), 0)].into_iter().collect() }
    }

    pub fn add(&mut self, record: Record) -> u32 {
        self.records.push(record);
        self.records.len() as u32
    }

    pub fn string(&mut self, text: &[u8]) -> u32 {
        *self.offsets.entry(text.into()).or_insert_with(|| {
            let offset = self.strings.len() as u32;
            self.strings.extend(text.iter().filter(|&&byte| byte != 0).chain(&[0]));
            offset
        })
    }

    /// Spells what C would not allow in a name as `_HEX_`, and ends a long one with a hash.
    pub fn identifier(&mut self, name: &[u8]) -> u32 {
        let spell = |(index, &byte): (usize, &u8)| match byte {
            b'0'..=b'9' if index == 0 => format!("_{byte:X}_"),
            _ if byte.is_ascii_alphanumeric() || b"_.".contains(&byte) => char::from(byte).into(),
            _ => format!("_{byte:X}_"),
        };
        let mut spelled: String = name.iter().enumerate().map(spell).collect();
        if spelled.len() > MAX_NAME {
            let mut hasher = FxHasher::default();
            name.hash(&mut hasher);
            spelled = format!("{}_{:016x}", &spelled[..MAX_NAME - 17], hasher.finish());
        }
        self.string(spelled.as_bytes())
    }
}
