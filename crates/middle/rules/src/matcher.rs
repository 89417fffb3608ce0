//! Compiles rules to Rust: for each kind of instruction, a method of the optimiser's `Combiner` that tries its rules.
//!
//! A rule becomes one `if`, with the cheapest tests first: the operations, then the types, then the conditions. Rules
//! that need no new instruction are tried first. Otherwise the order is that of the files.

use std::collections::{BTreeMap, BTreeSet};

use crate::operators::{OPERATORS, Operator, Role, Typing, predicates_of, transformed};
use crate::rule::{Apply, Class, Kind, Predicate, Rule, Term};

pub fn matcher(rules: &[Rule]) -> String {
    let (mut methods, mut arms) = (String::new(), String::new());
    for operator in OPERATORS {
        let is_own = |rule: &&Rule| rule.pattern.as_apply().is_some_and(|root| root.operator == operator);
        let (building, simplifying): (Vec<_>, Vec<_>) = rules.iter().filter(is_own).partition(|rule| rule.builds());
        if building.is_empty() && simplifying.is_empty() {
            continue;
        }
        let name = format!("match_{}", operator.name.replace('.', "_"));
        arms += &format!("{} => self.{name}(n),\n", head(operator));
        methods += &format!("fn {name}(&mut self, n: &Node) -> Option<Value> {{\n");
        methods.extend(
            (0..operator.arity).map(|index| format!("let n{index} = self.node(n.operands[{index}], n.shape);\n")),
        );
        methods.extend(simplifying.into_iter().map(attempts));
        if !building.is_empty() {
            methods += "if !self.may_build() { return None; }\n";
        }
        methods.extend(building.into_iter().map(attempts));
        methods += "None\n}\n\n";
    }
    let dispatch =
        format!("pub(super) fn match_rules(&mut self, n: &Node) -> Option<Value> {{\nmatch n.head {{\n{arms}");
    format!("impl Combiner<'_> {{\n{dispatch}_ => None,\n}}\n}}\n\n{methods}}}\n")
}

fn head(operator: &Operator) -> String {
    match operator.role {
        Role::Instruction(head) | Role::Intrinsic(head) => format!("Head::{head}"),
        _ => panic!("`{}` takes constants, and is no instruction", operator.name),
    }
}

fn attempts(rule: &Rule) -> String {
    commuted(&rule.pattern, &rule.pattern).iter().map(|pattern| Attempt::compile(rule, pattern)).collect()
}

/// A pattern with its commutative operands in every order that makes a difference.
fn commuted(term: &Term, whole: &Term) -> Vec<Term> {
    let Some(apply) = term.as_apply() else { return vec![term.clone()] };
    let mut forms = vec![Apply { operands: Vec::new(), ..apply.clone() }];
    for operand in &apply.operands {
        let with = |form: &Apply, it| Apply { operands: [form.operands.clone(), vec![it]].concat(), ..form.clone() };
        forms =
            forms.iter().flat_map(|form| commuted(operand, whole).into_iter().map(move |it| with(form, it))).collect();
    }
    let is_loose = |it: &Term| it.as_apply().is_none() && whole.parts().iter().filter(|part| **part == it).count() == 1;
    let can_swap = apply.operator.is_commutative()
        || apply.predicate.as_ref().is_some_and(|it| !it.is_variable() || it.name == "EQUALITY");
    if can_swap
        && !apply.operands[1].is_constant()
        && !apply.operands.iter().all(is_loose)
        && apply.operands[0] != apply.operands[1]
    {
        for mut form in forms.clone() {
            form.operands.reverse();
            let fixed = form.predicate.iter_mut().filter(|it| !it.is_variable());
            fixed.for_each(|it| it.name = transformed("swapped", &it.name).to_owned());
            forms.push(form);
        }
    }
    forms.into_iter().map(|form| Term { kind: Kind::Apply(form.into()), class: term.class }).collect()
}

/// One order of one rule. A matched node is named by its path from the root, as in `n01`.
struct Attempt<'a> {
    rule: &'a Rule,
    tests: Vec<String>,
    type_tests: Vec<String>,
    /// The Rust for each name of the rule: a node, a number or a predicate.
    names: BTreeMap<String, String>,
    types: BTreeMap<usize, String>,
    /// The classes in which constants are computed.
    computed: BTreeSet<usize>,
    /// For each optional flag, the nodes that must have it.
    optional_flags: BTreeMap<&'static str, Vec<String>>,
    statements: Vec<String>,
}

