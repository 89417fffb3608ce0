//! Type inference by unification: which terms of a rule must have the same type, and what sort of type that is.

use std::collections::BTreeMap;

use crate::operators::Typing;
use crate::rule::{Class, Kind, Rule, Term};

pub(crate) fn infer(rule: &mut Rule) -> Result<(), String> {
    let mut inference = Inference { binds: true, ..Inference::default() };
    let root = inference.term(&mut rule.pattern)?;
    inference.binds = false;
    for (name, term) in &mut rule.conditions {
        let class = inference.term(term)?;
        match name {
            _ if !term.is_constant() => return Err("a condition must be a constant expression".into()),
            Some(name) => _ = inference.names.insert(name.clone(), class),
            None => inference.require(class, Class::Boolean)?,
        }
    }
    let result = inference.term(&mut rule.result)?;
    inference.unify(root, result)?;
    let conditions = rule.conditions.iter_mut().map(|(_, term)| term);
    conditions.chain([&mut rule.pattern, &mut rule.result]).for_each(|term| inference.settle(term));
    rule.classes = inference.classes;
    Ok(())
}

/// A union-find structure over classes.
#[derive(Default)]
struct Inference {
    parents: Vec<usize>,
    classes: Vec<Class>,
    names: BTreeMap<String, usize>,
    /// Whether new names may appear.
    binds: bool,
}

impl Inference {
    fn root(&self, class: usize) -> usize {
        if self.parents[class] == class { class } else { self.root(self.parents[class]) }
    }

    fn require(&mut self, class: usize, required: Class) -> Result<(), String> {
        let root = self.root(class);
        let (weaker, stronger) = (self.classes[root].min(required), self.classes[root].max(required));
        if stronger == Class::Float && !matches!(weaker, Class::Any | Class::Float) {
            return Err("floats and integers are mixed".into());
        }
        self.classes[root] = stronger;
        Ok(())
    }

    fn unify(&mut self, first: usize, second: usize) -> Result<(), String> {
        let (first, second) = (self.root(first), self.root(second));
        self.parents[second] = first;
        self.require(first, self.classes[second])
    }

    fn name(&mut self, name: &str, class: usize) -> Result<(), String> {
        if !self.binds && !self.names.contains_key(name) {
            return Err(format!("the pattern does not bind `{name}`"));
        }
        let known = *self.names.entry(name.to_owned()).or_insert(class);
        self.unify(known, class)
    }

    fn term(&mut self, term: &mut Term) -> Result<usize, String> {
        let class = self.parents.len();
        self.parents.push(class);
        self.classes.push(match term.kind {
            Kind::Value(_) | Kind::Poison | Kind::Apply(_) => Class::Any,
            Kind::Integer(0) => Class::IntegerOrPointer,
            Kind::Constant(_) | Kind::Integer(_) | Kind::SignedMin | Kind::SignedMax => Class::Integer,
            Kind::Boolean(_) => Class::Boolean,
            Kind::Float(_) => Class::Float,
        });
        term.class = class;
        match &mut term.kind {
            Kind::Value(name) | Kind::Constant(name) => self.name(name, class)?,
            Kind::Apply(apply) => {
                let operands: Result<Vec<_>, _> = apply.operands.iter_mut().map(|it| self.term(it)).collect();
                self.constrain(apply.operator.typing, class, &operands?)?;
                apply.alias.iter().try_for_each(|alias| self.name(alias, class))?;
            }
            _ => {}
        }
        Ok(class)
    }

    fn constrain(&mut self, typing: Typing, result: usize, operands: &[usize]) -> Result<(), String> {
        let (of_result, of_first) = match typing {
            Typing::Integer | Typing::Order | Typing::Widen | Typing::Narrow => (Class::Integer, Class::Integer),
            Typing::Float => (Class::Float, Class::Float),
            Typing::Compare => (Class::Boolean, Class::IntegerOrPointer),
            Typing::Select => (Class::Any, Class::Boolean),
            Typing::Test => (Class::Boolean, Class::Integer),
            Typing::Measure => (Class::Integer, Class::Integer),
        };
        self.require(result, of_result)?;
        self.require(operands[0], of_first)?;
        let (leader, followers) = match typing {
            Typing::Integer | Typing::Float => (result, operands),
            Typing::Select => (result, &operands[1..]),
            _ => (operands[0], operands),
        };
        followers.iter().try_for_each(|&follower| self.unify(leader, follower))
    }

    fn settle(&self, term: &mut Term) {
        term.class = self.root(term.class);
        if let Kind::Apply(apply) = &mut term.kind {
            apply.operands.iter_mut().for_each(|operand| self.settle(operand));
        }
    }
}
