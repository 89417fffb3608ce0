//! BPF code on `rbpf`, which has the instructions up to v3, and in the kernel.

use bezoar_driver::Options;
use libtest_mimic::Completion;
use object::{Object, ObjectSection};

use crate::case::{Case, compile};
use crate::kernel::Program;

fn without_floats(cases: &[Case]) -> impl Iterator<Item = &Case> {
    cases.iter().filter(|case| !case.mentions(&["half", "float", "double", "x86_fp80", "fp128"]))
}

pub fn hold_on_rbpf(cases: &[Case]) -> Completion {
    if without_floats(cases).next().is_none() {
        return Completion::ignored_with("BPF has no floats");
    }
    for case in without_floats(cases) {
        for version in ["v1", "v2", "v3"] {
            let code = code(case, version);
            let machine = rbpf::EbpfVmRaw::new(Some(&code)).unwrap();
            case.hold(&format!("rbpf {version}"), |memory| {
                assert_eq!(machine.execute_program(&mut memory.0).unwrap(), 0)
            });
        }
    }
    Completion::Completed
}

pub fn hold_in_kernel(cases: &[Case]) -> Completion {
    if without_floats(cases).next().is_none() {
        return Completion::ignored_with("BPF has no floats");
    } else if !Program::is_allowed() {
        return Completion::ignored_with("the kernel refuses bpf()");
    }
    // The verifier follows every way through a loop, and so gives up on long division.
    let is_branchy = |case: &Case| {
        case.operand.starts_with('<') || (case.mentions(&["div", "rem"]) && crate::lane_width(&case.operand) > 128)
    };
    for case in without_floats(cases).filter(|case| !is_branchy(case)) {
        let program = Program::load(&code(case, "v4")).unwrap_or_else(|log| panic!("{}: {log}", case.instruction));
        case.hold("the kernel", |memory| program.run(&mut memory.0));
    }
    Completion::Completed
}

fn code(case: &Case, version: &str) -> Vec<u8> {
    let compiled =
        compile("bpfel", &case.driver("driver", None), Options { cpu: version.into(), ..Options::default() });
    let compiled = compiled.unwrap_or_else(|error| panic!("{version}: {}: {error:?}", case.instruction));
    object::File::parse(&*compiled).unwrap().section_by_name(".text").unwrap().data().unwrap().to_vec()
}
