//! One part of a program: globals, functions that call only those before them, and an entry that calls them all.

use super::region::{Region, random_size};
use super::signature::Function;
use super::{Dialect, Random, string_constant};

pub struct Part {
    pub dialect: Dialect,
    pub globals: Vec<Region>,
    pub functions: Vec<Function>,
}

impl Part {
    /// Returns its definition.
    pub fn add_global(&mut self, random: &Random, name: String) -> String {
        let (size, align, is_writable) = (random_size(random), random.pick(&[1, 4, 8, 16, 64]), !random.one_in(4));
        let contents = if random.one_in(5) { vec![0; size as usize] } else { random.bytes(size as usize) };
        let linkage = random.pick(&["", "dso_local ", "internal ", "internal ", "weak_odr "]);
        let kind = if is_writable { "global" } else { "constant" };
        let definition = format!("{name} = {linkage}{kind} {}, align {align}\n", string_constant(&contents));
        self.globals.push(Region { is_writable, ..Region::new(random, name, size, align) });
        definition
    }
}
