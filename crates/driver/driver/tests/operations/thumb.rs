//! Thumb-2 code under qemu, where that and a cross compiler are installed. All cases go into one program.

use std::fs::{self, File};
use std::io::Read;
use std::process::Command;

use bezoar_driver::{Level, Options, Relocation};
use libtest_mimic::Completion;

use crate::case::{Case, MEMORY, compile};

pub fn hold_hard_float(cases: &[Case]) -> Completion {
    hold(cases, "arm-linux-gnueabihf", &[("", 0), ("", 2), ("cortex-a53", 2)])
}

pub fn hold_soft_float(cases: &[Case]) -> Completion {
    hold(cases, "arm-linux-gnueabi", &[("", 2)])
}

/// For each processor and level. Without the tools, one program is still compiled.
fn hold(cases: &[Case], system: &str, settings: &[(&str, u8)]) -> Completion {
    let cases: Vec<&Case> = cases.iter().filter(|case| !case.mentions(&["x86_fp80", "fp128"])).collect();
    let (folder, text) = (tempfile::tempdir().unwrap(), program(&cases));
    let [object, executable, input] = ["program.o", "program", "input"].map(|name| folder.path().join(name));
    fs::write(
        &input,
        cases.iter().flat_map(|case| &case.samples).flat_map(|sample| sample.memory().0).collect::<Vec<u8>>(),
    )
    .unwrap();
    for &(cpu, level) in settings {
        let (machine, linker) = (format!("{system} {cpu} -O{level}"), format!("{system}-gcc"));
        let options = Options {
            cpu: cpu.into(),
            level: if level == 0 { Level::O0 } else { Level::O2 },
            relocation: Relocation::PositionIndependent,
            ..Options::default()
        };
        let compiled = compile(&system.replacen("arm", "thumbv7-unknown", 1), &text, options);
        fs::write(&object, compiled.unwrap_or_else(|error| panic!("{machine}: {error:?}"))).unwrap();
        if let Some(tool) =
            [&linker, "qemu-arm"].into_iter().find(|tool| Command::new(tool).arg("--version").output().is_err())
        {
            return Completion::ignored_with(format!("{tool} is not installed"));
        }
        output(Command::new(linker).arg(&object).arg("-o").arg(&executable).arg("-lm"));
        let results = output(
            Command::new("qemu-arm")
                .arg("-L")
                .arg(format!("/usr/{system}"))
                .arg(&executable)
                .stdin(File::open(&input).unwrap()),
        );
        let mut results = results.as_slice();
        cases.iter().for_each(|case| case.hold(&machine, |memory| results.read_exact(&mut memory.0).unwrap()));
    }
    Completion::Completed
}

fn output(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Reads each sample's memory, and writes it again with the result.
fn program(cases: &[&Case]) -> String {
    let (mut functions, mut calls) = (String::new(), String::new());
    for (index, case) in cases.iter().enumerate() {
        let subject = format!("subject{index}");
        functions += &(case.subject(&subject) + &case.driver(&format!("driver{index}"), Some(&subject)));
        calls += &format!("call void @drive(ptr @driver{index})\n").repeat(case.samples.len());
    }
    format!(
        "{functions}
        @memory = internal global [{MEMORY} x i8] zeroinitializer, align 64
        declare i32 @read(i32, ptr, i32)
        declare i32 @write(i32, ptr, i32)
        define void @drive(ptr %driver) {{
          call i32 @read(i32 0, ptr @memory, i32 {MEMORY})
          call i32 %driver(ptr @memory)
          call i32 @write(i32 1, ptr @memory, i32 {MEMORY})
          ret void
        }}
        define i32 @main() {{\n{calls}ret i32 0\n}}"
    )
}
