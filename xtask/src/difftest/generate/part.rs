//! One part of a program: globals, functions that call only those before them, and an entry that calls them all.

use super::builder::Builder;
use super::objects::{Region, random_size};
use super::signature::Signature;
use super::{Dialect, PART_PREFIX, Random, string_constant};

pub struct Function {
    pub signature: Signature,
    /// How many instructions, at most, a call runs.
    pub cost: u32,
}

pub struct Part {
    pub dialect: Dialect,
    pub globals: Vec<Region>,
    pub functions: Vec<Function>,
}

pub fn generate(random: &Random, dialect: Dialect, number: usize) -> String {
    let (mut part, mut text) = (Part { dialect, globals: Vec::new(), functions: Vec::new() }, String::new());
    let (globals, functions) = if dialect == Dialect::Kernel { (0, 0) } else { (3, random.within(2..=6)) };
    for index in 0..globals {
        text += &part.add_global(random, format!("@g{number}.{index}"));
    }
    for index in 0..functions {
        let signature = Signature::random(random, &part, format!("@f{number}.{index}"));
        let (definition, cost) = Builder::new(random, &part, &signature).function();
        text += &definition;
        part.functions.push(Function { signature, cost });
    }
    text + &Builder::new(random, &part, &Signature::entry(format!("@{PART_PREFIX}{number}"))).entry()
}

impl Part {
    /// Returns its definition.
    fn add_global(&mut self, random: &Random, name: String) -> String {
        let (size, align, is_writable) = (random_size(random), random.pick(&[1, 4, 8, 16, 64]), !random.one_in(4));
        let contents = if random.one_in(5) { vec![0; size as usize] } else { random.bytes(size as usize) };
        let linkage = random.pick(&["", "dso_local ", "internal ", "internal ", "weak_odr "]);
        let kind = if is_writable { "global" } else { "constant" };
        let definition = format!("{name} = {linkage}{kind} {}, align {align}\n", string_constant(&contents));
        self.globals.push(Region { is_writable, ..Region::new(random, name, size, align) });
        definition
    }
}
