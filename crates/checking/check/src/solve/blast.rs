//! Bit-blasting: turns an operation on bit vectors into gates. The lowest bit of a word comes first.
//!
//! The circuits are the textbook ones: ripple-carry adders, shift-and-add multipliers, restoring dividers and barrel
//! shifters.

use bezoar_ir::{BinaryOp, Int};
use bezoar_semantics::Count;

use super::circuit::{Circuit, FALSE, Literal, TRUE};
use crate::term::Kind;

pub type Word = Vec<Literal>;

fn constant(value: &Int) -> Word {
    (0..value.width()).map(|index| if value.bit(index) { TRUE } else { FALSE }).collect()
}

fn inverted(word: &[Literal]) -> Word {
    word.iter().map(|bit| -bit).collect()
}

fn resized(mut word: Word, width: usize, fill: Literal) -> Word {
    word.resize(width, fill);
    word
}

/// About how many gates an operation takes at most.
pub fn cost(kind: &Kind, width: u32) -> usize {
    let is_square = matches!(kind, Kind::Binary(BinaryOp::Mul | BinaryOp::UDiv | BinaryOp::URem));
    width as usize * if is_square { 2 * width as usize } else { 16 }
}

impl Circuit {
    /// `kind` must not be an uninterpreted function, a choice or a floating-point operation.
    pub fn operation(&mut self, kind: &Kind, width: usize, operands: &[&[Literal]]) -> Word {
        match (kind, operands) {
            (Kind::Constant(value), _) => constant(value),
            (Kind::Not, [word]) => inverted(word),
            (&Kind::Binary(op), [left, right]) => self.binary(op, left, right),
            (Kind::Equal, [left, right]) => {
                let differences = self.zip(left, right, Self::xor);
                vec![-self.any(&differences)]
            }
            (&Kind::Less { signed }, [left, right]) => vec![self.less(left, right, signed)],
            (Kind::Select, [condition, if_set, if_clear]) => self.choose(condition[0], if_set, if_clear),
            (&Kind::Extract(low), [word]) => word[low as usize..][..width].to_vec(),
            (Kind::Concat, [high, low]) => [*low, high].concat(),
            (Kind::SignExtend, [word]) => resized(word.to_vec(), width, word[word.len() - 1]),
            (Kind::Count(Count::Ones), [word]) => resized(self.population(word), width, FALSE),
            (Kind::Count(Count::TrailingZeros), [word]) => self.zeros_before_one(word.iter().copied()),
            (Kind::Count(Count::LeadingZeros), [word]) => self.zeros_before_one(word.iter().rev().copied()),
            _ => unreachable!("{kind:?} has no gates"),
        }
    }

    fn zip(
        &mut self,
        left: &[Literal],
        right: &[Literal],
        gate: impl Fn(&mut Self, Literal, Literal) -> Literal,
    ) -> Word {
        left.iter().zip(right).map(|(&left, &right)| gate(self, left, right)).collect()
    }

    fn choose(&mut self, condition: Literal, if_set: &[Literal], if_clear: &[Literal]) -> Word {
        self.zip(if_set, if_clear, |circuit, a, b| circuit.select(condition, a, b))
    }

    fn any(&mut self, bits: &[Literal]) -> Literal {
        bits.iter().fold(FALSE, |any, &bit| self.or(any, bit))
    }

    fn binary(&mut self, op: BinaryOp, left: &[Literal], right: &[Literal]) -> Word {
        match op {
            BinaryOp::And => self.zip(left, right, Self::and),
            BinaryOp::Or => self.zip(left, right, Self::or),
            BinaryOp::Xor => self.zip(left, right, Self::xor),
            BinaryOp::Add => self.add(left, right, FALSE).0,
            BinaryOp::Mul => self.multiply(left, right),
            BinaryOp::UDiv => self.divide(left, right).0,
            BinaryOp::URem => self.divide(left, right).1,
            BinaryOp::LShr => self.shift_down(left.to_vec(), right, FALSE),
            BinaryOp::AShr => self.shift_down(left.to_vec(), right, left[left.len() - 1]),
            _ => self.shift_down(left.iter().rev().copied().collect(), right, FALSE).into_iter().rev().collect(),
        }
    }

