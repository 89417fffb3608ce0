//! Values of illegal types, which exist only as their parts, and the operations that treat all parts alike.
//!
//! A `freeze` that is in no block stands for such a value, and has the parts as its operands.

use bezoar_ir::{Constant, ConstantKind, Error, Value};
use smallvec::{SmallVec, smallvec};

use crate::prelude::*;

impl<'e> Expander<'e> {
    /// The value of type `ty` that has these parts.
    pub fn whole(&'e self, ty: Type, parts: &[Term<'e>]) -> Term<'e> {
        if parts.len() > 1 && self.context().as_vector(parts[0].ty).is_some() {
            self.has_split_vectors.set(true);
        }
        let parts: SmallVec<[Value; 4]> = parts.iter().map(|part| part.value).collect();
        let value = self.body_mut().new_inst(Op::Freeze, ty, &parts).into();
        Term { value, ty, expander: self }
    }

    /// The parts of a value whose type is not legal.
    pub fn parts(&'e self, whole: Term<'e>) -> SmallVec<[Term<'e>; 4]> {
        let Some(inst) = whole.value.as_inst() else {
            return self.constant_parts(whole.value.as_constant().expect("parameters have legal types"), whole.ty);
        };
        let (op, operands): (Op, SmallVec<[Value; 4]>) = (self.body().op(inst), self.body().operands(inst).into());
        match op {
            Op::Freeze => operands.into_iter().map(|part| self.term(part)).collect(),
            Op::InsertValue => self.with_member(self.term(operands[0]), &operands[2..], self.term(operands[1])),
            _ => {
                let field = |(index, ty)| {
                    self.term(self.append(Op::ExtractValue, ty, &[whole.value, self.int(Type::I32, index).value]))
                };
                (0..).zip(self.legality.part_types(whole.ty)).map(field).collect()
            }
        }
    }

    /// The part of a value that has only one.
    pub(crate) fn part(&'e self, whole: Term<'e>) -> Term<'e> {
        self.parts(whole)[0]
    }

    fn constant_parts(&'e self, constant: Constant, ty: Type) -> Terms<'e> {
        let (context, types) = (self.context(), self.legality.part_types(ty));
        let int = |int: Int| self.term(context.big_int(int));
        let element = |index| context.element(constant, index);
        match (context.constant_kind(constant), self.legality.shape(ty)) {
            (ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison, Shape::Padded(_) | Shape::Mask(_))
            | (ConstantKind::Zero, _) => types.into_iter().map(|ty| self.zero(ty)).collect(),
            (ConstantKind::Undef | ConstantKind::Poison, _) => types.into_iter().map(|ty| self.poison(ty)).collect(),
            (ConstantKind::Int(number), Shape::Padded(padded)) => {
                smallvec![int(number.resize(context.bit_size(padded) as u32))]
            }
            (ConstantKind::Int(number), _) => {
                let word = self.legality.registers.word;
                number
                    .to_le_bytes()
                    .chunks(word as usize / 8)
                    .map(|bytes| int(Int::from_le_bytes(word, bytes)))
                    .collect()
            }
            (ConstantKind::Float(bits), _) => smallvec![int(Int::new(context.bit_size(ty) as u32, bits))],
            (ConstantKind::Expression(_), _) => self.parts(self.simple(constant)),
            (_, Shape::Mask(carrier)) => {
                smallvec![self.mask_lanes(self.term(constant), context.bit_size(context.lane_type(carrier)) as u32)]
            }
            (kind, Shape::Registers(register)) => {
                // Spare lanes keep a splat one.
                let spare =
                    if let ConstantKind::Splat(lane) = kind { lane } else { context.zero(context.lane_type(ty)) };
                let lanes = context.element_count(register);
                let register = |number: u64| {
                    let lanes: Vec<_> =
                        (number * lanes..).take(lanes as usize).map(|index| element(index).unwrap_or(spare)).collect();
                    self.simple(context.aggregate(register, &lanes))
                };
                (0..types.len() as u64).map(register).collect()
            }
            _ => (0..).map_while(element).map(|element| self.simple(element)).collect(),
        }
    }

    /// `constant`, computed by instructions if the selector cannot make it.
    pub(crate) fn simple(&'e self, constant: Constant) -> Term<'e> {
        let (context, term) = (self.context(), self.term(constant));
        match context.constant_kind(constant) {
            _ if self.legality.is_simple(constant) || context.is_aggregate(term.ty) => term,
            ConstantKind::Expression(expression) => {
                let operands: Terms = expression.operands.iter().map(|&operand| self.simple(operand)).collect();
                self.emit(expression.op, term.ty, &operands)
            }
            ConstantKind::DsoLocalEquivalent(global) | ConstantKind::NoCfi(global) => self.term(global),
            ConstantKind::PointerAuthentication(_) => {
                self.refuse(term.ty, Error::unsupported("`ptrauth` is not supported on this target"))
            }
            _ => {
                let lanes: Terms =
                    (0..).map_while(|index| context.element(constant, index)).map(|lane| self.simple(lane)).collect();
                self.vector_of(term.ty, &lanes)
            }
        }
    }

    /// Appends the legal values that `term` consists of, in the form that crosses edges and calls.
    pub(crate) fn flatten(&'e self, term: Term<'e>, pieces: &mut Terms<'e>) {
        match term.shape() {
            Shape::Legal => pieces.push(term),
            Shape::Mask(carrier) => self.flatten(self.mask_lanes(term, self.zero(carrier).width()), pieces),
            _ => self.parts(term).into_iter().for_each(|part| self.flatten(part, pieces)),
        }
    }

    /// The reverse of [`Self::flatten`], which gets each legal value from `piece`.
    pub(crate) fn assemble(&'e self, ty: Type, piece: &mut dyn FnMut(Type) -> Term<'e>) -> Term<'e> {
        if self.legality.is_legal(ty) {
            return piece(ty);
        }
        let parts: Terms = self.legality.part_types(ty).into_iter().map(|part| self.assemble(part, piece)).collect();
        self.whole(ty, &parts)
    }

    /// The operations that only move parts about.
    pub(crate) fn by_parts(&'e self, operation: &Operation<'_>) -> Option<Term<'e>> {
        let (ty, first) = (operation.ty, self.term(*operation.operands.first()?));
        Some(match operation.action {
            Action::Op(Op::ExtractValue) => {
                operation.operands[1..].iter().fold(first, |outer, &index| self.parts(outer)[self.index(index)])
            }
            Action::Op(Op::InsertValue) => {
                self.whole(ty, &self.with_member(first, &operation.operands[2..], self.term(operation.operands[1])))
            }
            Action::Op(Op::Freeze) if !self.legality.is_legal(ty) => {
                let frozen = |part: Term<'e>| self.emit(Op::Freeze, part.ty, &[part]);
                self.whole(ty, &self.parts(first).into_iter().map(frozen).collect::<Terms>())
            }
            Action::Op(Op::Select) if first.ty == Type::I1 && !self.legality.is_legal(ty) => {
                let [_, if_true, if_false] = self.operands(operation).map(|side| {
                    let mut pieces = Terms::new();
                    self.flatten(side, &mut pieces);
                    pieces
                });
                let mut pairs =
                    if_true.into_iter().zip(if_false).map(|(if_true, if_false)| first.select(if_true, if_false));
                self.assemble(ty, &mut |_| pairs.next().expect("both sides have the type's pieces"))
            }
            Action::Op(Op::Resume) => self.leave_with(Op::Resume, &self.parts(first)),
            _ => return None,
        })
    }

    fn index(&self, index: Value) -> usize {
        self.context().as_u64(index).expect("a member's index is a constant") as usize
    }

    /// The parts of `aggregate`, with `member` put at the end of `path`.
    fn with_member(&'e self, aggregate: Term<'e>, path: &[Value], member: Term<'e>) -> Terms<'e> {
        let mut parts = self.parts(aggregate);
        let part = &mut parts[self.index(path[0])];
        *part =
            if path.len() == 1 { member } else { self.whole(part.ty, &self.with_member(*part, &path[1..], member)) };
        parts
    }
}
