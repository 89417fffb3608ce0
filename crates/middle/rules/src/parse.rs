//! A recursive-descent parser for files of rules.

use crate::operators::{FLAGS, INFIX, Operator, predicates_of};
use crate::rule::{Apply, Flag, Kind, Predicate, Rule, Term};
use crate::types;

/// An error starts with the number of its line.
pub fn parse(text: &str) -> Result<Vec<Rule>, String> {
    let mut statements: Vec<(usize, String)> = Vec::new();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
        match statements.last_mut() {
            Some((_, statement)) if line.starts_with(' ') => statement.push_str(line),
            _ => statements.push((number, line.to_owned())),
        }
    }
    let mut rules = Vec::new();
    for (number, statement) in statements {
        let located = |error| format!("{number}: {error}");
        for variant in alternatives(&statement).map_err(located)? {
            rules.push(rule(&variant).map_err(located)?);
        }
    }
    Ok(rules)
}

/// Spells out each choice of `{a|b}`.
fn alternatives(statement: &str) -> Result<Vec<String>, String> {
    let pieces: Vec<&str> = statement.split(['{', '}']).collect();
    let count = pieces.get(1).map_or(1, |choices| choices.split('|').count());
    if pieces.iter().skip(1).step_by(2).any(|choices| choices.split('|').count() != count) {
        return Err("all braces of a rule need the same number of choices".into());
    }
    let spell = |choice| {
        let pick =
            |(index, piece): (usize, _)| if index % 2 == 0 { Some(piece) } else { str::split(piece, '|').nth(choice) };
        pieces.iter().copied().enumerate().filter_map(pick).collect()
    };
    Ok((0..count).map(spell).collect())
}

fn rule(statement: &str) -> Result<Rule, String> {
    let (name, rest) = statement.split_once(':').ok_or("expected a name and `:`")?;
    let mut parser = Parser { rest };
    let pattern = parser.expression(0)?;
    let mut conditions = Vec::new();
    while parser.accept(if conditions.is_empty() { "if" } else { "," }) {
        let defined = parser.defined_name();
        conditions.push((defined, parser.expression(0)?));
    }
    parser.expect("=>")?;
    let result = parser.expression(0)?;
    parser.expect("")?;
    if pattern.as_apply().is_none() {
        return Err("a pattern starts with an instruction".into());
    }
    if pattern.applications().flat_map(|apply| &apply.predicate).any(|it| it.transform.as_deref() == Some("unsigned")) {
        return Err("a pattern cannot say `unsigned`".into());
    }
    let mut rule = Rule { name: name.to_owned(), pattern, conditions, result, classes: Vec::new() };
    types::infer(&mut rule)?;
    Ok(rule)
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    /// Empty at the end. Words and infix operators end at a space or at punctuation.
    fn next(&mut self) -> &'a str {
        let rest = self.rest.trim_start();
        let is_prefix = rest.starts_with(['-', '~', '!']) && !rest[1..].starts_with([' ', '=']);
        let word = rest.find([' ', '(', ')', '[', ']', ',', '@']).unwrap_or(rest.len());
        let token;
        (token, self.rest) = rest.split_at(if is_prefix { 1 } else { word.max(1).min(rest.len()) });
        token
    }

    fn peek(mut self) -> &'a str {
        self.next()
    }

    fn accept(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.next();
        }
        is_next
    }

    /// Takes the `D =` that starts a definition, if there is one.
    fn defined_name(&mut self) -> Option<String> {
        let mut ahead = *self;
        let name = ahead.next();
        if !ahead.accept("=") {
            return None;
        }
        *self = ahead;
        Some(name.to_owned())
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.accept(token) { Ok(()) } else { Err(format!("expected `{token}` before `{}`", self.rest.trim())) }
    }

    fn expression(&mut self, level: usize) -> Result<Term, String> {
        let Some(operators) = INFIX.get(level) else { return self.primary() };
        let mut left = self.expression(level + 1)?;
        while let Some((_, name)) = operators.iter().find(|(spelling, _)| self.accept(spelling)) {
            left = binary(name, left, self.expression(level + 1)?);
        }
        Ok(left)
    }

    fn primary(&mut self) -> Result<Term, String> {
        let token = self.next();
        Ok(Term::new(match token {
            "(" => return self.enclosed(")"),
            "[" => return modified(self.enclosed("]")?, |apply| apply.has_one_use = true),
            "-" => match self.primary()? {
                Term { kind: Kind::Integer(value), .. } => Kind::Integer(-value),
                Term { kind: Kind::Float(value), .. } => Kind::Float(-value),
                term => return Ok(binary("sub", Term::new(Kind::Integer(0)), term)),
            },
            "~" | "!" => return Ok(binary("xor", self.primary()?, Term::new(Kind::Integer(-1)))),
            "true" | "false" => Kind::Boolean(token == "true"),
            "MIN" => Kind::SignedMin,
            "MAX" => Kind::SignedMax,
            "poison" => Kind::Poison,
            _ if self.accept("@") => return modified(self.primary()?, |apply| apply.alias = Some(token.to_owned())),
            _ if token.starts_with(char::is_uppercase) => Kind::Constant(token.to_owned()),
            _ if token.starts_with(char::is_lowercase) => match Operator::named(token) {
                Some(operator) => Kind::Apply(self.application(operator)?.into()),
                None => Kind::Value(token.to_owned()),
            },
            _ => {
                let number = token.parse().map(Kind::Integer).or_else(|_| token.parse().map(Kind::Float));
                number.map_err(|_| format!("unexpected `{token}`"))?
            }
        }))
    }

    fn enclosed(&mut self, close: &str) -> Result<Term, String> {
        let term = self.expression(0)?;
        self.expect(close).map(|()| term)
    }

    /// Either `op flags a, b` or, with no space, `op(a, b)`.
    fn application(&mut self, operator: &'static Operator) -> Result<Apply, String> {
        let is_call = self.rest.starts_with('(') && self.accept("(");
        let mut apply = application(operator, Vec::new());
        while let Some(&name) = FLAGS.iter().find(|&&flag| flag == self.peek().trim_end_matches('?')) {
            apply.flags.push(Flag { name, is_optional: self.next().ends_with('?') });
        }
        if operator.name == "icmp" {
            apply.predicate = Some(self.predicate()?);
        }
        for index in 0..operator.arity {
            if index != 0 {
                self.expect(",")?;
            }
            apply.operands.push(self.expression(0)?);
        }
        if is_call {
            self.expect(")")?;
        }
        Ok(apply)
    }

    fn predicate(&mut self) -> Result<Predicate, String> {
        let transform = ["swapped", "negated", "unsigned"].into_iter().find(|name| self.accept(name));
        if transform.is_some() {
            self.expect("(")?;
        }
        let name = self.next().to_owned();
        if transform.is_some() {
            self.expect(")")?;
        }
        if predicates_of(&name).is_empty() {
            return Err(format!("`{name}` is no predicate"));
        }
        Ok(Predicate { name, transform: transform.map(str::to_owned) })
    }
}