    /// The sum, and the carry out of it.
    pub fn add(&mut self, left: &[Literal], right: &[Literal], mut carry: Literal) -> (Word, Literal) {
        let add_bits = |(&a, &b)| {
            let half = self.xor(a, b);
            let next = self.majority([a, b, carry]);
            self.xor(half, std::mem::replace(&mut carry, next))
        };
        (left.iter().zip(right).map(add_bits).collect(), carry)
    }

    fn less(&mut self, left: &[Literal], right: &[Literal], signed: bool) -> Literal {
        let turn = |index: usize| if signed && index + 1 == left.len() { -1 } else { 1 };
        (0..left.len())
            .fold(FALSE, |below, index| self.majority([-left[index] * turn(index), right[index] * turn(index), below]))
    }

    fn multiply(&mut self, left: &[Literal], right: &[Literal]) -> Word {
        let width = left.len();
        let mut product = vec![FALSE; width];
        // A constant with many ones is the negation of one with few.
        if right.iter().all(|bit| bit.abs() == TRUE) && 2 * right.iter().filter(|&&bit| bit == TRUE).count() > width + 2
        {
            let negated_factor = self.add(&inverted(right), &product, TRUE).0;
            let opposite = self.multiply(left, &negated_factor);
            return self.add(&inverted(&opposite), &product, TRUE).0;
        }
        for (place, &bit) in right.iter().enumerate().filter(|(_, bit)| **bit != FALSE) {
            let row: Word = left[..width - place].iter().map(|&own| self.and(own, bit)).collect();
            let sum = self.add(&product[place..], &row, FALSE).0;
            product[place..].copy_from_slice(&sum);
        }
        product
    }

    /// Restoring division. The remainder has only as many bits as have been brought down.
    fn divide(&mut self, dividend: &[Literal], divisor: &[Literal]) -> (Word, Word) {
        let mut quotient = vec![FALSE; dividend.len()];
        let mut remainder = Word::new();
        let mut is_too_wide = vec![FALSE; divisor.len() + 1];
        (0..divisor.len()).rev().for_each(|place| is_too_wide[place] = self.or(is_too_wide[place + 1], divisor[place]));
        for place in (0..dividend.len()).rev() {
            remainder.insert(0, dividend[place]);
            let (difference, fits) = self.add(&remainder, &inverted(divisor), TRUE);
            quotient[place] = self.and(fits, -is_too_wide[remainder.len()]);
            remainder = self.choose(quotient[place], &difference, &remainder);
        }
        (quotient, remainder)
    }

    fn shift_down(&mut self, mut word: Word, amount: &[Literal], fill: Literal) -> Word {
        let width = word.len();
        let stages = word.len().next_power_of_two().ilog2() as usize;
        for (stage, &bit) in amount[..stages].iter().enumerate() {
            word = self.choose(bit, &resized(word[1 << stage..].to_vec(), width, fill), &word);
        }
        let is_too_far = self.any(&amount[stages..]);
        self.choose(is_too_far, &vec![fill; width], &word)
    }

    fn population(&mut self, word: &[Literal]) -> Word {
        if word.len() == 1 {
            return word.to_vec();
        }
        let (low, high) = word.split_at(word.len() / 2);
        let (low, high) = (self.population(low), self.population(high));
        let (mut sum, carry) = self.add(&resized(low, high.len(), FALSE), &high, FALSE);
        sum.push(carry);
        sum
    }

    fn zeros_before_one(&mut self, bits: impl DoubleEndedIterator<Item = Literal> + ExactSizeIterator) -> Word {
        let width = bits.len() as u32;
        let number = |count: usize| constant(&Int::new(width.ilog2() + 1, count as u128));
        let count = bits
            .enumerate()
            .rfold(number(width as usize), |later, (place, bit)| self.choose(bit, &number(place), &later));
        resized(count, width as usize, FALSE)
    }
}
