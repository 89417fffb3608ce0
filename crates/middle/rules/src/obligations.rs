//! The proof obligations of a rule: modules whose `@tgt` has to refine their `@src`. The approach is that of Alive
//! (Lopes, Menendez, Nagarakatte and Regehr, 2015), except that the obligations are ordinary IR for the refinement
//! checker.
//!
//! There is one module for each choice of types, predicates and optional flags. Each constant becomes a `noundef`
//! parameter. So does the result of a query such as `zeros(x)`, which is assumed to be true of `x` and nothing more.
//! The rule's conditions are assumed too.

use std::collections::{BTreeMap, BTreeSet};

use crate::operators::{Role, Typing, predicates_of, transformed};
use crate::rule::{Apply, Class, Kind, Rule, Term};

/// The modules for all integer types of the given `widths` that the rule can have, and for pointers and floats.
pub fn obligations(rule: &Rule, widths: &[u32]) -> Vec<String> {
    let matched: BTreeSet<usize> = rule.pattern.parts().iter().map(|term| term.class).collect();
    let types = |&class: &usize| {
        let integers = widths.iter().map(|width| format!("i{width}"));
        match rule.classes[class] {
            Class::Boolean => vec!["i1".to_owned()],
            Class::Integer => integers.collect(),
            Class::IntegerOrPointer | Class::Any => integers.chain(["ptr".to_owned()]).collect(),
            Class::Float => vec!["half".to_owned(), "float".to_owned()],
        }
    };
    let predicates = rule.pattern.applications().filter_map(|apply| apply.predicate.as_ref());
    let variables: BTreeSet<&str> = predicates.filter(|it| it.is_variable()).map(|it| &*it.name).collect();
    let flags = rule.pattern.applications().flat_map(|apply| &apply.flags).filter(|flag| flag.is_optional).count();
    let mut modules = Vec::new();
    for types in product(matched.iter().map(types)) {
        for predicates in product(variables.iter().map(|name| predicates_of(name))) {
            for flags in product((0..flags).map(|_| vec![false, true])) {
                let types = matched.iter().copied().zip(types.clone()).collect();
                let predicates = variables.iter().copied().zip(predicates.iter().copied()).collect();
                let instance = Instance {
                    rule,
                    types,
                    predicates,
                    flags,
                    absent_flags: BTreeSet::new(),
                    parameters: Vec::new(),
                    lines: Vec::new(),
                    names: BTreeMap::new(),
                };
                modules.extend(instance.module());
            }
        }
    }
    modules
}

fn product<T: Clone>(choices: impl Iterator<Item = Vec<T>>) -> Vec<Vec<T>> {
    choices.fold(vec![Vec::new()], |rows, choice| {
        rows.iter().flat_map(|row| choice.iter().map(|it| [&row[..], std::slice::from_ref(it)].concat())).collect()
    })
}

struct Instance<'a> {
    rule: &'a Rule,
    types: BTreeMap<usize, String>,
    predicates: BTreeMap<&'a str, &'static str>,
    /// Whether each of the pattern's optional flags that is still to be written is there.
    flags: Vec<bool>,
    absent_flags: BTreeSet<&'static str>,
    parameters: Vec<String>,
    lines: Vec<String>,
    names: BTreeMap<String, String>,
}

