//! Finds a loop's induction values, what they cost as they are, and the sites that use them.

use bezoar_ir::{BinaryOp, Block, Body, CastOp, Flags, Inst, Op, Step, Type, Value};
use bezoar_target::AddressMode;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use crate::analysis::evolution::Affine;
use crate::analysis::{CanonicalLoop, Use, Uses};
use crate::utility::edges;

/// A loop with more sites is left alone. That bounds the work of planning, which compares each with each counter.
const MAX_SITES: usize = 160;
/// A loop is left alone unless one in so many of its instructions may go. A call counts as so many.
const MIN_SAVED_PART: u32 = 24;
const CALL_LENGTH: u32 = 24;
/// The registers that a loop is taken to need for all else.
const OTHER_REGISTERS: u32 = 4;

/// What the induction values of a loop take.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// Instructions, each by the [weight](Site::weight) of its block.
    pub work: u32,
    pub registers: u32,
}

impl Tally {
    /// The weight of an instruction that runs in each iteration. One that runs in some has half of that.
    pub const ALWAYS: u32 = 2;

    /// Each register that is lacking costs a reload.
    pub fn cost(self, spare_registers: u32) -> u32 {
        self.work + Self::ALWAYS * self.registers.saturating_sub(spare_registers)
    }
}

/// A call leaves about a third of the registers as they were.
pub fn spare_registers(subject: Subject<'_>) -> u32 {
    let all = subject.costs.preferences().integer_registers;
    let has_call = subject.loop_.insts(subject.body).any(|inst| is_call(subject, inst));
    if has_call { all / 3 } else { all.saturating_sub(OTHER_REGISTERS) }
}

fn is_call(Subject { body, evolution, .. }: Subject<'_>, inst: Inst) -> bool {
    body.op(inst).call_site().is_some() && body.intrinsic(evolution.context, inst).is_none()
}

/// An operand that is an induction value, of an instruction that is none.
#[derive(Clone, Copy)]
pub struct Site {
    pub operand: Use,
    pub value: Inst,
    pub recurrence: Affine,
    /// The block that needs the value.
    pub block: Block,
    /// For an address, the type that is loaded or stored.
    pub accessed: Option<Type>,
    /// Whether the counters have been stepped by then.
    pub is_late: bool,
    /// What an instruction there counts as. Zero after the loop.
    pub weight: u32,
}

impl Site {
    /// What a comparison compares the value with.
    pub fn other_side(&self, body: &Body) -> Value {
        body.operands(self.operand.user)[1 - self.operand.index as usize]
    }
}

pub struct Induction {
    /// The phis among the values.
    pub phis: Vec<(Inst, Affine)>,
    /// Those in the loop come in their order, and before the others.
    pub sites: Vec<Site>,
    /// The site that the latch compares with an invariant to leave the loop. It is not among the others.
    pub test: Option<Site>,
    pub tally: Tally,
}

/// A quick look, without scalar evolution: whether doing with a single step would save a fair part of an iteration.
pub fn may_gain(subject: Subject<'_>) -> bool {
    let values = candidates(subject, |_| true);
    let census = Census { subject, values: &values.iter().copied().collect(), escaping: FxHashSet::default() };
    let saved = census.tally(&values).work.saturating_sub(Tally::ALWAYS);
    let length = |inst| if is_call(subject, inst) { CALL_LENGTH } else { 1 };
    saved * MIN_SAVED_PART >= Tally::ALWAYS * subject.loop_.insts(subject.body).map(length).sum::<u32>()
}

/// The counters, and the arithmetic on those and on invariants, as far as it passes the `test`. In order.
fn candidates(Subject { body, loop_, .. }: Subject<'_>, mut test: impl FnMut(Inst) -> bool) -> Vec<Inst> {
    let is_countable = |ty: Type| ty == Type::PTR || ty.int_width().is_some_and(|width| (8..=64).contains(&width));
    let (mut found, mut known) = (Vec::new(), FxHashSet::<Value>::default());
    let Some(latch) = loop_.latch else { return found };
    for inst in loop_.insts(body).filter(|&inst| is_countable(body[inst].ty)) {
        let is_induction = match (body.op(inst), body.operands(inst)) {
            (Op::Phi, _) if body.block_of(inst) == loop_.header => {
                let next = edges::incoming_value(body, inst, latch).as_inst();
                // It is stepped, or lags behind another.
                next.is_some_and(|next| {
                    let is_step =
                        is_linear(body, next) && body.operands(next).iter().any(|&it| loop_.is_invariant(body, it));
                    is_step || (body.op(next) == Op::Phi && body.block_of(next) == loop_.header)
                })
            }
            (_, operands) => {
                is_linear(body, inst)
                    && operands.iter().any(|operand| known.contains(operand))
                    && operands.iter().all(|operand| known.contains(operand) || loop_.is_invariant(body, *operand))
            }
        };
        if is_induction && test(inst) {
            known.insert(inst.into());
            found.push(inst);
        }
    }
    found
}

