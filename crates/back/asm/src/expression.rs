//! Values that are known only once the file is laid out or linked.

use crate::Symbol;

/// A nameless place, meaningful only in the unit that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub(crate) u32);

impl Label {
    /// The label `index` places after this one, in a run made by [`Unit::new_labels`](crate::Unit::new_labels).
    #[inline]
    pub fn nth(self, index: u32) -> Label {
        Label(self.0 + index)
    }
}

/// Something that has an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Symbol(Symbol),
    Label(Label),
}

/// What the linker is to supply in place of a target's address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Modifier {
    #[default]
    None,
    /// Its entry in the procedure linkage table.
    Plt,
    /// The offset of its entry in the global offset table.
    Got,
    /// Its distance from the global offset table.
    GotOff,
    /// Its entry in the global offset table, relative to the program counter.
    GotPcRel,
    /// Its offset from the thread pointer.
    TpOff,
    /// The table entry that holds its offset from the thread pointer.
    GotTpOff,
    /// The argument for `__tls_get_addr` that yields its address.
    TlsGd,
    /// The argument for `__tls_get_addr` that yields its module's block.
    TlsLd,
    /// Its offset in its module's thread-local block.
    DtpOff,
    /// Its descriptor, whose function yields its offset from the thread pointer.
    TlsDesc,
    /// Nothing, but that this is the call of that function.
    TlsCall,
    /// The distance of its entry in the procedure linkage table from the global offset table.
    PltOff,
    /// Its size.
    Size,
    /// Its distance in 31 bits, as ARM's unwind tables have it.
    Offset31,
    /// What an ARM platform wants for the description of a type in an exception table.
    TypeInformation,
    /// Nothing, but that it be linked in.
    Dependence,
}

impl Modifier {
    /// How each modifier is written after `@`.
    pub(crate) const SPELLINGS: [(Modifier, &str); 13] = [
        (Self::Plt, "PLT"),
        (Self::Got, "GOT"),
        (Self::GotOff, "GOTOFF"),
        (Self::GotPcRel, "GOTPCREL"),
        (Self::TpOff, "TPOFF"),
        (Self::GotTpOff, "GOTTPOFF"),
        (Self::TlsGd, "TLSGD"),
        (Self::TlsLd, "TLSLD"),
        (Self::DtpOff, "DTPOFF"),
        (Self::TlsDesc, "TLSDESC"),
        (Self::TlsCall, "TLSCALL"),
        (Self::PltOff, "PLTOFF"),
        (Self::Size, "SIZE"),
    ];

    /// How it is written between parentheses, in ARM's style.
    pub(crate) fn arm_spelling(self) -> Option<&'static str> {
        match self {
            Self::None | Self::Plt => None,
            Self::DtpOff => Some("TLSLDO"),
            Self::TypeInformation => Some("TARGET2"),
            _ => self.spelling(),
        }
    }

    pub(crate) fn spelling(self) -> Option<&'static str> {
        Self::SPELLINGS.iter().find(|entry| entry.0 == self).map(|entry| entry.1)
    }

    pub(crate) fn is_thread_local(self) -> bool {
        matches!(self, Self::TpOff | Self::GotTpOff | Self::TlsGd | Self::TlsLd | Self::DtpOff | Self::TlsDesc)
    }
}

/// A target with a modifier, such as `puts@PLT`. Symbols and labels convert to it with `into()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    pub target: Target,
    pub modifier: Modifier,
}

impl Reference {
    pub fn new(target: impl Into<Target>, modifier: Modifier) -> Self {
        Self { target: target.into(), modifier }
    }
}

/// `reference - base + addend`. Integers, symbols, labels and references convert to it with `into()`.
///
/// The base must lie in the section of the reference, or in the section that holds the value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Expression {
    pub reference: Option<Reference>,
    pub base: Option<Target>,
    pub addend: i64,
}

impl Expression {
    pub fn plus(self, addend: i64) -> Self {
        Self { addend: self.addend.wrapping_add(addend), ..self }
    }

    pub fn minus(self, base: impl Into<Target>) -> Self {
        Self { base: Some(base.into()), ..self }
    }

    /// The value, if it involves no address.
    pub fn constant(&self) -> Option<i64> {
        (self.reference.is_none() && self.base.is_none()).then_some(self.addend)
    }

    /// The sum, unless it would add two addresses or subtract two.
    pub(crate) fn checked_add(self, other: Self) -> Option<Self> {
        let fits = self.reference.and(other.reference).is_none() && self.base.and(other.base).is_none();
        let addend = self.addend.wrapping_add(other.addend);
        fits.then_some(Self { reference: self.reference.or(other.reference), base: self.base.or(other.base), addend })
    }
}

impl From<Symbol> for Target {
    fn from(symbol: Symbol) -> Self {
        Self::Symbol(symbol)
    }
}

impl From<Label> for Target {
    fn from(label: Label) -> Self {
        Self::Label(label)
    }
}

impl<T: Into<Target>> From<T> for Reference {
    fn from(target: T) -> Self {
        Self::new(target, Modifier::None)
    }
}

impl<T: Into<Reference>> From<T> for Expression {
    fn from(reference: T) -> Self {
        Self { reference: Some(reference.into()), base: None, addend: 0 }
    }
}

impl From<i64> for Expression {
    fn from(addend: i64) -> Self {
        Self { addend, ..Self::default() }
    }
}
