//! Saves what repeats an internal error, with commands that need nothing of the build.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bezoar_driver::{Command, Error, ExceptionModel, Level, Options, Output, Relocation, SavedInput};

/// For a fault in optimising or compiling a module, which is given as the optimiser got it.
pub fn of_compiling(error: Error, options: &Options, module: &[u8]) -> Error {
    let path = Path::new("module.bc");
    let opt = ["opt".into(), format!("-{:?}", options.level), path.display().to_string()];
    let llc = ["llc", if options.level == Level::O0 { "-O0" } else { "-O2" }, "-o", "-"].map(String::from);
    let commands = [
        [&opt[..], &for_both(options), &for_opt(options)].concat(),
        [&llc[..], &for_both(options), &for_llc(options)].concat(),
    ];
    let commands = commands.map(|words| words.into_iter().map(OsString::from).collect());
    error.with_reproducer(&[SavedInput { path: Some(path), bytes: module }], &commands)
}

/// For a fault in reading or merging modules.
pub fn of_loading(error: Error, modules: &[SavedInput<'_>]) -> Error {
    let paths: Vec<PathBuf> = (0..modules.len()).map(|index| format!("module{index}.bc").into()).collect();
    let inputs: Vec<_> = modules.iter().zip(&paths).map(|(it, path)| SavedInput { path: Some(path), ..*it }).collect();
    let command: Command = ["link".into()].into_iter().chain(paths.iter().map(OsString::from)).collect();
    error.with_reproducer(&inputs, &[command])
}

/// The triple and the stack's alignment are left out, as the module states them by now.
fn for_both(options: &Options) -> Vec<String> {
    let mut words = switches(&[("verify-each", options.verify_each)]);
    let values = [("mcpu", &options.cpu), ("mattr", &options.features)];
    words.extend(values.iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("--{name}={value}")));
    words
}

fn for_opt(Options { tuning, .. }: &Options) -> Vec<String> {
    let choices = [
        ("vectorize-loops", tuning.vectorise_loops),
        ("vectorize-slp", tuning.vectorise_slp),
        ("unroll-loops", tuning.unroll_loops),
    ];
    choices.iter().filter_map(|&(name, choice)| Some(format!("--{name}={}", choice?))).collect()
}

fn for_llc(options: &Options) -> Vec<String> {
    let mut words = switches(&[
        ("filetype=obj", options.output == Output::Object),
        ("relocation-model=pic", options.relocation != Relocation::Static),
        ("exception-model=dwarf", options.exception_model == Some(ExceptionModel::Tables)),
        ("exception-model=sjlj", options.exception_model == Some(ExceptionModel::SetjmpLongjmp)),
        ("function-sections", options.function_sections),
        ("data-sections", options.data_sections),
        ("unique-section-names=false", options.shares_section_names),
        ("nozero-initialized-in-bss", options.keeps_zeros_in_data),
        ("use-ctors", options.uses_ctors),
        ("tailcallopt", options.guarantees_tail_calls),
    ]);
    words.extend(options.code_model.map(|model| format!("--code-model={model}")));
    words.extend(options.large_data_threshold.map(|bytes| format!("--large-data-threshold={bytes}")));
    words
}

fn switches(all: &[(&str, bool)]) -> Vec<String> {
    all.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| format!("--{name}")).collect()
}