fn application(operator: &'static Operator, operands: Vec<Term>) -> Apply {
    Apply { operator, predicate: None, flags: Vec::new(), operands, has_one_use: false, alias: None }
}

/// `name` is an operator's or a predicate's.
fn binary(name: &str, left: Term, right: Term) -> Term {
    let operator = Operator::named(name).or(Operator::named("icmp")).expect("`icmp` is an operator");
    let predicate = (operator.name != name).then(|| Predicate { name: name.to_owned(), transform: None });
    Term::new(Kind::Apply(Apply { predicate, ..application(operator, vec![left, right]) }.into()))
}

fn modified(mut term: Term, modify: impl FnOnce(&mut Apply)) -> Result<Term, String> {
    let Kind::Apply(apply) = &mut term.kind else { return Err("expected an instruction".into()) };
    modify(apply);
    Ok(term)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn braces_give_several_rules() {
        let rules = parse("# Both.\n{and|or}-self:\n  {and|or} x, x => x\n").unwrap();
        assert_eq!(rules.iter().map(|rule| &*rule.name).collect::<Vec<_>>(), ["and-self", "or-self"]);
    }

    #[test]
    fn mistakes_are_located() {
        assert_eq!(parse("\na: add x, 0 => y").unwrap_err(), "2: the pattern does not bind `y`");
        assert_eq!(parse("a: add x => x").unwrap_err(), "1: expected `,` before `=> x`");
        assert_eq!(parse("a: icmp lt x, y => true").unwrap_err(), "1: `lt` is no predicate");
        assert_eq!(parse("a: add x, y if x == y => x").unwrap_err(), "1: a condition must be a constant expression");
        assert_eq!(parse("a: fneg x => add x, x").unwrap_err(), "1: floats and integers are mixed");
    }
}