fn is_linear(body: &Body, inst: Inst) -> bool {
    use BinaryOp::*;
    match body.op(inst) {
        Op::Binary(Or) => body[inst].flags.contains(Flags::DISJOINT),
        Op::Binary(op) => matches!(op, Add | Sub | Mul | Shl | Xor | And),
        Op::Cast(op) => matches!(op, CastOp::Trunc | CastOp::ZExt | CastOp::SExt),
        op => matches!(op, Op::GetElementPtr { .. }),
    }
}

impl Induction {
    pub fn of(subject: Subject<'_>, uses: &Uses) -> Option<Self> {
        let Subject { body, loop_, evolution, .. } = subject;
        let mut recurrences = FxHashMap::default();
        let values = candidates(subject, |inst| {
            let affine = evolution.of(body, inst).and_then(|expr| evolution.affine(expr, loop_.id));
            let varying = affine.filter(|affine| evolution.as_constant(affine.step) != Some(0));
            recurrences.extend(varying.map(|affine| (inst, affine)));
            varying.is_some()
        });
        let mut sites = Vec::new();
        for operand in operands(subject, &values, uses).filter(|operand| !recurrences.contains_key(&operand.user)) {
            if let Some(value) = body.operands(operand.user)[operand.index as usize].as_inst()
                && let Some(&recurrence) = recurrences.get(&value)
            {
                sites.push(site(subject, operand, value, recurrence)?);
            }
        }
        if sites.is_empty() || sites.len() > MAX_SITES {
            return None;
        }
        let escaping = sites.iter().filter(|site| site.accessed.is_none()).map(|site| site.value).collect();
        let mut tally = Census { subject, values: &values.iter().copied().collect(), escaping }.tally(&values);
        let test = sites.iter().position(|site| is_exit_test(subject, uses, site)).map(|index| sites.remove(index));
        if let Some(test) = test {
            let bound = test.other_side(body);
            let is_zero = evolution.context.is_zero(bound);
            tally.work += if is_zero { 0 } else { Tally::ALWAYS };
            tally.registers += u32::from(bound.as_constant().is_none());
        }
        let phis =
            values.iter().filter(|&&inst| body.op(inst) == Op::Phi).map(|&phi| (phi, recurrences[&phi])).collect();
        Some(Self { phis, sites, test: test.map(|site| Site { is_late: true, ..site }), tally })
    }
}

/// All operands in the loop, and then the uses of `values` after it.
fn operands<'a>(
    Subject { body, loop_, .. }: Subject<'a>,
    values: &'a [Inst],
    uses: &'a Uses,
) -> impl Iterator<Item = Use> {
    let inside =
        loop_.insts(body).flat_map(|user| (0..body.operands(user).len() as u32).map(move |index| Use { user, index }));
    let all = values.iter().flat_map(|&value| uses.of(value));
    inside.chain(all.filter(|operand| !loop_.contains(body.block_of(operand.user))))
}

/// `None` if no code can be put there.
fn site(
    Subject { body, loop_, evolution, .. }: Subject<'_>,
    operand: Use,
    value: Inst,
    recurrence: Affine,
) -> Option<Site> {
    let Use { user, index } = operand;
    let (mut block, is_phi) = (operand.block(body), body.op(user) == Op::Phi);
    if !evolution.knows(block) {
        return None;
    }
    // A later loop gets the value from before its start.
    while let Some(id) = loop_.loops.innermost(block).filter(|&id| !loop_.loops.contains(id, loop_.header)) {
        block = evolution.shape(body, id)?.entering;
    }
    if body.op(user).is_pad() || body.op(edges::terminator(body, block)).is_pad() {
        return None;
    }
    let is_inside = loop_.contains(body.block_of(user));
    let accessed = match (body.op(user), index) {
        (Op::Load(_), 0) if is_inside => Some(body[user].ty),
        (Op::Store(_), 1) if is_inside => Some(body.type_of(evolution.context, body.operands(user)[0])),
        _ => None,
    };
    let is_late = (is_phi || !is_inside) && loop_.dominators.dominates(loop_.latch?, block);
    let weight = if is_inside { weight(loop_, block) } else { 0 };
    Some(Site { operand, value, recurrence, block, accessed, is_late, weight })
}

