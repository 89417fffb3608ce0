//! The state of a run, and the loop that drives it.

use bezoar_ir::{Body, Context, Global, Id, Inst, Module, Value, ValueKind};
use bumpalo::Bump;
use rustc_hash::FxHashMap;

use crate::call::Callee;
use crate::constants::Pool;
use crate::decode::Code;
use crate::fast::{Op, Registers, Source};
use crate::host::Host;
use crate::library::Library;
use crate::memory::Memory;
use crate::shape::Shapes;
use crate::stop::{Result, Stop};
use crate::taint::Taints;
use crate::unwind::Exceptions;
use crate::value::{Site, Slot, Slots};
use crate::{Kind, NativeCall, Options, Passed, Place};

/// How many instructions the fast paths run before they come back to the loop. Each calls the next as its last act;
/// this bounds our own stack wherever the compiler does not make that a jump.
const SLICE: u64 = 4096;

/// A call of one of the program's functions that is under way.
#[derive(Clone, Copy)]
pub struct Frame<'m> {
    pub code: &'m Code<'m>,
    pub registers: Registers,
    /// The operation, in the frame below, that is waiting for this one.
    pub caller: Option<&'m Op>,
    /// The top of the stack at entry.
    pub stack_top: u64,
    /// Tells this call from others at its depth, once it has called `setjmp`.
    pub serial: u32,
    /// Whether it returns to a library or to us, rather than straight to `caller`.
    pub is_entry: bool,
}

pub struct Machine<'m> {
    pub module: &'m Module,
    pub context: &'m Context,
    pub options: &'m Options<'m>,
    pub arena: &'m Bump,
    pub memory: &'m mut Memory,
    pub frames: Vec<Frame<'m>>,
    /// The operation that the general path is working on.
    pub op: Option<&'m Op>,
    /// The instruction that is to blame for what happens now.
    pub site: Site,
    /// The `ret` that last left an entry frame.
    pub last_return: Site,
    pub steps: u64,
    pub shapes: Shapes<'m>,
    pub taints: Taints,
    pub pool: Pool,
    /// By the index of the global.
    pub addresses: Vec<Option<Slot>>,
    /// The functions that have been called, by the index of the global.
    pub callees: Vec<Option<&'m Callee<'m>>>,
    /// The first site of each function that has been decoded, in order. Those of globals come before.
    pub first_sites: Vec<(Site, Global)>,
    pub next_site: Site,
    pub host: Host,
    pub library: Library,
    pub exceptions: Exceptions,
    pub native_calls: FxHashMap<Site, Box<dyn NativeCall>>,
    /// What the latest entry frame returned.
    pub returned: Slots,
    pub random: fastrand::Rng,
    /// The bits that undef is read as.
    pub undef_bits: u64,
    pub passed: Vec<Passed>,
    pub passed_at: FxHashMap<(Site, Kind), usize>,
}

impl<'m> Machine<'m> {
    pub fn new(
        module: &'m Module,
        options: &'m Options<'m>,
        arena: &'m Bump,
        memory: &'m mut Memory,
        host: Host,
    ) -> Self {
        let (context, global_count) = (&module.context, module.context.globals.id_count());
        let mut machine = Self {
            module,
            context,
            options,
            arena,
            memory,
            frames: Vec::new(),
            op: None,
            site: Site::NONE,
            last_return: Site::NONE,
            steps: 0,
            shapes: Shapes::new(context, arena),
            taints: Taints::default(),
            pool: Pool::default(),
            addresses: vec![None; global_count],
            callees: vec![None; global_count],
            first_sites: Vec::new(),
            next_site: Site(global_count as u32 + 1),
            host,
            library: Library::default(),
            exceptions: Exceptions::default(),
            native_calls: FxHashMap::default(),
            returned: Slots::new(),
            random: fastrand::Rng::with_seed(options.seed),
            undef_bits: 0,
            passed: Vec::new(),
            passed_at: FxHashMap::default(),
        };
        machine.undef_bits = machine.choose();
        machine
    }

