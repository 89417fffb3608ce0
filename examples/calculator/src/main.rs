//! A small language in which every value is a `double`. It is compiled into memory and run, or to an object file.
//!
//! ```sh
//! cargo run -p calculator -- 'fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2); result() = fib(30);'
//! cargo run -p calculator -- 'area(r) = 3.14159 * r * r;' area.o
//! ```

mod parse;

use std::collections::HashMap;

use bezoar::{Builder, Cast, Comparison, Function, Level, Module, Operator, Type, Value};

use crate::parse::Expression;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [program] => println!("{}", evaluate(program)?),
        [program, object] => std::fs::write(object, compile(program)?.into_object(Level::O2)?)?,
        _ => return Err("usage: calculator PROGRAM [OBJECT]".into()),
    }
    Ok(())
}

/// Calls the program's `result()`.
fn evaluate(program: &str) -> Result<f64> {
    let mut module = compile(program)?;
    module.declare("result", Some(Type::Double), &[])?;
    // SAFETY: the language has no constructors and no pointers, and `result` was just found to have this type.
    unsafe { Ok(module.jit(Level::O2, &[])?.function::<extern "C" fn() -> f64>("result")?()) }
}

fn compile(program: &str) -> Result<Module> {
    let (definitions, mut module, mut functions) =
        (parse::program(program)?, Module::new("calculator")?, HashMap::new());
    for definition in &definitions {
        let parameters = vec![Type::Double; definition.parameters.len()];
        functions.insert(definition.name, module.declare(definition.name, Some(Type::Double), &parameters)?);
    }
    for definition in &definitions {
        let scope = Scope { functions: &functions, parameters: &definition.parameters };
        module.define(functions[definition.name], |builder| {
            let value = scope.lower(builder, &definition.body);
            builder.ret(value.as_ref().ok().copied());
            value
        })??;
    }
    module.optimise(Level::O2)?;
    Ok(module)
}

struct Scope<'a> {
    functions: &'a HashMap<&'a str, Function>,
    parameters: &'a [&'a str],
}

impl Scope<'_> {
    fn lower(&self, builder: &mut Builder<'_>, expression: &Expression<'_>) -> Result<Value> {
        Ok(match expression {
            Expression::Number(number) => builder.float(Type::Double, *number),
            Expression::Variable(name) => {
                let index = self.parameters.iter().position(|parameter| parameter == name);
                builder.parameter(index.ok_or(format!("there is no parameter `{name}`"))?)
            }
            Expression::Call(name, arguments) => {
                let function = *self.functions.get(name).ok_or(format!("there is no function `{name}`"))?;
                let arguments: Result<Vec<_>> = arguments.iter().map(|it| self.lower(builder, it)).collect();
                builder.call(function, &arguments?).expect("every function has a result")
            }
            Expression::Binary(operator, sides) => {
                let (left, right) = (self.lower(builder, &sides[0])?, self.lower(builder, &sides[1])?);
                binary(builder, *operator, left, right)
            }
            Expression::Choice(parts) => self.choice(builder, parts)?,
        })
    }

    /// Each arm leaves its value in a slot, which the optimiser turns into a phi.
    fn choice(&self, builder: &mut Builder<'_>, [condition, arms @ ..]: &[Expression<'_>; 3]) -> Result<Value> {
        let (condition, zero) = (self.lower(builder, condition)?, builder.float(Type::Double, 0.0));
        let (holds, slot) = (builder.compare(Comparison::FNe, condition, zero), builder.allocate(Type::Double, 1));
        let [if_true, if_false, done] = [(); 3].map(|()| builder.new_block());
        builder.branch(holds, if_true, if_false);
        let values = [if_true, if_false].into_iter().zip(arms).map(|(block, arm)| {
            builder.switch_to(block);
            let stored = self.lower(builder, arm).map(|value| builder.store(value, slot));
            builder.jump(done);
            stored
        });
        let stored: Vec<_> = values.collect();
        builder.switch_to(done);
        stored.into_iter().collect::<Result<()>>().map(|()| builder.load(Type::Double, slot))
    }
}

fn binary(builder: &mut Builder<'_>, operator: char, left: Value, right: Value) -> Value {
    let operator = match operator {
        '+' => Operator::FAdd,
        '-' => Operator::FSub,
        '*' => Operator::FMul,
        '/' => Operator::FDiv,
        _ => {
            let is_less = builder.compare(Comparison::FLt, left, right);
            return builder.cast(Cast::UiToFp, is_less, Type::Double);
        }
    };
    builder.binary(operator, left, right)
}

#[test]
fn programs_run_and_compile() {
    let program = "fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2); result() = fib(20) / (1 + 2 * 2);";
    assert_eq!(evaluate(program).unwrap(), 1353.0);
    assert!(compile(program).unwrap().into_object(Level::O2).unwrap().starts_with(b"\x7fELF"));
    assert_eq!(evaluate("result() = 1 ? x : 2;").unwrap_err().to_string(), "there is no parameter `x`");
}
