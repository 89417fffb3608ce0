//! Works out the value of an expression, through the equations of a unit.

use crate::contents::{Contents, LabelState, Position};
use crate::formula::{Equation, Meaning, Operator, Origin, Value};
use crate::{Error, Expression, Modifier, Symbol, Target};

/// How many operands one evaluation may look at. Equations share their operands, so this is not bounded by their number.
const MAX_STEPS: usize = 2000;

impl Contents {
    #[inline]
    pub fn equation(&self, target: Target) -> Option<&Equation> {
        let Target::Label(label) = target else { return None };
        let LabelState::Equated(index) = self.labels[label.0 as usize] else { return None };
        Some(&self.equations[index as usize])
    }

    /// After layout: the address of `position`.
    #[inline]
    pub fn address(&self, position: Position) -> Value {
        let origin = Origin::Section(self.pieces[position.piece as usize].section);
        Value { origin, offset: self.offset(position) as i64 }
    }

    /// The value of an expression that needs no relocation of its own.
    pub fn evaluate(
        &self,
        expression: Expression,
        look_up: &mut dyn FnMut(Target) -> Result<Meaning, Error>,
    ) -> Result<Value, Error> {
        Evaluation { unit: self, look_up, steps: 0 }.expression(expression)
    }

    /// The same after layout, when only the symbols have to be looked up.
    pub fn evaluate_placed(
        &self,
        expression: Expression,
        mut look_up: impl FnMut(Symbol) -> Result<Meaning, Error>,
    ) -> Result<Value, Error> {
        self.evaluate(expression, &mut |target| match target {
            Target::Symbol(symbol) => look_up(symbol),
            Target::Label(label) => match self.labels[label.0 as usize] {
                LabelState::Bound(position) => Ok(Meaning::Value(self.address(position))),
                _ => Err(Error::new("a label is used but never defined")),
            },
        })
    }
}

struct Evaluation<'a> {
    unit: &'a Contents,
    look_up: &'a mut dyn FnMut(Target) -> Result<Meaning, Error>,
    steps: usize,
}

impl Evaluation<'_> {
    fn expression(&mut self, expression: Expression) -> Result<Value, Error> {
        let mut value = match expression.reference {
            None => Value::ZERO,
            Some(reference) if reference.modifier == Modifier::None => self.target(reference.target)?,
            Some(_) => return Err(Error::new("only the linker knows the value of an expression with `@`")),
        };
        value.offset = value.offset.wrapping_add(expression.addend);
        if let Some(base) = expression.base {
            let base = self.target(base)?;
            if base.origin == value.origin {
                value.origin = Origin::Absolute;
            } else if base.origin != Origin::Absolute {
                return Err(Error::new("the distance between two sections is not known before linking"));
            }
            value.offset = value.offset.wrapping_sub(base.offset);
        }
        Ok(value)
    }

    fn target(&mut self, target: Target) -> Result<Value, Error> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Err(Error::unsupported(format!("an expression has more than {MAX_STEPS} parts")));
        }
        match self.unit.equation(target) {
            Some(&Equation::Plain(value)) => self.expression(value),
            Some(&Equation::Operation { operator, operands, .. }) => self.operation(operator, operands),
            None => match (self.look_up)(target)? {
                Meaning::Value(value) => Ok(value),
                Meaning::Alias(value) => self.expression(value),
            },
        }
    }

    fn operation(&mut self, operator: &Operator, [left, right]: [Expression; 2]) -> Result<Value, Error> {
        let (left, right) = (self.expression(left)?, self.expression(right)?);
        let origin = match (left.origin, right.origin) {
            (Origin::Absolute, Origin::Absolute) => Origin::Absolute,
            (origin, Origin::Absolute) | (Origin::Absolute, origin) if operator.is_addition() => origin,
            _ => {
                return Err(Error::new(format!(
                    "`{}` cannot take an address that only the linker knows",
                    operator.mark
                )));
            }
        };
        Ok(Value { origin, offset: operator.apply(left.offset, right.offset)? })
    }
}
