//! Whole texts give the sections and relocations that GNU as gives them, also by way of our listing.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use bezoar_asm::{Dialect, Error, Mode, Symbols, Unit};
use bezoar_x86::asm::X86;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind};

fn assemble(text: &[u8], mode: Mode) -> Result<Vec<u8>, Error> {
    let symbols = Symbols::new();
    let mut unit = Unit::<X86>::new(&symbols, mode, 0);
    unit.assemble_module(text)?;
    bezoar_asm::join(&symbols, mode, b"test", vec![unit])
}

fn gnu_as(text: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("text.s"), text).unwrap();
    assert!(Command::new("as").args(["text.s", "-o", "text.o"]).current_dir(&folder).status().unwrap().success());
    std::fs::read(folder.path().join("text.o")).unwrap()
}

/// The bytes and relocations of each section. Unwind tables may be padded either way, so only the targets of
/// their relocations count.
fn contents(object: &[u8]) -> BTreeMap<String, (Vec<u8>, Vec<String>)> {
    let file = object::File::parse(object).unwrap();
    let describe = |(offset, relocation): (u64, object::Relocation)| {
        let RelocationTarget::Symbol(index) = relocation.target() else { panic!("a relocation has no symbol") };
        let symbol = file.symbol_by_index(index).unwrap();
        let section = symbol.section_index().map(|index| file.section_by_index(index).unwrap().name().unwrap());
        format!("{offset} {:?} {section:?} {:?} {}", relocation.flags(), symbol.name(), relocation.addend())
    };
    let kinds = [SectionKind::Text, SectionKind::Data, SectionKind::ReadOnlyData];
    let sections = file.sections().filter(|section| kinds.contains(&section.kind()) && section.size() > 0);
    let entry = |section: object::Section| {
        let name = section.name().unwrap().to_owned();
        let is_frames = name == ".eh_frame";
        let mut relocations: Vec<_> =
            section.relocations().map(|(offset, it)| describe((if is_frames { 0 } else { offset }, it))).collect();
        relocations.sort();
        let bytes = if is_frames { Vec::new() } else { section.data().unwrap().to_vec() };
        (name, (bytes, relocations))
    };
    sections.map(entry).collect()
}

#[test]
fn texts_agree_with_gnu_as() {
    for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/texts").read_dir().unwrap() {
        let path = file.unwrap().path();
        let text = std::fs::read(&path).unwrap();
        let expected = contents(&gnu_as(&text));
        assert_eq!(contents(&assemble(&text, Mode::Object).unwrap()), expected, "{path:?}");
        assert_eq!(contents(&gnu_as(&assemble(&text, Mode::Listing).unwrap())), expected, "the listing of {path:?}");
    }
}

#[test]
fn files_are_included() {
    let folder = tempfile::tempdir().unwrap();
    let [data, macros] = ["data", "macros.s"].map(|name| folder.path().join(name));
    std::fs::write(&data, "abcdef").unwrap();
    std::fs::write(&macros, format!(".macro whole\n.incbin {data:?}\n.endm")).unwrap();
    let text = format!(".data; .include {macros:?}; whole; .incbin {data:?}, 4; .incbin {data:?}, 1, 2");
    assert_eq!(contents(&assemble(text.as_bytes(), Mode::Object).unwrap())[".data"].0, b"abcdefefbc");
}

/// Here LLVM's assembler and newer versions of GNU as go beyond, or differ from, the oldest that the tests may meet.
#[test]
fn macros_count_their_calls_and_keep_their_case() {
    let text = br".macro RET; ret; .byte \+; .endm; RET; RET; .rept 2; .byte 7 + \+; .endr; .float 0x1.8p1";
    assert_eq!(contents(&assemble(text, Mode::Object).unwrap())[".text"].0, [0xc3, 0, 0xc3, 1, 7, 8, 0, 0, 0x40, 0x40]);
}

