//! The state of a function that is being written: its blocks, what is in scope, and what it may still spend.

use super::part::Part;
use super::region::Region;
use super::signature::Signature;
use super::types::{Type, Value, list};
use super::{Dialect, Random};

#[derive(Clone, Copy, PartialEq)]
pub struct Block(usize);

/// A block takes parameters, which print as phis.
#[derive(Default)]
struct BlockData {
    parameters: Vec<Value>,
    edges: Vec<(Block, Vec<Value>)>,
    code: String,
}

/// An induction variable, which can index an array.
pub struct Counter {
    pub value: Value,
    /// It is less than this, and not negative.
    pub bound: u32,
}

/// A value that is in scope.
pub struct Known {
    pub value: Value,
    pub is_used: bool,
}

pub struct Builder<'a> {
    pub random: &'a Random,
    pub dialect: Dialect,
    pub part: &'a Part,
    pub signature: &'a Signature,
    /// The few types that the function mostly uses, so that its values meet.
    pub palette: Vec<Type>,
    pub values: Vec<Known>,
    pub regions: Vec<Region>,
    pub counters: Vec<Counter>,
    /// Where a call unwinds to.
    pub landing_pad: Option<Block>,
    /// How many scopes are open.
    pub depth: u32,
    /// How often, at most, the current block runs in one call.
    pub repeats: u32,
    /// How many instructions, at most, one call runs.
    pub cost: u32,
    pub statements_left: u32,
    pub needs_personality: bool,
    blocks: Vec<BlockData>,
    current: Block,
    allocas: String,
    names: u32,
}

impl<'a> Builder<'a> {
    pub fn new(random: &'a Random, part: &'a Part, signature: &'a Signature) -> Self {
        let mut palette: Vec<Type> = (0..random.within(1..=3)).map(|_| Type::random(random, part.dialect)).collect();
        palette.push(Type::integer(random.pick(&[8, 16, 32, 32, 64, 64])));
        Self {
            random,
            dialect: part.dialect,
            part,
            signature,
            palette,
            values: Vec::new(),
            regions: Vec::new(),
            counters: Vec::new(),
            landing_pad: None,
            depth: 0,
            repeats: 1,
            cost: 0,
            statements_left: if part.dialect == Dialect::Kernel { 10 } else { random.pick(&[2, 4, 12, 24, 40]) },
            needs_personality: false,
            blocks: vec![BlockData::default()],
            current: Block(0),
            allocas: String::new(),
            names: 0,
        }
    }

    pub fn new_name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    pub fn emit(&mut self, instruction: impl AsRef<str>) {
        self.cost += self.repeats;
        self.blocks[self.current.0].code += &format!("  {}\n", instruction.as_ref());
    }

    /// Adds metadata to the last instruction.
    pub fn attach(&mut self, attachment: &str) {
        let code = &mut self.blocks[self.current.0].code;
        code.insert_str(code.len() - 1, &format!(", {attachment}"));
    }

    /// Emits an instruction whose result is no [`Value`], and returns its name.
    pub fn define(&mut self, instruction: impl AsRef<str>) -> String {
        let name = self.new_name();
        self.emit(format!("{name} = {}", instruction.as_ref()));
        name
    }

    pub fn compute(&mut self, ty: Type, instruction: impl AsRef<str>) -> Value {
        Value { ty, text: self.define(instruction) }
    }

    pub fn binary(&mut self, op: &str, left: &Value, right: &Value) -> Value {
        self.compute(left.ty, format!("{op} {left}, {right:#}"))
    }

    pub fn with_number(&mut self, op: &str, left: &Value, right: impl Into<i128>) -> Value {
        self.binary(op, left, &Value::number(left.ty, right))
    }

    pub fn compare(&mut self, predicate: &str, left: &Value, right: &Value) -> Value {
        let op = if left.ty.is_float() { "fcmp" } else { "icmp" };
        self.compute(left.ty.with_width(1), format!("{op} {predicate} {left}, {right:#}"))
    }

    pub fn select(&mut self, condition: &Value, yes: &Value, no: &Value) -> Value {
        self.compute(yes.ty, format!("select {condition}, {yes}, {no}"))
    }

    pub fn cast(&mut self, op: &str, value: &Value, ty: Type) -> Value {
        if value.ty == ty { value.clone() } else { self.compute(ty, format!("{op} {value} to {ty}")) }
    }

    pub fn intrinsic(&mut self, ty: Type, name: &str, arguments: &[&Value]) -> Value {
        self.compute(ty, format!("call {ty} @llvm.{name}({})", list(arguments)))
    }

    /// A stack slot in the entry block.
    pub fn alloca(&mut self, operands: impl AsRef<str>) -> String {
        let name = self.new_name();
        self.allocas += &format!("  {name} = alloca {}\n", operands.as_ref());
        name
    }

    pub fn new_block(&mut self, types: &[Type]) -> Block {
        let parameters = types.iter().map(|&ty| Value { ty, text: self.new_name() }).collect();
        self.blocks.push(BlockData { parameters, ..BlockData::default() });
        Block(self.blocks.len() - 1)
    }

    pub fn parameter_types(&self, block: Block) -> Vec<Type> {
        self.blocks[block.0].parameters.iter().map(|parameter| parameter.ty).collect()
    }

    /// Goes on in `block`, and returns its parameters.
    pub fn enter(&mut self, block: Block) -> Vec<Value> {
        self.current = block;
        self.blocks[block.0].parameters.clone()
    }

    /// Notes an edge from the current block, and returns the terminator's operand for it.
    pub fn edge(&mut self, to: Block, arguments: &[Value]) -> String {
        self.blocks[to.0].edges.push((self.current, arguments.into()));
        format!("label {to}")
    }

    pub fn jump(&mut self, to: Block, arguments: &[Value]) {
        let label = self.edge(to, arguments);
        self.emit(format!("br {label}"));
    }

    pub fn branch(&mut self, condition: &Value, yes: (Block, &[Value]), no: (Block, &[Value])) {
        let labels = [yes, no].map(|(to, arguments)| self.edge(to, arguments));
        self.emit(format!("br {condition}, {}", list(labels)));
    }

    /// Branches to `to` if the condition holds, and otherwise goes on in a new block.
    pub fn leave_if(&mut self, condition: &Value, to: Block, arguments: &[Value]) {
        let rest = self.new_block(&[]);
        self.branch(condition, (to, arguments), (rest, &[]));
        self.enter(rest);
    }

    /// Writes code that runs if the condition holds, and that ends with a terminator.
    pub fn side_exit(&mut self, condition: &Value, write: impl FnOnce(&mut Self)) {
        let [exit, rest] = [(); 2].map(|()| self.new_block(&[]));
        self.branch(condition, (exit, &[]), (rest, &[]));
        self.enter(exit);
        write(self);
        self.enter(rest);
    }

    pub fn body(&self) -> String {
        let mut text = String::new();
        for (index, block) in self.blocks.iter().enumerate() {
            text += &format!("b{index}:\n{}", if index == 0 { &self.allocas } else { "" });
            for (place, parameter) in block.parameters.iter().enumerate() {
                let incoming =
                    block.edges.iter().map(|(from, arguments)| format!("[ {:#}, {from} ]", arguments[place]));
                text += &format!("  {parameter:#} = phi {} {}\n", parameter.ty, list(incoming));
            }
            text += &block.code;
        }
        text
    }
}

impl std::fmt::Display for Block {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "%b{}", self.0)
    }
}
