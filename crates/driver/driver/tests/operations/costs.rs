//! The cost model against the code that x86-64 gets. An estimate that is far too low would make a loop slower.

use bezoar_driver::{Level, Options, Output};
use bezoar_ir::Attributes;
use bezoar_target::{Cost, CostModel, Target};
use libtest_mimic::Failed;

use crate::case::{Case, compile, read};
use crate::{FLAGS, Operation, Types};

pub const PROCESSORS: [&str; 3] = ["x86-64", "x86-64-v2", "x86-64-v3"];

pub const TYPES: Types = Types {
    integers: &["<32 x i8>", "<16 x i16>", "<8 x i32>", "<4 x i64>"],
    floats: &["<8 x float>", "<4 x double>"],
};

const TRIPLE: &str = "x86_64-linux";

pub fn hold(processor: &str, operations: Vec<Operation>) -> Result<(), Failed> {
    let is_plain = |(_, result, code): &Operation| {
        result.starts_with('<') && !result.ends_with(" i1>") && !FLAGS.iter().any(|flag| code.contains(flag))
    };
    let cases: Vec<_> = operations.into_iter().filter(is_plain).map(|operation| Case::new(operation, 0)).collect();
    let text: String = (0..).zip(&cases).map(|(index, case)| case.driver(&format!("driver{index}"), None)).collect();
    let options = Options { cpu: processor.into(), level: Level::O2, output: Output::Assembly, ..Options::default() };
    let listing = String::from_utf8(compile(TRIPLE, &text, options).unwrap()).unwrap();
    let (module, target) = (read(&text), Target::new(bezoar_x86::TARGET.description, TRIPLE, processor, "").unwrap());
    let model = CostModel::new(&module.context, &target, &Attributes::default());
    let mut faults = String::new();
    for ((case, (_, body)), code) in cases.iter().zip(module.definitions()).zip(listing.split("@function").skip(1)) {
        let estimate: Cost = body.all_insts().map(|inst| model.instruction(body, inst)).sum();
        let emitted = code.lines().filter(|line| is_work(line)).count() as u32;
        if Cost::of(emitted) > estimate * 3 / 2 + Cost::of(2) {
            faults += &format!("{}: estimated at {estimate}, but takes {emitted}\n", case.instruction);
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.into()) }
}

/// Copies and constants cost little in a loop.
fn is_work(line: &str) -> bool {
    let mnemonic = line.strip_prefix('\t').unwrap_or(".").trim_start_matches('v');
    !mnemonic.starts_with('.') && !["movaps", "xorps", "zeroupper"].iter().any(|free| mnemonic.starts_with(free))
}
