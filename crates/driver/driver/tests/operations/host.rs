//! x86-64 code and the interpreter, in this process.

use bezoar_interp::{Ending, Observer, Options, ProgramPoint, Watched};
use libtest_mimic::Completion;

use crate::case::{Case, Memory, joined, read};

pub fn hold(cases: &[Case]) -> Completion {
    cases.iter().for_each(hold_one);
    Completion::Completed
}

fn hold_one(case: &Case) {
    let text = format!(
        "target triple = \"x86_64-unknown-linux-gnu\"\n{}{}",
        case.subject("subject"),
        case.driver("driver", Some("subject"))
    );
    for level in [0, 2] {
        let image = bezoar_jit::compile(&mut read(&text), level > 0, &|_| None)
            .unwrap_or_else(|error| panic!("{}: {error}", case.instruction));
        // SAFETY: the text defines the function with this type.
        let driver = unsafe {
            std::mem::transmute::<u64, unsafe extern "C" fn(&mut Memory) -> i32>(image.symbol(b"driver").unwrap())
        };
        // SAFETY: the memory holds values for which the operation is defined.
        case.hold(&format!("x86-64 -O{level}"), |memory| assert_eq!(unsafe { driver(memory) }, 0));
    }
    hold_fast_paths(&text, case);
}

/// Watching each instruction keeps the interpreter on its general path, which asks `bezoar_semantics`.
fn hold_fast_paths(text: &str, Case { operand, result, samples, .. }: &Case) {
    struct Silent;
    impl Observer for Silent {
        fn executed(&self, _: ProgramPoint, _: Option<&str>) {}
    }
    let all = format!("[{} x {result}]", samples.len());
    let (mut text, mut so_far) = (format!("{text}define {all} @all() {{\n"), "poison".to_owned());
    for (index, operands) in samples.iter().map(|sample| &sample.operands).enumerate() {
        let [a, b, c] = operands
            .each_ref()
            .map(|lanes| joined(lanes))
            .map(|bits| format!("{operand} bitcast (i{} {bits} to {operand})", bits.width()));
        text += &format!(
            "%r{index} = call {result} @subject({a}, {b}, {c})\n%all{index} = insertvalue {all} {so_far}, {result} %r{index}, {index}\n"
        );
        so_far = format!("%all{index}");
    }
    let module = read(&format!("{text}ret {all} {so_far}\n}}"));
    let [fast, general] = [None, Some((Watched::Instructions, &Silent as _))].map(|watch| {
        match bezoar_interp::run(&module, &Options { entry: Some("all".into()), watch, ..Options::default() }).ending {
            Ending::Returned(shown) => shown,
            other => panic!("{text}: {other:?}"),
        }
    });
    assert_eq!(fast, general, "{text}");
}
