//! Takes one program through every level of one target, and narrows a failure down to the parts that show it.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::generate::Program;
use super::script::Script;
use super::targets::{REFERENCE, Target};

/// The level of the optimiser, and that of the code generator.
#[derive(Clone, Copy)]
struct Levels(&'static str, &'static str);

/// The second shows the optimising back end what the optimiser would have removed.
const LEVELS: [Levels; 7] = [
    Levels("-O0", "-O0"),
    Levels("-O0", "-O2"),
    Levels("-O1", "-O1"),
    Levels("-O2", "-O2"),
    Levels("-O3", "-O3"),
    Levels("-Os", "-O2"),
    Levels("-Oz", "-O2"),
];

pub struct Failure {
    pub description: String,
    /// The names and the texts of the files that the commands start from.
    pub inputs: [(&'static str, String); 2],
    pub commands: Vec<String>,
    levels: Levels,
}

pub struct Tester {
    bezoar: String,
}

impl Tester {
    pub fn new(bezoar: &Path) -> Self {
        Self { bezoar: bezoar.to_string_lossy().into_owned() }
    }

    pub fn test(&self, program: &Program, target: &Target) -> Result<Option<Failure>> {
        let Some(mut failure) = self.first_failure(program, target, &LEVELS)? else { return Ok(None) };
        let mut program = program.clone();
        'halving: while let Some(halves) = program.halves() {
            for half in halves {
                if let Some(smaller) = self.first_failure(&half, target, &[failure.levels])? {
                    (program, failure) = (half, smaller);
                    continue 'halving;
                }
            }
            break;
        }
        Ok(Some(failure))
    }

    fn first_failure(&self, program: &Program, target: &Target, all: &[Levels]) -> Result<Option<Failure>> {
        let inputs = [("reference.ll", program.module(REFERENCE)), ("program.ll", program.module(target))];
        let (mut script, mut levels) = (Script::new(&inputs)?, all[0]);
        let interpreted = script.run(&self.bezoar, "run reference.ll").context("the interpreter rejects the program");
        let outcome = interpreted.and_then(|expected| {
            all.iter().try_for_each(|&next| {
                levels = next;
                script.commands.truncate(1);
                self.hold(&mut script, target, target.processor(program.seed).0, levels, &expected)
            })
        });
        let Err(error) = outcome else { return Ok(None) };
        Ok(Some(Failure { description: format!("{error:#}"), inputs, commands: script.commands, levels }))
    }

    fn hold(&self, script: &mut Script, target: &Target, cpu: &str, levels: Levels, expected: &str) -> Result<()> {
        let Levels(optimiser, generator) = levels;
        let optimise = format!("opt -S --threads=1 {optimiser} program.ll -o optimised.ll");
        script.run(&self.bezoar, &optimise).with_context(|| format!("opt {optimiser} fails"))?;
        if target.is_interpretable() {
            let interpreted = script.run(&self.bezoar, "run optimised.ll");
            let outcome = interpreted.and_then(|printed| compare(&printed, expected));
            outcome.with_context(|| format!("the IR from opt {optimiser} is wrong"))?;
        }
        let route = format!("llc {generator} after opt {optimiser}");
        let flags = format!("{generator} -mcpu={cpu} -relocation-model=pic -filetype=obj");
        let compile = format!("llc --threads=1 {flags} optimised.ll -o program.o");
        script.run(&self.bezoar, &compile).with_context(|| format!("{route} fails"))?;
        let outcome = target.execute(script).and_then(|printed| compare(&printed, expected));
        outcome.with_context(|| format!("the code from {route} is wrong"))
    }
}

fn compare(printed: &str, expected: &str) -> Result<()> {
    match printed.lines().zip(expected.lines()).find(|(printed, expected)| printed != expected) {
        Some((printed, expected)) => bail!("it prints `{printed}` for `{expected}`"),
        None if printed != expected => {
            bail!("it prints {} of {} lines", printed.lines().count(), expected.lines().count())
        }
        None => Ok(()),
    }
}
