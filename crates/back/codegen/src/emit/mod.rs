//! Emission: writes an allocated function's blocks in their final order, with its symbols and tables.
//!
//! The allocator's moves are merged in on the way. The only change to the code is tail duplication of small blocks.

mod invokes;
mod stack_maps;

use std::ops::DerefMut;

use bezoar_asm::{Cfi, Isa, Label, SymbolKind, Unit};
use bezoar_ir::{self as ir, AttributeKind, Body, Error, Global, Id, Result, SideTable};

pub use self::stack_maps::FrameDescription;
use crate::ModuleInfo;
use crate::allocate::{Allocation, Location};
use crate::debug_info::{DebugInfo, Recorder};
use crate::exceptions::Style;
use crate::frame::{Frame, Slot};
use crate::machine::{Block, Exit, Function};
use crate::placement::Placement;

/// A block of at most this many instructions that ends in an indirect jump or a return is duplicated.
const MAX_DUPLICATED_INSTRUCTIONS: usize = 6;
/// A return is not duplicated for a jump that runs less often than this.
const MIN_DUPLICATION_FREQUENCY: f32 = 0.2;

/// A target's emitter.
pub trait Emit<'a, 'u: 'a>: DerefMut<Target = Emission<'a, 'u, Self::Isa>> {
    type Isa: Isa + 'a;

    /// The alignment of functions and of loops, where speed matters.
    const CODE_ALIGN: u64;
    /// Whether small code matters more than a jump saved.
    const FAVOURS_SIZE: bool = false;

    /// Whether the function gets call frame information.
    fn has_frame_information(&self) -> bool {
        self.may_be_unwound() || self.has_debug_info()
    }

    /// Emits what lies just before the function's symbol.
    fn before_entry(&mut self) {}

    fn prologue(&mut self);

    /// A slot's distance from the caller's stack pointer.
    fn slot_offset(&self, slot: Slot) -> i32;

    /// Called before the code of [`Emission::block`].
    fn enter_block(&mut self) {}

    /// Emits any instruction but the terminator of a block that leaves by [`Exit::Jump`].
    fn instruction(&mut self, op: usize, locations: &[Location]) -> Result<()>;

    fn copy(&mut self, from: Location, to: Location);

    fn jump(&mut self, target: Label);

    /// Emits any code that belongs to no block.
    fn finish_code(&mut self) {}

    /// Emits the constants and jump tables that the code refers to.
    fn tables(&mut self) -> Result<()>;

    /// Goes on in `target`.
    fn continue_in(&mut self, target: Block) {
        if !self.falls_into(target) {
            let label = self.label(target);
            self.jump(label);
        }
    }
}

/// The state of emission that is the same for all targets.
pub struct Emission<'a, 'u, I> {
    pub module_info: &'a ModuleInfo<'a>,
    pub unit: &'a mut Unit<'u, I>,
    pub global: Global,
    pub body: &'a Body,
    pub function: &'a Function,
    pub optimise: bool,
    /// The block whose instructions are being emitted.
    pub block: Block,
    pub allocation: &'a Allocation,
    placement: Placement,
    first_label: Label,
    /// The bounds of the function's code.
    pub code: [Label; 2],
    /// Whether the code is only emitted to measure distances, for branch relaxation.
    pub is_sizing_pass: bool,
    /// The block that follows in memory.
    next: Option<Block>,
    /// The bounds of each `invoke`, with its block.
    invokes: Vec<(Label, Label, Block)>,
    /// Whether a call without a landing pad has come since the last `invoke`.
    has_called: bool,
    /// The address of each stack map, with the index of its plan.
    stack_maps: Vec<(u32, Label)>,
}