impl<'a> Attempt<'a> {
    fn compile(rule: &'a Rule, pattern: &Term) -> String {
        let mut attempt = Self {
            rule,
            tests: Vec::new(),
            type_tests: Vec::new(),
            names: BTreeMap::new(),
            types: BTreeMap::new(),
            computed: BTreeSet::new(),
            optional_flags: BTreeMap::new(),
            statements: Vec::new(),
        };
        attempt.pattern(pattern, "n");
        let conditions: Vec<String> =
            rule.conditions.iter().map(|(name, term)| attempt.condition(name, term)).collect();
        let result = attempt.value(&rule.result);
        attempt.test_types();
        let tests = [attempt.tests, attempt.type_tests, conditions].concat().join("\n    && ");
        format!("// {}\nif {tests} {{\n{}    return Some({result});\n}}\n", rule.name, attempt.statements.concat())
    }

    fn pattern(&mut self, term: &Term, node: &str) {
        match self.types.get(&term.class) {
            Some(ty) => self.type_tests.push(format!("{node}.ty == {ty}")),
            None => _ = self.types.insert(term.class, format!("{node}.ty")),
        }
        let test = match &term.kind {
            Kind::Value(name) => return self.bind(name, node),
            Kind::Apply(apply) => return self.instruction(apply, node),
            Kind::Constant(name) => match self.names.get(name) {
                Some(number) => format!("{node}.number() == Some({number})"),
                None => format!("let Some({}) = {node}.number()", self.define(name)),
            },
            Kind::Integer(value) => format!("{node}.is({value})"),
            Kind::Boolean(value) => format!("{node}.is({})", u8::from(*value)),
            Kind::Float(value) => format!("self.is_float({node}.value, {value:?})"),
            Kind::SignedMin => format!("{node}.number().is_some_and(|it| it == Number::signed_min(it.width))"),
            Kind::SignedMax => format!("{node}.number().is_some_and(|it| it == Number::signed_max(it.width))"),
            Kind::Poison => format!("matches!({node}.head, Head::Poison)"),
        };
        self.tests.push(test);
    }

    fn bind(&mut self, name: &str, node: &str) {
        match self.names.get(name) {
            Some(earlier) => self.tests.push(format!("{node}.value == {earlier}.value")),
            None => _ = self.names.insert(name.to_owned(), node.to_owned()),
        }
    }

    fn define(&mut self, name: &str) -> String {
        self.names.entry(name.to_owned()).or_insert(format!("constant_{}", name.to_lowercase())).clone()
    }

    fn instruction(&mut self, apply: &Apply, node: &str) {
        if node != "n" {
            self.tests.push(format!("matches!({node}.head, {})", head(apply.operator)));
        }
        if let Some(predicate) = &apply.predicate {
            self.test_predicate(predicate, &format!("{node}.predicate"));
        }
        for flag in &apply.flags {
            match flag.is_optional {
                true => self.optional_flags.entry(flag.name).or_default().push(format!("{node}.flags")),
                false => self.tests.push(format!("{node}.flags.contains(Flags::{})", flag.name.to_uppercase())),
            }
        }
        if apply.has_one_use {
            self.type_tests.push(format!("self.has_one_use({node}.value)"));
        }
        apply.alias.iter().for_each(|alias| self.bind(alias, node));
        // Literals and constants go first: they are the quickest to fail.
        let (constants, others) = apply.operands.iter().enumerate().partition::<Vec<_>, _>(|(_, it)| it.is_constant());
        for (index, operand) in constants.into_iter().chain(others) {
            if node != "n" {
                self.tests.push(format!("let {node}{index} = self.node({node}.operands[{index}], n.shape)"));
            }
            self.pattern(operand, &format!("{node}{index}"));
        }
    }

    fn test_predicate(&mut self, predicate: &Predicate, found: &str) {
        if !predicate.is_variable() || self.names.contains_key(&predicate.name) {
            return self.tests.push(format!("{found} == {}", self.predicate(predicate)));
        }
        // The transforms that a pattern may have undo themselves.
        let found =
            predicate.transform.iter().fold(found.to_owned(), |found, transform| format!("{found}.{transform}()"));
        let choices: Vec<String> = predicates_of(&predicate.name).into_iter().map(predicate_path).collect();
        self.tests.push(format!("matches!({found}, {})", choices.join(" | ")));
        self.names.insert(predicate.name.clone(), found);
    }

    fn predicate(&self, predicate: &Predicate) -> String {
        let name = self.names.get(&predicate.name).cloned().unwrap_or_else(|| predicate_path(&predicate.name));
        predicate.transform.iter().fold(name, |name, transform| format!("{name}.{transform}()"))
    }

    /// A class that the pattern does not fix is `i1` if it must be, and otherwise `i64`.
    fn type_of(&self, term: &Term) -> String {
        let default = if self.rule.classes[term.class] == Class::Boolean { "Type::I1" } else { "Type::I64" };
        self.types.get(&term.class).map_or(default, String::as_str).to_owned()
    }

