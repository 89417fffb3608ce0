//! A compile unit's entries and their attributes, in two flat tables, and their encoding in `.debug_info`.

use bezoar_asm::{Expression, Symbol};
use bezoar_ir::{Id, Table, id};
use gimli::constants::*;
use rustc_hash::FxHashMap;

use super::buffer::{Buffer, DebugSection, Encoding, Link, OFFSET_SIZE};

id! {
    pub struct Entry;
}

id! {
    struct Attribute;
}

#[derive(Clone, Copy)]
pub(super) enum Value {
    Flag,
    Unsigned(u64),
    Signed(i64),
    /// A string that is stored in place, padded with zeros.
    ShortString([u8; 8]),
    /// An index among the unit's strings.
    String(u32),
    Reference(Entry),
    Offset(DebugSection, u32),
    Address(Symbol, u32),
    NullAddress,
    /// Indices from [`Tree::store`].
    Expression(u32),
    Block(u32),
}

impl Value {
    #[inline]
    fn form(self, version: u16) -> DwForm {
        match self {
            Self::Flag if version < 4 => DW_FORM_flag,
            Self::Offset(..) if version < 4 => DW_FORM_data4,
            Self::Expression(_) if version < 4 => DW_FORM_block,
            Self::Flag => DW_FORM_flag_present,
            Self::Unsigned(_) => DW_FORM_udata,
            Self::Signed(_) => DW_FORM_sdata,
            Self::ShortString(_) => DW_FORM_string,
            Self::String(_) => DW_FORM_strp,
            Self::Reference(_) => DW_FORM_ref4,
            Self::Offset(..) => DW_FORM_sec_offset,
            Self::Address(..) | Self::NullAddress => DW_FORM_addr,
            Self::Expression(_) => DW_FORM_exprloc,
            Self::Block(_) => DW_FORM_block,
        }
    }
}

struct EntryData {
    tag: DwTag,
    /// A Bloom filter of the names of its attributes.
    names: u64,
    last_attribute: Option<Attribute>,
    /// The first and the last.
    children: Option<(Entry, Entry)>,
    next_sibling: Option<Entry>,
}

impl EntryData {
    fn new(tag: DwTag) -> Self {
        Self { tag, names: 0, last_attribute: None, children: None, next_sibling: None }
    }
}

struct AttributeData {
    name: DwAt,
    value: Value,
    previous: Option<Attribute>,
}

pub(super) struct Tree {
    entries: Table<Entry, EntryData>,
    attributes: Table<Attribute, AttributeData>,
    blocks: Vec<Buffer>,
}

impl Tree {
    /// Has only its root, and room for about `entry_count` entries.
    pub fn new(entry_count: usize) -> Self {
        let mut tree = Self { entries: Table::default(), attributes: Table::default(), blocks: Vec::new() };
        tree.entries.reserve(entry_count);
        tree.attributes.reserve(5 * entry_count);
        tree.entries.push(EntryData::new(DW_TAG_compile_unit));
        tree
    }

    pub fn root() -> Entry {
        Entry::new(0)
    }

    pub fn tag(&self, entry: Entry) -> DwTag {
        self.entries[entry].tag
    }

    pub fn add(&mut self, parent: Entry, tag: DwTag) -> Entry {
        let entry = self.entries.push(EntryData::new(tag));
        let siblings = self.entries[parent].children;
        self.entries[parent].children = Some((siblings.map_or(entry, |(first, _)| first), entry));
        if let Some((_, last)) = siblings {
            self.entries[last].next_sibling = Some(entry);
        }
        entry
    }

    /// Adds an attribute, or changes the one of that name.
    #[inline]
    pub fn set(&mut self, entry: Entry, name: DwAt, value: Value) {
        let bit = 1 << (name.0 % 64);
        if self.entries[entry].names & bit != 0
            && let Some(known) = self.find(entry, name)
        {
            self.attributes[known].value = value;
            return;
        }
        let data = &mut self.entries[entry];
        data.names |= bit;
        data.last_attribute = Some(self.attributes.push(AttributeData { name, value, previous: data.last_attribute }));
    }

    fn find(&self, entry: Entry, name: DwAt) -> Option<Attribute> {
        self.attributes_backwards(entry).find(|&attribute| self.attributes[attribute].name == name)
    }

    #[inline]
    fn attributes_backwards(&self, entry: Entry) -> impl Iterator<Item = Attribute> {
        std::iter::successors(self.entries[entry].last_attribute, |&attribute| self.attributes[attribute].previous)
    }

    /// Keeps the contents of an expression or a block, and gives their index.
    pub fn store(&mut self, contents: Buffer) -> u32 {
        self.blocks.push(contents);
        self.blocks.len() as u32 - 1
    }

