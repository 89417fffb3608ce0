//! The hooks by which a target takes part in the pipeline.

use bezoar_asm::{Syntax, Unit};
use bezoar_ir::{Attributes, Body, Context, Global, Module, Result};
use bezoar_legalise::{CustomExpansions, Legalised};
use bezoar_target::Subtarget;

use crate::allocate::Allocation;
use crate::debug_info::DebugInfo;
use crate::inline_asm::ConstraintCodes;
use crate::machine::Function;
use crate::prepare::Abilities;
use crate::registers::{Physical, RegisterFile, RegisterSet};
use crate::{ModuleInfo, Options};

/// The function that is being compiled.
pub struct Job<'a, Cpu> {
    pub module_info: &'a ModuleInfo<'a>,
    pub context: &'a Context,
    pub global: Global,
    pub attributes: &'a Attributes,
    /// Its signature, in legal types once the legaliser has run.
    pub signature: Legalised,
    pub cpu: Cpu,
    /// Whether to work for good code, and not for the quickest compilation.
    pub optimise: bool,
}

/// A function after instruction selection.
pub struct Selected<MachineOp, Needs> {
    pub function: Function,
    pub ops: Vec<MachineOp>,
    pub needs: Needs,
}

/// The outcome of register allocation.
pub struct Allocated {
    pub file: RegisterFile,
    pub allocation: Allocation,
    /// Every register that the function may change.
    pub written: RegisterSet,
}

/// A target's back end, for one module. The hooks are listed in the order that they are called.
pub trait Backend: Sync + Sized {
    type Isa: Syntax;
    /// What the back end keeps of a [`Subtarget`].
    type Cpu: CustomExpansions + Copy;
    /// The target's part of a machine instruction.
    type MachineOp;
    /// What selection has found a function to need besides its instructions and slots.
    type Needs;
    /// The layout of a stack frame, with all else that the prologue and the epilogue have to know.
    type Frame;

    /// What a module that states no data layout is compiled with.
    const DATA_LAYOUT: &'static str;
    /// Whether to optimise even at `-O0` and under `optnone`.
    const ALWAYS_OPTIMISES: bool = false;
    /// Whether optimised code may have longer expansions for being faster.
    const EXPANDS_FOR_SPEED: bool = true;
    /// Whether the target selects and emits the calls that [`stack_map`](crate::stack_map) makes.
    const HAS_STACK_MAPS: bool = false;

    /// Checks and prepares the module, and overrides the options that the target leaves no choice in.
    fn for_module(module: &mut Module, options: &mut Options) -> Result<Self>;

    /// Appends what has to come before all else. The subtarget is the first function's, or else that of the options.
    fn start_module(&self, _: &Subtarget, _: &mut Unit<Self::Isa>) -> Result<()> {
        Ok(())
    }

    fn module_assembly(&self, text: &[u8], unit: &mut Unit<Self::Isa>) -> Result<()> {
        unit.assemble_module(text).map_err(crate::from_assembler)
    }

    /// Refuses a function that the target cannot compile, and makes any changes that have to precede the legaliser.
    fn prepare(&self, job: &Job<Self::Cpu>, body: &mut Body) -> Result<()>;

    /// What the constraints of inline assembly mean.
    fn constraints(cpu: Self::Cpu) -> impl ConstraintCodes;

    fn abilities(cpu: Self::Cpu) -> Abilities;

    /// Makes the target's last changes to the legal body.
    fn before_selection(&self, _: &Job<Self::Cpu>, _: &mut Body) {}

    fn select(&self, job: &Job<Self::Cpu>, body: &Body) -> Result<Selected<Self::MachineOp, Self::Needs>>;

    /// The registers that the function may use.
    fn register_file(
        &self,
        job: &Job<Self::Cpu>,
        body: &Body,
        code: &Selected<Self::MachineOp, Self::Needs>,
    ) -> Result<RegisterFile>;

    /// Moves stack slots into registers for the whole function. Returns those registers, which the allocator then lacks.
    fn promote_slots(
        &self,
        _: &Job<Self::Cpu>,
        _: &Body,
        _: &mut Selected<Self::MachineOp, Self::Needs>,
        _: &RegisterFile,
    ) -> RegisterSet {
        RegisterSet::EMPTY
    }

    fn lay_out_frame(
        &self,
        job: &Job<Self::Cpu>,
        body: &Body,
        code: &mut Selected<Self::MachineOp, Self::Needs>,
        registers: &Allocated,
    ) -> Result<Self::Frame>;

    /// Appends the function's code and tables to `unit`, which is in the function's section.
    fn emit(
        &self,
        job: &Job<Self::Cpu>,
        body: &Body,
        code: &Selected<Self::MachineOp, Self::Needs>,
        allocation: &Allocation,
        frame: Self::Frame,
        unit: &mut Unit<Self::Isa>,
    ) -> Result<Option<DebugInfo>>;

    /// The number by which DWARF knows a register.
    fn dwarf_number(register: Physical) -> u16;

    /// Appends what the target says about the module as a whole, once all functions are done.
    fn finish_module(&self, _: &ModuleInfo, _: &[DebugInfo], _: &mut Unit<Self::Isa>) -> Result<()> {
        Ok(())
    }
}
