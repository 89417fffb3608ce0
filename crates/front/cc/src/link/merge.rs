//! Links twice: first the machine code of the fat objects, and then what their bitcode gives when optimised together.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use bezoar_build::Compiler;
use bezoar_driver::{Error, ErrorKind, Level, Result};
use object::File;

use super::archive::{self, Archive, Contents, Kind};
use super::command::{LinkCommand, is_option};
use super::exports::{self, Names, globals};
use super::trace::{Object, Trace};
use crate::fat;
use crate::job::{Job, Streams};
use crate::scratch::Scratch;

/// Options that print something, which would get mixed up with the trace.
const REPORTS: [&str; 4] = ["M", "print-map", "print-memory-usage", "cref"];

pub enum Merge {
    /// With the linker's warnings.
    Linked(Vec<u8>),
    /// For this reason, the objects have to be linked as they are.
    Declined(&'static str),
}

/// An argument that names an object or an archive.
struct Input {
    argument: usize,
    /// Those of its objects that the linker took, as indices into the trace.
    taken: Vec<usize>,
    is_taken_whole: bool,
}

pub fn link(compiler: &Compiler<'_>, command: &LinkCommand, scratch: &Scratch) -> Result<Merge> {
    if let Some(reason) = obstacle(command) {
        return Ok(Merge::Declined(reason));
    }
    let Some((trace, linked)) = try_link(command, scratch)? else {
        return Ok(Merge::Declined("the linker did not tell which objects it takes"));
    };
    let Some(named) = exports::named_by(command, &trace.scripts) else {
        return Ok(Merge::Declined("a linker script includes another, or is not where the command says"));
    };
    let objects = trace.objects.iter().map(|object| parse(&object.bytes)).collect::<Result<Vec<_>>>()?;
    let (inputs, chosen_by_order) = (inputs(command, &trace), exports::chosen_by_order(&objects));
    let mut bitcode = vec![None; objects.len()];
    for &index in inputs.iter().flat_map(|input| &input.taken) {
        // The linker may redirect the references to a symbol that it is told of, so they must stay references.
        // And merging moves a definition ahead of those in the machine code between the merged objects.
        if !globals(&objects[index], true).any(|name| named.contains(name) || chosen_by_order.contains(name)) {
            bitcode[index] = fat::bitcode(&objects[index]);
        }
    }
    if bitcode.iter().all(Option::is_none) {
        return Ok(Merge::Declined("none of them has bitcode that may be merged"));
    }
    let exported = exported(&objects, &bitcode, &parse(&linked)?);
    let replacements = compile(compiler, &trace, &bitcode, &exported, scratch)?;
    check_nothing_is_lost(&objects, &replacements)?;
    link_again(&substitute(&command.job, &inputs, &trace, replacements, scratch)?, scratch)
}

fn obstacle(command: &LinkCommand) -> Option<&'static str> {
    if command.options.level == Level::O0 {
        return Some("the link has `-O0`");
    }
    if command.has_option(&["r", "i", "Ur", "relocatable"]) {
        return Some("the result will be linked again");
    }
    if command.has_option(&["allow-multiple-definition", "zmuldefs"]) || command.job.has("muldefs") {
        return Some("a symbol may have several definitions");
    }
    let has_response_file = command.job.arguments.iter().any(|word| word.as_encoded_bytes().starts_with(b"@"));
    if has_response_file || command.has_option(&["undefined-glob"]) {
        return Some("a pattern or a response file for the linker may name any symbol");
    }
    None
}

fn parse(bytes: &[u8]) -> Result<File<'_>> {
    File::parse(bytes)
        .map_err(|cause| Error::new(ErrorKind::BadInput, format!("a file of the link is not ELF: {cause}")))
}

/// Gives what the linker took, and what it made.
fn try_link(command: &LinkCommand, scratch: &Scratch) -> Result<Option<(Trace, Vec<u8>)>> {
    let mut job = command.job.clone();
    job.arguments.retain(|word| !is_option(word, &REPORTS));
    job.arguments.extend(["-t".into(), "-t".into()]);
    let output =
        job.attempt(Streams { captures_output: true, captures_errors: true, ..Streams::default() }, scratch)?;
    let Some(linked) = job.output().filter(|path| output.status.success() && path.is_file()) else { return Ok(None) };
    Ok(Trace::read(&output.stdout).zip(fs::read(linked).ok()))
}

fn inputs(command: &LinkCommand, trace: &Trace) -> Vec<Input> {
    let mut by_file: HashMap<&Path, Vec<usize>> = HashMap::new();
    for (index, object) in trace.objects.iter().enumerate() {
        if let Some(file) = &object.file {
            by_file.entry(file).or_default().push(index);
        }
    }
    let taken_from = |path: &Path| by_file.get(&*path.canonicalize().ok()?).cloned();
    let input = |(argument, path): (usize, PathBuf)| {
        let mut taken = taken_from(&path).unwrap_or_default();
        let count = match archive::kind(&path)? {
            Kind::Object => 1,
            // That option hides symbols by the name of their archive.
            Kind::Archive if !command.has_option(&["exclude-libs"]) => {
                let members = Archive::open(&path)?.members;
                if members.iter().map(|member| &member.name).collect::<HashSet<_>>().len() < members.len() {
                    return None;
                }
                for member in &members {
                    if let Contents::Outside(file) = &member.contents {
                        taken.extend(taken_from(file).unwrap_or_default());
                    }
                }
                members.len()
            }
            _ => return None,
        };
        taken.sort_unstable();
        Some(Input { argument, is_taken_whole: taken.len() >= count, taken })
    };
    command.files().into_iter().filter_map(input).collect()
}