impl<'a, 'u, I: Isa> Emission<'a, 'u, I> {
    pub fn new(
        module_info: &'a ModuleInfo<'a>,
        unit: &'a mut Unit<'u, I>,
        (global, body): (Global, &'a Body),
        function: &'a Function,
        allocation: &'a Allocation,
        optimise: bool,
    ) -> Self {
        unit.reserve(4 * (function.instructions.len() + allocation.moves.len()) + 32);
        Self {
            code: [unit.new_label(), unit.new_label()],
            is_sizing_pass: false,
            first_label: unit.new_labels(function.blocks.len() as u32),
            placement: Placement::new(function, allocation, optimise),
            module_info,
            unit,
            global,
            body,
            function,
            optimise,
            block: Block::new(0),
            allocation,
            next: None,
            invokes: Vec::new(),
            has_called: false,
            stack_maps: Vec::new(),
        }
    }

    /// Where to jump in order to get to `block`.
    #[inline]
    pub fn label(&self, block: Block) -> Label {
        self.first_label.nth(self.placement.destinations[block].index() as u32)
    }

    #[inline]
    pub fn falls_into(&self, block: Block) -> bool {
        self.next == Some(self.placement.destinations[block])
    }

    /// Whether a branch had better jump to `if_false`, and go on to `if_true`.
    pub fn should_invert_branch(&self, if_true: Block, if_false: Block) -> bool {
        let frequency = |block: Block| self.function.blocks[block].frequency;
        !self.falls_into(if_false) && (self.falls_into(if_true) || frequency(if_false) > frequency(if_true))
    }

    /// Whether no code follows the current block.
    pub fn is_at_end(&self) -> bool {
        self.next.is_none()
    }

    pub fn may_be_unwound(&self) -> bool {
        let function = self.module_info.context.function(self.global);
        let attributes = self.module_info.context.function_attributes(function.attributes);
        !attributes.has(AttributeKind::NoUnwind)
            || attributes.has(AttributeKind::UwTable)
            || function.personality.is_some()
    }

    /// Whether a debugger is told of the function.
    pub fn has_debug_info(&self) -> bool {
        self.module_info.wants_debug_information()
            && crate::debug_info::subprogram(self.module_info.context, self.global).is_some()
    }

    /// Gives each `blockaddress` the label where the indirect jump has to go for it.
    fn define_block_addresses(&mut self, start: Label) {
        let mut entrances = SideTable::<ir::Block, Option<Block>>::default();
        for (block, data) in self.function.blocks.iter().filter(|(_, data)| !data.is_edge) {
            entrances[data.origin] = Some(block);
        }
        for (block, _) in self.function.blocks.iter().filter(|(_, data)| data.exit == Exit::Indirect) {
            for &next in &self.function.successors[block] {
                entrances[self.function.blocks[next].origin] = Some(next);
            }
        }
        for &(name, block) in &self.body.addressed_blocks {
            let label = entrances[block].map_or(start, |entrance| self.label(entrance));
            self.unit.alias(self.module_info.block_symbol(self.global, name), label);
        }
    }

    /// The start and the end of each block that has code, once all is emitted to an object.
    pub fn block_offsets(&mut self) -> SideTable<Block, [u32; 2]> {
        let labels: Vec<Label> =
            self.placement.order.iter().map(|&block| self.label(block)).chain([self.code[1]]).collect();
        let offsets = self.unit.settle(self.code[0], labels.into_iter()).unwrap_or_default();
        let mut ranges = SideTable::default();
        for (&block, ends) in self.placement.order.iter().zip(offsets.windows(2)) {
            ranges[block] = [ends[0], ends[1]];
        }
        self.function.blocks.ids().for_each(|block| ranges[block] = ranges[self.placement.destinations[block]]);
        ranges
    }

    fn comment(&mut self, block: Block) {
        let data = &self.function.blocks[block];
        let prefix: &[u8] = if data.is_edge { b"on the way to %" } else { b"%" };
        match self.body.name(data.origin) {
            [] => {}
            name => self.unit.comment(&[prefix, name].concat()),
        }
    }

    fn should_duplicate(&self, block: Block) -> bool {
        let data = &self.function.blocks[block];
        if !self.optimise || self.falls_into(block) || data.instructions.range().len() > MAX_DUPLICATED_INSTRUCTIONS {
            return false;
        }
        let is_gain = match data.exit {
            // Each copy is predicted on its own.
            Exit::Indirect => true,
            Exit::Leave => self.function.blocks[self.block].frequency > MIN_DUPLICATION_FREQUENCY,
            _ => false,
        };
        // Inline assembly may define labels.
        let is_call = |index: usize| {
            self.function.instructions[index].origin.and_then(|inst| self.body.op(inst).call_site()).is_some()
        };
        is_gain && !data.instructions.range().any(is_call)
    }
}

/// Emits the whole function.
pub fn run<'a, 'u: 'a, E: Emit<'a, 'u>>(emitter: &mut E) -> Result<Option<DebugInfo>> {
    let (module_info, global) = (emitter.module_info, emitter.global);
    let (data, function) = (&module_info.context.globals[global], module_info.context.function(global));
    let is_small = module_info.context.function_attributes(function.attributes).has(AttributeKind::OptSize);
    let least_align = if is_small { 1 } else { E::CODE_ALIGN };
    emitter.unit.align(data.align.map_or(1, ir::Align::bytes).max(least_align));
    if let Some(prefix) = function.prefix {
        module_info.write_constant(prefix, emitter.unit)?;
    }
    emitter.before_entry();
    write_signature(module_info, data, emitter.unit)?;
    warn_of_large_frame(module_info.context, global, &emitter.function.frame);
    module_info.define(global, SymbolKind::Function, emitter.unit);
    let [start, end] = emitter.code;
    emitter.unit.bind(start);
    let mut recorder = if module_info.wants_debug_information() && !emitter.is_sizing_pass {
        let progress = emitter.unit.progress();
        Recorder::new(module_info.context, global, emitter.body, emitter.function, emitter.allocation, start, progress)
    } else {
        None
    };
    let has_frame_information = emitter.has_frame_information();
    let exception_table = if has_frame_information { emitter.start_procedure()? } else { None };
    if let Some(prologue) = function.prologue {
        module_info.write_constant(prologue, emitter.unit)?;
    }
    emitter.prologue();
    emit_blocks(emitter, is_small, &mut recorder)?;
    emitter.finish_code();
    emitter.unit.bind(end);
    if has_frame_information {
        emitter.unit.cfi(Cfi::EndProcedure);
    }
    emitter.unit.end(module_info.symbol(global));
    if !emitter.body.addressed_blocks.is_empty() {
        emitter.define_block_addresses(start);
    }
    let info = recorder.map(|recorder| {
        let offsets: Vec<i32> = emitter.function.frame.slots.ids().map(|slot| emitter.slot_offset(slot)).collect();
        recorder.finish(emitter.unit, &|slot| offsets[slot.index()])
    });
    emitter.tables()?;
    if let Some(label) = exception_table {
        emitter.exception_table(label, Style::Itanium)?;
    }
    emitter.unit.check().map(|()| info).map_err(crate::from_assembler)
}