    /// The unit's parts of `.debug_info` and `.debug_abbrev`.
    pub fn encode(&self, encoding: Encoding) -> (Buffer, Buffer) {
        let mut encoder = Encoder {
            tree: self,
            encoding,
            out: Buffer::new(encoding),
            abbreviations: Abbreviations::default(),
            offsets: Table::filled(0, self.entries.len()),
            references: Vec::with_capacity(self.entries.len()),
            values: Vec::new(),
        };
        encoder.out.bytes.reserve(4 * self.attributes.len());
        encoder.out.links.reserve(self.entries.len());
        encoder.unit();
        encoder.abbreviations.out.byte(0);
        (encoder.out, encoder.abbreviations.out)
    }
}

/// Numbers the distinct shapes of entries, in the order of their first use.
#[derive(Default)]
struct Abbreviations {
    out: Buffer,
    codes: FxHashMap<Vec<u16>, u64>,
    /// The current entry's tag, whether it has children, and then the name and form of each attribute.
    shape: Vec<u16>,
}

impl Abbreviations {
    #[inline]
    fn code(&mut self) -> u64 {
        if let Some(&code) = self.codes.get(&self.shape) {
            return code;
        }
        let code = self.codes.len() as u64 + 1;
        self.codes.insert(self.shape.clone(), code);
        self.out.unsigned(code);
        self.shape.iter().chain(&[0, 0]).for_each(|&number| self.out.unsigned(number.into()));
        code
    }
}

struct Encoder<'a> {
    tree: &'a Tree,
    encoding: Encoding,
    out: Buffer,
    abbreviations: Abbreviations,
    offsets: Table<Entry, u32>,
    /// The placeholders that are to hold the offsets of entries.
    references: Vec<(u32, Entry)>,
    /// The current entry's attributes, the last first.
    values: Vec<&'a AttributeData>,
}

impl Encoder<'_> {
    fn unit(&mut self) {
        let length = self.out.placeholder();
        self.header();
        // For each open list of children, the one to write next.
        let mut open = Vec::from_iter(self.entry(Tree::root()).map(Some));
        while let Some(next) = open.last_mut() {
            let Some(entry) = *next else {
                self.out.byte(0);
                open.pop();
                continue;
            };
            *next = self.tree.entries[entry].next_sibling;
            if let Some(child) = self.entry(entry) {
                open.push(Some(child));
            }
        }
        self.references.iter().for_each(|&(placeholder, entry)| self.out.patch(placeholder, self.offsets[entry]));
        self.out.patch_length(length);
    }

    fn header(&mut self) {
        let Encoding { version, address_size, .. } = self.encoding;
        self.out.integer(2, version.into());
        if version >= 5 {
            self.out.bytes.extend([DW_UT_compile.0, address_size]);
        }
        self.out.link(OFFSET_SIZE, Link::Offset(DebugSection::Abbreviations, 0));
        if version < 5 {
            self.out.byte(address_size);
        }
    }

    /// Returns the first child.
    fn entry(&mut self, entry: Entry) -> Option<Entry> {
        let (tree, shape) = (self.tree, &mut self.abbreviations.shape);
        let EntryData { tag, children, .. } = tree.entries[entry];
        for attribute in tree.attributes_backwards(entry) {
            self.values.push(&tree.attributes[attribute]);
        }
        shape.clear();
        shape.extend_from_slice(&[tag.0, children.is_some().into()]);
        for attribute in self.values.iter().rev() {
            shape.extend_from_slice(&[attribute.name.0, attribute.value.form(self.encoding.version).0]);
        }
        self.offsets[entry] = self.out.offset();
        self.out.unsigned(self.abbreviations.code());
        while let Some(attribute) = self.values.pop() {
            self.value(attribute.value);
        }
        children.map(|(first, _)| first)
    }

    #[inline]
    fn value(&mut self, value: Value) {
        let (out, Encoding { version, address_size, .. }) = (&mut self.out, self.encoding);
        match value {
            Value::Flag if version < 4 => out.byte(1),
            Value::Flag => {}
            Value::Unsigned(number) => out.unsigned(number),
            Value::Signed(number) => out.signed(number),
            Value::ShortString(bytes) => {
                let padding = u64::from_le_bytes(bytes).leading_zeros() as usize / 8;
                out.bytes.extend_from_slice(&bytes);
                out.bytes.truncate(out.bytes.len() + 1 - padding);
            }
            Value::String(index) => out.link(OFFSET_SIZE, Link::String(index)),
            Value::Reference(entry) => self.references.push((out.placeholder(), entry)),
            Value::Offset(section, offset) => out.link(OFFSET_SIZE, Link::Offset(section, offset)),
            Value::Address(symbol, offset) => {
                out.link(address_size, Link::Address(Expression::from(symbol).plus(offset.into())))
            }
            Value::NullAddress => out.integer(address_size, 0),
            Value::Expression(index) | Value::Block(index) => {
                let contents = &self.tree.blocks[index as usize];
                out.unsigned(contents.offset().into());
                out.append(contents);
            }
        }
    }
}
