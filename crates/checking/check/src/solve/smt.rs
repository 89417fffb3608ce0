//! Writes a query as an SMT-LIB script, and reads the model in a solver's answer.

use std::fmt::Write;

use bezoar_ir::{BinaryOp, Int};
use bezoar_semantics::{Bits, Count};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::stop::{Result, Stop};
use crate::term::{Kind, Model, Term, cone, float};

pub struct Script<'t> {
    pub text: String,
    /// What follows the text, to ask for a model.
    pub request: String,
    /// The terms whose values it asks for, in order.
    asked: Vec<Term<'t>>,
}

impl<'t> Script<'t> {
    /// Floats are lowered to integer operations, so any solver for `QF_UFBV` will do.
    pub fn new(condition: Term<'t>) -> Self {
        let mut text = "(set-option :produce-models true)\n(set-logic QF_UFBV)\n".to_owned();
        let mut asked = Vec::new();
        let (mut written, mut declared) = (FxHashSet::default(), FxHashSet::default());
        let mut pending = cone([condition], |_| true);
        pending.reverse();
        while let Some(term) = pending.pop() {
            let lowering = lowered(term);
            let parts = cone(lowering, |part| !written.contains(&part));
            if !parts.is_empty() {
                pending.extend([term].into_iter().chain(parts.into_iter().rev()));
            } else if written.insert(term) {
                let body =
                    lowering.map(|same| format!("t{}", same.id)).or_else(|| operation(term)).unwrap_or_else(|| {
                        asked.push(term);
                        application(term, &mut declared, &mut text)
                    });
                _ = writeln!(text, "(define-fun t{} () (_ BitVec {}) {body})", term.id, term.width);
            }
        }
        _ = writeln!(text, "(assert (= t{} #b1))\n(check-sat)", condition.id);
        let names: Vec<String> = asked.iter().chain([&condition]).map(|term| format!("t{}", term.id)).collect();
        Self { text, request: format!("(get-value ({}))\n", names.join(" ")), asked }
    }

    pub fn model(&self, answer: &str) -> Result<Option<Model<'t>>> {
        let words = answer.split(|next: char| next.is_whitespace() || "()".contains(next));
        match words.clone().find(|word| !word.is_empty()) {
            Some("unsat") => Ok(None),
            Some("sat") => {
                let values = self.asked.iter().zip(words.filter(|word| word.starts_with('#')));
                let values: FxHashMap<_, _> = values.map(|(&term, word)| (term, number(word, term.width))).collect();
                Ok(Some(super::completed(values)))
            }
            _ => Err(Stop::Unsupported(format!("the solver answered `{}`", answer.lines().next().unwrap_or_default()))),
        }
    }
}

fn number(word: &str, width: u32) -> Int {
    let digit_width = if word.starts_with("#x") { 4 } else { 1 };
    let digits = word.chars().skip(2).filter_map(|digit| digit.to_digit(16));
    digits.fold(Int::zero(width), |high, digit| high.shl(digit_width).or(&Int::new(width, digit.into())))
}

/// The same from simpler operations, for those that SMT-LIB lacks.
fn lowered(term: Term<'_>) -> Option<Term<'_>> {
    let bit = |place: u32| term.operands[0].extract(place, 1);
    let first_one = |place_of: &dyn Fn(u32) -> u32| {
        (0..term.width).rfold(term.number(term.width.into()), |later, count| {
            bit(place_of(count)).pick(term.number(count.into()), later)
        })
    };
    match term.kind {
        Kind::Float(op, kind) => float::lower(op, kind, &term.operands),
        Kind::Count(Count::Ones) => {
            (0..term.width).map(|place| bit(place).fit(term.width, false)).reduce(|sum, next| sum + next)
        }
        Kind::Count(Count::TrailingZeros) => Some(first_one(&|count| count)),
        Kind::Count(Count::LeadingZeros) => Some(first_one(&|count| term.width - 1 - count)),
        _ => None,
    }
}

fn operands(term: Term<'_>) -> String {
    term.operands.iter().map(|operand| format!("t{}", operand.id)).collect::<Vec<_>>().join(" ")
}

fn operation(term: Term<'_>) -> Option<String> {
    let test = |name: &str| format!("(ite ({name} {}) #b1 #b0)", operands(term));
    let head = match (&term.kind, &*term.operands) {
        (Kind::Constant(value), _) => return Some(format!("(_ bv{} {})", value.to_unsigned(), term.width)),
        (Kind::Equal, _) => return Some(test("=")),
        (&Kind::Less { signed }, _) => return Some(test(if signed { "bvslt" } else { "bvult" })),
        (Kind::Select, [condition, a, b]) => {
            return Some(format!("(ite (= t{} #b1) t{} t{})", condition.id, a.id, b.id));
        }
        (Kind::Not, _) => "bvnot".to_owned(),
        (Kind::Binary(op), _) => format!("bv{}", BinaryOp::keyword(*op)),
        (Kind::Extract(low), _) => format!("(_ extract {} {low})", low + term.width - 1),
        (Kind::Concat, _) => "concat".to_owned(),
        (Kind::SignExtend, [narrow]) => format!("(_ sign_extend {})", term.width - narrow.width),
        _ => return None,
    };
    Some(format!("({head} {})", operands(term)))
}

/// Declares the function, unless that has been done.
fn application(term: Term<'_>, declared: &mut FxHashSet<String>, text: &mut String) -> String {
    let widths: Vec<u32> = term.operands.iter().map(|operand| operand.width).collect();
    let name = match &term.kind {
        Kind::Uninterpreted(name, number) => format!("|{name} {number} {widths:?} {}|", term.width),
        Kind::Float(op, kind) => format!("|{op:?} {kind} {widths:?}|"),
        _ => format!("choice{}", term.id),
    };
    if declared.insert(name.clone()) {
        let sorts: String = widths.iter().map(|width| format!("(_ BitVec {width})")).collect();
        _ = writeln!(text, "(declare-fun {name} ({sorts}) (_ BitVec {}))", term.width);
    }
    if widths.is_empty() { name } else { format!("({name} {})", operands(term)) }
}
