//! The assemblers, through assembly of a module and of a call with operands.
#![no_main]

libfuzzer_sys::fuzz_target!(init: bezoar_fuzz::start(), |input: &[u8]| {
    let escaped: String = input.iter().map(|byte| format!("\\{byte:02X}")).collect();
    let call = |dialect| format!("define i32 @f(i32 %x, ptr %p) {{ %y = call i32 asm {dialect} \"{escaped}\", \"=r,r,r,i\"(i32 %x, ptr %p, i32 7) ret i32 %y }}");
    for text in [format!("module asm \"{escaped}\""), call(""), call("inteldialect")] {
        // Three bytes of text stand for one, so the padding is what lets the length reach every choice.
        bezoar_fuzz::exercise((text + &" ".repeat(input.len() / 2 % 3)).as_bytes());
    }
});
