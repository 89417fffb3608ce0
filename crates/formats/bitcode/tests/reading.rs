//! Bitcode that LLVM wrote, plain and in its containers.

use bezoar_bitcode::{ReadOptions, archive_members, is_archive, is_bitcode, read};
use bezoar_text::to_string;

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn printed(bitcode: &[u8]) -> String {
    to_string(&read(bitcode, &ReadOptions::default()).unwrap())
}

fn refusal(bitcode: &[u8]) -> String {
    read(bitcode, &ReadOptions::default()).err().expect("the bitcode is refused").message.clone()
}

#[test]
fn bitcode_is_the_module_that_its_text_is() {
    for name in ["language", "debug", "upgraded", "older.14", "older.16", "older.19"] {
        let text = bezoar_text::read(&sample(&format!("{name}.ll")), &ReadOptions::default());
        let [wanted, got] = [text, read(&sample(&format!("{name}.bc")), &ReadOptions::default())].map(|module| {
            let mut module = module.unwrap();
            // Where an upgraded intrinsic is declared says nothing.
            let (globals, mut order) = (&module.context.globals, module.context.globals.in_order());
            order.sort_by_key(|&global| Some(globals[global].name()).filter(|name| name.starts_with(b"llvm.lifetime")));
            module.context.globals.set_order(order);
            to_string(&module)
        });
        assert_eq!(got.lines().zip(wanted.lines()).find(|(got, wanted)| got != wanted), None, "in {name}");
        assert_eq!(got.len(), wanted.len(), "in {name}");
    }
}

#[test]
fn a_wrapper_is_taken_off() {
    let bitcode = sample("debug.bc");
    let header = [0x0b17_c0de, 0, 20, bitcode.len() as u32, 7].map(u32::to_le_bytes);
    let wrapped = [header.as_flattened(), &bitcode, &[0; 12]].concat();
    assert!(is_bitcode(&wrapped));
    assert_eq!(printed(&wrapped), printed(&bitcode));
    assert!(refusal(&wrapped[..100]).contains("wrapper"));
}

#[test]
fn an_archive_gives_its_bitcode() {
    let member = |name: &str, data: &[u8]| {
        let header = format!("{name:16}{:12}{:6}{:6}{:8}{:<10}`\n", "0", "0", "0", "644", data.len());
        [header.as_bytes(), data].concat()
    };
    let bitcode = sample("debug.bc");
    let archive = [b"!<arch>\n".to_vec(), member("lib.rmeta/", b"rust"), member("unit.o/", &bitcode)].concat();
    assert!(is_archive(&archive));
    let [found] = &archive_members(&archive).unwrap()[..] else { panic!("one member is bitcode") };
    assert_eq!((&*found.name, found.bitcode), ("unit.o", &bitcode[..]));
    assert_eq!(archive[found.offset..], bitcode);
}

#[test]
fn a_short_file_is_refused_with_the_offset() {
    assert!(refusal(&sample("debug.bc")[..500]).contains("at byte"));
}
