//! Random modules are the same after being written as bitcode and read again.

use bezoar_bitcode::{ReadOptions, read, write};
use bezoar_text::to_string;
use fastrand::Rng;

/// A type, and a constant of it.
fn constant(random: &mut Rng, depth: u32) -> (String, String) {
    let (ty, value) = match random.u8(..if depth == 0 { 5 } else { 9 }) {
        0 | 1 => (format!("i{}", random.u32(1..200)), (random.i128(..) >> random.u32(..128)).to_string()),
        2 => ("double".into(), format!("0x{:016X}", random.u64(..))),
        3 => ("x86_fp80".into(), format!("0xK{:04X}{:016X}", random.u16(1..0x7fff), random.u64(1 << 63..))),
        4 => ("ptr".into(), format!("getelementptr (i8, ptr @g{}, i64 {})", random.u8(..4), random.i32(..))),
        5 => {
            let bytes: Vec<_> =
                (0..random.u8(1..9)).map(|_| format!("\\{:02X}", random.u8(..) >> random.u8(..3))).collect();
            (format!("[{} x i8]", bytes.len()), format!("c\"{}\"", bytes.concat()))
        }
        6 => ("<2 x i16>".into(), format!("<i16 {}, i16 {}>", random.i16(-1..2), random.i16(-1..2))),
        7 => {
            let (ty, value) = constant(random, depth - 1);
            (format!("[2 x {ty}]"), format!("[{ty} {value}, {ty} zeroinitializer]"))
        }
        _ => {
            let [(first, one), (second, other)] = [(); 2].map(|()| constant(random, depth - 1));
            (format!("{{ {first}, {second} }}"), format!("{{ {first} {one}, {second} {other} }}"))
        }
    };
    let value = random.choice([&value, &value, &value, "undef", "poison", "zeroinitializer"]).unwrap().to_owned();
    (ty, value)
}

/// Blocks come in any order, so values are often used before they are defined.
fn function(random: &mut Rng, name: usize) -> String {
    let count = random.usize(1..40);
    let mut blocks: Vec<String> = (1..=count)
        .map(|block| {
            let [a, b] = [(); 2].map(|()| format!("%v{}", random.usize(..block)));
            let (ty, value) = constant(random, 2);
            let operations = [
                format!("add nuw i32 {a}, {b}"),
                format!("sdiv exact i32 {a}, {}", random.i32(..)),
                format!("phi i32 [ {a}, %b{} ]", block - 1),
                format!("select i1 %c, i32 {a}, i32 {b}, !note !{}", random.u8(..2)),
                format!("atomicrmw volatile umax ptr @g0, i32 {a} acquire, align {}", 1 << random.u8(2..9)),
                format!("tail call noundef i32 (...) @any({ty} {value}, i32 signext {a}) [ \"tag\"(i32 {b}) ]"),
            ];
            format!("b{block}:\n%v{block} = {}\nbr label %b{}\n", random.choice(operations).unwrap(), block + 1)
        })
        .collect();
    blocks.push(format!("b{}:\nret i32 %v{count}\n", count + 1));
    random.shuffle(&mut blocks);
    format!("define i32 @f{name}(i32 %v0, i1 %c) {{\nb0:\nbr label %b1\n{}}}\n", blocks.concat())
}

#[test]
fn random_modules_survive() {
    for seed in 0..300 {
        let (random, mut text) = (&mut Rng::with_seed(seed), String::from("declare i32 @any(...)\n"));
        for name in 0..4 {
            let (ty, value) = constant(random, 3);
            let linkage = random.choice(["", "private", "weak_odr hidden", "dso_local thread_local"]).unwrap();
            text += &format!("@g{name} = {linkage} global {ty} {value}\n{}", function(random, name));
        }
        let (ty, value) = constant(random, 1);
        text += &format!("!0 = distinct !{{!0, !1, null}}\n!1 = !{{!\"{seed}\", {ty} {value}}}\n");
        let module = bezoar_text::read(text.as_bytes(), &ReadOptions::default()).unwrap();
        assert!(bezoar_ir::verify(&module).is_empty(), "{text}");
        assert_eq!(to_string(&read(&write(&module), &ReadOptions::default()).unwrap()), to_string(&module));
    }
}
