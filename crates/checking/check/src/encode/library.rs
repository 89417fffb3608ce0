//! Models the C library's functions for allocation, memory and strings by their meaning.

use bezoar_ir::{AttributeKind, BinaryOp, Call, Inst, IntPredicate, MemoryAccess, MemoryEffects, MemoryLocation, Type};
use bezoar_semantics::{Bits, Count, Domain, Lane};

use super::Encoder;
use crate::analysis::fixed_size;
use crate::model::{Byte, ByteAddress, Mode, Pointer, Scalar, Scalars, TypedValue};
use crate::stop::Result;
use crate::term::{ChoiceKind, Kind, Term, cone};

/// The most bytes that are looked at one by one.
const MAX_SCAN: u64 = 256;

impl<'t> Encoder<'t> {
    /// The name of a library's function, and for each argument `p` for a pointer or `i` for an integer.
    fn library_signature(&self, call: &Call<'_>) -> Option<(&'t [u8], String)> {
        let callee = &self.context.globals[call.callee.as_global()?];
        let is_barred = call.has(self.context, AttributeKind::NoBuiltin)
            || self.info.attributes().strings().any(|(key, _)| key.starts_with(b"no-builtin"));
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
        if is_barred || !callee.is_declaration() || callee.ty != call.site.ty || signature.variadic {
            return None;
        }
        Some((callee.name(), signature.parameters.iter().chain([&signature.result]).map(letter).collect()))
    }