/// All that machine code, the loader or the linker itself may refer to, or define as well.
fn exported(objects: &[File<'_>], bitcode: &[Option<&[u8]>], linked: &File<'_>) -> Names {
    let mut names: Names = exports::dynamic(linked).map(<[u8]>::to_vec).collect();
    for (object, bitcode) in objects.iter().zip(bitcode) {
        if bitcode.is_some() {
            names.extend(exports::in_own_sections(object).map(<[u8]>::to_vec));
        } else {
            names.extend(globals(object, true).chain(globals(object, false)).map(<[u8]>::to_vec));
        }
        // With `--wrap=NAME`, a reference to `NAME` is one to `__wrap_NAME`.
        names.extend(globals(object, true).filter(|name| name.starts_with(b"__wrap_")).map(<[u8]>::to_vec));
    }
    names
}

/// For each object that is merged, the files that the linker gets instead.
type Replacements = Vec<Option<Vec<PathBuf>>>;

fn compile(
    compiler: &Compiler<'_>,
    trace: &Trace,
    bitcode: &[Option<&[u8]>],
    exported: &Names,
    scratch: &Scratch,
) -> Result<Replacements> {
    let modules = trace.objects.iter().zip(bitcode).filter_map(|(object, &bitcode)| Some((object, bitcode?)));
    let files = modules.map(|(object, bitcode)| scratch.write(&object.name, bitcode)).collect::<Result<Vec<_>>>()?;
    let mut results =
        compiler.compile_for_link(&files, &|name| exported.contains(name), &scratch.folder()?)?.into_iter();
    Ok(bitcode.iter().map(|bitcode| bitcode.and_then(|_| results.next())).collect())
}

/// The optimiser may add a call of a library function, such as `memset`, whose definition it has just dropped. The linker
/// would then quietly take another.
fn check_nothing_is_lost(objects: &[File<'_>], replacements: &Replacements) -> Result<()> {
    let read = |path: &PathBuf| fs::read(path).map_err(|cause| Error::of_file("read", path, &cause));
    let bytes = replacements.iter().flatten().flatten().map(read).collect::<Result<Vec<_>>>()?;
    let new = bytes.iter().map(|bytes| parse(bytes)).collect::<Result<Vec<_>>>()?;
    let merged = objects.iter().zip(replacements).filter(|(_, replacement)| replacement.is_some());
    let mut dropped: HashSet<_> = merged.flat_map(|(object, _)| globals(object, true)).collect();
    for name in new.iter().flat_map(|object| globals(object, true)) {
        dropped.remove(name);
    }
    match new.iter().flat_map(|object| globals(object, false)).find(|name| dropped.contains(name)) {
        Some(name) => Err(Error::new(ErrorKind::Unsupported, format!("`{}` would be lost", name.escape_ascii()))),
        None => Ok(()),
    }
}

/// An input with merged objects gives way to all that the linker took from it. An archive stays behind them, for what the
/// new code may need, unless it was taken whole.
fn substitute(
    job: &Job,
    inputs: &[Input],
    trace: &Trace,
    replacements: Replacements,
    scratch: &Scratch,
) -> Result<Job> {
    let mut arguments: Vec<Vec<OsString>> = job.arguments.iter().map(|word| vec![word.clone()]).collect();
    let mut placed = HashSet::new();
    for input in inputs.iter().filter(|input| input.taken.iter().any(|&index| replacements[index].is_some())) {
        let mut files = Vec::new();
        for &index in input.taken.iter().filter(|&&index| placed.insert(index)) {
            let Object { name, bytes, .. } = &trace.objects[index];
            match &replacements[index] {
                Some(new) => files.extend(new.iter().map(OsString::from)),
                None => files.push(scratch.write(name, bytes)?.into()),
            }
        }
        if !input.is_taken_whole {
            files.append(&mut arguments[input.argument]);
        }
        arguments[input.argument] = files;
    }
    Ok(job.with_arguments(arguments.concat()))
}

fn link_again(job: &Job, scratch: &Scratch) -> Result<Merge> {
    // The trial has listed the real inputs for the build system, where this link would list temporary files.
    let mut job = job.clone();
    if let Some(index) = job.arguments.iter().position(|word| is_option(word, &["dependency-file"])) {
        let is_joined = job.arguments.remove(index).as_encoded_bytes().contains(&b'=');
        if !is_joined {
            job.arguments.remove(index);
        }
    }
    let output = job.attempt(Streams { captures_errors: true, ..Streams::default() }, scratch)?;
    if output.status.success() {
        return Ok(Merge::Linked(output.stderr));
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(Error::new(ErrorKind::Io, format!("the linker refused the merged code: {}", said.trim_end())))
}