impl Instance<'_> {
    /// `None` if a cast goes the wrong way at these types.
    fn module(mut self) -> Option<String> {
        let rule = self.rule;
        if !rule.computed().chain([&rule.pattern]).flat_map(Term::parts).all(|term| self.is_well_typed(term)) {
            return None;
        }
        let source = self.term(&rule.pattern);
        for (name, term) in &rule.conditions {
            let value = self.term(term);
            match name {
                Some(name) => _ = self.names.insert(name.clone(), value),
                None => self.assume(&value),
            }
        }
        let shared = self.lines.concat();
        let target = self.term(&rule.result);
        let (ty, parameters) = (self.type_of(&rule.pattern), self.parameters.join(", "));
        let define =
            |name, lines, value| format!("define {ty} @{name}({parameters}) {{\n{lines}  ret {ty} {value}\n}}\n");
        Some(define("src", shared, source) + &define("tgt", self.lines.concat(), target))
    }

    fn is_well_typed(&self, term: &Term) -> bool {
        term.as_apply().is_none_or(|apply| match apply.operator.typing {
            Typing::Widen => self.width(&apply.operands[0]) < self.width(term),
            Typing::Narrow => self.width(&apply.operands[0]) > self.width(term),
            Typing::Order => self.width(term) > 1,
            _ => apply.operator.name != "bswap" || self.width(term).is_multiple_of(16),
        })
    }

    fn type_of(&self, term: &Term) -> String {
        let default = if self.rule.classes[term.class] == Class::Boolean { "i1" } else { "i64" };
        self.types.get(&term.class).map_or(default, String::as_str).to_owned()
    }

    fn width(&self, term: &Term) -> u32 {
        self.type_of(term)[1..].parse().expect("the term is an integer")
    }

    fn emit(&mut self, instruction: String) -> String {
        let name = format!("%v{}", self.lines.len());
        self.lines.push(format!("  {name} = {instruction}\n"));
        name
    }

    fn assume(&mut self, condition: &str) {
        self.lines.push(format!("  call void @llvm.assume(i1 {condition})\n"));
    }

    fn parameter(&mut self, ty: &str, name: &str) -> String {
        self.parameters.push(format!("{ty} %{name}"));
        format!("%{name}")
    }

    fn term(&mut self, term: &Term) -> String {
        match &term.kind {
            Kind::Value(name) | Kind::Constant(name) => match self.names.get(name) {
                Some(known) => known.clone(),
                None => {
                    let value = self.variable(term, name);
                    self.names.entry(name.clone()).or_insert(value).clone()
                }
            },
            Kind::Integer(0) => "zeroinitializer".to_owned(),
            Kind::Integer(value) => self.literal(term, (*value).into()),
            Kind::Boolean(value) => value.to_string(),
            Kind::Float(value) => format!("{value:?}"),
            Kind::SignedMin => self.literal(term, 1 << (self.width(term) - 1)),
            Kind::SignedMax => self.literal(term, (1 << (self.width(term) - 1)) - 1),
            Kind::Poison => "poison".to_owned(),
            Kind::Apply(apply) if apply.operator.role == Role::Query => self.query(term, apply),
            Kind::Apply(apply) => {
                let operands: Vec<String> = apply.operands.iter().map(|operand| self.term(operand)).collect();
                let total = if term.is_constant() { self.total_function(apply, &operands) } else { None };
                let value = total.unwrap_or_else(|| self.instruction(term, apply, &operands));
                // A named instruction may have flags that the pattern does not mention.
                let Some(alias) = &apply.alias else { return value };
                let value = self.perhaps_poison(term, alias, &value);
                self.names.entry(alias.clone()).or_insert(value).clone()
            }
        }
    }

    fn literal(&self, term: &Term, value: i128) -> String {
        let unused = 128 - self.width(term);
        (value << unused >> unused).to_string()
    }

    /// What is known of a value holds unless it is poison, so such a value is a plain number or else poison.
    fn variable(&mut self, term: &Term, name: &str) -> String {
        let applications = self.rule.computed().flat_map(Term::applications);
        let queries = applications.filter(|apply| apply.operator.role == Role::Query && apply.operands[0] == *term);
        let queries: Vec<_> = queries.map(|apply| apply.operator).collect();
        let (ty, is_described) = (self.type_of(term), queries.iter().any(|it| it.typing == Typing::Integer));
        let is_defined = term.is_constant() || queries.iter().any(|it| it.name == "is_defined");
        let value = self.parameter(&if is_defined || is_described { format!("{ty} noundef") } else { ty }, name);
        if is_described && !is_defined { self.perhaps_poison(term, name, &value) } else { value }
    }

    fn perhaps_poison(&mut self, term: &Term, name: &str, value: &str) -> String {
        let (ty, choice) = (self.type_of(term), self.parameter("i1 noundef", &format!("{name}.is_poison")));
        self.emit(format!("select i1 {choice}, {ty} poison, {ty} {value}"))
    }

    fn query(&mut self, term: &Term, apply: &Apply) -> String {
        let (query, ty) = (apply.operator.name, self.type_of(term));
        let operand = match (apply.operator.typing, &apply.operands[0].kind) {
            (Typing::Measure, _) => return self.literal(term, self.width(&apply.operands[0]).into()),
            (Typing::Integer, Kind::Value(operand)) => operand,
            _ => return "true".to_owned(),
        };
        let name = format!("{operand}.{query}");
        if self.names.insert(name.clone(), String::new()).is_none() {
            let answer = self.parameter(&format!("{ty} noundef"), &name);
            let mut masked = || self.emit(format!("and {ty} %{operand}, {answer}"));
            let truth = match query {
                "zeros" => format!("icmp eq {ty} {}, 0", masked()),
                "ones" => format!("icmp eq {ty} {}, {answer}", masked()),
                "unsigned_min" => format!("icmp uge {ty} %{operand}, {answer}"),
                "unsigned_max" => format!("icmp ule {ty} %{operand}, {answer}"),
                "signed_min" => format!("icmp sge {ty} %{operand}, {answer}"),
                _ => format!("icmp sle {ty} %{operand}, {answer}"),
            };
            let truth = self.emit(truth);
            self.assume(&truth);
        }
        format!("%{name}")
    }

    /// The functions of constants, and the operations that would not be total as instructions.
    fn total_function(&mut self, apply: &Apply, operands: &[String]) -> Option<String> {
        let (name, ty) = (apply.operator.name, self.type_of(&apply.operands[0]));
        let (left, right) = (&operands[0], &operands[operands.len() - 1]);
        let last = match name {
            "shl" | "lshr" | "ashr" => {
                let is_valid = self.emit(format!("icmp ule {ty} {right}, {}", self.width(&apply.operands[0]) - 1));
                format!("select i1 {is_valid}, {ty} {}, {ty} 0", self.emit(format!("{name} {ty} {left}, {right}")))
            }
            "udiv" | "urem" => {
                let is_valid = self.emit(format!("icmp ne {ty} {right}, 0"));
                let divisor = self.emit(format!("select i1 {is_valid}, {ty} {right}, {ty} -1"));
                format!("select i1 {is_valid}, {ty} {}, {ty} 0", self.emit(format!("{name} {ty} {left}, {divisor}")))
            }
            "log2" => format!("call {ty} @llvm.cttz.{ty}({ty} {left}, i1 false)"),
            "is_power_of_two" => {
                format!("icmp eq {ty} {}, 1", self.emit(format!("call {ty} @llvm.ctpop.{ty}({ty} {left})")))
            }
            "signed_sum_fits" | "signed_difference_fits" => {
                let op = if name == "signed_sum_fits" { "sadd" } else { "ssub" };
                let pair =
                    self.emit(format!("call {{{ty}, i1}} @llvm.{op}.with.overflow.{ty}({ty} {left}, {ty} {right})"));
                format!("xor i1 {}, true", self.emit(format!("extractvalue {{{ty}, i1}} {pair}, 1")))
            }
            _ => return None,
        };
        Some(self.emit(last))
    }

    fn instruction(&mut self, term: &Term, apply: &Apply, operands: &[String]) -> String {
        let (mut start, ty) = (apply.operator.name.to_owned(), self.type_of(term));
        for flag in &apply.flags {
            // The pattern uses up all the choices, so the result finds none left.
            let choice = if flag.is_optional { self.flags.pop() } else { Some(true) };
            let is_there = choice.unwrap_or(!self.absent_flags.contains(flag.name));
            if is_there {
                start = format!("{start} {}", flag.name);
            } else {
                self.absent_flags.insert(flag.name);
            }
        }
        if let Some(predicate) = &apply.predicate {
            let name = self.predicates.get(&*predicate.name).copied().unwrap_or(&predicate.name);
            start = format!("{start} {}", predicate.transform.as_ref().map_or(name, |it| transformed(it, name)));
        }
        let typed: Vec<_> =
            apply.operands.iter().zip(operands).map(|(it, value)| format!("{} {value}", self.type_of(it))).collect();
        self.emit(match (apply.operator.role, apply.operator.typing) {
            _ if start == "abs" => format!("call {ty} @llvm.abs.{ty}({}, i1 false)", typed[0]),
            (Role::Intrinsic(_), _) => format!("call {ty} @llvm.{start}.{ty}({})", typed.join(", ")),
            (_, Typing::Select) => format!("{start} {}", typed.join(", ")),
            (_, Typing::Widen | Typing::Narrow) => format!("{start} {} to {ty}", typed[0]),
            _ => format!("{start} {} {}", self.type_of(&apply.operands[0]), operands.join(", ")),
        })
    }
}
