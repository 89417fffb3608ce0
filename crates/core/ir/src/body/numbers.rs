//! Numbers a body's unnamed values, and makes repeated names unique, for the writers.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::Body;
use crate::{Block, Inst, Table, Type, Value, ValueKind};

/// For a value without a name, its number. For one with a name, a suffix that makes the name unique, or else zero.
#[derive(Default)]
pub struct LocalNumbers {
    parameters: Vec<u32>,
    blocks: Table<Block, u32>,
    insts: Table<Inst, u32>,
}

impl LocalNumbers {
    pub fn new(body: &Body) -> Self {
        let mut numbers = Self::default();
        numbers.refill(body);
        numbers
    }

    /// Numbers another body, in the same memory.
    pub fn refill(&mut self, body: &Body) {
        self.parameters.clear();
        self.parameters.resize(body.parameters.len(), 0);
        self.blocks.refill(0, body.block_id_count());
        self.insts.refill(0, body.inst_id_count());
        let mut next = 0;
        body.for_each_local(|value| {
            if body.name(value).is_empty() {
                self.set(value, next);
                next += 1;
            }
        });
        if body.names_may_collide() {
            self.add_suffixes(body);
        }
    }

    /// The first value with each name keeps it.
    fn add_suffixes(&mut self, body: &Body) {
        let mut taken = FxHashSet::default();
        let mut repeated = Vec::new();
        body.for_each_local(|value| {
            let name = body.name(value);
            if name.is_empty() {
                return;
            }
            let is_new = taken.insert(Cow::Borrowed(name));
            if !is_new {
                repeated.push(value);
            }
        });
        let mut suffix = 0;
        for value in repeated {
            suffix += 1;
            while !taken.insert(with_suffix(body.name(value), suffix)) {
                suffix += 1;
            }
            self.set(value, suffix);
        }
    }

    #[inline]
    fn set(&mut self, value: Value, number: u32) {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst] = number,
            ValueKind::Block(block) => self.blocks[block] = number,
            ValueKind::Parameter(index) => self.parameters[index as usize] = number,
            ValueKind::Metadata(_) | ValueKind::Constant(_) => {}
        }
    }

    #[inline]
    pub fn get(&self, value: Value) -> u32 {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst],
            ValueKind::Block(block) => self.blocks[block],
            ValueKind::Parameter(index) => self.parameters[index as usize],
            ValueKind::Metadata(_) | ValueKind::Constant(_) => 0,
        }
    }

    /// A name that no other value of the body has; empty for a value that is known by a number.
    pub fn unique_name<'a>(&self, body: &'a Body, value: Value) -> Cow<'a, [u8]> {
        match (body.name(value), self.get(value)) {
            (name @ [], _) | (name, 0) => name.into(),
            (name, suffix) => with_suffix(name, suffix),
        }
    }
}

fn with_suffix(name: &[u8], suffix: u32) -> Cow<'static, [u8]> {
    [name, suffix.to_string().as_bytes()].concat().into()
}

impl Body {
    /// Visits the parameters, and then each block followed by its instructions that give a value.
    #[inline]
    pub fn for_each_local(&self, mut visit: impl FnMut(Value)) {
        (0..self.parameters.len() as u32).map(Value::parameter).for_each(&mut visit);
        for block in self.blocks() {
            visit(block.into());
            self.insts(block).filter(|&inst| self[inst].ty != Type::VOID).for_each(|inst| visit(inst.into()));
        }
    }
}
