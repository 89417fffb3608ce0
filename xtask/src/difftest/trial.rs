//! Takes one program through every level of one target, and narrows a failure down to the parts that show it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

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

/// The others would do little to loops.
const LOOP_LEVELS: [Levels; 3] = [Levels("-O2", "-O2"), Levels("-O3", "-O3"), Levels("-Os", "-O2")];

pub struct Failure {
    pub description: String,
    /// The names and the texts of the files that the commands start from.
    pub inputs: [(&'static str, String); 2],
    pub commands: Vec<String>,
    levels: Levels,
}

#[derive(Default)]
pub struct Statistics {
    pub kernels: usize,
    /// Those of the loop passes and the vectorisers.
    pub counters: BTreeMap<String, u64>,
}

pub struct Tester {
    bezoar: String,
    /// What `opt -O2 -stats` has counted in the programs of loops.
    loop_statistics: Mutex<Statistics>,
}

impl Tester {
    pub fn new(bezoar: &Path) -> Self {
        Self { bezoar: bezoar.to_string_lossy().into_owned(), loop_statistics: Mutex::default() }
    }

    pub fn into_loop_statistics(self) -> Statistics {
        self.loop_statistics.into_inner().expect("no worker panics")
    }

    pub fn test(&self, program: &Program, target: &Target) -> Result<Option<Failure>> {
        let levels = if program.is_loops { &LOOP_LEVELS[..] } else { &LEVELS };
        let Some(mut failure) = self.first_failure(program, target, levels)? else { return Ok(None) };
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
                self.hold(&mut script, program, target, levels, &expected)
            })
        });
        let Err(error) = outcome else { return Ok(None) };
        Ok(Some(Failure { description: format!("{error:#}"), inputs, commands: script.commands, levels }))
    }

    fn hold(
        &self,
        script: &mut Script,
        program: &Program,
        target: &Target,
        levels: Levels,
        expected: &str,
    ) -> Result<()> {
        let (Levels(optimiser, generator), (cpu, _)) = (levels, target.processor(program.seed));
        let is_counted = program.is_loops && optimiser == "-O2";
        let stats = if is_counted { " -stats" } else { "" };
        let optimise = format!("opt -S --threads=1 {optimiser}{stats} program.ll -o optimised.ll");
        script.run(&self.bezoar, &optimise).with_context(|| format!("opt {optimiser} fails"))?;
        if is_counted {
            self.count(program, &script.messages);
        }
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

    fn count(&self, program: &Program, messages: &str) {
        let mut statistics = self.loop_statistics.lock().expect("no worker panics");
        statistics.kernels += program.part_count();
        for (count, name) in messages.lines().filter_map(|line| line.trim_start().split_once(' ')) {
            if let Ok(count) = count.parse::<u64>()
                && (name.contains("loop-") || name.contains("vector"))
            {
                *statistics.counters.entry(name.into()).or_default() += count;
            }
        }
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