fn weight(loop_: &CanonicalLoop<'_>, block: Block) -> u32 {
    if loop_.dominates_latch(block) { Tally::ALWAYS } else { Tally::ALWAYS / 2 }
}

fn is_exit_test(Subject { body, loop_, .. }: Subject<'_>, uses: &Uses, site: &Site) -> bool {
    let comparison = site.operand.user;
    let Some(branch) = loop_.latch.map(|latch| edges::terminator(body, latch)) else { return false };
    matches!(body.op(comparison), Op::ICmp(_))
        && body.op(branch) == Op::CondBr
        && uses.users(comparison).eq([branch])
        && loop_.is_invariant(body, site.other_side(body))
        && body.successors(body.block_of(branch)).any(|next| !loop_.contains(next))
}

/// Estimates what instruction selection makes of the induction values.
struct Census<'a> {
    subject: Subject<'a>,
    values: &'a FxHashSet<Inst>,
    /// The values that are needed in a register, and not just as a part of an address.
    escaping: FxHashSet<Inst>,
}

impl Census<'_> {
    fn tally(mut self, values: &[Inst]) -> Tally {
        let Subject { body, loop_, evolution, .. } = self.subject;
        let mut held = FxHashSet::<Value>::default();
        for &inst in values {
            let operands = body.operands(inst).iter().copied();
            if !matches!(body.op(inst), Op::GetElementPtr { .. }) {
                self.escaping.extend(operands.clone().filter_map(Value::as_inst));
            }
            if body.op(inst) == Op::Phi {
                held.insert(inst.into());
            } else {
                held.extend(
                    operands.filter(|&it| loop_.is_invariant(body, it) && evolution.context.as_i64(it).is_none()),
                );
            }
        }
        let work = values.iter().map(|&inst| self.instructions(inst) * weight(loop_, body.block_of(inst))).sum();
        Tally { work, registers: held.len() as u32 }
    }

    fn instructions(&self, inst: Inst) -> u32 {
        let Subject { body, evolution, costs, .. } = self.subject;
        let is_escaping = self.escaping.contains(&inst);
        match body.op(inst) {
            Op::Phi | Op::Cast(CastOp::Trunc) => 0,
            // Floats may have fewer address modes than bytes.
            Op::GetElementPtr { source } => match self.mode(inst) {
                Some(mode) if costs.is_legal_address(mode, if source.is_float() { source } else { Type::I8 }) => {
                    is_escaping.into()
                }
                _ => 1 + u32::from(is_escaping),
            },
            Op::Binary(BinaryOp::Add) if !is_escaping && evolution.context.as_i64(body.operands(inst)[1]).is_some() => {
                let displaced = AddressMode { has_global: false, has_base: true, offset: 1, scale: 1 };
                (!costs.is_legal_address(displaced, Type::I8)).into()
            }
            Op::Binary(BinaryOp::Mul) => 2,
            _ => 1,
        }
    }

    /// The address mode of a `getelementptr` together with the one that it starts from. `None` for two indices.
    fn mode(&self, inst: Inst) -> Option<AddressMode> {
        let Subject { body, evolution, .. } = self.subject;
        let mut mode = AddressMode { has_base: true, ..AddressMode::default() };
        let is_folded = |base: &Inst| self.values.contains(base) && !self.escaping.contains(base);
        for link in std::iter::once(inst).chain(body.operands(inst)[0].as_inst().filter(is_folded)) {
            let Op::GetElementPtr { source } = body.op(link) else { break };
            if evolution.function(body).is_scalable(source) {
                return None;
            }
            for step in evolution.context.steps(source, body.operands(link)[1..].iter().copied()) {
                match step {
                    Step::Field { offset } => mode.offset = mode.offset.wrapping_add_unsigned(offset),
                    Step::Element { index, stride } => match evolution.context.as_i64(index) {
                        Some(index) => mode.offset = mode.offset.wrapping_add(index.wrapping_mul(stride as i64)),
                        None if mode.scale == 0 => mode.scale = stride as i64,
                        None => return None,
                    },
                }
            }
        }
        Some(mode)
    }
}
