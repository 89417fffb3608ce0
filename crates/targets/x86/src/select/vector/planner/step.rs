//! A plan is a tree of instructions.

use std::rc::Rc;

use crate::asm::Mnemonic::{self, *};

#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    Source(usize),
    Zero,
    Constant(Vec<u8>),
    Step(Rc<Step>),
}

/// One instruction. Its mnemonic is that of SSE, where there is one.
#[derive(Debug, PartialEq)]
pub struct Step {
    pub mnemonic: Mnemonic,
    /// The bytes of the result, and of all inputs but the last.
    pub width: usize,
    /// The bytes that are read of the last input.
    pub last_width: usize,
    pub inputs: Vec<Plan>,
    pub immediate: Option<u8>,
}

impl Step {
    pub fn new<const N: usize>(mnemonic: Mnemonic, width: usize, inputs: [Plan; N]) -> Self {
        Self { mnemonic, width, last_width: width, inputs: inputs.into(), immediate: None }
    }

    pub fn by(self, immediate: usize) -> Self {
        Self { immediate: Some(immediate as u8), ..self }
    }

    pub fn reading(self, last_width: usize) -> Self {
        Self { last_width, ..self }
    }

    pub fn is_shift(&self) -> bool {
        matches!(self.mnemonic, Psllw | Pslld | Psllq | Pslldq | Psrlw | Psrld | Psrlq | Psrldq | Psrad)
    }

    /// Whether the result takes the register of the first input, at least without AVX.
    pub fn overwrites_first(&self) -> bool {
        match self.inputs.len() {
            1 => self.is_shift(),
            2 => self.mnemonic.with_vex().is_some(),
            _ => true,
        }
    }

    /// Whether the instruction does the same if its last input is in memory. Those that narrow it can only store.
    pub fn may_read_memory(&self) -> bool {
        !matches!(self.mnemonic, Movss | Movsd | Insertps) && self.last_width <= self.width
    }
}

impl From<Step> for Plan {
    fn from(step: Step) -> Self {
        Self::Step(Rc::new(step))
    }
}

impl Plan {
    /// The distinct steps, each after those that it needs.
    pub fn steps(&self) -> Vec<&Step> {
        let mut steps = Vec::new();
        self.collect(&mut steps);
        steps
    }

    fn collect<'p>(&'p self, steps: &mut Vec<&'p Step>) {
        if let Self::Step(step) = self
            && !steps.contains(&&**step)
        {
            step.inputs.iter().for_each(|input| input.collect(steps));
            steps.push(step);
        }
    }

    /// An instruction counts two, and a constant for it one more.
    pub fn cost(&self) -> usize {
        let is_constant = |input: &&Self| matches!(input, Self::Zero | Self::Constant(_));
        self.steps().iter().map(|step| 2 + step.inputs.iter().filter(is_constant).count()).sum()
    }
}
