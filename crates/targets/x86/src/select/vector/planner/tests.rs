//! Random shuffles are planned for each level of processor, and the plans are run by a plain simulator.

use super::single::RESIZINGS;
use super::{Mask, Pick, Plan, Step, plan};
use crate::Features;
use crate::asm::Mnemonic::*;

/// What an instruction leaves beyond its width. No source has this byte.
const UNKNOWN: u8 = 0x7e;

fn source_byte(source: usize, byte: usize) -> u8 {
    (0x80 + 64 * source + byte) as u8
}

fn levels() -> Vec<Features> {
    let steps = [
        Features::empty(),
        Features::SSE3 | Features::SSSE3,
        Features::SSE41,
        Features::AVX,
        Features::AVX2,
        Features::AVX512 | Features::ZMM,
        Features::AVX512VL,
        Features::AVX512BW,
        Features::AVX512VBMI,
    ];
    (1..=steps.len()).map(|count| steps[..count].iter().copied().collect()).collect()
}

/// The features that Intel's manual asks of an instruction at its width.
fn needs(step: &Step) -> Features {
    let width = step.width.max(step.last_width);
    let evex = if width == 64 { Features::AVX512 } else { Features::AVX512VL };
    let (narrow, at_256, at_512) = match step.mnemonic {
        Vpermw | Vpermi2w | Vpmovwb => return evex | Features::AVX512BW,
        Vpermb | Vpermi2b => return evex | Features::AVX512VBMI,
        Vpermi2d | Vpermi2ps | Vpternlogq | Valignd | Vprord | Vprorq => return evex,
        Vpmovdb | Vpmovdw | Vpmovqb | Vpmovqw | Vpmovqd => return evex,
        Vpbroadcastb | Vpbroadcastw => (Features::AVX2, Features::AVX2, Features::AVX512BW),
        Vpbroadcastd | Vpbroadcastq | Vbroadcastss | Vbroadcastsd | Vpblendd | Vpermps | Vpermpd => {
            (Features::AVX2, Features::AVX2, Features::AVX512)
        }
        Vpermilps | Vperm2f128 | Vinsertf128 | Vextractf128 => (Features::AVX, Features::AVX, Features::AVX512),
        Shufps | Shufpd | Unpcklps | Unpckhps | Unpcklpd | Unpckhpd | Andps | Orps => {
            (Features::empty(), Features::AVX, Features::AVX512)
        }
        Movddup => (Features::SSE3, Features::AVX, Features::AVX512),
        Blendps | Insertps => (Features::SSE41, Features::AVX, Features::all()),
        Pblendw => (Features::SSE41, Features::AVX2, Features::all()),
        Pshufb | Palignr => (Features::SSSE3, Features::AVX2, Features::AVX512BW),
        Pmovzxbw => (Features::SSE41, Features::AVX2, Features::AVX512BW),
        Pmovzxbd | Pmovzxbq | Pmovzxwd | Pmovzxwq | Pmovzxdq => (Features::SSE41, Features::AVX2, Features::AVX512),
        Pshuflw | Pshufhw | Psllw | Psrlw | Pslldq | Psrldq | Packuswb | Packssdw | Punpcklbw | Punpckhbw
        | Punpcklwd | Punpckhwd => (Features::empty(), Features::AVX2, Features::AVX512BW),
        _ => (Features::empty(), Features::AVX2, Features::AVX512),
    };
    [narrow, at_256, at_512][width.ilog2() as usize - 4]
}

fn run(plan: &Plan) -> Vec<u8> {
    let mut bytes: Vec<u8> = match plan {
        Plan::Source(source) => (0..64).map(|byte| source_byte(*source, byte)).collect(),
        Plan::Zero => vec![0; 64],
        Plan::Constant(bytes) => bytes.clone(),
        Plan::Step(step) => {
            let inputs: Vec<_> = step.inputs.iter().map(run).collect();
            (0..step.width).map(|to| result_byte(step, &inputs, to)).collect()
        }
    };
    bytes.resize(64, UNKNOWN);
    bytes
}

fn number(bytes: &[u8], size: usize, lane: usize) -> i128 {
    bytes[lane * size..][..size].iter().rev().fold(0, |high, &byte| high << 8 | i128::from(byte))
}

