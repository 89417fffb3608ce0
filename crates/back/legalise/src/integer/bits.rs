//! Counting, reversing and rotating bits, without tables or branches.

use crate::prelude::*;

pub(super) fn formula<'e>(intrinsic: Intrinsic, operands: &[Term<'e>]) -> Option<Term<'e>> {
    use Intrinsic::*;
    Some(match (intrinsic, operands) {
        (Ctpop, &[value]) => count_ones(value),
        (Ctlz, &[value, zero_is_poison]) => leading_zeros(value, zero_is_poison),
        (Cttz, &[value, zero_is_poison]) => trailing_zeros(value, zero_is_poison),
        (Bswap | Bitreverse, &[value]) => reversed(intrinsic, value),
        (Fshl | Fshr, &[high, low, amount]) => funnel_shift(intrinsic == Fshl, high, low, amount),
        (Clmul, &[left, right]) => (0..left.width())
            .fold(left.number(0), |sum, bit| sum ^ ((left << bit) & (right << (left.width() - 1 - bit)).sign())),
        _ => return None,
    })
}

/// The width to count in, if that is not the value's own.
fn roomier(value: Term<'_>) -> Option<u32> {
    let least = if value.ty.is_composite() { 8 } else { 32 };
    let word = value.expander.legality.registers.word;
    let width = if value.width() > word {
        value.width().next_multiple_of(word)
    } else {
        value.width().next_power_of_two().max(least)
    };
    (width != value.width()).then_some(width)
}

fn words(value: Term<'_>) -> Option<Terms<'_>> {
    matches!(value.shape(), Shape::Words(_)).then(|| value.expander.parts(value))
}

/// Runs of `length` ones and as many zeros in turn, from the lowest bit up.
fn stripes(length: u32, width: u32) -> Int {
    Int::new(width, u128::MAX / ((1 << length) + 1))
}

fn count_ones(value: Term<'_>) -> Term<'_> {
    let width = value.width();
    if let Some(roomier) = roomier(value) {
        return value.fit(roomier).apply(Intrinsic::Ctpop, []).fit(width);
    } else if let Some(words) = words(value) {
        return words.iter().fold(words[0].number(0), |sum, word| sum + word.apply(Intrinsic::Ctpop, [])).fit(width);
    }
    let pairs = value - ((value >> 1) & stripes(1, width));
    let nibbles = (pairs & stripes(2, width)) + ((pairs >> 2) & stripes(2, width));
    let bytes = (nibbles + (nibbles >> 4)) & stripes(4, width);
    if value.ty.is_composite() {
        (3..width.ilog2()).fold(bytes, |sums, stage| sums + (sums >> (1u32 << stage))) & 0x7f
    } else {
        (bytes * Int::new(width, u128::MAX / 0xff)) >> (width - 8)
    }
}

/// The zeros before the first word that has a bit, and those that `intrinsic` counts in it.
fn zeros_in_words<'e>(
    intrinsic: Intrinsic,
    words: impl DoubleEndedIterator<Item = Term<'e>>,
    zero_is_poison: Term<'e>,
) -> Term<'e> {
    let mut from_last = words.rev();
    let last = from_last.next().expect("an integer has a word").apply(intrinsic, [zero_is_poison]);
    from_last.fold(last, |later, word| {
        word.differs(0).select(word.apply(intrinsic, [zero_is_poison.number(1)]), later + word.width())
    })
}

fn leading_zeros<'e>(value: Term<'e>, zero_is_poison: Term<'e>) -> Term<'e> {
    let width = value.width();
    if let Some(roomier) = roomier(value) {
        (value.fit(roomier).apply(Intrinsic::Ctlz, [zero_is_poison]) - (roomier - width)).fit(width)
    } else if let Some(words) = words(value) {
        zeros_in_words(Intrinsic::Ctlz, words.into_iter().rev(), zero_is_poison).fit(width)
    } else {
        let smeared = (0..width.ilog2()).fold(value, |bits, stage| bits | (bits >> (1u32 << stage)));
        (!smeared).apply(Intrinsic::Ctpop, [])
    }
}

fn trailing_zeros<'e>(value: Term<'e>, zero_is_poison: Term<'e>) -> Term<'e> {
    let width = value.width();
    if let Some(roomier) = roomier(value) {
        let stop = Int::new(roomier, (zero_is_poison.as_u64() != Some(1)).into()).shl(width);
        (value.fit(roomier) | stop).apply(Intrinsic::Cttz, [zero_is_poison.number(1)]).fit(width)
    } else if let Some(words) = words(value) {
        zeros_in_words(Intrinsic::Cttz, words.into_iter(), zero_is_poison).fit(width)
    } else {
        (!value & (value - 1)).apply(Intrinsic::Ctpop, [])
    }
}

fn reversed(intrinsic: Intrinsic, value: Term<'_>) -> Term<'_> {
    let (expander, width) = (value.expander, value.width());
    let swap = |bits: Term<'_>, stage: u32| -> bezoar_ir::Value {
        let length = 1u32 << stage;
        (((bits >> length) & stripes(length, width)) | ((bits & stripes(length, width)) << length)).value
    };
    let swaps =
        |start, stages: std::ops::Range<u32>| stages.fold(start, |bits, stage| expander.term(swap(bits, stage)));
    match value.shape() {
        _ if width == 1 => value,
        Shape::Padded(_) => {
            let padded = expander.part(value);
            (padded.apply(intrinsic, []) >> (padded.width() - width)).fit(width)
        }
        Shape::Words(_) => expander.join_words(
            &expander.parts(value).into_iter().rev().map(|word| word.apply(intrinsic, [])).collect::<Terms>(),
        ),
        _ if intrinsic == Intrinsic::Bswap => swaps(value, 3..width.ilog2()),
        _ => swaps(if width == 8 { value } else { value.apply(Intrinsic::Bswap, []) }, 0..3),
    }
}

fn funnel_shift<'e>(is_left: bool, high: Term<'e>, low: Term<'e>, amount: Term<'e>) -> Term<'e> {
    let width = high.width();
    let amount = if width == 1 { amount.number(0) } else { amount.binary(BinaryOp::URem, width) };
    // The other operand moves by the width less the amount: in two steps, as that may be all of the width.
    let (first, second) = match amount.as_u64() {
        Some(0) => return if is_left { high } else { low },
        Some(_) => (0, amount.number(width) - amount),
        None => (1, amount.number(width - 1) - amount),
    };
    if is_left { (high << amount) | (low >> first >> second) } else { (high << first << second) | (low >> amount) }
}
