//! x86-64 code for each level of vector instructions that this processor has.

use std::arch::is_x86_feature_detected as has;

use libtest_mimic::Completion;

use crate::case::{Case, Memory, read};

#[derive(Clone, Copy)]
pub struct Level {
    pub name: &'static str,
    attributes: &'static str,
    is_present: fn() -> bool,
}

pub const LEVELS: [Level; 7] = [
    Level { name: "sse2", attributes: r#""target-cpu"="x86-64""#, is_present: || true },
    Level { name: "sse4", attributes: r#""target-features"="+sse4.2""#, is_present: || has!("sse4.2") },
    Level { name: "avx1", attributes: r#""target-features"="+avx""#, is_present: || has!("avx") },
    Level {
        name: "avx2",
        attributes: r#""target-cpu"="x86-64-v3""#,
        is_present: || has!("avx2") && has!("fma") && has!("bmi2"),
    },
    Level { name: "avx512f", attributes: r#""target-features"="+avx512f""#, is_present: || has!("avx512f") },
    Level {
        name: "avx512_in_256_bits",
        attributes: r#""target-cpu"="x86-64-v4" "min-legal-vector-width"="0""#,
        is_present: || has!("avx512vl") && has!("avx512bw"),
    },
    Level {
        name: "icelake",
        attributes: r#""target-cpu"="icelake-client""#,
        is_present: || has!("avx512vbmi2") && has!("avx512bitalg") && has!("avx512vpopcntdq") && has!("gfni"),
    },
];

impl Level {
    /// Unoptimised code takes its operands as arguments. Optimised code loads them, and may fold that.
    pub fn hold(self, cases: &[Case]) -> Completion {
        if !(self.is_present)() {
            return Completion::ignored_with("this processor lacks the instructions");
        }
        for level in [0, 2] {
            let functions = cases.iter().enumerate().map(|(index, case)| {
                let (subject, driver) = (format!("subject{index}"), format!("driver{index}"));
                match level {
                    0 => case.subject(&subject) + &case.driver(&driver, Some(&subject)),
                    _ => case.driver(&driver, None),
                }
            });
            let text = functions.collect::<String>().replace(") {\n", ") #0 {\n");
            let mut module =
                read(&format!("target triple = \"x86_64-linux\"\n{text}attributes #0 = {{ {} }}", self.attributes));
            let image = bezoar_jit::compile(&mut module, level > 0, &|_| None).unwrap();
            for (index, case) in cases.iter().enumerate() {
                let address = image.symbol(format!("driver{index}").as_bytes()).unwrap();
                // SAFETY: the text defines the function with this type.
                let driver = unsafe { std::mem::transmute::<u64, unsafe extern "C" fn(&mut Memory) -> i32>(address) };
                // SAFETY: the processor has the instructions, and the operation is defined for the values in memory.
                case.hold(&format!("{} -O{level}", self.name), |memory| assert_eq!(unsafe { driver(memory) }, 0));
            }
        }
        Completion::Completed
    }
}
