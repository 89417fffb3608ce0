//! The checker proves the expansions for a machine with nothing beyond the core, at the widths where that is quick.
//! The operation tests in `bezoar-driver` sample the other widths.

use std::time::Duration;

use bezoar_check::{Function, Options, Verdict};
use bezoar_ir::{BinaryOp, Context, Convention, Op, Type};
use bezoar_legalise::{Action, Capabilities, CustomExpansions, Operation, Routine};
use bezoar_target::{CostTable, LegalOperations, LegalTypes};

/// With the width of its words.
struct Bare(u32);

impl CostTable for Bare {}

impl LegalOperations for Bare {
    fn legal_types(&self) -> LegalTypes {
        LegalTypes { word: self.0, floats: &[], vector: 0, widest_vector: 0 }
    }

    fn supports(&self, _: &Context, operation: &Operation<'_>) -> bool {
        matches!(operation.action, Action::Op(Op::Binary(BinaryOp::UDiv | BinaryOp::URem)))
    }
}

impl CustomExpansions for Bare {}

impl Capabilities for Bare {
    fn returns_in_registers(&self, _: &Context, _: Convention, _: &[Type]) -> bool {
        true
    }

    fn routine<'a>(&self, _: &'a str) -> Option<Routine<'a>> {
        None
    }
}

/// A function whose operands come in pieces of type `i32`, so that its signature is legal everywhere. It returns 32 bits of `%r`.
fn wrapped(width: u32, code: &str, first_bit: u32) -> String {
    let (words, mut parameters, mut text) = (width.div_ceil(32), Vec::new(), String::new());
    for name in ["a", "b", "c"] {
        let mut so_far = "0".to_owned();
        for word in 0..words {
            let part = format!("%{name}{word}");
            parameters.push(format!("i32 noundef {part}"));
            text += &format!(
                "{part}.wide = zext i32 {part} to i256\n{part}.placed = shl i256 {part}.wide, {}\n",
                32 * word
            );
            text += &format!("{part}.all = or i256 {so_far}, {part}.placed\n");
            so_far = format!("{part}.all");
        }
        text += &format!("%{name} = trunc i256 {so_far} to T\n");
    }
    text += &format!(
        "{code}\n%wide = zext T %r to i256\n%moved = lshr i256 %wide, {first_bit}\n%part = trunc i256 %moved to i32"
    );
    format!("define i32 @f({}) {{\n{text}\nret i32 %part\n}}", parameters.join(", ")).replace('T', &format!("i{width}"))
}

fn prove(names: &str, code: &str, widths: &[u32]) {
    for (name, &width) in names.split(", ").flat_map(|name| widths.iter().map(move |width| (name, width))) {
        for (word, first_bit) in
            [32, 64].into_iter().flat_map(|word| (0..width).step_by(32).map(move |bit| (word, bit)))
        {
            let text = wrapped(width, &code.replace("@?", &format!("@llvm.{name}")).replace('?', name), first_bit);
            let module = bezoar_text::read(text.as_bytes(), &Default::default()).unwrap();
            let (context, (global, body)) = (&module.context, module.definitions()[0]);
            let mut expanded = body.clone();
            bezoar_legalise::legalise(context, global, &mut expanded, &Bare(word), true).unwrap();
            let [source, target] = [body, &expanded].map(|body| Function { context, global, body });
            let verdict = bezoar_check::check(
                source,
                target,
                &Options { timeout: Duration::from_secs(300), ..Options::default() },
            );
            assert!(matches!(verdict, Verdict::Proved), "`{name}` of i{width} on {word} bits: {verdict:?}");
        }
    }
}

const ALL: &[u32] = &[7, 8, 16, 32, 64, 128];
const CHECKED: &str = "%pair = call {T, i1} @?.with.overflow(T %a, T %b)
    %value = extractvalue {T, i1} %pair, 0\n%flag = extractvalue {T, i1} %pair, 1\n%mask = sext i1 %flag to T\n%r = xor T %value, %mask";

#[test]
fn counting_bits() {
    prove("ctpop", "%r = call T @?(T %a)", &ALL[..3]);
    prove("ctlz, cttz", "%r = call T @?(T %a, i1 false)", &ALL[..5]);
}

#[test]
fn moving_bits() {
    prove("bitreverse", "%r = call T @?(T %a)", ALL);
    prove("bswap", "%r = call T @?(T %a)", &ALL[2..]);
    prove("fshl, fshr", "%r = call T @?(T %a, T %b, T %c)", &ALL[..4]);
    prove("shl, lshr, ashr", "%r = ? T %a, %b", ALL);
}

#[test]
fn bounded_arithmetic() {
    prove("uadd.sat, sadd.sat, usub.sat, ssub.sat, umin, umax, smin, smax", "%r = call T @?(T %a, T %b)", &ALL[..5]);
    prove("ushl.sat, sshl.sat", "%r = call T @?(T %a, T %b)", &ALL[..4]);
    prove("abs", "%r = call T @?(T %a, i1 false)", ALL);
}

#[test]
fn checked_arithmetic() {
    prove("uadd, sadd, usub, ssub", CHECKED, ALL);
    prove("umul, smul", CHECKED, &[5, 8]);
}

#[test]
fn signed_division() {
    prove("sdiv, srem", "%r = ? T %a, %b", &[5, 8]);
}
