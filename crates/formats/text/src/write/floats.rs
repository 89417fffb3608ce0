//! Floating-point numbers.

use bezoar_ir::FloatKind;
use rustc_apfloat::Float;
use rustc_apfloat::ieee::Double;

use super::printer::Printer;

impl Printer<'_> {
    pub fn float(&mut self, kind: FloatKind, bits: u128) {
        let (low, high) = (bits as u64, (bits >> 64) as u64);
        match kind {
            FloatKind::Half => self.display(format_args!("0xH{low:04X}")),
            FloatKind::BFloat => self.display(format_args!("0xR{low:04X}")),
            FloatKind::Float => self.double(widen(low as u32)),
            FloatKind::Double => self.double(low),
            FloatKind::X86Fp80 => self.display(format_args!("0xK{high:04X}{low:016X}")),
            FloatKind::Fp128 => self.display(format_args!("0xL{low:016X}{high:016X}")),
            FloatKind::PpcFp128 => self.display(format_args!("0xM{low:016X}{high:016X}")),
        }
    }

    fn double(&mut self, bits: u64) {
        match decimal(f64::from_bits(bits)) {
            Some(text) => self.put(&text),
            None => self.display(format_args!("0x{bits:X}")),
        }
    }
}

/// Six significant digits, if they give the number back.
fn decimal(number: f64) -> Option<String> {
    if !number.is_finite() {
        return None;
    }
    let exact = |text: String| (text.parse() == Ok(number)).then_some(text);
    // The quick test rules out most. LLVM's own rounding, which differs at times, has the last word.
    exact(format!("{number:.5e}"))?;
    exact(format!("{:#1$.6}", Double::from_bits(number.to_bits().into()), 0))
}

/// A float as a double. A conversion would make a signalling NaN quiet.
fn widen(bits: u32) -> u64 {
    let number = f32::from_bits(bits);
    if number.is_nan() {
        u64::from(bits >> 31) << 63 | f64::INFINITY.to_bits() | u64::from(bits & 0x7f_ffff) << 29
    } else {
        f64::from(number).to_bits()
    }
}
