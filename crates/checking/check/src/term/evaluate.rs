//! Evaluates terms under a model, and substitutes terms for others. Nothing here recurses, since terms can be very
//! deep.

use bezoar_ir::{Int, IntPredicate};
use bezoar_semantics::float::{Float, preferred_nan};
use bezoar_semantics::{Bits, FloatOp};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Kind, Term};

/// The value of a term whose operands have these values; `None` for an uninterpreted function or a choice.
pub(super) fn compute(kind: &Kind, width: u32, operands: &[&Int]) -> Option<Int> {
    Some(match *kind {
        Kind::Constant(ref value) => value.clone(),
        Kind::Uninterpreted(..) | Kind::Choice(_) => return None,
        Kind::Not => operands[0].not(),
        Kind::Binary(op) => operands[0].binary(op, operands[1]),
        Kind::Equal => operands[0].equals(operands[1]),
        Kind::Less { signed } => {
            operands[0].compare(if signed { IntPredicate::Slt } else { IntPredicate::Ult }, operands[1])
        }
        Kind::Select => operands[0].select(operands[1], operands[2]),
        Kind::Extract(low) => operands[0].extract(low, width),
        Kind::Concat => operands[0].concat(operands[1]),
        Kind::SignExtend => operands[0].fit(width, true),
        Kind::Count(what) => operands[0].count(what),
        Kind::Float(op, from) => {
            let bits = Bits::float(op, from, operands);
            let kind = if let FloatOp::Convert(to) = op { to } else { from };
            let is_float = !matches!(op, FloatOp::Less | FloatOp::Equal | FloatOp::Exponent | FloatOp::ToInt(_));
            if is_float && (Float { kind, bits: &bits }).is_nan().bit(0) { preferred_nan(kind) } else { bits }
        }
    })
}

/// The cone of influence of `roots`: the terms that they are made of, operands first. The walk stops at a term for
/// which `enters` is false.
pub fn cone<'t>(roots: impl IntoIterator<Item = Term<'t>>, enters: impl Fn(Term<'t>) -> bool) -> Vec<Term<'t>> {
    let mut pending = Vec::from_iter(roots);
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    while let Some(term) = pending.pop() {
        if enters(term) && seen.insert(term.id) {
            found.push(term);
            pending.extend(&term.operands);
        }
    }
    found.sort_unstable_by_key(|term| term.id);
    found
}

/// Rebuilds `terms`, which are a [`cone`], with the replacements that `replace` returns.
pub fn substitute<'t>(terms: &[Term<'t>], mut replace: impl FnMut(Term<'t>) -> Option<Term<'t>>) -> Substitution<'t> {
    let mut changed: FxHashMap<Term<'t>, Term<'t>> = FxHashMap::default();
    for &term in terms {
        let rebuilt = || {
            let operands: SmallVec<[_; 4]> =
                term.operands.iter().map(|operand| *changed.get(operand).unwrap_or(operand)).collect();
            (*operands != *term.operands).then(|| match term.kind {
                Kind::Binary(op) => operands[0].binary(op, &operands[1]),
                Kind::Equal => operands[0].equals(&operands[1]),
                Kind::Float(op, kind) => Bits::float(op, kind, &operands.iter().collect::<Vec<_>>()),
                _ => term.pool.make(term.kind.clone(), term.width, &operands),
            })
        };
        if let Some(new) = replace(term).or_else(rebuilt) {
            changed.insert(term, new);
        }
    }
    Substitution(changed)
}

pub struct Substitution<'t>(FxHashMap<Term<'t>, Term<'t>>);

impl<'t> Substitution<'t> {
    pub fn of(&self, term: Term<'t>) -> Term<'t> {
        self.0.get(&term).copied().unwrap_or(term)
    }
}

/// A value for every uninterpreted term and every choice. Those that were not set are made up when they are first asked
/// for.
pub struct Model<'t> {
    values: FxHashMap<Term<'t>, Int>,
    /// For each function and its arguments, the first term that applied it to them.
    applications: FxHashMap<(Kind, u32, Vec<Int>), Term<'t>>,
    invent: Box<dyn FnMut(Term<'t>) -> Int + 't>,
}

impl<'t> Model<'t> {
    pub fn new(invent: impl FnMut(Term<'t>) -> Int + 't) -> Self {
        Self { values: FxHashMap::default(), applications: FxHashMap::default(), invent: Box::new(invent) }
    }

    /// Evaluates `terms`, among which or before which all their operands have come.
    pub fn evaluate_all(&mut self, terms: &[Term<'t>]) {
        for &term in terms {
            let operands: SmallVec<[&Int; 3]> = term.operands.iter().map(|operand| &self.values[operand]).collect();
            let value = compute(&term.kind, term.width, &operands).unwrap_or_else(|| {
                if term.operands.is_empty() {
                    return (self.invent)(term);
                }
                let key = (term.kind.clone(), term.width, operands.into_iter().cloned().collect());
                let first = *self.applications.entry(key).or_insert(term);
                self.values.get(&first).cloned().unwrap_or_else(|| (self.invent)(term))
            });
            self.values.insert(term, value);
        }
    }

    pub fn value(&mut self, term: Term<'t>) -> &Int {
        if !self.values.contains_key(&term) {
            self.evaluate_all(&cone([term], |term| !self.values.contains_key(&term)));
        }
        &self.values[&term]
    }

    /// For a variable that no term has yet been evaluated with.
    pub fn set(&mut self, variable: Term<'t>, value: Int) {
        self.values.insert(variable, value);
    }

    pub fn holds(&mut self, condition: Term<'t>) -> bool {
        self.value(condition).bit(0)
    }

    /// The term that fixed the value of an uninterpreted function at the arguments that `term` has here.
    pub fn first_like(&mut self, term: Term<'t>) -> Term<'t> {
        let arguments = term.operands.iter().map(|&operand| self.value(operand).clone()).collect();
        self.applications.get(&(term.kind.clone(), term.width, arguments)).copied().unwrap_or(term)
    }
}
