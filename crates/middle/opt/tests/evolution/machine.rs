//! Plain execution of the generated functions, and of what the passes make of them.

use bezoar_ir::*;
use bezoar_opt::analysis::known_bits::{low_mask, sign_extend};

/// `None` is poison.
pub type Bits = Option<u64>;

pub struct Machine<'a> {
    pub context: &'a Context,
    pub body: &'a Body,
    arguments: [u64; 4],
    results: Vec<Bits>,
}

pub enum Event {
    Computed(Inst),
    Jumped(Block, Block),
}

pub fn compare(predicate: IntPredicate, width: u32, left: u64, right: u64) -> bool {
    let order =
        if predicate.is_signed() { sign_extend(left, width).cmp(&sign_extend(right, width)) } else { left.cmp(&right) };
    match predicate.unsigned() {
        IntPredicate::Eq => order.is_eq(),
        IntPredicate::Ne => order.is_ne(),
        IntPredicate::Ult => order.is_lt(),
        IntPredicate::Ule => order.is_le(),
        IntPredicate::Ugt => order.is_gt(),
        _ => order.is_ge(),
    }
}

impl<'a> Machine<'a> {
    pub fn new(context: &'a Context, body: &'a Body, arguments: [u64; 4]) -> Self {
        Self { context, body, arguments, results: vec![None; body.inst_id_count()] }
    }

    pub fn get(&self, value: Value) -> Bits {
        match value.kind() {
            ValueKind::Inst(inst) => self.results[inst.index()],
            ValueKind::Parameter(index) => Some(self.arguments[index as usize]),
            _ => self.context.as_u64(value),
        }
    }

    fn width(&self, value: Value) -> u32 {
        self.context.bit_size(self.body.type_of(self.context, value)) as u32
    }

    /// The values that are shown, and then the result. `None` after undefined behaviour, or too many jumps.
    pub fn run(&mut self, max_jumps: usize, mut watch: impl FnMut(&Self, Event)) -> Option<Vec<Bits>> {
        let (body, mut block, mut shown) = (self.body, self.body.entry(), Vec::new());
        for _ in 0..max_jumps {
            for inst in body.insts(block) {
                let operands = body.operands(inst);
                match body.op(inst) {
                    Op::Br | Op::CondBr => break,
                    Op::Ret => return Some([shown, vec![self.get(operands[0])]].concat()),
                    Op::Call(..) if body[inst].ty == Type::VOID => shown.push(self.get(operands[1])),
                    Op::Binary(op) if op.is_division() && self.get(operands[1]).is_none_or(|it| it == 0) => {
                        return None;
                    }
                    Op::Phi => {}
                    _ => {
                        self.results[inst.index()] = self.compute(inst).map(|it| it & low_mask(self.width(inst.into())))
                    }
                }
                watch(self, Event::Computed(inst));
            }
            let next = match *body.operands(body.terminator(block)?) {
                [condition, if_true, if_false] => [if_false, if_true][self.get(condition)? as usize],
                ref target => target[0],
            };
            let next = next.as_block()?;
            watch(self, Event::Jumped(block, next));
            let input = |phi: Inst| (phi, self.get(body.incoming(phi).find(|it| it.1 == block).unwrap().0));
            body.phis(next)
                .map(input)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|(phi, bits)| self.results[phi.index()] = bits);
            block = next;
        }
        None
    }

    fn compute(&self, inst: Inst) -> Bits {
        let (operands, flags, width) = (self.body.operands(inst), self.body[inst].flags, self.width(inst.into()));
        let unsigned = |index: usize| self.get(operands[index]).map(i128::from);
        let signed =
            |index: usize| Some(i128::from(sign_extend(self.get(operands[index])?, self.width(operands[index]))));
        let fits = |number: i128| number >> width == 0;
        let checked = |as_unsigned: i128, as_signed: i128| {
            let wraps = flags.contains(Flags::NUW) && !fits(as_unsigned);
            (!(wraps || flags.contains(Flags::NSW) && !fits(as_signed + (1 << (width - 1))))).then_some(as_signed)
        };
        let number = match self.body.op(inst) {
            Op::Binary(BinaryOp::Add) => checked(unsigned(0)? + unsigned(1)?, signed(0)? + signed(1)?)?,
            Op::Binary(BinaryOp::Sub) => checked(unsigned(0)? - unsigned(1)?, signed(0)? - signed(1)?)?,
            Op::Binary(BinaryOp::Mul) => checked(unsigned(0)?.saturating_mul(unsigned(1)?), signed(0)? * signed(1)?)?,
            Op::Binary(BinaryOp::Shl) => checked(unsigned(0)? << unsigned(1)?, signed(0)? << unsigned(1)?)?,
            Op::Binary(BinaryOp::LShr) => unsigned(0)? >> unsigned(1)?,
            Op::Binary(BinaryOp::AShr) => signed(0)? >> unsigned(1)?,
            Op::Binary(BinaryOp::UDiv) => unsigned(0)? / unsigned(1)?,
            Op::Binary(BinaryOp::SDiv) => signed(0)? / signed(1)?,
            Op::Binary(BinaryOp::URem) => unsigned(0)? % unsigned(1)?,
            Op::Binary(BinaryOp::SRem) => signed(0)? % signed(1)?,
            Op::Binary(BinaryOp::And) => unsigned(0)? & unsigned(1)?,
            Op::Cast(CastOp::Trunc) => checked(unsigned(0)?, signed(0)?)?,
            Op::Cast(CastOp::SExt) => signed(0)?,
            Op::Cast(_) if flags.contains(Flags::NNEG) && signed(0)? < 0 => return None,
            Op::Cast(_) => unsigned(0)?,
            Op::ICmp(_) if flags.contains(Flags::SAMESIGN) && signed(0)? ^ signed(1)? < 0 => return None,
            Op::ICmp(predicate) => {
                compare(predicate, self.width(operands[0]), self.get(operands[0])?, self.get(operands[1])?).into()
            }
            Op::Select => unsigned(2 - unsigned(0)? as usize)?,
            Op::Freeze => unsigned(0).unwrap_or(0x5a),
            Op::GetElementPtr { source } => {
                let size = i128::from(self.context.alloc_size(source));
                let address = unsigned(0)? + size * signed(1)?;
                if flags.contains(Flags::NUSW) && !fits(address) {
                    return None;
                }
                checked(unsigned(0)? + size * unsigned(1)?, address)?
            }
            op => match self.body.intrinsic(self.context, inst) {
                Some(Intrinsic::Umin) => unsigned(1)?.min(unsigned(2)?),
                Some(Intrinsic::Umax) => unsigned(1)?.max(unsigned(2)?),
                Some(Intrinsic::Smin) => signed(1)?.min(signed(2)?),
                Some(Intrinsic::Smax) => signed(1)?.max(signed(2)?),
                Some(Intrinsic::UsubSat) => (unsigned(1)? - unsigned(2)?).max(0),
                _ => panic!("{op:?} is not expected"),
            },
        };
        Some(number as u64)
    }
}
