//! The syntax tree of a rule.

use crate::operators::{Operator, Role};

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    pub(crate) pattern: Term,
    /// Each is a test, or with a name a definition.
    pub(crate) conditions: Vec<(Option<String>, Term)>,
    pub(crate) result: Term,
    pub(crate) classes: Vec<Class>,
}

/// A sort of type. Each of the first four is a special case of the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    Any,
    IntegerOrPointer,
    Integer,
    Boolean,
    Float,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Term {
    pub kind: Kind,
    /// An index into [`Rule::classes`]. Terms of one class have one type.
    pub class: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Value(String),
    Constant(String),
    Integer(i64),
    Boolean(bool),
    Float(f64),
    SignedMin,
    SignedMax,
    Poison,
    Apply(Box<Apply>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Apply {
    pub operator: &'static Operator,
    pub predicate: Option<Predicate>,
    pub flags: Vec<Flag>,
    pub operands: Vec<Term>,
    pub has_one_use: bool,
    pub alias: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Predicate {
    /// A predicate, or in capitals a variable.
    pub name: String,
    pub transform: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Flag {
    pub name: &'static str,
    pub is_optional: bool,
}

impl Predicate {
    pub fn is_variable(&self) -> bool {
        self.name.starts_with(char::is_uppercase)
    }
}

impl Term {
    pub fn new(kind: Kind) -> Self {
        Self { kind, class: 0 }
    }

    pub fn as_apply(&self) -> Option<&Apply> {
        if let Kind::Apply(apply) = &self.kind { Some(apply) } else { None }
    }

    /// Whether the matcher can work the term out without making an instruction.
    pub fn is_constant(&self) -> bool {
        match &self.kind {
            Kind::Value(_) => false,
            Kind::Apply(apply) => apply.operator.role == Role::Query || apply.operands.iter().all(Self::is_constant),
            _ => true,
        }
    }

    /// The term and all within it, the outermost first.
    pub fn parts(&self) -> Vec<&Self> {
        let operands = self.as_apply().into_iter().flat_map(|apply| &apply.operands);
        std::iter::once(self).chain(operands.flat_map(Self::parts)).collect()
    }

    pub fn applications(&self) -> impl Iterator<Item = &Apply> {
        self.parts().into_iter().filter_map(Self::as_apply)
    }
}

impl Rule {
    /// Whether the result needs a new instruction.
    pub(crate) fn builds(&self) -> bool {
        self.result.as_apply().is_some() && !self.result.is_constant()
    }

    /// The conditions and the result.
    pub(crate) fn computed(&self) -> impl Iterator<Item = &Term> {
        self.conditions.iter().map(|(_, term)| term).chain([&self.result])
    }
}
