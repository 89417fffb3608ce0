//! Everyday Rust over slices: iterator chains, checked indexing, chunks and growing vectors.
//! Without arguments the program lists its kernels. With a name it repeats that one and prints a checksum.
use std::hint::black_box;

const LENGTH: usize = 2043;
const SIDE: usize = 44;

struct Data {
    bytes: Vec<u8>,
    text: Vec<u8>,
    samples: Vec<i16>,
    ints: Vec<i32>,
    longs: Vec<u64>,
    doubles: Vec<f64>,
    points: Vec<[f32; 3]>,
    side: usize,
    out_bytes: Vec<u8>,
    out_ints: Vec<i32>,
    out_doubles: Vec<f64>,
}

type Kernel = (&'static str, u32, fn(&mut Data) -> u64);

const KERNELS: &[Kernel] = &[
    ("max", 49_000, |d| d.ints.iter().copied().max().unwrap_or(0) as u64),
    ("min_by_fold", 190_000, |d| d.samples.iter().fold(i16::MAX, |least, &it| least.min(it)) as u64),
    ("dot", 69_000, |d| d.ints.iter().zip(&d.out_ints).fold(0i32, |sum, (a, b)| sum.wrapping_add(a * b)) as u64),
    ("filter_sum", 49_000, |d| d.longs.iter().filter(|&&it| it & 1 == 0).fold(0, |sum, &it| sum.wrapping_add(it))),
    ("enumerate", 94_000, |d| d.bytes.iter().enumerate().fold(0, |sum, (i, &b)| sum ^ (i as u32 + u32::from(b))).into()),
    ("step_by", 72_000, |d| d.ints.iter().step_by(2).sum::<i32>() as u64),
    ("position", 40_000, |d| d.text.iter().position(|&b| b == 0).unwrap_or(7) as u64),
    ("all", 37_000, |d| d.ints.iter().all(|&it| it > -5000).into()),
    ("digits", 67_000, |d| d.text.iter().map(|b| u32::from(b.is_ascii_digit())).sum::<u32>().into()),
    ("ones", 20_000, |d| d.longs.iter().map(|it| it.count_ones()).sum::<u32>().into()),
    ("hash", 15_000, |d| d.text.iter().fold(5381, |hash: u64, &b| hash.wrapping_mul(33) ^ u64::from(b))),
    ("rev", 68_000, |d| {
        d.out_ints.iter_mut().zip(d.ints.iter().rev()).for_each(|(out, it)| *out = it.abs());
        d.out_ints[5] as u64
    }),
    ("reverse", 150_000, |d| {
        d.out_bytes.reverse();
        d.out_bytes[5].into()
    }),
    ("saturating", 240_000, |d| {
        for (out, (a, b)) in d.out_bytes.iter_mut().zip(d.bytes.iter().zip(&d.text)) {
            *out = a.saturating_add(*b);
        }
        d.out_bytes[5].into()
    }),
    ("lowercase", 180_000, |d| black_box(d.text.to_ascii_lowercase())[5].into()),
    ("extend", 66_000, |d| {
        d.out_doubles.clear();
        d.out_doubles.extend(d.samples.iter().map(|&it| f64::from(it) / 32768.0));
        d.out_doubles[5].to_bits()
    }),
    ("push", 21_000, |d| {
        let mut out = Vec::with_capacity(d.ints.len());
        for &it in &d.ints {
            out.push(it * 3);
        }
        black_box(out)[5] as u64
    }),
    ("to_integer", 21_000, |d| {
        d.out_ints.iter_mut().zip(&d.doubles).for_each(|(out, it)| *out = (it * 1000.0) as i32);
        d.out_ints[5] as u64
    }),
    ("square_roots", 6_100, |d| {
        d.out_doubles.iter_mut().zip(&d.doubles).for_each(|(out, it)| *out = (it * it + 1.0).sqrt());
        d.out_doubles[5].to_bits()
    }),
    ("three_slices", 210_000, |d| {
        let (out, a, b) = (&mut d.out_bytes[..], &d.bytes[..], &d.text[..]);
        for i in 0..a.len() {
            out[i] = a[i].abs_diff(b[i]);
        }
        out[5].into()
    }),
    ("stencil", 49_000, |d| {
        let (out, input) = (&mut d.out_doubles[..], &d.doubles[..]);
        for i in 1..input.len() - 1 {
            out[i] = (input[i - 1] + input[i] + input[i + 1]) * 0.25;
        }
        out[5].to_bits()
    }),
    ("inclusive", 100_000, |d| (1..=d.ints.len() - 1).map(|i| d.ints[i] ^ d.ints[i - 1]).fold(0, i32::wrapping_add) as u64),
    ("grid", 38_000, |d| {
        let (out, input, side) = (&mut d.out_ints[..], &d.ints[..], d.side);
        for y in 0..side {
            for x in 0..side {
                out[y * side + x] = input[y * side + x] + input[x];
            }
        }
        out[5] as u64
    }),
    ("matrix_product", 1_200, |d| {
        multiply(&mut d.out_doubles, &d.doubles, &d.doubles[7..], d.side);
        d.out_doubles[5].to_bits()
    }),
    ("row_sums", 57_000, |d| d.ints.chunks(d.side).map(|row| row.iter().sum::<i32>()).max().unwrap_or(0) as u64),
    ("pixels", 56_000, |d| {
        for (out, rgb) in d.out_bytes.iter_mut().zip(d.bytes.chunks_exact(3)) {
            *out = rgb[0].max(rgb[1]).max(rgb[2]);
        }
        d.out_bytes[5].into()
    }),
    ("encode", 260_000, |d| {
        for (out, sample) in d.out_bytes.chunks_exact_mut(2).zip(&d.samples) {
            out.copy_from_slice(&sample.to_be_bytes());
        }
        d.out_bytes[5].into()
    }),
    ("points", 59_000, |d| {
        d.points.iter_mut().for_each(|point| *point = point.map(|it| 1.0 - it));
        d.points[5][1].to_bits().into()
    }),
    ("tally", 48_000, |d| {
        let mut counts = [0u32; 256];
        d.bytes.iter().for_each(|&b| counts[usize::from(b)] += 1);
        black_box(counts)[5].into()
    }),
    ("stable_sort", 1_400, |d| {
        let mut copy = d.longs.clone();
        copy.sort();
        copy[5]
    }),
];

#[inline(never)]
fn multiply(c: &mut [f64], a: &[f64], b: &[f64], side: usize) {
    c.fill(0.0);
    for i in 0..side {
        for k in 0..side {
            for j in 0..side {
                c[i * side + j] += a[i * side + k] * b[k * side + j];
            }
        }
    }
}

fn data() -> Data {
    let longs: Vec<u64> = (1..=LENGTH as u64).map(|i| i.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(i as u32)).collect();
    let bytes: Vec<u8> = longs.iter().map(|it| (it >> 20) as u8).collect();
    let ints: Vec<i32> = longs.iter().map(|it| (it % 2001) as i32 - 1000).collect();
    let doubles: Vec<f64> = ints.iter().map(|&it| f64::from(it) / 1024.0).collect();
    Data {
        text: bytes.iter().map(|b| b' ' + b % 95).collect(),
        samples: longs.iter().map(|it| (it >> 9) as i16).collect(),
        points: doubles.chunks_exact(3).map(|it| [it[0] as f32, it[1] as f32, it[2] as f32]).collect(),
        side: SIDE,
        out_bytes: bytes.clone(),
        out_ints: ints.clone(),
        out_doubles: doubles.clone(),
        bytes,
        ints,
        longs,
        doubles,
    }
}

fn main() {
    let Some(wanted) = std::env::args().nth(1) else { return KERNELS.iter().for_each(|kernel| println!("{}", kernel.0)) };
    let &(_, rounds, kernel) = KERNELS.iter().find(|kernel| kernel.0 == wanted).expect("a kernel has that name");
    let mut data = data();
    println!("{}", (0..rounds).fold(0u64, |sum, _| sum.wrapping_mul(31).wrapping_add(kernel(black_box(&mut data)))));
}