fn result_byte(step: &Step, inputs: &[Vec<u8>], to: usize) -> u8 {
    let (a, b, width) = (&inputs[0], &inputs[1.min(inputs.len() - 1)], step.width);
    let (immediate, block, within) = (usize::from(step.immediate.unwrap_or(0)), to - to % 16, to % 16);
    let field = |index: usize, bits: usize| immediate >> (index * bits) & ((1 << bits) - 1);
    let either = |is_second: bool| if is_second { b } else { a };
    let unpack = |size: usize, start| either(to / size % 2 == 1)[block + start + within / size / 2 * size + to % size];
    let left = |size, by: usize| if to % size >= by { a[to - by] } else { 0 };
    let right = |size, by: usize, fill| if to % size + by < size { a[to + by] } else { fill };
    let look_up = |size: usize| {
        let index = number(a, size, to / size) as usize * size % ((inputs.len() - 1) * width) + to % size;
        inputs[1 + index / width][index % width]
    };
    let pack = |size: usize, least: i128, most| {
        let wide = number(either(within >= 8), 2 * size, block / 2 / size + to % 8 / size);
        ((wide << (128 - 16 * size) >> (128 - 16 * size)).clamp(least, most) >> (to % size * 8)) as u8
    };
    let window = |span: usize, by| either(to % span + by < span)[to - to % span + (to + by) % span];
    match step.mnemonic {
        Movq => [a[to], 0][to / 8],
        Movsd => either(to < 8)[to],
        Movss => either(to < 4)[to],
        Blendps | Vpblendd => either(field(to / 4, 1) == 1)[to],
        Pblendw => either(field(within / 2, 1) == 1)[to],
        Movddup => a[block + to % 8],
        Vpbroadcastb => a[0],
        Vpbroadcastw => a[to % 2],
        Vpbroadcastd | Vbroadcastss => a[to % 4],
        Vpbroadcastq | Vbroadcastsd => a[to % 8],
        Vpermilps if inputs.len() == 2 => a[block + usize::from(b[to - to % 4]) % 4 * 4 + to % 4],
        Pshufd | Vpermilps | Shufps => either(within >= 8)[block + 4 * field(within / 4, 2) + to % 4],
        Shufpd => either(within >= 8)[block + 8 * field(to / 8, 1) + to % 8],
        Pshuflw | Pshufhw if (within < 8) == (step.mnemonic == Pshufhw) => a[to],
        Pshuflw | Pshufhw => a[to - to % 8 + 2 * field(to % 8 / 2, 2) + to % 2],
        Punpcklbw => unpack(1, 0),
        Punpckhbw => unpack(1, 8),
        Punpcklwd => unpack(2, 0),
        Punpckhwd => unpack(2, 8),
        Punpckldq | Unpcklps => unpack(4, 0),
        Punpckhdq | Unpckhps => unpack(4, 8),
        Punpcklqdq | Unpcklpd => unpack(8, 0),
        Punpckhqdq | Unpckhpd => unpack(8, 8),
        Psllw => left(2, immediate / 8),
        Pslld => left(4, immediate / 8),
        Psllq => left(8, immediate / 8),
        Pslldq => left(16, immediate),
        Psrlw => right(2, immediate / 8, 0),
        Psrld => right(4, immediate / 8, 0),
        Psrad => right(4, immediate / 8, (a[to | 3] as i8 >> 7) as u8),
        Psrlq => right(8, immediate / 8, 0),
        Psrldq => right(16, immediate, 0),
        Vprord => window(4, immediate / 8),
        Vprorq => window(8, immediate / 8),
        Palignr => window(16, immediate),
        Valignd => window(width, 4 * immediate),
        Insertps if field(to / 4, 1) == 1 => 0,
        Insertps if to / 4 == field(2, 2) => b[4 * field(3, 2) + to % 4],
        Insertps => a[to],
        Vinserti128 | Vinsertf128 | Vinserti32x4 | Vinsertf32x4 if to / 16 == immediate => b[within],
        Vinserti64x4 | Vinsertf64x4 if to / 32 == immediate => b[to % 32],
        Vinserti128 | Vinsertf128 | Vinserti32x4 | Vinsertf32x4 | Vinserti64x4 | Vinsertf64x4 => a[to],
        Vextracti128 | Vextractf128 | Vextracti32x4 | Vextractf32x4 => a[16 * immediate + to],
        Vextracti64x4 | Vextractf64x4 => a[32 * immediate + to],
        Vpermq | Vpermpd => a[to - to % 32 + 8 * field(to % 32 / 8, 2) + to % 8],
        Vperm2i128 | Vperm2f128 => match field(to / 16, 4) {
            8.. => 0,
            index => either(index >= 2)[index % 2 * 16 + within],
        },
        Vshufi64x2 | Vshuff64x2 => either(to >= 32)[16 * field(to / 16, 2) + within],
        Pand | Andps => a[to] & b[to],
        Por | Orps => a[to] | b[to],
        Vpternlogq => (0..8).fold(0, |byte, bit| {
            byte | (field(inputs.iter().fold(0, |row, input| 2 * row + usize::from(input[to] >> bit & 1)), 1) as u8)
                << bit
        }),
        Pshufb if b[to] >= 0x80 => 0,
        Pshufb => a[block + usize::from(b[to] % 16)],
        Vpermb | Vpermi2b => look_up(1),
        Vpermw | Vpermi2w => look_up(2),
        Vpermd | Vpermps | Vpermi2d | Vpermi2ps => look_up(4),
        Packuswb => pack(1, 0, 0xff),
        Packssdw => pack(2, -0x8000, 0x7fff),
        other => match RESIZINGS.into_iter().find(|row| row.2 == other || row.3 == other).expect("it is simulated") {
            (narrow, wide, extension, _) if extension == other => {
                if to % wide < narrow {
                    a[to / wide * narrow + to % wide]
                } else {
                    0
                }
            }
            (narrow, wide, ..) => *a[..step.last_width].get(to / narrow * wide + to % narrow).unwrap_or(&0),
        },
    }
}