/// Writes `!func_sanitize`: the words before a function's entry by which a sanitised indirect call knows its type.
fn write_signature<I: Isa>(module_info: &ModuleInfo, function: &ir::GlobalData, unit: &mut Unit<I>) -> Result<()> {
    let metadata = &module_info.context.metadata;
    let words = function.attachment(ir::AttachmentKind::FUNC_SANITIZE).and_then(|node| metadata.as_tuple(node));
    let mut words = words.unwrap_or_default().iter().filter_map(|&word| metadata.as_constant(word?));
    words.try_for_each(|word| module_info.write_constant(word, unit))
}

fn warn_of_large_frame(context: &ir::Context, function: Global, frame: &Frame) {
    let stated = context.function_attributes(context.function(function).attributes).string("warn-stack-size");
    let Some(limit) = stated.and_then(|text| str::from_utf8(text).ok()?.parse::<u64>().ok()) else { return };
    let data = &context.globals[function];
    let size = frame.size();
    if size > limit {
        let message = format!(
            "the stack frame size of {} is {size} bytes, which exceeds the limit of {limit}",
            data.display_name()
        );
        context.warn(Error::new(data.position, message));
    }
}

fn emit_blocks<'a, 'u: 'a, E: Emit<'a, 'u>>(
    emitter: &mut E,
    is_small: bool,
    recorder: &mut Option<Recorder>,
) -> Result<()> {
    for index in 0..emitter.placement.order.len() {
        let block = emitter.placement.order[index];
        emitter.next = emitter.placement.order.get(index + 1).copied();
        if emitter.placement.aligned[block] && !is_small && !E::FAVOURS_SIZE {
            emitter.unit.align(E::CODE_ALIGN);
        }
        let label = emitter.label(block);
        emitter.unit.bind(label);
        if emitter.unit.is_listing() {
            emitter.comment(block);
        }
        emit_block(emitter, block, recorder)?;
    }
    Ok(())
}

fn emit_block<'a, 'u: 'a, E: Emit<'a, 'u>>(
    emitter: &mut E,
    block: Block,
    recorder: &mut Option<Recorder>,
) -> Result<()> {
    let (body, function, allocation) = (emitter.body, emitter.function, emitter.allocation);
    let data = &function.blocks[block];
    let mut moves = allocation.moves_in(data.instructions).iter().peekable();
    emitter.block = block;
    emitter.enter_block();
    if let Some(recorder) = recorder {
        recorder.enter(block, emitter.unit);
    }
    for index in data.instructions.range() {
        let instruction = &function.instructions[index];
        if let Some(recorder) = recorder {
            recorder.before_moves(instruction.origin, emitter.unit);
        }
        while let Some(copy) = moves.next_if(|copy| copy.before as usize == index) {
            if let Some(recorder) = recorder {
                recorder.before_move(copy, emitter.unit);
            }
            emitter.copy(copy.from, copy.to);
        }
        if let Some(recorder) = recorder {
            recorder.before_instruction(index, emitter.unit);
        }
        if data.exit == Exit::Jump && index == function.terminator(block) {
            break;
        }
        let position = || instruction.origin.map(|inst| body[inst].position).unwrap_or_default();
        let locations = &allocation.locations[instruction.operands.range()];
        emitter.instruction(instruction.op as usize, locations).map_err(|error| error.or_at(position()))?;
    }
    if data.exit == Exit::Jump {
        let target = emitter.placement.destinations[function.successors[block][0]];
        if !E::FAVOURS_SIZE && emitter.should_duplicate(target) {
            return emit_block(emitter, target, recorder);
        }
        emitter.continue_in(target);
    }
    Ok(())
}
