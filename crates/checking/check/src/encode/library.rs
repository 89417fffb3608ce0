//! The C library's functions for allocation, memory and strings, by their meaning.

use bezoar_ir::{AttributeKind, BinaryOp, Call, Inst, IntPredicate, MemoryAccess, MemoryEffects, MemoryLocation, Type};
use bezoar_semantics::{Bits, Count, Domain, Lane};

use super::instruction::Typed;
use super::memory::{Byte, Place};
use super::{Mode, Pointer, Run, Scalar, Scalars};
use crate::term::{Nature, Result, Term};

/// The most bytes that are looked at one by one.
const MAX_SCAN: u64 = 256;

impl<'t> Run<'t> {
    /// The name of a library's function, and for each argument `p` for a pointer or `i` for an integer.
    fn library_signature(&self, call: &Call<'_>) -> Option<(&'t [u8], String)> {
        let callee = &self.context.globals[call.callee.as_global()?];
        let is_barred = call.has(self.context, AttributeKind::NoBuiltin)
            || self.survey.attributes().strings().any(|(key, _)| key.starts_with(b"no-builtin"));
        let letter = |ty: &Type| {
            if ty.is_pointer() {
                'p'
            } else if ty.int_width() >= Some(16) {
                'i'
            } else {
                '?'
            }
        };
        let signature = self.context.signature(call.site.ty);
        (callee.is_declaration() && callee.ty == call.site.ty && !is_barred && !signature.variadic)
            .then(|| (callee.name(), signature.parameters.iter().chain([&signature.result]).map(letter).collect()))
    }

