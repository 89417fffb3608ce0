//! Matches a statement's constraints with its values, and chooses an alternative and a kind for each operand.

use bezoar_ir::{
    AttributeKind, Body, Call, Constraint, ConstraintCode, ConstraintKind, Context, Error, Result, Type, Value,
};

use super::{Carrier, ConstraintCodes, OperandKind};
use crate::registers::Physical;

/// The code that marks the second half of a pair in a simplified statement. No front end writes it.
pub(crate) const SECOND_HALF: &[u8] = b"+";

/// With more constraints than this, clobbers included, registers may run out. Memory is then taken where it is allowed.
const MAX_UNCROWDED: usize = 14;

/// An input or an output.
pub(crate) struct Operand<'a> {
    pub constraint: &'a Constraint<'a>,
    /// The codes of the chosen alternative.
    pub codes: &'a [ConstraintCode<'a>],
    /// The call's argument, unless this is a result.
    pub value: Option<Value>,
    /// The type of the value, or of what it points to if the constraint is indirect.
    pub ty: Type,
    pub kind: OperandKind,
    /// For an input, the output whose register or memory it shares.
    pub tie: Option<usize>,
}

impl Operand<'_> {
    pub fn is_output(&self) -> bool {
        self.constraint.kind == ConstraintKind::Output
    }

    pub fn is_second_half(&self) -> bool {
        self.codes.contains(&ConstraintCode::Class(SECOND_HALF))
    }

    /// The one allocated register that the constraint allows.
    pub fn named_register(&self) -> Option<Physical> {
        match self.kind {
            OperandKind::Fixed(first) => {
                Some(Physical::new(first.class(), first.number() + u8::from(self.is_second_half())))
            }
            OperandKind::FixedPair(pair) => Some(pair[usize::from(self.is_second_half())]),
            _ => None,
        }
    }
}

pub(crate) struct Chooser<'a> {
    pub context: &'a Context,
    pub body: &'a Body,
    pub codes: &'a dyn ConstraintCodes,
    pub call: Call<'a>,
}