    /// Runs from `op`, in an entry frame, until that frame has ended.
    pub fn run_from(&mut self, op: &'m Op) -> Result {
        let floor = self.frames.len();
        let mut next = Some(op);
        while let Some(op) = next {
            let allowance = self.options.max_steps.map_or(SLICE, |most| most.saturating_sub(self.steps).min(SLICE));
            // SAFETY: `op` belongs to the code of the top frame.
            let pause = unsafe { op.start(self.frame().registers, self, allowance as i64) };
            self.steps += (allowance as i64 - pause.fuel) as u64;
            let op = pause.op();
            (self.op, self.site) = (Some(op), op.site);
            self.check_steps()?;
            next = match if pause.needs_general_path() { self.execute(op) } else { Ok(Some(op)) }
                .and_then(|next| self.deliver_signals().map(|()| next))
            {
                Err(Stop::Unwind(exception)) => Some(self.unwind(exception)?),
                Err(Stop::LongJump(jump)) => Some(self.land(jump, floor)?),
                next => next?,
            };
        }
        Ok(())
    }

    pub fn check_steps(&self) -> Result {
        match self.options.max_steps {
            Some(most) if self.steps > most => {
                Err(self.cannot(format!("the program has run past the {most} instructions that it was given")))
            }
            _ => Ok(()),
        }
    }

    pub fn frame(&self) -> &Frame<'m> {
        self.frames.last().expect("a function is running")
    }

    pub fn body(&self) -> &'m Body {
        self.frame().code.body
    }

    /// Bits that the language leaves open.
    pub fn choose(&mut self) -> u64 {
        if self.options.seed == 0 { 0 } else { self.random.u64(..) }
    }

    pub fn site_of_global(global: Global) -> Site {
        Site(global.index() as u32 + 1)
    }

    /// `None` outside the program, and for what an earlier run left in memory.
    pub fn place(&self, site: Site) -> Option<Place> {
        let index = site.0.checked_sub(1).filter(|_| site < self.next_site)? as usize;
        Some(match self.first_sites[..self.first_sites.partition_point(|&(first, _)| first <= site)].last() {
            Some(&(first, global)) => Place { global, inst: Some(Inst::new((site.0 - first.0) as usize)) },
            None => Place { global: Global::new(index), inst: None },
        })
    }

    /// An operand of an instruction of the running function.
    pub fn operand(&mut self, value: Value) -> Result<Slots> {
        let code = self.frame().code;
        let ty = code.body.type_of(self.context, value);
        let source = match value.kind() {
            ValueKind::Inst(inst) => code.homes[inst.index()],
            ValueKind::Parameter(index) => code.parameter_homes[index as usize],
            ValueKind::Constant(constant) => self.constant_source(constant)?,
            ValueKind::Block(_) | ValueKind::Metadata(_) => return Ok(Slots::new()),
        };
        let count = self.slot_count(ty)?;
        Ok((0..count).map(|index| self.read(source.at(index))).collect())
    }

    /// An operand that takes one slot, or the low word of a wider one.
    pub fn scalar(&mut self, value: Value) -> Result<Slot> {
        Ok(self.operand(value)?[0])
    }

    pub fn slot_count(&mut self, ty: bezoar_ir::Type) -> Result<u32> {
        let count = self.shapes.slot_count(ty);
        count
            .ok_or_else(|| self.cannot(format!("values of type `{}` are not supported", self.context.display_type(ty))))
    }

    /// A slot of the running function. Pardoned poison is washed out of it for good, so that fast paths take it again.
    pub fn read(&mut self, source: Source) -> Slot {
        let registers = self.frame().registers;
        // SAFETY: sources come from the code of the running function.
        unsafe {
            let slot = registers.any(source);
            if slot.is_clean() {
                return slot;
            }
            let washed = self.taints.washed(slot);
            registers.locate(source).write(washed);
            washed
        }
    }

    pub fn write(&mut self, home: Source, slots: &[Slot]) {
        let registers = self.frame().registers;
        for (index, &slot) in slots.iter().enumerate() {
            // SAFETY: homes come from the code of the running function, and have room for their values.
            unsafe { registers.set(home.at(index as u32), slot) };
        }
    }

    pub fn set_result(&mut self, inst: Inst, slots: &[Slot]) {
        self.write(self.frame().code.homes[inst.index()], slots);
    }
}