/// Shuffles that have no pattern would hardly ever meet the matchers, so most of these have one.
fn random_mask(random: &mut fastrand::Rng, widest: usize) -> Mask {
    let mut any_width = || 16 << random.u32(..=widest.ilog2() - 4);
    let (width, other) = (any_width(), any_width());
    let extent = if random.u8(..4) == 0 { other } else { width };
    let (size, sources) = (1 << random.u32(..5), random.usize(1..=2));
    let (count, available, kind) = (width / size, extent / size, random.u8(..9));
    let group = random.choice([2, 4, 16 / size, 16 / size, available]).unwrap().clamp(1, available);
    let (offset, stride) = (random.usize(..group), 2 << random.u32(..3));
    let repeated: Vec<_> = (0..group).map(|_| (random.usize(..sources), random.usize(..group))).collect();
    let (blanks, zeros) = (random.choice([0, 0, 1, 6]).unwrap(), random.choice([0, 0, 0, 2]).unwrap());
    let second_is_zero = random.u8(..5) == 0;
    let lane = |lane: usize| {
        let (start, own) = (lane - lane % group, lane % group);
        let (source, from) = match kind {
            0 => (random.usize(..sources), lane),
            1 => (random.usize(..sources), start + random.usize(..group)),
            2 => (repeated[own].0, start + repeated[own].1),
            3 => ((own + offset) / group % sources, start + (own + offset) % group),
            4 => (lane % 2 % sources, start + offset / group.div_ceil(2) * (group / 2) + own / 2),
            5 => ((stride * own + offset % 2) / group % sources, start + (stride * own + offset % 2) % group),
            6 => (usize::from(!lane.is_multiple_of(stride)), lane / stride),
            7 => (0, offset),
            _ => (random.usize(..sources), random.usize(..available)),
        };
        match random.u8(..10) {
            chance if chance < blanks => Pick::Any,
            chance if chance >= 10 - zeros || (source == 1 && second_is_zero) => Pick::Zero,
            _ => Pick::of(source, from % available * size),
        }
    };
    Mask::of_lanes(&(0..count).map(lane).collect::<Vec<_>>(), size)
}

#[test]
fn plans_do_their_shuffles_with_what_the_processor_has() {
    let mut random = fastrand::Rng::with_seed(1);
    for features in levels() {
        for _ in 0..1000 {
            let mask = random_mask(&mut random, features.vector_bits() as usize / 8);
            let plan = plan(features, random.bool(), mask.clone());
            for step in plan.steps() {
                assert!(features.contains(needs(step)), "{features:?} lacks {:?} at {}", step.mnemonic, step.width);
            }
            for (pick, found) in mask.0.iter().zip(run(&plan)) {
                let wanted = pick.place().map_or(0, |(source, from)| source_byte(source, from));
                assert!(*pick == Pick::Any || found == wanted, "{features:?}: {mask:?} is not {plan:?}");
            }
        }
    }
}

#[test]
fn well_known_shuffles_take_their_usual_instructions() {
    let [sse2, _, sse41, avx, avx2, .., avx512] = levels()[..] else { unreachable!() };
    let cases: [(_, _, &[usize], &[_]); 9] = [
        (sse2, 4, &[0, 16, 1, 17], &[Punpckldq]),
        (sse2, 2, &[0; 8], &[Pshuflw, Pshufd]),
        (sse2, 4, &[0, 17, 2, 19], &[Shufps, Pshufd]),
        (sse41, 4, &[0, 19, 2, 3], &[Insertps]),
        (avx, 4, &[7, 6, 5, 4, 3, 2, 1, 0], &[Vpermilps, Vperm2f128]),
        (avx2, 8, &[1, 2, 3, 8], &[Vperm2i128, Shufps]),
        (avx2, 4, &[0, 2, 4, 6], &[Vpermd]),
        (avx512, 8, &[1, 2, 3, 8], &[Valignd]),
        (avx512, 2, &[0, 2, 4, 6, 8, 10, 12, 14], &[Vpmovdw]),
    ];
    for (features, size, indices, wanted) in cases {
        let lanes: Vec<_> = indices.iter().map(|index| Pick::of(0, index * size)).collect();
        let plan = plan(features, false, Mask::of_lanes(&lanes, size));
        assert_eq!(plan.steps().iter().map(|step| step.mnemonic).collect::<Vec<_>>(), wanted, "{indices:?}");
    }
}