    /// What a call that is not modelled is still known to read.
    pub fn require_readable(&mut self, call: &Call<'_>, arguments: &[TypedValue<'t>]) -> Result {
        let one = self.pool.number(self.environment.address_width, 1);
        let lists = [call.site.attributes, call.callee_attributes(self.context)];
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
        for index in 0..call.arguments.len() {
            if let Some(ty) = copied(index) {
                needs.push((index, one.number(fixed_size(self.context, ty)? as i64)));
            }
        }
        for (index, size) in needs {
            let pointer = Pointer::of(self.require_defined(&arguments[index].1[0], !size.is(0)).bits);
            self.require_dereferenceable(pointer, size, !size.is(0));
        }
        Ok(())
    }

    /// `None` if the call is to be treated like that of any other external function.
    pub fn library_call(
        &mut self,
        inst: Inst,
        call: &Call<'_>,
        arguments: &[TypedValue<'t>],
    ) -> Result<Option<Scalars<'t>>> {
        let is_lockstep = self.environment.mode == Mode::Lockstep;
        if is_lockstep && self.environment.pairing.has_same_calls {
            return Ok(None);
        }
        let Some((name, letters)) = self.library_signature(call) else { return Ok(None) };
        let lane = |index: usize| &arguments[index].1[0];
        let width = self.context.bit_size(self.body[inst].ty) as u32;
        let is_once = !is_lockstep || self.info.loops.innermost(self.body.block_of(inst)).is_none();
        let result = match (name, &*letters) {
            (b"malloc", "ip") if is_once => Some(self.allocation(lane(0), None)?),
            (b"calloc", "iip") if is_once => Some(self.allocation(lane(0), Some(lane(1)))?),
            (b"free", "p?") if width == 0 => return Ok(self.free(lane(0))),
            (b"memcpy" | b"memmove", "ppip") => {
                self.copy_block([0, 1, 2].map(lane), [1; 2], name == b"memmove")?;
                Some(lane(0).clone())
            }
            (b"memset", "piip") => {
                self.fill_block([0, 1, 2].map(lane), 1);
                Some(lane(0).clone())
            }
            (b"memcmp" | b"bcmp" | b"strncmp", "ppii") | (b"strcmp", "ppi") => {
                self.order(name, [0, 1].map(lane), arguments.get(2).map(|it| &it.1[0]), width)?
            }
            (b"abs" | b"labs" | b"llabs", "ii") if width == lane(0).bits.width => {
                let bits = lane(0).bits;
                let poison = lane(0).poison | lane(0).bits.sign() & (lane(0).bits.number(0) - lane(0).bits).sign();
                Some(Lane { bits: bits.sign().pick(bits.number(0) - bits, bits), poison })
            }
            (b"ffs" | b"ffsl" | b"ffsll", "ii") => {
                let bits = lane(0).bits;
                let poison = lane(0).poison;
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
            (b"strcpy", "ppp") => {
                let Some((length, _)) = self.search(lane(1), None, None)? else { return Ok(None) };
                let size = Lane::clean(&self.domain, length + length.number(1));
                self.copy_block([lane(0), lane(1), &size], [1; 2], false)?;
                Some(lane(0).clone())
            }
            _ => None,
        };
        Ok(result.map(|lane| [lane].into()))
    }

    fn use_allocator(&mut self) {
        let effects = MemoryEffects::NONE.with(MemoryLocation::Inaccessible, MemoryAccess::ReadWrite);
        self.check_call_against_memory_attribute(self.pool.truth(false), effects);
    }

    /// `malloc`, or with `each` `calloc`. It fails if the size is impossible, and may fail if memory has run out.
    fn allocation(&mut self, count: &Scalar<'t>, each: Option<&Scalar<'t>>) -> Result<Scalar<'t>> {
        self.use_allocator();
        let count = self.length(count);
        let factor = each.map_or(count.number(1), |each| self.length(each));
        let size = count.binary(BinaryOp::Mul, &factor);
        let is_impossible = count.overflows(BinaryOp::Mul, false, &factor) | size.sign();
        let is_full = self.pool.uninterpreted(
            "is out of memory",
            self.locals.iter().filter(|local| local.is_heap).count() as u32,
            1,
            &[],
        );
        let fails = is_impossible | is_full & self.domain.begin(ChoiceKind::Frozen, "allocation").choose(1);
        self.overapproximate_if(
            is_full & is_full.truth(!self.is_source() && !self.environment.pairing.has_same_calls),
            "it is not clear which allocations correspond",
        );
        let align = size.as_u64().map_or(1, |size| 1 << size.clamp(1, u64::from(count.width / 4).max(1)).ilog2());
        let pointer = self.heap_object(is_impossible.pick(size.number(0), size), align, !fails)?;
        self.fill(
            pointer,
            size,
            if each.is_some() {
                Byte::plain(self.pool.number(8, 0), fails.truth(false))
            } else {
                Byte::uninitialised(self.pool)
            },
            1,
        );
        Ok(Lane::clean(&self.domain, fails.pick(pointer.bits().number(0), pointer.bits())))
    }

    /// `None` unless the pointer is null or the function's own, since only then the call is modelled.
    fn free(&mut self, lane: &Scalar<'t>) -> Option<Scalars<'t>> {
        let block = Pointer::of(lane.bits).block;
        if !cone([block], |term| term.width == block.width)
            .iter()
            .all(|term| term.kind == Kind::Select || term.value().is_some())
        {
            return None;
        }
        self.use_allocator();
        let pointer = Pointer::of(self.require_defined(lane, block.truth(true)).bits);
        let is_live = self
            .of_local(pointer.block, block.truth(false), |local, state| state.is_alive & block.truth(local.is_heap));
        self.undefined_if(!pointer.address.is(0) & !(is_live & self.offset(pointer).is(0)));
        for (local, state) in self.locals.iter().zip(&mut self.state.locals) {
            state.is_alive = state.is_alive & pointer.block.differs(&local.block);
        }
        self.state.digest = self.pool.uninterpreted(
            "digest after free",
            0,
            self.state.digest.width,
            &[self.state.digest, pointer.block],
        );
        Some(Scalars::new())
    }

    /// How many bytes can be read from a pointer, if that is known and few.
    fn readable_size(&self, lane: &Scalar<'t>) -> Option<u64> {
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
        let pointer = start.plus(index);
        let outer = self.state.clone();
        self.state = outer.clone().with_condition(condition);
        self.access(pointer, pointer.address.number(1), 1, false);
        let byte = self.read(ByteAddress::anywhere(pointer))?;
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
        let Some(most) = known_length.or_else(|| self.readable_size(start).map(|readable_size| readable_size + 1))
        else {
            return Ok(None);
        };
        let yes = self.pool.truth(true);
        let length = length.map(|length| self.length(length));
        let wanted =
            wanted.map_or(self.pool.number(8, 0), |wanted| self.require_defined(wanted, yes).bits.extract(0, 8));
        let start = Pointer::of(self.require_defined(start, length.map_or(yes, |length| !length.is(0))).bits);
        let mut goes_on = yes;
        let mut distance = start.address.number(0);
        let mut is_found = !yes;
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
        let Some(most) = starts
            .iter()
            .filter_map(|start| self.readable_size(start).map(|readable_size| readable_size + 1))
            .chain(known_length)
            .min()
        else {
            return Ok(None);
        };
        let yes = self.pool.truth(true);
        let length = length.map(|length| self.length(length));
        let is_text = name.starts_with(b"str");
        let starts = starts
            .map(|start| Pointer::of(self.require_defined(start, length.map_or(yes, |length| !length.is(0))).bits));
        if !is_text && let Some(length) = length {
            for start in starts {
                self.require_dereferenceable(start, length, !length.is(0));
            }
        }
        let zero = self.pool.number(width, 0);
        let any = self.domain.begin(ChoiceKind::Frozen, name).choose(width);
        let [less, greater] = [(IntPredicate::Slt, -1), (IntPredicate::Sgt, 1)].map(|(side, usual)| match name {
            b"bcmp" => any.is(0).pick(any.number(1), any),
            _ => any.compare(side, &zero).pick(any, any.number(usual)),
        });
        let mut goes_on = yes;
        let mut result = Lane::clean(&self.domain, zero);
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