    /// What a call that is not modelled is still known to read.
    pub fn require_readable(&mut self, call: &Call<'_>, arguments: &[Typed<'t>]) -> Result {
        let (one, lists) = (
            self.store.number(self.world.address_width, 1),
            [call.site.attributes, call.callee_attributes(self.context)],
        );
        let mut needs: Vec<(usize, Term<'t>)> =
            match self.library_signature(call).as_ref().map(|(name, letters)| (*name, letters.as_str())) {
                Some((b"strlen", "pi") | (b"strchr" | b"strrchr", "pip")) => vec![(0, one)],
                Some((b"strcmp", "ppi") | (b"strcpy" | b"stpcpy" | b"strcat" | b"strstr", "ppp")) => {
                    vec![(0, one), (1, one)]
                }
                Some((name @ (b"strncmp" | b"memcmp" | b"bcmp"), "ppii")) => {
                    let length = self.length(&arguments[2].1[0]);
                    [0, 1]
                        .map(|index| {
                            (index, if name == b"strncmp" { (!length.is(0)).fit(one.width, false) } else { length })
                        })
                        .into()
                }
                Some((b"memchr", "piip")) => vec![(0, (!self.length(&arguments[2].1[0]).is(0)).fit(one.width, false))],
                _ => Vec::new(),
            };
        let copied = |index| {
            lists.iter().find_map(|&list| self.context.parameter_attributes(list, index).ty(AttributeKind::ByVal))
        };
        needs.extend(
            (0..call.arguments.len())
                .filter_map(|index| Some((index, one.number(self.context.alloc_size(copied(index)?) as i64)))),
        );
        for (index, size) in needs {
            let pointer = Pointer::of(self.require_defined(&arguments[index].1[0], !size.is(0)).bits);
            self.require_dereferenceable(pointer, size, !size.is(0));
        }
        Ok(())
    }

    /// `None` where the call is better left unknown.
    pub fn library_call(
        &mut self,
        inst: Inst,
        call: &Call<'_>,
        arguments: &[Typed<'t>],
    ) -> Result<Option<Scalars<'t>>> {
        let is_paired = self.world.mode == Mode::Paired;
        let Some((name, letters)) =
            self.library_signature(call).filter(|_| !(is_paired && self.world.pairing.has_same_calls))
        else {
            return Ok(None);
        };
        let (lane, width) = (|index: usize| &arguments[index].1[0], self.context.bit_size(self.body[inst].ty) as u32);
        let is_once = !is_paired || self.survey.loops.innermost(self.body.block_of(inst)).is_none();
        let result = match (name, &*letters) {
            (b"malloc", "ip") if is_once => Some(self.allocation(lane(0), None)?),
            (b"calloc", "iip") if is_once => Some(self.allocation(lane(0), Some(lane(1)))?),
            (b"free", "p?") if width == 0 => return Ok(self.free(lane(0)).then(Scalars::new)),
            (b"memcpy" | b"memmove", "ppip") => {
                self.copy_block([0, 1, 2].map(lane), [1; 2], name == b"memmove").map(|()| Some(lane(0).clone()))?
            }
            (b"memset", "piip") => (self.fill_block([0, 1, 2].map(lane), 1), Some(lane(0).clone())).1,
            (b"memcmp" | b"bcmp" | b"strncmp", "ppii") | (b"strcmp", "ppi") => {
                self.order(name, [0, 1].map(lane), arguments.get(2).map(|it| &it.1[0]), width)?
            }
            (b"abs" | b"labs" | b"llabs", "ii") if width == lane(0).bits.width => {
                let (bits, poison) = (
                    lane(0).bits,
                    lane(0).poison | lane(0).bits.sign() & (lane(0).bits.number(0) - lane(0).bits).sign(),
                );
                Some(Lane { bits: bits.sign().pick(bits.number(0) - bits, bits), poison })
            }
            (b"ffs" | b"ffsl" | b"ffsll", "ii") => {
                let (bits, poison) = (lane(0).bits, lane(0).poison);
                Some(Lane {
                    bits: bits.is(0).pick(bits, bits.count(Count::TrailingZeros) + bits.number(1)).fit(width, false),
                    poison,
                })
            }
            (b"strlen", "pi") => self
                .search(lane(0), None, None)?
                .map(|(distance, _)| Lane::clean(&self.domain, distance.fit(width, false))),
            (b"strchr", "pip") | (b"memchr", "piip") => {
                self.search(lane(0), Some(lane(1)), arguments.get(2).map(|it| &it.1[0]))?.map(|(distance, is_found)| {
                    let start = Pointer::of(lane(0).bits);
                    Lane::clean(
                        &self.domain,
                        is_found.pick(
                            Pointer { address: start.address + distance, ..start }.bits(),
                            lane(0).bits.number(0),
                        ),
                    )
                })
            }
            (b"strcpy", "ppp") => match self.search(lane(1), None, None)? {
                Some((length, _)) => self
                    .copy_block(
                        [lane(0), lane(1), &Lane::clean(&self.domain, length + length.number(1))],
                        [1; 2],
                        false,
                    )
                    .map(|()| Some(lane(0).clone()))?,
                None => None,
            },
            _ => None,
        };
        Ok(result.map(|lane| [lane].into()))
    }

    fn use_allocator(&mut self) {
        let effects = MemoryEffects::NONE.with(MemoryLocation::Inaccessible, MemoryAccess::ReadWrite);
        self.hold_call_to_memory_attribute(self.store.truth(false), effects);
    }

    /// It fails if there can be no room, and may if there is none.
    fn allocation(&mut self, count: &Scalar<'t>, each: Option<&Scalar<'t>>) -> Result<Scalar<'t>> {
        self.use_allocator();
        let count = self.length(count);
        let factor = each.map_or(count.number(1), |each| self.length(each));
        let size = count.binary(BinaryOp::Mul, &factor);
        let is_hopeless = count.overflows(BinaryOp::Mul, false, &factor) | size.at_least(1 << (size.width.min(64) - 2));
        let is_full = self.store.unknown(
            "is out of memory",
            self.locals.iter().filter(|local| local.is_heap).count() as u32,
            1,
            &[],
        );
        let fails = is_hopeless | is_full & self.domain.begin(Nature::Frozen, "allocation").choose(1);
        self.doubt_if(
            is_full & is_full.truth(!self.is_source() && !self.world.pairing.has_same_calls),
            "it is not clear which allocations correspond",
        );
        let align = size.as_u64().map_or(1, |size| 1 << size.clamp(1, u64::from(count.width / 4).max(1)).ilog2());
        let pointer = self.heap_object(is_hopeless.pick(size.number(0), size), align, !fails)?;
        self.fill(
            pointer,
            size,
            if each.is_some() {
                Byte::plain(self.store.number(8, 0), fails.truth(false))
            } else {
                Byte::blank(self.store)
            },
            1,
        );
        Ok(Lane::clean(&self.domain, fails.pick(pointer.bits().number(0), pointer.bits())))
    }

    /// Says whether the pointer is null or the function's own, as only then the call is understood.
    fn free(&mut self, lane: &Scalar<'t>) -> bool {
        let block = Pointer::of(lane.bits).block;
        if !crate::term::cone([block], |term| term.width == block.width)
            .iter()
            .all(|term| term.kind == crate::term::Kind::Select || term.value().is_some())
        {
            return false;
        }
        self.use_allocator();
        let pointer = Pointer::of(self.require_defined(lane, block.truth(true)).bits);
        let is_live = self
            .of_local(pointer.block, block.truth(false), |local, state| state.is_alive & block.truth(local.is_heap));
        self.undefined_if(!pointer.address.is(0) & !(is_live & self.offset(pointer).is(0)));
        for (local, state) in self.locals.iter().zip(&mut self.state.locals) {
            state.is_alive = state.is_alive & pointer.block.differs(&local.block);
        }
        self.state.digest =
            self.store.unknown("digest after free", 0, self.state.digest.width, &[self.state.digest, pointer.block]);
        true
    }

    /// How many bytes can be read from a pointer, if that is known and few.
    fn room(&self, lane: &Scalar<'t>) -> Option<u64> {
        let pointer = Pointer::of(lane.bits);
        let size = self.size(pointer.block).as_u64().filter(|&size| size <= MAX_SCAN)?;
        Some(size.saturating_sub(self.offset(pointer).as_u64().unwrap_or(0)))
    }

    /// A byte that a function looks at, if `condition` holds. It joins those that have been `seen`.
    fn inspect(
        &mut self,
        start: Pointer<'t>,
        index: u64,
        condition: Term<'t>,
        seen: &mut Vec<Scalar<'t>>,
    ) -> Result<Scalar<'t>> {
        let (pointer, outer) = (start.plus(index), self.state.clone());
        self.state = outer.clone().with_condition(condition);
        self.access(pointer, pointer.address.number(1), 1, false);
        let byte = self.read(Place::anywhere(pointer))?;
        let lane = self.assemble(&[byte], Type::I8, 0);
        self.state = outer;
        let mut lanes = self.reused_lanes(&[lane].into());
        self.separate("library", &mut lanes, seen);
        seen.push(lanes[0].clone());
        Ok(lanes.remove(0))
    }

    /// The distance to `wanted` or, without a `length`, to the end of a string; and whether `wanted` is there.
    fn search(
        &mut self,
        start: &Scalar<'t>,
        wanted: Option<&Scalar<'t>>,
        length: Option<&Scalar<'t>>,
    ) -> Result<Option<(Term<'t>, Term<'t>)>> {
        let known_length = length.and_then(|length| length.bits.as_u64()).filter(|&length| length <= MAX_SCAN);
        let Some(most) = known_length.or_else(|| self.room(start).map(|room| room + 1)) else { return Ok(None) };
        let (yes, length) = (self.store.truth(true), length.map(|length| self.length(length)));
        let wanted =
            wanted.map_or(self.store.number(8, 0), |wanted| self.require_defined(wanted, yes).bits.extract(0, 8));
        let start = Pointer::of(self.require_defined(start, length.map_or(yes, |length| !length.is(0))).bits);
        let (mut goes_on, mut distance, mut is_found) = (yes, start.address.number(0), !yes);
        let mut seen = Vec::new();
        for index in 0..most {
            goes_on = goes_on & length.map_or(yes, |length| length.at_least(index + 1));
            let byte = self.inspect(start, index, goes_on, &mut seen)?;

            self.undefined_if(goes_on & byte.poison);
            (distance, is_found) =
                (goes_on.pick(distance.number(index as i64), distance), is_found | goes_on & byte.bits.equals(&wanted));
            goes_on = goes_on & byte.bits.differs(&wanted) & !(byte.bits.is(0) & yes.truth(length.is_none()));
        }
        Ok(Some((distance, is_found)))
    }

    /// The comparison `name`, which gives any number of the right sign.
    fn order(
        &mut self,
        name: &[u8],
        starts: [&Scalar<'t>; 2],
        length: Option<&Scalar<'t>>,
        width: u32,
    ) -> Result<Option<Scalar<'t>>> {
        let known_length = length.and_then(|length| length.bits.as_u64()).filter(|&length| length <= MAX_SCAN);
        let Some(most) =
            starts.iter().filter_map(|start| self.room(start).map(|room| room + 1)).chain(known_length).min()
        else {
            return Ok(None);
        };
        let (yes, length, is_text) =
            (self.store.truth(true), length.map(|length| self.length(length)), name.starts_with(b"str"));
        let starts = starts
            .map(|start| Pointer::of(self.require_defined(start, length.map_or(yes, |length| !length.is(0))).bits));
        for (start, length) in starts
            .into_iter()
            .zip(std::iter::repeat(length))
            .filter_map(|(start, length)| Some((start, length.filter(|_| !is_text)?)))
        {
            self.require_dereferenceable(start, length, !length.is(0));
        }
        let (zero, any) = (self.store.number(width, 0), self.domain.begin(Nature::Frozen, name).choose(width));
        let [less, greater] = [(IntPredicate::Slt, -1), (IntPredicate::Sgt, 1)].map(|(side, usual)| match name {
            b"bcmp" => any.is(0).pick(any.number(1), any),
            _ => any.compare(side, &zero).pick(any, any.number(usual)),
        });
        let (mut goes_on, mut result) = (yes, Lane::clean(&self.domain, zero));
        let mut seen = Vec::new();
        for index in 0..most {
            goes_on = goes_on & length.map_or(yes, |length| length.at_least(index + 1));
            let (left, right) = (
                self.inspect(starts[0], index, goes_on, &mut seen)?,
                self.inspect(starts[1], index, goes_on, &mut seen)?,
            );
            result.poison = result.poison | goes_on & (left.poison | right.poison);
            result.bits = (goes_on & left.bits.differs(&right.bits))
                .pick(left.bits.below(&right.bits).pick(less, greater), result.bits);
            goes_on = goes_on & left.bits.equals(&right.bits) & !(left.bits.is(0) & yes.truth(is_text));
        }
        Ok(Some(result))
    }
}