    fn test_types(&mut self) {
        for (class, ty) in &self.types {
            self.type_tests.extend(match self.rule.classes[*class] {
                Class::Boolean => Some(format!("{ty} == Type::I1")),
                _ if self.computed.contains(class) => Some(format!("Number::fits({ty})")),
                Class::Integer => Some(format!("{ty}.is_int()")),
                Class::IntegerOrPointer => Some(format!("({ty}.is_int() || {ty}.is_pointer())")),
                Class::Any | Class::Float => None,
            });
        }
        for term in self.rule.computed().flat_map(Term::parts) {
            let (order, operand) = match term.as_apply() {
                Some(apply) if apply.operator.typing == Typing::Widen => ("<", &apply.operands[0]),
                Some(apply) if apply.operator.typing == Typing::Narrow => (">", &apply.operands[0]),
                _ => continue,
            };
            self.type_tests.push(format!(
                "{}.int_width() {order} {}.int_width()",
                self.type_of(operand),
                self.type_of(term)
            ));
        }
    }

    fn condition(&mut self, name: &Option<String>, term: &Term) -> String {
        let number = self.number(term);
        match name {
            Some(name) => format!("let {} = {number}", self.define(name)),
            None => format!("{number}.is_true()"),
        }
    }

    /// An expression of type `Number`.
    fn number(&mut self, term: &Term) -> String {
        self.computed.insert(term.class);
        let width = format!("Number::width_of({})", self.type_of(term));
        let apply = match &term.kind {
            Kind::Constant(name) => return self.names[name].clone(),
            Kind::Integer(value) => return format!("Number::new({width}, {value}i64 as u64)"),
            Kind::Boolean(value) => return format!("Number::from({value})"),
            Kind::SignedMin => return format!("Number::signed_min({width})"),
            Kind::SignedMax => return format!("Number::signed_max({width})"),
            Kind::Apply(apply) => apply,
            other => panic!("{}: {other:?} is no integer constant", self.rule.name),
        };
        let name = apply.operator.name;
        if let (Role::Query, Kind::Value(operand) | Kind::Constant(operand)) =
            (apply.operator.role, &apply.operands[0].kind)
        {
            return match name {
                "width" => {
                    format!("Number::new({width}, Number::width_of({}).into())", self.type_of(&apply.operands[0]))
                }
                "is_integer" => "Number::from(true)".to_owned(),
                _ => format!("self.query_{name}({}.value)", self.names[operand]),
            };
        }
        let mut arguments: Vec<String> = apply.operands.iter().map(|operand| self.number(operand)).collect();
        arguments.extend(apply.predicate.iter().map(|predicate| self.predicate(predicate)));
        if matches!(apply.operator.typing, Typing::Widen | Typing::Narrow) {
            arguments.push(width);
        }
        format!("Number::{name}({})", arguments.join(", "))
    }

    /// A variable that holds one use of the term's value.
    fn value(&mut self, term: &Term) -> String {
        let ty = format!("self.shaped(n, {})", self.type_of(term));
        let value = match &term.kind {
            Kind::Value(name) => format!("self.share({}.value)", self.names[name]),
            Kind::Poison => format!("self.context.poison({ty}).into()"),
            Kind::Integer(0) => format!("self.context.zero({ty}).into()"),
            Kind::Integer(value) => format!("self.context.int({ty}, {value}).into()"),
            Kind::Apply(apply) if !term.is_constant() => {
                let operands: Vec<String> = apply.operands.iter().map(|operand| self.value(operand)).collect();
                let (operands, flags) = (operands.join(", "), self.flags(apply));
                match &apply.predicate {
                    Some(it) => format!("self.build(Op::ICmp({}), {flags}, {ty}, &[{operands}])", self.predicate(it)),
                    None => format!("self.build_head({}, {flags}, {ty}, &[{operands}])", head(apply.operator)),
                }
            }
            _ => format!("{}.to_value(self.context, {ty})", self.number(term)),
        };
        self.statements.push(format!("    let v{}: Value = {value};\n", self.statements.len()));
        format!("v{}", self.statements.len() - 1)
    }

    fn flags(&self, apply: &Apply) -> String {
        apply.flags.iter().fold("Flags::empty()".to_owned(), |flags, flag| {
            let holders = if flag.is_optional { &self.optional_flags[flag.name][..] } else { &[] };
            let flag = format!("Flags::{}", flag.name.to_uppercase());
            holders.iter().fold(format!("{flags} | {flag}"), |flags, holder| format!("{flags} & {holder}"))
        })
    }
}

fn predicate_path(name: &str) -> String {
    format!("IntPredicate::{}{}", name[..1].to_uppercase(), &name[1..])
}
