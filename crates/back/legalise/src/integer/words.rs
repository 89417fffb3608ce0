//! Arithmetic on integers of several words.

use smallvec::smallvec;

use crate::prelude::*;

/// A product of more words than this is computed by a loop, as its code would grow with their square.
const MAX_UNROLLED_PRODUCT: usize = 8;

impl<'e> Expander<'e> {
    /// The words of an integer that is legal or whole words, the lowest first.
    pub(crate) fn words(&'e self, value: Term<'e>) -> Terms<'e> {
        if value.shape() == Shape::Legal { smallvec![value] } else { self.parts(value) }
    }

    pub(crate) fn join_words(&'e self, words: &[Term<'e>]) -> Term<'e> {
        match *words {
            [only] => only,
            _ => self.whole(Type::int(words.len() as u32 * self.legality.registers.word), words),
        }
    }

    pub(super) fn wide_binary(&'e self, op: BinaryOp, left: Term<'e>, right: Term<'e>) -> Terms<'e> {
        let (lefts, rights) = (self.parts(left), self.parts(right));
        match op {
            BinaryOp::Add | BinaryOp::Sub => carrying(op, &lefts, &rights),
            BinaryOp::Mul if lefts.len() > MAX_UNROLLED_PRODUCT => self.parts(self.product_by_loop(left, right)),
            BinaryOp::Mul => match (self.signed_word(&lefts), self.signed_word(&rights)) {
                (Some(left), Some(right)) => smallvec![left * right, left.apply(Intrinsic::SmulHigh, [right])],
                _ => product(&lefts, &rights),
            },
            _ if op.is_shift() => shift(op, lefts, rights[0]),
            _ => lefts.into_iter().zip(rights).map(|(left, right)| left.binary(op, right)).collect(),
        }
    }

    /// The word that two are the sign extension of.
    fn signed_word(&'e self, words: &[Term<'e>]) -> Option<Term<'e>> {
        let &[low, high] = words else { return None };
        let (body, inst) = (self.body(), high.value.as_inst()?);
        let sign = [low.value, low.number(low.width() - 1).value];
        (body.op(inst) == Op::Binary(BinaryOp::AShr) && body.operands(inst) == sign).then_some(low)
    }

    fn product_by_loop(&'e self, left: Term<'e>, right: Term<'e>) -> Term<'e> {
        let word = self.legality.registers.word;
        let [sum, ..] = self.repeat([left.number(0), left, right], |[sum, left, right]| {
            let (row, rest) = (self.join_words(&row(&self.parts(left), self.part(right))), right >> word);
            ([sum + row, left << word, rest], rest.differs(0))
        });
        sum
    }

    pub(super) fn wide_compare(&'e self, predicate: IntPredicate, left: Term<'e>, right: Term<'e>) -> Term<'e> {
        let mut pairs = self.parts(left).into_iter().zip(self.parts(right));
        if predicate.is_equality() {
            let differences = pairs.map(|(left, right)| left ^ right).reduce(|all, next| all | next);
            return differences.expect("an integer has a word").compare(predicate, 0);
        }
        let (top_left, top_right) = pairs.next_back().expect("an integer has a word");
        let asks_for_sign = right.uniform().is_some_and(|bound| match predicate {
            IntPredicate::Slt | IntPredicate::Sge => bound.is_zero(),
            IntPredicate::Sgt | IntPredicate::Sle => bound.is_all_ones(),
            _ => false,
        });
        let step = |predicate, lower: Option<Term<'e>>, left: Term<'e>, right: Term<'e>| {
            let own = left.compare(predicate, right);
            lower.map_or(own, |lower| left.equals(right).select(lower, own))
        };
        if asks_for_sign {
            return top_left.compare(predicate, top_right);
        }
        let lower = pairs.fold(None, |lower, (left, right)| Some(step(predicate.unsigned(), lower, left, right)));
        step(predicate, lower, top_left, top_right)
    }
}

/// Adds or subtracts.
fn carrying<'e>(op: BinaryOp, lefts: &[Term<'e>], rights: &[Term<'e>]) -> Terms<'e> {
    let wraps = |left: Term<'e>, right: Term<'e>, result: Term<'e>| {
        if op == BinaryOp::Add { result.below(right) } else { left.below(right) }
    };
    let mut carry = lefts[0].number(0);
    let word = |(index, (&left, &right)): (usize, (&Term<'e>, &Term<'e>))| {
        let partial = left.binary(op, right);
        let result = partial.binary(op, carry);
        if index + 1 < lefts.len() {
            carry = (wraps(left, right, partial) | wraps(partial, carry, result)).fit(left.width());
        }
        result
    };
    lefts.iter().zip(rights).enumerate().map(word).collect()
}

/// `words` times one word, without what goes above them.
fn row<'e>(words: &[Term<'e>], factor: Term<'e>) -> Terms<'e> {
    let lows: Terms = words.iter().map(|&word| word * factor).collect();
    let highs = words[..words.len() - 1].iter().map(|&word| word.apply(Intrinsic::UmulHigh, [factor]));
    carrying(BinaryOp::Add, &lows, &[factor.number(0)].into_iter().chain(highs).collect::<Terms>())
}

fn product<'e>(lefts: &[Term<'e>], rights: &[Term<'e>]) -> Terms<'e> {
    let mut sum = row(lefts, rights[0]);
    for (index, &factor) in rights.iter().enumerate().skip(1) {
        let upper = carrying(BinaryOp::Add, &sum[index..], &row(&lefts[..lefts.len() - index], factor));
        sum[index..].copy_from_slice(&upper);
    }
    sum
}

/// Shifts within words, and then by one, two, four and more whole words as the amount's higher bits say.
fn shift<'e>(op: BinaryOp, mut words: Terms<'e>, amount: Term<'e>) -> Terms<'e> {
    let (width, is_left) = (amount.width(), op == BinaryOp::Shl);
    // From here on, bits move towards the first word.
    if is_left {
        words.reverse();
    }
    let last = words[words.len() - 1];
    let fill = if op == BinaryOp::AShr { last.sign() } else { last.number(0) };
    let funnel = |pair: &[Term<'e>]| {
        if is_left {
            pair[0].apply(Intrinsic::Fshl, [pair[1], amount])
        } else {
            pair[1].apply(Intrinsic::Fshr, [pair[0], amount])
        }
    };
    let is_whole = amount.as_u64().is_some_and(|amount| amount % u64::from(width) == 0);
    if !is_whole {
        words = words.windows(2).map(funnel).chain([last.binary(op, amount & (width - 1))]).collect();
    }
    for distance in
        (0..).map(|stage| 1usize << stage).take_while(|&distance| distance < words.len()).collect::<Vec<_>>()
    {
        let moves = (amount & (distance as u64 * u64::from(width))).differs(0);
        words = (0..words.len())
            .map(|index| moves.select(words.get(index + distance).copied().unwrap_or(fill), words[index]))
            .collect();
    }
    if is_left {
        words.reverse();
    }
    words
}
