//! Small parts of a module, for messages and listings.
//!
//! An excerpt costs no more than the function that it is from. It therefore cannot know the module's numbers, and
//! leaves out attached metadata, debug records and string attributes.

use bezoar_ir::{Body, Constant, Context, Global, Inst, LocalNumbers, Type, Value};

use super::numbering::Numbering;
use super::printer::{Printer, Scope};

fn excerpt(context: &Context, print: impl FnOnce(&mut Printer<'_>)) -> String {
    let numbering = Numbering::default();
    let mut printer = Printer::new(context, None, &numbering);
    print(&mut printer);
    String::from_utf8(printer.out).expect("all but ASCII is escaped")
}

pub fn type_to_string(context: &Context, ty: Type) -> String {
    excerpt(context, |printer| printer.ty(ty))
}

/// A constant without its type.
pub fn constant_to_string(context: &Context, constant: Constant) -> String {
    excerpt(context, |printer| printer.constant(constant))
}

/// Prints parts of one function. Making it numbers the function's values, so keep it for more than one use.
pub struct Excerpts<'a> {
    context: &'a Context,
    function: Global,
    body: &'a Body,
    numbers: LocalNumbers,
}

impl<'a> Excerpts<'a> {
    pub fn new(context: &'a Context, function: Global, body: &'a Body) -> Self {
        Self { context, function, body, numbers: LocalNumbers::new(body) }
    }

    fn scope(&self) -> Scope<'_> {
        let variadic = self.context.signature(self.context.globals[self.function].ty).variadic;
        Scope { body: self.body, numbers: &self.numbers, variadic }
    }

    /// `%sum`, `7` or `@main`.
    pub fn value(&self, value: impl Into<Value>) -> String {
        excerpt(self.context, |printer| printer.value(self.scope(), value.into()))
    }

    /// `i32 %sum`
    pub fn typed_value(&self, value: impl Into<Value>) -> String {
        excerpt(self.context, |printer| printer.typed_value(self.scope(), value.into()))
    }

    /// `%sum = add i32 %a, 7`
    pub fn inst(&self, inst: Inst) -> String {
        excerpt(self.context, |printer| printer.inst(self.scope(), inst))
    }

    /// The whole definition, with its last line ended.
    pub fn function(&self) -> String {
        excerpt(self.context, |printer| printer.function(self.function, Some(self.scope())))
    }
}
