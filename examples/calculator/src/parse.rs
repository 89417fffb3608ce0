//! From text to a tree.
//!
//! ```text
//! program    = definition*
//! definition = name "(" names ")" "=" expression ";"
//! expression = sum ("<" sum)? ("?" expression ":" expression)?
//! atom       = number | name | name "(" expressions ")" | "(" expression ")"
//! ```

pub enum Expression<'a> {
    Number(f64),
    Variable(&'a str),
    Call(&'a str, Vec<Self>),
    Binary(char, Box<[Self; 2]>),
    Choice(Box<[Self; 3]>),
}

pub struct Definition<'a> {
    pub name: &'a str,
    pub parameters: Vec<&'a str>,
    pub body: Expression<'a>,
}

/// The operators, from the loosest to the tightest.
const LEVELS: [&str; 3] = ["<", "+-", "*/"];

struct Parser<'a> {
    rest: &'a str,
}

pub fn program(text: &str) -> Result<Vec<Definition<'_>>, String> {
    let (mut parser, mut definitions) = (Parser { rest: text }, Vec::new());
    while !parser.rest.trim().is_empty() {
        let name = parser.word()?;
        parser.expect('(')?;
        let parameters = parser.list(Parser::word)?;
        parser.expect('=')?;
        definitions.push(Definition { name, parameters, body: parser.expression()? });
        parser.expect(';')?;
    }
    Ok(definitions)
}

impl<'a> Parser<'a> {
    fn eat(&mut self, mark: char) -> bool {
        self.rest.trim_start().strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, mark: char) -> Result<(), String> {
        self.eat(mark).then_some(()).ok_or_else(|| format!("expected `{mark}` before `{}`", self.rest.trim()))
    }

    fn word(&mut self) -> Result<&'a str, String> {
        let rest = self.rest.trim_start();
        let length = rest.find(|next: char| !next.is_alphanumeric() && next != '.').unwrap_or(rest.len());
        self.rest = &rest[length..];
        (length > 0).then(|| &rest[..length]).ok_or_else(|| format!("expected a name or number before `{rest}`"))
    }

    /// Items between commas, up to a closing parenthesis.
    fn list<T>(&mut self, item: fn(&mut Self) -> Result<T, String>) -> Result<Vec<T>, String> {
        let mut items = Vec::new();
        while !self.eat(')') {
            if !items.is_empty() {
                self.expect(',')?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn expression(&mut self) -> Result<Expression<'a>, String> {
        let condition = self.operation(0)?;
        if !self.eat('?') {
            return Ok(condition);
        }
        let if_true = self.expression()?;
        self.expect(':')?;
        Ok(Expression::Choice([condition, if_true, self.expression()?].into()))
    }

    fn operation(&mut self, level: usize) -> Result<Expression<'a>, String> {
        let Some(operators) = LEVELS.get(level) else { return self.atom() };
        let mut left = self.operation(level + 1)?;
        while let Some(operator) = operators.chars().find(|&operator| self.eat(operator)) {
            left = Expression::Binary(operator, [left, self.operation(level + 1)?].into());
        }
        Ok(left)
    }

    fn atom(&mut self) -> Result<Expression<'a>, String> {
        if self.eat('(') {
            return self.expression().and_then(|inner| self.expect(')').map(|()| inner));
        }
        let word = self.word()?;
        Ok(match word.parse() {
            Ok(number) => Expression::Number(number),
            Err(_) if self.eat('(') => Expression::Call(word, self.list(Self::expression)?),
            Err(_) => Expression::Variable(word),
        })
    }
}