impl Chooser<'_> {
    /// The operands under the first alternative that suits them all.
    pub fn operands<'c>(&self, constraints: &'c [Constraint<'c>]) -> Result<Vec<Operand<'c>>> {
        let count = constraints.iter().map(|constraint| constraint.alternatives.len()).max().unwrap_or(1);
        let first = self.alternative(constraints, 0);
        (1..count).fold(first, |best, index| best.or_else(|error| self.alternative(constraints, index).or(Err(error))))
    }

    fn alternative<'c>(&self, constraints: &'c [Constraint<'c>], index: usize) -> Result<Vec<Operand<'c>>> {
        let codes_of =
            |constraint: &'c Constraint| &constraint.alternatives[index.min(constraint.alternatives.len() - 1)];
        let mut types = self.types(constraints).into_iter();
        let mut operands: Vec<Operand> = Vec::new();
        // A simplified statement has to give the same count.
        let is_whole = |each: &&Constraint| each.codes().all(|code| code != ConstraintCode::Class(SECOND_HALF));
        let is_crowded = constraints.iter().filter(is_whole).count() > MAX_UNCROWDED;
        let is_operand = |each: &&Constraint| matches!(each.kind, ConstraintKind::Input | ConstraintKind::Output);
        for constraint in constraints.iter().filter(is_operand) {
            let (value, ty) = types.next().expect("the verifier has matched constraints and values");
            let codes = codes_of(constraint);
            let tie = codes
                .iter()
                .find_map(|code| if let ConstraintCode::Tied(output) = code { Some(*output) } else { None });
            let is_tied_to =
                constraints.iter().any(|other| codes_of(other).contains(&ConstraintCode::Tied(operands.len())));
            let mut operand = Operand { constraint, codes, value, ty, kind: OperandKind::Memory, tie };
            let prefers_memory = (constraint.is_indirect || is_crowded) && !is_tied_to;
            operand.kind = match tie {
                Some(output) => operands[output].kind,
                None => {
                    self.best_kind(&operand, prefers_memory).ok_or_else(|| self.refusal(&operand, operands.len()))?
                }
            };
            operands.push(operand);
        }
        Ok(operands)
    }

    /// The argument, if any, and the type of each input and output.
    fn types(&self, constraints: &[Constraint]) -> Vec<(Option<Value>, Type)> {
        let result = self.context.signature(self.call.site.ty).result;
        let has_fields = constraints.iter().filter(|constraint| constraint.gives_result()).count() > 1;
        let mut arguments = self.call.arguments.iter().enumerate();
        let mut fields = 0..;
        let describe = |constraint: &Constraint| {
            if constraint.gives_result() {
                let ty = if has_fields { self.context.element_type(result, fields.next()?)? } else { result };
                return Some((None, ty));
            }
            if !constraint.takes_argument() {
                return None;
            }
            let (index, &value) = arguments.next()?;
            let attributes = self.context.parameter_attributes(self.call.site.attributes, index);
            let ty = match attributes.ty(AttributeKind::ElementType) {
                Some(pointee) if constraint.is_indirect => pointee,
                _ => self.body.type_of(self.context, value),
            };
            Some((Some(value), ty))
        };
        constraints.iter().filter_map(describe).collect()
    }

    /// Of the kinds that the operand's codes allow and that suit its value, the one with the lowest rank.
    fn best_kind(&self, operand: &Operand, prefers_memory: bool) -> Option<OperandKind> {
        let kinds = operand.codes.iter().flat_map(|&code| self.codes.operand_kinds(code, operand.ty));
        let direct = if operand.constraint.is_indirect { None } else { operand.value };
        let is_number = direct.is_some_and(|value| self.context.as_int(value).is_some());
        let rank = |kind: OperandKind| match kind {
            OperandKind::Number(test) => number(self.context, direct?, test).map(|_| 0),
            // An address may need the loader's help, which a register always gets.
            OperandKind::Constant => direct?.as_constant().map(|_| if is_number { 0 } else { 3 }),
            OperandKind::Symbol => (direct?.as_constant().is_some() && operand.ty.is_pointer()).then_some(0),
            OperandKind::Address => (direct.is_some() && (is_number || self.is_address(operand.ty))).then_some(1),
            OperandKind::Memory => operand.value.map(|_| if prefers_memory { 1 } else { 4 }),
            _ => match self.codes.carrier(self.context, operand.ty, kind.class()?)? {
                Carrier::Pair(_) if !self.takes_pair(kind) => None,
                _ => Some(2),
            },
        };
        kinds.filter_map(|kind| Some((rank(kind)?, kind))).min_by_key(|&(rank, _)| rank).map(|(_, kind)| kind)
    }

    fn is_address(&self, ty: Type) -> bool {
        ty.is_pointer() || ty == self.context.pointer_int_type(Type::PTR)
    }

    /// A named register has to be followed by an ordinary one, and not by the stack pointer, say.
    fn takes_pair(&self, kind: OperandKind) -> bool {
        match kind {
            OperandKind::Fixed(first) => {
                self.codes.second_halves().contains(Physical::new(first.class(), first.number() + 1))
            }
            OperandKind::Special(..) | OperandKind::Unallocated { .. } => false,
            _ => true,
        }
    }

    fn refusal(&self, operand: &Operand, index: usize) -> Error {
        let spelled =
            String::from_utf8_lossy(&operand.codes.iter().flat_map(|&code| spelling(code)).collect::<Vec<_>>())
                .into_owned();
        if operand.codes.iter().all(|&code| self.codes.operand_kinds(code, operand.ty).is_empty()) {
            return Error::unsupported(format!("the inline assembly constraint `{spelled}` is not supported"));
        }
        let ty = self.context.display_type(operand.ty);
        Error::unplaced(format!(
            "operand {index} of the inline assembly, of type `{ty}`, does not meet the constraint `{spelled}`"
        ))
    }
}

/// An integer constant, read as signed or else as unsigned so that it passes `test`.
pub(crate) fn number(context: &Context, value: Value, test: fn(i64) -> bool) -> Option<i64> {
    let int = context.as_int(value)?;
    // `true` is 1, never -1.
    let signed = if int.width() > 1 { int.to_i64() } else { None };
    let unsigned = context.as_u64(value).map(|bits| bits as i64);
    signed.into_iter().chain(unsigned).find(|&number| test(number))
}

/// A code as a constraint string has it.
pub(crate) fn spelling(code: ConstraintCode) -> Vec<u8> {
    match code {
        ConstraintCode::Class(letter @ [_]) => letter.to_vec(),
        ConstraintCode::Class(letters @ [_, _]) => [b"^", letters].concat(),
        ConstraintCode::Class(letters) => [&[b'@', b'0' + letters.len() as u8], letters].concat(),
        ConstraintCode::Named(name) => [b"{", name, b"}"].concat(),
        ConstraintCode::Tied(output) => output.to_string().into_bytes(),
    }
}
