//! Represents memory as a history of updates, and reads bytes from it.
//!
//! A read goes back through the updates until one is sure to have written the byte, and builds an if-then-else over
//! those that may have. This applies the read-over-write axioms of the theory of arrays eagerly, so the solver never
//! sees an array.

use bezoar_semantics::{Bits, Lane};
use rustc_hash::FxHashMap;

use super::Encoder;
use super::groups::Part;
use crate::fingerprint::hash_of;
use crate::model::{BLOCK_WIDTH, Byte, ByteAddress, Inputs, Mode, ObjectSet, Pointer, foreign_block, is_private};
use crate::stop::{Limit, Result, Stop};
use crate::term::{Kind, Term};

/// How many merges and copies a read may be inside of.
const MAX_READ_DEPTH: u32 = 1000;
/// A block of at most this many bytes is copied or filled byte by byte.
pub const MAX_EXPANDED_SIZE: u64 = 64;

/// How many changes had been noted when it was made, so that zero is memory on entry.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Version(usize);

enum Update<'t> {
    Store { to: Pointer<'t>, align: u64, bytes: Vec<Byte<'t>> },
    Fill { to: Pointer<'t>, size: Term<'t>, byte: Byte<'t> },
    Copy { to: Pointer<'t>, size: Term<'t>, from: Pointer<'t> },
    Havoc { event: Term<'t>, objects: ObjectSet<'t>, captured: Vec<(Term<'t>, Term<'t>)> },
    Merge { condition: Term<'t>, other: Version },
}

#[derive(Default)]
pub struct Memory<'t> {
    updates: Vec<std::rc::Rc<(Version, Update<'t>)>>,
    known: FxHashMap<(Version, ByteAddress<'t>), Byte<'t>>,
    /// Whether the byte that is being read stands for all, and so is no input.
    is_probing: bool,
}

impl<'t> Memory<'t> {
    fn push(&mut self, previous: Version, update: Update<'t>) -> Version {
        self.updates.push((previous, update).into());
        Version(self.updates.len())
    }

    pub fn merge(&mut self, condition: Term<'t>, if_set: Version, if_clear: Version) -> Version {
        if if_set == if_clear { if_set } else { self.push(if_clear, Update::Merge { condition, other: if_set }) }
    }
}

impl<'t> Encoder<'t> {
    /// What the environment left at `pointer` with `event`.
    pub fn unknown_byte(
        &mut self,
        event: Term<'t>,
        pointer: Pointer<'t>,
        captured: &[(Term<'t>, Term<'t>)],
    ) -> Byte<'t> {
        let unknown =
            |name, width| event.pool.uninterpreted(name, u32::MAX, width, &[event, pointer.block, pointer.address]);
        let plain = unknown("input", 8);
        let part = Part { owner: hash_of((event, pointer.block)), address: Some(pointer.address.id) };
        let is_written = if event.is_zero() { self.is_writable(pointer) } else { event.truth(false) };
        let (bits, undef) = match self.environment.mode {
            Mode::Exact(Inputs::AnySet) => {
                let mut index = self.pending_index(self.memory.is_probing);
                if self.is_source() {
                    // The target may have loaded such a byte and stored it back, so the source has to follow that load.
                    index = is_written.pick(self.pending_index(false), index);
                }
                (self.member(plain, index), plain.number(0))
            }
            Mode::Exact(_) if self.memory.is_probing => (plain, self.undef_input(plain, part).1),
            _ => (self.undef_input(plain, part).0, plain.number(0)),
        };
        if !self.memory.is_probing {
            self.note_found(pointer, bits);
        }
        self.environment.takes_undef.update(|it| it || !self.memory.is_probing);
        Byte {
            block: foreign_block(unknown("block", BLOCK_WIDTH), captured),
            is_number: event.truth(false),
            undef,
            is_written,
            ..Byte::plain(bits, unknown("is poison", 1))
        }
    }

    /// Reads the byte at which memory is compared.
    pub fn probe(&mut self, pointer: Pointer<'t>) -> Result<Byte<'t>> {
        self.memory.is_probing = true;
        let byte = self.read(ByteAddress::anywhere(pointer));
        self.memory.is_probing = false;
        byte
    }

    /// `inputs` describe the update completely, for the digest. Without them the new digest is unrelated to any other.
    fn update(&mut self, block: Option<Term<'t>>, inputs: Option<Vec<Term<'t>>>, update: Update<'t>) {
        self.state.memory = self.memory.push(self.state.memory, update);
        if block.and_then(Term::as_u64).is_some_and(is_private) {
            return;
        }
        let (number, inputs) = match inputs.and_then(|inputs| self.sampled(&inputs)) {
            Some(inputs) => (0, [vec![self.state.digest], inputs].concat()),
            None => ((2 * self.state.memory.0 + self.side) as u32, Vec::new()),
        };
        self.state.digest = self.pool.uninterpreted("digest", number, self.state.digest.width, &inputs);
    }

    pub fn write(&mut self, to: Pointer<'t>, align: u64, bytes: Vec<Byte<'t>>) {
        let inputs: Vec<_> = bytes
            .iter()
            .flat_map(|byte| [byte.bits, byte.poison, byte.block, byte.is_uninitialised])
            .chain([to.bits()])
            .collect();
        let bytes = bytes.into_iter().map(Byte::written).collect();
        self.update(Some(to.block), Some(inputs), Update::Store { to, align, bytes });
    }

    pub fn fill(&mut self, to: Pointer<'t>, size: Term<'t>, byte: Byte<'t>, align: u64) {
        match size.as_u64() {
            Some(size @ ..=MAX_EXPANDED_SIZE) if byte.is_uninitialised.is_zero() => {
                let lanes = self.splat("memset", &Lane { bits: byte.bits, poison: byte.poison }, size as usize);
                let bytes: Vec<_> = lanes.iter().map(|it| Byte { bits: it.bits, poison: it.poison, ..byte }).collect();
                self.note_stored(to, &bytes);
                self.write(to, align, bytes);
            }
            _ => {
                if byte.bits.has_undef {
                    self.stored_undef.repeats.push((to.block, 1));
                }
                let inputs = vec![to.bits(), size, byte.bits, byte.poison, byte.is_uninitialised];
                self.update(Some(to.block), Some(inputs), Update::Fill { to, size, byte });
            }
        }
    }

    pub fn copy(&mut self, [to, from]: [Pointer<'t>; 2], size: Term<'t>, aligns: [u64; 2]) -> Result {
        match size.as_u64().filter(|&size| size <= MAX_EXPANDED_SIZE) {
            Some(size) => {
                let bytes = self.read_all(from, size, aligns[1])?;
                self.note_stored(to, &bytes);
                self.write(to, aligns[0], bytes);
            }
            None => {
                self.stored_undef.repeats.push((to.block, 1));
                self.update(Some(to.block), None, Update::Copy { to, size, from });
            }
        }
        Ok(())
    }

    /// Lets the environment write what it likes to all of `objects`.
    pub fn havoc(&mut self, event: Term<'t>, objects: ObjectSet<'t>) {
        self.update(None, Some(vec![event]), Update::Havoc { event, objects, captured: self.captured_locals() });
    }

    pub fn read_all(&mut self, start: Pointer<'t>, size: u64, align: u64) -> Result<Vec<Byte<'t>>> {
        self.group_bytes(start, size);
        let mut bytes =
            (0..size).map(|index| self.read(ByteAddress::new(start, align, index))).collect::<Result<Vec<_>>>()?;
        self.read_together(start, &mut bytes);
        self.separate_bytes(start.block, &mut bytes);
        Ok(bytes)
    }

    pub fn read(&mut self, location: ByteAddress<'t>) -> Result<Byte<'t>> {
        // Any two reads may be of one byte.
        self.behaviour.inspects_undef |= !self.memory.is_probing;
        self.read_at(self.state.memory, location, 0)
    }

    fn read_at(&mut self, start: Version, location: ByteAddress<'t>, depth: u32) -> Result<Byte<'t>> {
        self.pool.within_limits()?;
        if depth > MAX_READ_DEPTH {
            return Err(Stop::Limit(Limit::Size));
        }
        let is_global = |block: Term<'t>| block.value().is_some_and(|it| !it.is_negative() && !it.is_zero());
        // Either global may be a constant whose contents are known.
        if let Some([condition, first, second]) = location.base.block.parts(Kind::Select)
            && (is_global(first) || is_global(second))
        {
            let [first, second] = [first, second].map(|block| {
                self.read_at(start, ByteAddress { base: Pointer { block, ..location.base }, ..location }, depth + 1)
            });
            return Ok(Byte::pick(condition, first?, second?));
        }
        if let Some(byte) = self.read_constant(location)? {
            return Ok(byte);
        }
        let mut version = start;
        let mut layers = Vec::new();
        let oldest = loop {
            if let Some(&known) = self.memory.known.get(&(version, location)) {
                break known;
            }
            let Some(step) = version.0.checked_sub(1).map(|index| self.memory.updates[index].clone()) else {
                break self.unknown_byte(self.state.last_event.number(0), location.pointer(), &[]);
            };
            let writes = self.writes(&step, location, depth)?;
            if let Some(&(_, byte)) = writes.iter().find(|write| write.0.is_all_ones()) {
                break byte;
            }
            layers.push((std::mem::replace(&mut version, step.0), writes));
        };
        Ok(layers.into_iter().rfold(oldest, |older, (version, writes)| {
            let byte = writes.into_iter().fold(older, |older, (condition, byte)| Byte::pick(condition, byte, older));
            *self.memory.known.entry((version, location)).or_insert(byte)
        }))
    }

    /// What a change may have put at `location`, each under its condition. At most one holds.
    fn writes(
        &mut self,
        (previous, update): &(Version, Update<'t>),
        location: ByteAddress<'t>,
        depth: u32,
    ) -> Result<Vec<(Term<'t>, Byte<'t>)>> {
        let pointer = location.pointer();
        let is_within =
            |to: &Pointer<'t>, size| pointer.block.equals(&to.block) & (pointer.address - to.address).below(size);
        let condition = match update {
            Update::Store { to, .. } => pointer.block.equals(&to.block),
            // All that can be read of an object is uninitialised when the whole is.
            Update::Fill { to, byte, .. } if byte.is_uninitialised.is_all_ones() => pointer.block.equals(&to.block),
            Update::Fill { to, size, .. } | Update::Copy { to, size, .. } => is_within(to, size),
            Update::Havoc { objects, .. } => objects.includes(pointer.block),
            Update::Merge { condition, .. } => *condition,
        };
        let byte = match update {
            _ if condition.is_zero() => return Ok(Vec::new()),
            Update::Store { to, align, bytes } => {
                let unit = location.align.min(*align);
                let within = location.within % unit;
                let own = location.base.plus(location.within - location.within % unit).address;
                let candidates = (0..).zip(bytes).skip(within as usize).step_by(unit as usize);
                let writes =
                    candidates.map(|(index, &byte)| (condition & own.equals(&to.plus(index - within).address), byte));
                return Ok(writes.filter(|write| !write.0.is_zero()).collect());
            }
            Update::Fill { byte, .. } => *byte,
            Update::Copy { to, from, .. } => {
                let source = Pointer { address: from.address + (pointer.address - to.address), ..*from };
                self.read_at(*previous, ByteAddress::anywhere(source), depth + 1)?.written()
            }
            Update::Havoc { event, captured, .. } => self.unknown_byte(*event, pointer, captured),
            Update::Merge { other, .. } => self.read_at(*other, location, depth + 1)?,
        };
        Ok(vec![(condition, byte)])
    }
}