#[test]
fn mistakes_are_named() {
    for (text, cause) in [
        ("frobnicate %eax", "`frobnicate` is unknown"),
        ("incl %rax", "cannot take the operands"),
        ("inc (%rax)", "ambiguous"),
        ("movb %ah, %sil", "cannot take the operands"),
        ("vaddps %zmm1{%k1}, %zmm2, %zmm3", "only the destination can have a mask"),
        ("vaddps %zmm1, %zmm2, %zmm3{%k0}", "`{%k0}` cannot stand there"),
        ("vaddps %zmm1, %zmm2, %zmm3{z}", "with these decorations"),
        ("vmovaps %zmm1, (%rax){%k1}{z}", "with these decorations"),
        ("vaddps (%rax){1to8}, %zmm2, %zmm3", "with these decorations"),
        ("vpaddb (%rax){1to16}, %xmm2, %xmm3", "with these decorations"),
        ("vaddps {rn-sae}, %ymm1, %ymm2, %ymm3", "with these decorations"),
        ("vaddps {rn-sae}, (%rax), %zmm2, %zmm3", "with these decorations"),
        ("vmaxps {rn-sae}, %zmm1, %zmm2, %zmm3", "with these decorations"),
        ("{vex} vaddps %xmm16, %xmm2, %xmm3", "with these decorations"),
        ("addl %eax, %ebx{%k1}", "with these decorations"),
        ("addps %xmm16, %xmm0", "cannot take the operands"),
        ("addl (%rax,%xmm1), %ebx", "cannot take the operands"),
        ("vpgatherdd (%rax,%zmm1), %zmm2", "cannot take the operands"),
        ("vpgatherdd (%rax,%zmm1), %zmm1{%k1}", "cannot take the operands"),
        ("vpgatherdd %xmm0, (%rax,%xmm17), %xmm2", "cannot take the operands"),
        ("vcvtpd2ps (%rax), %xmm0", "ambiguous"),
        (".intel_syntax; vfpclassps k1, dword bcst [rax], 1", "with these decorations"),
        (".intel_syntax; mov r17d, eax", "`r17d` is not supported"),
        ("rex64 fxsave (%r8)", "has other prefixes"),
        ("jmp 1f", "no label `1:`"),
        ("jmp .Lnowhere", "never defined"),
        ("twice: twice:", "defined twice"),
        (".byte 256", "does not fit"),
        (".long 1/0", "has no value"),
        (".macro again\nagain\n.endm\nagain", "nested more than"),
        (".rept 1000000000\n.endr", "expand to more than"),
        (".incbin \"no such file\"", "cannot read"),
        (".include \".\"", "not a regular file"),
        (".code32", "only 64-bit"),
        (".macro m a:req\n.endm\nm", "needs a value"),
        (".purgem m", "there is no macro"),
        (".equiv a, 1; .equiv a, 2", "defined twice"),
        (".set a, b; .set b, a", "defined by itself"),
        (".weakref a, b; .weakref b, a", "defined by itself"),
        (".if 2f - 1f\n.endif; 1: 2:", "depends on no later line"),
        ("nop; nop; .org 1", "backwards"),
        (".skip 1f - 2f; 1: nop; 2:", "is negative"),
        ("1: .skip 2f - 1b + 1; 2:", "depends on itself"),
        (".skip elsewhere", "only the labels of its own"),
        (".long outside * 2", "only the linker knows"),
        (".bss; .skip 2f - 1f, 1; 1: .zero 1; 2:", "only zeros"),
        (".reloc 9, R_X86_64_NONE", "in no section"),
        (".set x, 1f - 2f; .rept 40; .set x, x * x; .endr; .long x; 1: 2:", "more than 2000 parts"),
    ] {
        let message = assemble(text.as_bytes(), Mode::Object).unwrap_err().message;
        assert!(message.contains(cause), "{text}: {message}");
    }
}

#[test]
fn a_settled_unit_keeps_its_distances_wherever_it_is_placed() {
    let symbols = Symbols::new();
    let [mut first, mut second] = [0, 1].map(|number| Unit::<X86>::new(&symbols, Mode::Object, number));
    first.bytes(&[0xc3; 5]);
    let start = second.here();
    second.assemble(b"int3; jmp 1f; .p2align 6; .skip 100; 1:", Dialect::Gnu).unwrap();
    let end = second.here();
    assert_eq!(second.settle(start, [end].into_iter()), Some(vec![164]));
    let object = bezoar_asm::join(&symbols, Mode::Object, b"test", vec![first, second]).unwrap();
    let code = &contents(&object)[".text"].0;
    assert_eq!((code.len(), &code[64..70]), (64 + 164, &[0xcc, 0xe9, 158, 0, 0, 0][..]));
}
