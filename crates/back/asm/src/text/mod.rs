//! Reads assembly text in the language of GNU as, and makes the calls on a unit that it stands for.
//!
//! Text is read once, so where a constant is needed it cannot depend on addresses or on what comes later.

mod cursor;
mod directives;
mod frames;
mod macros;
mod sections;
mod source;
mod values;

use rustc_hash::FxHashSet;

pub use cursor::Cursor;
use macros::Expander;

use crate::error::quoted;
use crate::scope::{Definitions, Inheritance, Scope};
use crate::{Error, Isa, Symbol, Unit};

/// An instruction set whose assembly text can be read.
pub trait Syntax: Isa + Sized {
    /// Reads the rest of an instruction, or of a directive that not all targets share. `name` is in lower case,
    /// and empty for an instruction in algebraic syntax or one that starts with a brace.
    fn statement(name: &str, parser: &mut Parser<Self>) -> Result<(), Error>;

    /// Reads a register's name, if one comes next, and gives its DWARF number.
    fn frame_register(cursor: &mut Cursor) -> Option<u16>;
}

/// How operands and expressions are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// The default of GNU as, which on x86 is AT&T's.
    Gnu,
    Intel,
}

/// What lasts from one statement of a text to the next.
#[derive(Default)]
struct TextState {
    previous_section: Option<usize>,
    /// The current and the previous section at each `.pushsection`.
    pushed_sections: Vec<(usize, Option<usize>)>,
    /// The symbols whose last value is still to be told to the unit.
    assigned: Vec<Symbol>,
    /// The symbols that `.local` has named.
    local: FxHashSet<Symbol>,
    isa_state: u8,
}

/// Reads one statement.
pub struct Parser<'p, 'a, I> {
    pub cursor: Cursor<'p>,
    pub unit: &'p mut Unit<'a, I>,
    pub dialect: &'p mut Dialect,
    text_state: &'p mut TextState,
    /// How many expressions the cursor is inside.
    depth: usize,
}

impl<I: Syntax> Unit<'_, I> {
    /// Assembles `text` here, and comes back to the current section.
    pub fn assemble(&mut self, text: &[u8], dialect: Dialect) -> Result<(), Error> {
        let section = self.current;
        if !self.read(text, dialect)?.pushed_sections.is_empty() {
            return Err(Error::new("`.pushsection` has no `.popsection`"));
        }
        if self.current != section {
            self.switch_to(section);
        }
        Ok(())
    }

    /// Assembles a module's own text, whose macros and constants all later texts of the file may use.
    ///
    /// So that output does not depend on timing, call this before [`Unit::assemble`] on any other unit.
    pub fn assemble_module(&mut self, text: &[u8]) -> Result<(), Error> {
        self.read(text, Dialect::Gnu)?;
        self.scope().check_labels()?;
        let mut definitions = std::mem::take(&mut self.scope().definitions);
        definitions.values.retain(|_, value| value.constant().is_some());
        self.symbols().definitions.set(definitions).map_err(|_| Error::new("a file has only one module text"))
    }

    /// Lets this unit's texts see what those of earlier units have defined. Call it before assembling any.
    pub fn inherit(&mut self, inheritance: Inheritance) {
        self.scope().inheritance = inheritance;
    }

    /// What this unit has inherited, for another unit that is to repeat its work.
    pub fn inheritance(&self) -> Option<Inheritance> {
        Some(self.scope.as_ref()?.inheritance.clone())
    }

    /// What the next unit inherits. Call it after assembling all texts.
    pub fn bequeath(&mut self) -> Inheritance {
        Inheritance::take_from(self.scope())
    }

    fn read(&mut self, text: &[u8], dialect: Dialect) -> Result<TextState, Error> {
        self.check()?;
        let text = source::one_statement_a_line(text, I::MACHINE.comment)?;
        let text_state = Expander::new(self, dialect).run(&text)?;
        if text_state.isa_state != 0 {
            return Err(Error::new("the text ends inside a block of conditional instructions"));
        }
        for &symbol in &text_state.assigned {
            if let Some(&value) = self.scope().definitions.values.get(&symbol) {
                self.alias(symbol, value);
            }
        }
        self.check()?;
        Ok(text_state)
    }

    fn scope(&mut self) -> &mut Scope {
        self.scope.get_or_insert_default()
    }

    /// Looks in the unit's own definitions, then in those that it has inherited, and then in the module's.
    fn definition<T>(&self, find: impl Fn(&Definitions) -> Option<T>) -> Option<T> {
        let own = self.scope.iter().flat_map(|scope| [&scope.definitions, &*scope.inheritance.definitions]);
        own.chain(self.symbols().definitions.get()).find_map(find)
    }

    fn has_value(&self, symbol: Symbol) -> bool {
        self.definition(|known| known.values.get(&symbol).copied()).is_some()
    }

    /// What `.ifdef` asks.
    fn is_defined(&self, symbol: Symbol) -> bool {
        let is_label = |scope: &Scope| scope.defined.contains(&symbol) || scope.inheritance.defined.contains(&symbol);
        self.has_value(symbol) || self.scope.as_deref().is_some_and(is_label)
    }
}

impl<I: Syntax> Parser<'_, '_, I> {
    /// Defines the labels that start the statement.
    fn labels(&mut self) {
        loop {
            if let Some(number) = self.cursor.followed_by(Cursor::digits, ":") {
                let label = self.unit.scope().numbered.remove(&number).and_then(|[_, forward]| forward);
                let label = label.unwrap_or_else(|| self.unit.new_label());
                self.unit.bind(label);
                self.unit.scope().numbered.insert(number, [Some(label), None]);
            } else if let Some(name) = self.cursor.followed_by(|cursor| cursor.name().ok(), ":") {
                let symbol = self.unit.symbols().intern(&name);
                self.unit.define(symbol);
                self.unit.scope().defined.insert(symbol);
            } else {
                return;
            }
        }
    }

    /// Reads what follows the labels, unless it is a macro or controls expansion.
    fn statement(&mut self) -> Result<(), Error> {
        let first = self.cursor.peek();
        if first == Some(b'{') || (I::MACHINE.has_algebraic_syntax && first != Some(b'.')) {
            I::statement("", self)?;
        } else if let Some(name) = self.cursor.followed_by(|cursor| cursor.name().ok(), "=") {
            self.assign(&name)?;
        } else {
            let name = self.cursor.keyword().ok_or_else(|| self.cursor.expected("an instruction or a directive"))?;
            match name.strip_prefix(".cfi_") {
                Some(rest) => self.frame_directive(rest)?,
                None => self.directive(&name)?,
            }
        }
        self.cursor.expect_end()?;
        self.unit.check()
    }

    /// What an instruction set remembers from one statement to the next. It has to be 0 when the text ends.
    pub fn state(&mut self) -> &mut u8 {
        &mut self.text_state.isa_state
    }

    fn symbol(&mut self) -> Result<Symbol, Error> {
        Ok(self.unit.symbols().intern(&self.cursor.name()?))
    }

    /// Calls `read` for each item of a list between commas, which may be empty.
    pub fn each(&mut self, mut read: impl FnMut(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        let mut goes_on = !self.cursor.is_at_end();
        while goes_on {
            read(self)?;
            goes_on = self.cursor.eat(",");
        }
        Ok(())
    }
}

fn unsupported(what: &str, name: &[u8]) -> Error {
    Error::unsupported(format!("the {what} {} is not supported", quoted(name)))
}
