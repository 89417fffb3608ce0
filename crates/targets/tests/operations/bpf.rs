//! BPF code on `rbpf`, which has the instructions up to v3, and in the kernel.

use bezoar_codegen::Options;
use object::{Object, ObjectSection};

use crate::case::{Case, compile};
use crate::kernel::Program;

pub fn hold(cases: &[Case]) {
    let may_load = Program::is_allowed();
    if !may_load {
        eprintln!("skipped: the kernel refuses bpf(), so no program is loaded");
    }
    for case in cases.iter().filter(|case| !case.mentions(&["half", "float", "double", "x86_fp80", "fp128"])) {
        for version in ["v1", "v2", "v3"] {
            let code = code(case, version);
            let machine = rbpf::EbpfVmRaw::new(Some(&code)).unwrap();
            case.hold(&format!("rbpf {version}"), |memory| {
                assert_eq!(machine.execute_program(&mut memory.0).unwrap(), 0)
            });
        }
        // The verifier follows every way through a loop, and so gives up on long division.
        let is_branchy =
            case.operand.starts_with('<') || (case.mentions(&["div", "rem"]) && crate::lane_width(&case.operand) > 128);
        if may_load && !is_branchy {
            let program = Program::load(&code(case, "v4")).unwrap_or_else(|log| panic!("{}: {log}", case.instruction));
            case.hold("the kernel", |memory| program.run(&mut memory.0));
        }
    }
}

fn code(case: &Case, version: &str) -> Vec<u8> {
    let compiled =
        compile("bpfel", &case.driver("driver", None), Options { cpu: version.into(), ..Options::default() });
    let compiled = compiled.unwrap_or_else(|error| panic!("{version}: {}: {error}", case.instruction));
    object::File::parse(&*compiled).unwrap().section_by_name(".text").unwrap().data().unwrap().to_vec()
}
