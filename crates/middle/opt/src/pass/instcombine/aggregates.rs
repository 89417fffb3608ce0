//! Folds of structs and arrays that are built only to be taken apart, and of their loads and stores.

use bezoar_ir::*;
use smallvec::SmallVec;

use super::Combiner;
use super::phis::Incoming;
use crate::analysis::cannot_be_undef;
use crate::analysis::known_bits::KnownBits;
use crate::utility::{aliasing, edges};

/// How many insertions are looked through.
const MAX_CHAIN: usize = 16;
/// The most fields of a struct whose phi is split.
const MAX_FIELDS: usize = 4;

impl Combiner<'_> {
    /// The field itself, or else the oldest aggregate that has it.
    fn find_field(&mut self, mut aggregate: Value, index: u64) -> Result<Value, Value> {
        for _ in 0..MAX_CHAIN {
            aggregate = self.replacements.resolve(aggregate);
            let insert = aggregate.as_inst().filter(|&inst| self.body.op(inst) == Op::InsertValue);
            match insert.map(|inst| self.body.operands(inst)) {
                Some(&[rest, _, position, ..]) if self.context.as_u64(position) != Some(index) => aggregate = rest,
                Some(&[_, field, _]) => return Ok(self.replacements.resolve(field)),
                _ => break,
            }
        }
        aggregate
            .as_constant()
            .and_then(|constant| self.context.element(constant, index))
            .map(Value::from)
            .ok_or(aggregate)
    }

    pub(super) fn extract_value(&mut self, inst: Inst) -> Option<Value> {
        let (operands, ty) = (SmallVec::<[Value; 4]>::from(self.body.operands(inst)), self.body[inst].ty);
        let index = self.context.as_u64(operands[1])?;
        match self.find_field(operands[0], index) {
            Ok(field) if operands.len() == 2 => Some(self.share(field)),
            _ if !self.may_build() => None,
            Ok(field) => Some(self.make(Op::ExtractValue, ty, &[&[field], &operands[2..]].concat())),
            Err(older) if older != operands[0] => {
                Some(self.make(Op::ExtractValue, ty, &[&[older], &operands[1..]].concat()))
            }
            Err(_)
                if operands.len() == 2
                    && let Some([condition, first, second]) = self.operands_of(operands[0], Op::Select) =>
            {
                let (first, second) = (self.find_field(first, index).ok()?, self.find_field(second, index).ok()?);
                Some(self.make(Op::Select, ty, &[condition, first, second]))
            }
            Err(_) => match operands[0].as_inst()? {
                insert if self.body.op(insert) == Op::InsertValue => self.through_nested(insert, &operands[1..], ty),
                call => self.part_of_checked(call, index == 1),
            },
        }
    }

    /// What lies at `path` after an insertion into an inner aggregate.
    fn through_nested(&mut self, insert: Inst, path: &[Value], ty: Type) -> Option<Value> {
        self.replacements.apply_to(self.body, insert);
        let operands = SmallVec::<[Value; 6]>::from(self.body.operands(insert));
        let [rest, field, ref own @ ..] = operands[..] else { return None };
        let extract = |combiner: &mut Self, aggregate, path: &[Value]| match path {
            [] => combiner.share(aggregate),
            _ => combiner.make(Op::ExtractValue, ty, &[&[aggregate], path].concat()),
        };
        Some(match (path.strip_prefix(own), own.strip_prefix(path)) {
            (Some(inner), _) => extract(self, field, inner),
            (None, Some(inner)) => {
                let operands = [extract(self, rest, path), self.share(field)];
                self.build(Op::InsertValue, Flags::empty(), ty, &[&operands, inner].concat())
            }
            (None, None) => extract(self, rest, path),
        })
    }

    /// The value or the overflow of checked arithmetic, where there is a plain way to it.
    fn part_of_checked(&mut self, call: Inst, is_overflow: bool) -> Option<Value> {
        use Intrinsic::*;
        let (op, flag) = match self.function().intrinsic(call)? {
            UaddWithOverflow => (BinaryOp::Add, Flags::NUW),
            UsubWithOverflow => (BinaryOp::Sub, Flags::NUW),
            UmulWithOverflow => (BinaryOp::Mul, Flags::NUW),
            SaddWithOverflow => (BinaryOp::Add, Flags::NSW),
            SsubWithOverflow => (BinaryOp::Sub, Flags::NSW),
            SmulWithOverflow => (BinaryOp::Mul, Flags::NSW),
            _ => return None,
        };
        let [_, left, right] = self.body.first_operands(call);
        let function = self.function();
        let ty = function.type_of(left);
        let (first, second) = (self.facts.of(function, left)?, self.facts.of(function, right)?);
        let fits = KnownBits::implied_flags(op, &first, &second).contains(flag);
        let limit = match (op, flag, second.as_constant()) {
            (BinaryOp::Mul, Flags::NUW, Some(factor @ 1..)) => Some(KnownBits::unknown(first.width).umax / factor),
            (BinaryOp::Add, Flags::NUW, Some(addend)) => Some(KnownBits::unknown(first.width).umax - addend),
            _ => None,
        };
        let is_comparable = limit.is_some() && cannot_be_undef(function, left);
        match limit {
            _ if !is_overflow => {
                (fits || is_comparable || self.uses[call] == 1).then(|| self.make(Op::Binary(op), ty, &[left, right]))
            }
            _ if fits => Some(Constant::FALSE.into()),
            Some(limit) if is_comparable => Some(self.make(
                Op::ICmp(IntPredicate::Ugt),
                Type::I1,
                &[left, self.context.int(ty, limit as i64).into()],
            )),
            _ => None,
        }
    }

    /// An aggregate that is put together from all of its own fields.
    pub(super) fn insert_value(&mut self, inst: Inst) -> Option<Value> {
        let ty = self.body[inst].ty;
        let mut original = None;
        let count = self.context.element_count(ty);
        if count > MAX_FIELDS as u64 {
            return None;
        }
        for index in 0..count {
            let extract = self
                .find_field(inst.into(), index)
                .ok()?
                .as_inst()
                .filter(|&field| self.body.op(field) == Op::ExtractValue)?;
            let &[whole, position] = self.body.operands(extract) else { return None };
            if self.context.as_u64(position) != Some(index) || original.is_some_and(|original| original != whole) {
                return None;
            }
            original = Some(whole);
        }
        original.filter(|&whole| self.function().type_of(whole) == ty).map(|whole| self.share(whole))
    }

    /// The index, type and offset of each field of a small aggregate of scalars without padding, such as a complex number.
    fn dense_fields(&self, ty: Type) -> Option<SmallVec<[(Value, Type, u64); MAX_FIELDS]>> {
        let context = self.context;
        if !context.is_aggregate(ty) || !(1..=MAX_FIELDS as u64).contains(&context.element_count(ty)) {
            return None;
        }
        let (mut fields, mut end) = (SmallVec::new(), 0);
        for index in 0..context.element_count(ty) {
            let field = context.element_type(ty, index).filter(|field| !field.is_composite())?;
            fields.push((context.int(Type::I32, index as i64).into(), field, end));
            end += context.store_size(field);
        }
        (end == context.alloc_size(ty)).then_some(fields)
    }

    /// Builds the access of one field of what `whole` loads, or else stores.
    fn access_field(&mut self, whole: Inst, access: Access, ty: Type, offset: u64, stored: Option<Value>) -> Inst {
        let pointer = *self.body.operands(whole).last().expect("an access has an address");
        let pointer_type = self.function().type_of(pointer);
        let step = [self.share(pointer), self.context.int(self.index_type(pointer_type), offset as i64).into()];
        let flags = Flags::INBOUNDS | Flags::NUSW | Flags::NUW;
        let address = self.build(Op::GetElementPtr { source: Type::I8 }, flags, pointer_type, &step);
        let access = Access { align: access.align.at_offset(offset), ..access };
        let part = match stored {
            Some(value) => self.insert(self.cursor, Op::Store(access), Type::VOID, &[value, address]),
            None => self.insert(self.cursor, Op::Load(access), ty, &[address]),
        };
        aliasing::inherit_part(self.context, self.body, part, whole, offset..offset + self.context.store_size(ty));
        part
    }

    /// Loads each field by itself, as the passes on memory and the vectorisers need it.
    pub(super) fn load_of_fields(&mut self, load: Inst, access: Access) -> Option<Value> {
        let ty = self.body[load].ty;
        let fields = self.dense_fields(ty)?;
        let mut whole = self.context.poison(ty).into();
        for (index, field, offset) in fields {
            let part = self.access_field(load, access, field, offset, None).into();
            whole = self.build(Op::InsertValue, Flags::empty(), ty, &[whole, part, index]);
        }
        Some(whole)
    }

    /// The same for a store, which the caller then deletes.
    pub(super) fn store_fields(&mut self, store: Inst) -> Option<()> {
        let (Op::Store(access), [whole]) = (self.body.op(store), self.body.first_operands(store)) else { return None };
        for (index, field, offset) in self.dense_fields(self.function().type_of(whole))? {
            let value = self.make(Op::ExtractValue, field, &[whole, index]);
            self.access_field(store, access, field, offset, Some(value));
        }
        Some(())
    }

    /// A phi for each field, where the structs that meet were just put together.
    pub(super) fn phi_of_fields(&mut self, phi: Inst) -> Option<Value> {
        let (context, ty) = (self.context, self.body[phi].ty);
        let fields =
            context.as_struct(ty).map(|structure| structure.fields()).filter(|fields| fields.len() <= MAX_FIELDS)?;
        let incoming = self.incoming(phi)?;
        let op = |value: Value| value.as_inst().map(|inst| self.body.op(inst));
        let is_built =
            |&(value, _): &(Value, Block)| op(value) == Some(Op::InsertValue) || value.as_constant().is_some();
        if !incoming.iter().any(is_built)
            || !incoming.iter().all(|&(value, from)| self.can_extract_on_edge(value, from, &incoming))
        {
            return None;
        }
        let mut whole = context.poison(ty).into();
        for (index, &field_type) in (0..).zip(fields) {
            let position = context.int(Type::I32, index).into();
            let parts: Incoming = (incoming.iter().map(|&(value, from)| match self.find_field(value, index as u64) {
                Ok(field) => (self.share(field), from),
                Err(older) => {
                    let (last, older) = (edges::terminator(self.body, from), self.share(older));
                    (self.insert(last, Op::ExtractValue, field_type, &[older, position]).into(), from)
                }
            }))
            .collect();
            let field = self.new_phi(phi, field_type, &parts);
            let next = whole_successor(self.body, phi, whole);
            whole = self.insert(next, Op::InsertValue, ty, &[whole, field, position]).into();
        }
        Some(whole)
    }

    /// Whether the fields of `value` can be extracted at the end of the predecessor `from`.
    fn can_extract_on_edge(&self, value: Value, from: Block, incoming: &Incoming) -> bool {
        let last = edges::terminator(self.body, from);
        if value == last.into() || self.body.op(last).is_pad() {
            return false; // there is no room between the value and the edge
        }
        if value.as_inst().is_some_and(|inst| self.body.op(inst).is_pad()) {
            return false; // an exception is passed on whole
        }
        // Several edges from one block would have to agree on one extraction.
        incoming.iter().filter(|other| other.1 == from).count() == 1
    }
}

/// Where the next insertion goes: after the last one, or else after the phis.
fn whole_successor(body: &Body, phi: Inst, whole: Value) -> Inst {
    whole
        .as_inst()
        .map_or_else(|| body.first_non_phi(body.block_of(phi)), |last| body.next_inst(last))
        .expect("a block has a terminator")
}
