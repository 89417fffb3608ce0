//! Memory as a history of changes. A byte is read by going back through them until one is sure to have written it.

use bezoar_semantics::{Bits, Lane};
use rustc_hash::FxHashMap;

use super::groups::Part;
use super::objects::BLOCK_WIDTH;
use super::undef::Use;
use super::{Inputs, Mode, Pointer, Run};
use crate::fingerprint::hash_of;
use crate::term::{Kind, Limit, Result, Stop, Store, Term};

/// How many merges and copies a read may be inside of.
const MAX_READ_DEPTH: u32 = 1000;
/// A block of at most this many bytes is copied or filled byte by byte.
pub const MAX_SPELLED_OUT: u64 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Byte<'t> {
    pub bits: Term<'t>,
    pub poison: Term<'t>,
    /// Of the pointer that it is part of, or zero.
    pub block: Term<'t>,
    /// Whether the function has stored it as part of a number. What the world has left may be either.
    pub is_number: Term<'t>,
    /// Whether it holds no value.
    pub is_blank: Term<'t>,
    /// The bits that the world has left undef, if it is probed. One choice would not do for all that a probe may be.
    pub undef: Term<'t>,
    /// Whether the function has stored to it since the world last could.
    pub is_written: Term<'t>,
}

impl<'t> Byte<'t> {
    pub fn plain(bits: Term<'t>, poison: Term<'t>) -> Self {
        let block = bits.store.number(BLOCK_WIDTH, 0);
        let yes = bits.truth(true);
        Self { bits, poison, block, is_number: yes, is_blank: !yes, undef: bits.number(0), is_written: yes }
    }

    pub fn blank(store: &'t Store<'t>) -> Self {
        let no = store.truth(false);
        Self { is_blank: !no, is_number: no, ..Self::plain(store.number(8, 0), no) }
    }

    /// Its bits, or zeros if they mean nothing.
    pub fn meaning(&self) -> Term<'t> {
        (self.poison | self.is_blank).pick(self.bits.number(0), self.bits)
    }

    fn written(self) -> Self {
        Self { is_written: self.bits.truth(true), ..self }
    }

    pub fn pick(condition: Term<'t>, if_set: Self, if_clear: Self) -> Self {
        let pick = |part: fn(&Self) -> Term<'t>| condition.pick(part(&if_set), part(&if_clear));
        Self {
            bits: pick(|it| it.bits),
            poison: pick(|it| it.poison),
            block: pick(|it| it.block),
            is_number: pick(|it| it.is_number),
            is_blank: pick(|it| it.is_blank),
            undef: pick(|it| it.undef),
            is_written: pick(|it| it.is_written),
        }
    }
}

/// A block that the world can name: one of its own, or a local that it has `captured`.
pub fn foreign_block<'t>(any: Term<'t>, captured: &[(Term<'t>, Term<'t>)]) -> Term<'t> {
    let own = any.extract(0, BLOCK_WIDTH - 1).fit(BLOCK_WIDTH, false);
    captured.iter().fold(own, |rest, &(block, is_captured)| (is_captured & any.equals(&block)).pick(block, rest))
}

/// A set of objects.
#[derive(Clone)]
pub struct Scope<'t> {
    /// Whether it has all of the world's.
    pub is_outside: Term<'t>,
    /// Each with whether it counts.
    pub blocks: Vec<(Term<'t>, Term<'t>)>,
}

impl<'t> Scope<'t> {
    pub fn includes(&self, block: Term<'t>) -> Term<'t> {
        let is_listed = block.store.any(self.blocks.iter().map(|(other, counts)| *counts & block.equals(other)));
        !block.sign() & self.is_outside | is_listed
    }

    /// These objects, and the `other` ones too if `condition` holds.
    pub fn joined_if(mut self, condition: Term<'t>, other: Self) -> Self {
        if !condition.is_zero() {
            self.is_outside = self.is_outside | condition & other.is_outside;
            self.blocks.extend(other.blocks.into_iter().map(|(block, counts)| (block, condition & counts)));
        }
        self
    }
}

/// A byte, by an aligned address below it. Aligned accesses overlap in few ways.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place<'t> {
    base: Pointer<'t>,
    align: u64,
    within: u64,
}

impl<'t> Place<'t> {
    pub fn new(start: Pointer<'t>, align: u64, index: u64) -> Self {
        Self { base: start.plus(index - index % align), align, within: index % align }
    }

    pub fn anywhere(pointer: Pointer<'t>) -> Self {
        Self::new(pointer, 1, 0)
    }

    pub fn pointer(self) -> Pointer<'t> {
        self.base.plus(self.within)
    }
}

/// How many changes had been noted when it was made, so that zero is memory on entry.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Version(usize);

