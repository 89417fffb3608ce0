//! The arithmetic of `getelementptr`.

use bezoar_ir::{BinaryOp, CastOp, Flags, Int};

use crate::{Bits, Domain, Lane, PoisonReason, integer};

/// An address on its way through the indices of a `getelementptr`, at the index width.
///
/// Only the caller knows allocations. For `inbounds` it must also poison the result, with
/// [`PoisonReason::OutOfBounds`], if any index is not zero and the base or any address on the way is out of bounds.
pub struct Walk<'a, D: Domain> {
    domain: &'a D,
    flags: Flags,
    pub address: Lane<D>,
    /// The sum of the steps so far.
    pub offset: D::Bits,
}

impl<'a, D: Domain> Walk<'a, D> {
    pub fn new(domain: &'a D, flags: Flags, base: Lane<D>) -> Self {
        Self { domain, flags, offset: base.bits.number(0), address: base }
    }

    /// Adds `index`, a signed integer of any width, times `stride`. A field is one times its offset.
    pub fn step(&mut self, index: &Lane<D>, stride: u64) {
        let (domain, width) = (self.domain, self.offset.width());
        let (signed, unsigned) = (self.flags.contains(Flags::NUSW), self.flags.contains(Flags::NUW));
        let flags = self.flags & Flags::NUW | if signed { Flags::NSW } else { Flags::empty() };
        let index = if index.bits.width() > width {
            integer::cast(domain, CastOp::Trunc, flags, index, width)
        } else {
            integer::cast(domain, CastOp::SExt, Flags::empty(), index, width)
        };
        let stride = Lane::clean(domain, domain.constant(Int::new(width, stride.into())));
        let step = integer::binary(domain, BinaryOp::Mul, flags, &index, &stride);
        let offset = integer::binary(domain, BinaryOp::Add, flags, &Lane::clean(domain, self.offset.clone()), &step);
        let address = self.address.bits.plus(&step.bits);
        let mut next = Lane::from_operands(domain, address, &[&self.address, &offset]);
        if signed || unsigned {
            let carries = self.address.bits.overflows(BinaryOp::Add, false, &step.bits);
            // Adding a negative step carries exactly when the address does not wrap.
            let wraps_signed = carries.xor(&step.bits.sign()).and(&carries.truth(signed));
            let wraps = wraps_signed.or(&carries.and(&carries.truth(unsigned)));
            next = next.poison_if(domain, &wraps, PoisonReason::AddressOverflow);
        }
        (self.address, self.offset) = (next, offset.bits);
    }
}
