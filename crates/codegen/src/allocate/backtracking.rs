//! regalloc2's backtracking allocator, behind our types.

use std::cell::RefCell;

use bezoar_ir::{Id, Result};
use regalloc2 as ra;

use super::{Allocation, Location, Move, new_spill_slot, out_of_registers};
use crate::frame::Frame;
use crate::machine::{Block, Constraint, Exit, Function, Role, Virtual};
use crate::registers::{Class, Physical, RegisterFile, RegisterSet};

struct View<'a> {
    function: &'a Function,
    operands: Vec<ra::Operand>,
    passed: Vec<ra::VReg>,
    successors: Vec<Vec<ra::Block>>,
    predecessors: Vec<Vec<ra::Block>>,
    exits: Vec<Option<Exit>>,
}

fn class(class: Class) -> ra::RegClass {
    if class == Class::Integer { ra::RegClass::Int } else { ra::RegClass::Float }
}

fn physical(register: Physical) -> ra::PReg {
    ra::PReg::new(register.number().into(), class(register.class()))
}

fn set(set: RegisterSet) -> ra::PRegSet {
    set.iter().map(physical).collect()
}

pub(super) fn run(function: &Function, file: &RegisterFile, frame: &mut Frame) -> Result<Allocation> {
    let register = |register: Virtual| ra::VReg::new(register.index(), class(function.classes[register]));
    let blocks = |list: &[Block]| list.iter().map(|block| ra::Block::new(block.index())).collect();
    let operands = function.operands.iter().map(|operand| {
        let constraint = match operand.constraint {
            Constraint::Register => ra::OperandConstraint::Reg,
            Constraint::Anywhere => ra::OperandConstraint::Any,
            Constraint::Fixed(fixed) => ra::OperandConstraint::FixedReg(physical(fixed)),
            Constraint::Tied(index) => ra::OperandConstraint::Reuse(index.into()),
        };
        let kind = if operand.is_read() { ra::OperandKind::Use } else { ra::OperandKind::Def };
        let early = matches!(operand.role, Role::Read | Role::EarlyWrite);
        ra::Operand::new(
            register(operand.register),
            constraint,
            kind,
            if early { ra::OperandPos::Early } else { ra::OperandPos::Late },
        )
    });
    let mut exits = vec![None; function.instructions.len()];
    function.blocks.iter().for_each(|(block, data)| exits[function.terminator(block)] = Some(data.exit));
    let view = View {
        function,
        operands: operands.collect(),
        passed: function.passed.iter().map(|&passed| register(passed)).collect(),
        successors: function.blocks.ids().map(|block| blocks(&function.successors[block])).collect(),
        predecessors: function.blocks.ids().map(|block| blocks(&function.predecessors[block])).collect(),
        exits,
    };
    let by_class = |all: RegisterSet| {
        [
            set(all & RegisterSet::class(Class::Integer)),
            set(all & RegisterSet::class(Class::Float)),
            ra::PRegSet::empty(),
        ]
    };
    let environment = ra::MachineEnv {
        preferred_regs_by_class: by_class(file.allocatable - file.preserved),
        non_preferred_regs_by_class: by_class(file.allocatable & file.preserved),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    thread_local!(static CONTEXT: RefCell<ra::Ctx> = RefCell::default());
    CONTEXT.with_borrow_mut(|context| {
        let options = ra::RegallocOptions::default();
        let output = ra::run_with_ctx(&view, &environment, &options, context).map_err(|_| out_of_registers())?;
        let mut slots = vec![[None; 2]; output.num_spillslots];
        let mut location = |allocation: ra::Allocation, class: Class| match allocation.as_reg() {
            Some(register) => Location::Register(Physical::new(class, register.hw_enc() as u8)),
            None => Location::Slot(
                *slots[allocation.index()][class as usize].get_or_insert_with(|| new_spill_slot(frame, file, class)),
            ),
        };
        let mut locations = vec![Location::Register(Physical::new(Class::Integer, 0)); function.operands.len()];
        for (index, instruction) in function.instructions.iter().enumerate() {
            for (place, &allocation) in instruction.operands.range().zip(output.inst_allocs(ra::Inst::new(index))) {
                locations[place] = location(allocation, function.classes[function.operands[place].register]);
            }
        }
        let moves = output.edits.iter().map(|&(point, ra::Edit::Move { from, to })| {
            let register = from.as_reg().or(to.as_reg()).expect("a move involves a register");
            let class = if register.class() == ra::RegClass::Int { Class::Integer } else { Class::Float };
            let before = point.inst().index() as u32 + u32::from(point.pos() == ra::InstPosition::After);
            Move { before, from: location(from, class), to: location(to, class) }
        });
        Ok(Allocation { moves: moves.collect(), locations })
    })
}

impl ra::Function for View<'_> {
    fn num_insts(&self) -> usize {
        self.function.instructions.len()
    }
    fn num_blocks(&self) -> usize {
        self.function.blocks.len()
    }
    fn entry_block(&self) -> ra::Block {
        ra::Block::new(0)
    }
    fn block_insns(&self, block: ra::Block) -> ra::InstRange {
        let range = self.function.blocks[Block::new(block.index())].instructions.range();
        ra::InstRange::new(ra::Inst::new(range.start), ra::Inst::new(range.end))
    }
    fn block_succs(&self, block: ra::Block) -> &[ra::Block] {
        &self.successors[block.index()]
    }
    fn block_preds(&self, block: ra::Block) -> &[ra::Block] {
        &self.predecessors[block.index()]
    }
    fn block_params(&self, block: ra::Block) -> &[ra::VReg] {
        &self.passed[self.function.blocks[Block::new(block.index())].parameters.range()]
    }
    fn is_ret(&self, inst: ra::Inst) -> bool {
        self.exits[inst.index()] == Some(Exit::Leave)
    }
    fn is_branch(&self, inst: ra::Inst) -> bool {
        self.exits[inst.index()].is_some_and(|exit| exit != Exit::Leave)
    }
    fn branch_blockparams(&self, block: ra::Block, _: ra::Inst, _: usize) -> &[ra::VReg] {
        &self.passed[self.function.blocks[Block::new(block.index())].arguments.range()]
    }
    fn inst_operands(&self, inst: ra::Inst) -> &[ra::Operand] {
        &self.operands[self.function.instructions[inst.index()].operands.range()]
    }
    fn inst_clobbers(&self, inst: ra::Inst) -> ra::PRegSet {
        let mut clobbers = self.function.instructions[inst.index()].clobbers;
        for operand in self.function.operands(inst.index()).iter().filter(|operand| !operand.is_read()) {
            if let Constraint::Fixed(register) = operand.constraint {
                clobbers -= register;
            }
        }
        set(clobbers)
    }
    fn num_vregs(&self) -> usize {
        self.function.classes.len()
    }
    fn spillslot_size(&self, _: ra::RegClass) -> usize {
        1
    }
    fn is_block_cold(&self, block: ra::Block) -> bool {
        self.function.blocks[Block::new(block.index())].frequency < 0.01
    }
}