enum Change<'t> {
    Store { to: Pointer<'t>, align: u64, bytes: Vec<Byte<'t>> },
    Fill { to: Pointer<'t>, size: Term<'t>, byte: Byte<'t> },
    Copy { to: Pointer<'t>, size: Term<'t>, from: Pointer<'t> },
    Unknown { event: Term<'t>, scope: Scope<'t>, captured: Vec<(Term<'t>, Term<'t>)> },
    Merge { condition: Term<'t>, other: Version },
}

#[derive(Default)]
pub struct Memory<'t> {
    changes: Vec<std::rc::Rc<(Version, Change<'t>)>>,
    known: FxHashMap<(Version, Place<'t>), Byte<'t>>,
    /// The accesses that carry aliasing metadata.
    pub tagged: Vec<super::access::Tagged<'t>>,
    /// Where each undef choice has been found or stored.
    pub stored_choices: FxHashMap<Use, Vec<Pointer<'t>>>,
    /// The block and size of each store of an undef that may lie next to a copy of itself.
    pub repeats: Vec<(Term<'t>, u64)>,
    /// Whether the byte that is being read stands for all, and so is no input.
    is_probing: bool,
}

impl<'t> Memory<'t> {
    fn push(&mut self, previous: Version, change: Change<'t>) -> Version {
        self.changes.push((previous, change).into());
        Version(self.changes.len())
    }

    pub fn merge(&mut self, condition: Term<'t>, if_set: Version, if_clear: Version) -> Version {
        if if_set == if_clear { if_set } else { self.push(if_clear, Change::Merge { condition, other: if_set }) }
    }
}

impl<'t> Run<'t> {
    /// What the world left at `pointer` with `event`.
    pub fn unknown_byte(
        &mut self,
        event: Term<'t>,
        pointer: Pointer<'t>,
        captured: &[(Term<'t>, Term<'t>)],
    ) -> Byte<'t> {
        let unknown =
            |name, width| event.store.unknown(name, u32::MAX, width, &[event, pointer.block, pointer.address]);
        let plain = unknown("input", 8);
        let part = Part { owner: hash_of((event, pointer.block)), address: Some(pointer.address.id) };
        let is_written = if event.is_zero() { self.is_writable(pointer) } else { event.truth(false) };
        let (bits, undef) = match self.world.mode {
            Mode::Exact(Inputs::AnySet) => {
                let mut index = self.pending_index(self.memory.is_probing);
                if self.is_source() {
                    // The target may have loaded such a byte and stored it back, so the source has to follow that load.
                    index = is_written.pick(self.pending_index(false), index);
                }
                (self.member(plain, index), plain.number(0))
            }
            Mode::Exact(_) if self.memory.is_probing => (plain, self.loosened(plain, part).1),
            _ => (self.loosened(plain, part).0, plain.number(0)),
        };
        if !self.memory.is_probing {
            self.note_found(pointer, bits);
        }
        self.world.takes_undef.update(|it| it || !self.memory.is_probing);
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
        let byte = self.read(Place::anywhere(pointer));
        self.memory.is_probing = false;
        byte
    }

    /// `inputs` say all about the change, for the digest; without them it is like no other.
    fn change(&mut self, block: Option<Term<'t>>, inputs: Option<Vec<Term<'t>>>, change: Change<'t>) {
        self.state.memory = self.memory.push(self.state.memory, change);
        if !block.and_then(Term::as_u64).is_some_and(super::objects::is_private) {
            let (number, inputs) = inputs
                .and_then(|inputs| self.sampled(&inputs))
                .map_or(((2 * self.state.memory.0 + self.side) as u32, Vec::new()), |inputs| {
                    (0, [vec![self.state.digest], inputs].concat())
                });
            self.state.digest = self.store.unknown("digest", number, self.state.digest.width, &inputs);
        }
    }

    pub fn write(&mut self, to: Pointer<'t>, align: u64, bytes: Vec<Byte<'t>>) {
        let inputs: Vec<_> = bytes
            .iter()
            .flat_map(|byte| [byte.bits, byte.poison, byte.block, byte.is_blank])
            .chain([to.bits()])
            .collect();
        let bytes = bytes.into_iter().map(Byte::written).collect();
        self.change(Some(to.block), Some(inputs), Change::Store { to, align, bytes });
    }

    pub fn fill(&mut self, to: Pointer<'t>, size: Term<'t>, byte: Byte<'t>, align: u64) {
        match size.as_u64() {
            Some(size @ ..=MAX_SPELLED_OUT) if byte.is_blank.is_zero() => {
                let lanes = self.splat("memset", &Lane { bits: byte.bits, poison: byte.poison }, size as usize);
                let bytes: Vec<_> = lanes.iter().map(|it| Byte { bits: it.bits, poison: it.poison, ..byte }).collect();
                self.note_stored(to, &bytes);
                self.write(to, align, bytes);
            }
            _ => {
                if byte.bits.has_undef {
                    self.memory.repeats.push((to.block, 1));
                }
                let inputs = vec![to.bits(), size, byte.bits, byte.poison, byte.is_blank];
                self.change(Some(to.block), Some(inputs), Change::Fill { to, size, byte });
            }
        }
    }

    pub fn copy(&mut self, [to, from]: [Pointer<'t>; 2], size: Term<'t>, aligns: [u64; 2]) -> Result {
        match size.as_u64().filter(|&size| size <= MAX_SPELLED_OUT) {
            Some(size) => {
                let bytes = self.read_all(from, size, aligns[1])?;
                self.note_stored(to, &bytes);
                self.write(to, aligns[0], bytes);
            }
            None => {
                self.memory.repeats.push((to.block, 1));
                self.change(Some(to.block), None, Change::Copy { to, size, from });
            }
        }
        Ok(())
    }

    /// Lets the world write what it likes to all of `scope`.
    pub fn overwrite(&mut self, event: Term<'t>, scope: Scope<'t>) {
        self.change(None, Some(vec![event]), Change::Unknown { event, scope, captured: self.captured_locals() });
    }

    pub fn read_all(&mut self, start: Pointer<'t>, size: u64, align: u64) -> Result<Vec<Byte<'t>>> {
        self.group_bytes(start, size);
        let mut bytes =
            (0..size).map(|index| self.read(Place::new(start, align, index))).collect::<Result<Vec<_>>>()?;
        self.read_together(start, &mut bytes);
        self.separate_bytes(start.block, &mut bytes);
        Ok(bytes)
    }

    pub fn read(&mut self, place: Place<'t>) -> Result<Byte<'t>> {
        // Any two reads may be of one byte.
        self.behaviour.dwells_on_undef |= !self.memory.is_probing;
        self.read_at(self.state.memory, place, 0)
    }

    fn read_at(&mut self, start: Version, place: Place<'t>, depth: u32) -> Result<Byte<'t>> {
        self.store.within_limits()?;
        if depth > MAX_READ_DEPTH {
            return Err(Stop::Limit(Limit::Size));
        } else if let Some([condition, first, second]) =
            place.base.block.parts(Kind::Select).filter(|parts| {
                parts[1..].iter().any(|it| it.value().is_some_and(|it| !it.is_negative() && !it.is_zero()))
            })
        {
            let [first, second] = [first, second]
                .map(|block| self.read_at(start, Place { base: Pointer { block, ..place.base }, ..place }, depth + 1));
            return Ok(Byte::pick(condition, first?, second?));
        } else if let Some(byte) = self.read_constant(place)? {
            return Ok(byte);
        }
        let (mut version, mut layers) = (start, Vec::new());
        let oldest = loop {
            if let Some(&known) = self.memory.known.get(&(version, place)) {
                break known;
            }
            let Some(step) = version.0.checked_sub(1).map(|index| self.memory.changes[index].clone()) else {
                break self.unknown_byte(self.state.last_event.number(0), place.pointer(), &[]);
            };
            let writes = self.writes(&step, place, depth)?;
            if let Some(&(_, byte)) = writes.iter().find(|write| write.0.is_all_ones()) {
                break byte;
            }
            layers.push((std::mem::replace(&mut version, step.0), writes));
        };
        Ok(layers.into_iter().rfold(oldest, |older, (version, writes)| {
            let byte = writes.into_iter().fold(older, |older, (condition, byte)| Byte::pick(condition, byte, older));
            *self.memory.known.entry((version, place)).or_insert(byte)
        }))
    }

    /// What a change may have put at `place`, each under its condition. At most one holds.
    fn writes(
        &mut self,
        (previous, change): &(Version, Change<'t>),
        place: Place<'t>,
        depth: u32,
    ) -> Result<Vec<(Term<'t>, Byte<'t>)>> {
        let pointer = place.pointer();
        let is_within =
            |to: &Pointer<'t>, size| pointer.block.equals(&to.block) & (pointer.address - to.address).below(size);
        let condition = match change {
            Change::Store { to, .. } => pointer.block.equals(&to.block),
            // All that can be read of an object is blank when the whole is.
            Change::Fill { to, byte, .. } if byte.is_blank.is_all_ones() => pointer.block.equals(&to.block),
            Change::Fill { to, size, .. } | Change::Copy { to, size, .. } => is_within(to, size),
            Change::Unknown { scope, .. } => scope.includes(pointer.block),
            Change::Merge { condition, .. } => *condition,
        };
        let byte = match change {
            _ if condition.is_zero() => return Ok(Vec::new()),
            Change::Store { to, align, bytes } => {
                let unit = place.align.min(*align);
                let (within, own) = (place.within % unit, place.base.plus(place.within - place.within % unit).address);
                let candidates = (0..).zip(bytes).skip(within as usize).step_by(unit as usize);
                let writes =
                    candidates.map(|(index, &byte)| (condition & own.equals(&to.plus(index - within).address), byte));
                return Ok(writes.filter(|write| !write.0.is_zero()).collect());
            }
            Change::Fill { byte, .. } => *byte,
            Change::Copy { to, from, .. } => {
                let source = Pointer { address: from.address + (pointer.address - to.address), ..*from };
                self.read_at(*previous, Place::anywhere(source), depth + 1)?.written()
            }
            Change::Unknown { event, captured, .. } => self.unknown_byte(*event, pointer, captured),
            Change::Merge { other, .. } => self.read_at(*other, place, depth + 1)?,
        };
        Ok(vec![(condition, byte)])
    }
}
