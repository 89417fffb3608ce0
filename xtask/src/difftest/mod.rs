//! `cargo xtask difftest` holds every level and every target that can be run against the checked interpreter.

pub mod bpf;
mod dialect;
mod generate;
mod script;
mod targets;
mod trial;

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;

use self::generate::Program;
use self::targets::{TARGETS, Target};
use self::trial::{Failure, Statistics, Tester};

#[derive(clap::Args)]
pub struct Options {
    /// The seed of the first program; the others count up from it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Start no new program after so long
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    /// Try so many seeds, however long it takes
    #[arg(long, conflicts_with = "seconds")]
    count: Option<u64>,
    /// Generate only loop kernels, and count what the loop passes do to them
    #[arg(long)]
    loops: bool,
    /// How many programs are tried at once [default: one for each core]
    #[arg(long)]
    jobs: Option<NonZero<usize>>,
    /// Only this target; may be repeated
    #[arg(long = "target", value_name = "TARGET", value_parser = PossibleValuesParser::new(TARGETS.iter().map(|it| it.name)))]
    targets: Vec<String>,
    /// The binary to test [default: build the release one]
    #[arg(long, value_name = "PATH")]
    bezoar: Option<PathBuf>,
    /// Where failures are saved [default: target/difftest]
    #[arg(long, value_name = "FOLDER")]
    failures: Option<PathBuf>,
}

/// What has been seen of one target.
struct Tally {
    target: &'static Target,
    /// Why it cannot be run here.
    obstacle: Option<String>,
    passed: u64,
    failed: u64,
}

struct Campaign<'a> {
    options: &'a Options,
    tester: Tester,
    start: Instant,
    seeds_taken: AtomicU64,
    tallies: Mutex<Vec<Tally>>,
}

pub fn run(options: &Options) -> Result<()> {
    let bezoar = options.bezoar.clone().map_or_else(crate::build_release, Ok)?;
    let bezoar = bezoar.canonicalize().with_context(|| format!("cannot find `{}`", bezoar.display()))?;
    let is_chosen = |target: &&Target| options.targets.is_empty() || options.targets.iter().any(|it| it == target.name);
    let tally = |target: &'static Target| Tally { target, obstacle: target.obstacle(), passed: 0, failed: 0 };
    let tallies: Vec<Tally> = TARGETS.iter().filter(is_chosen).map(tally).collect();
    let runnable: Vec<&Target> = tallies.iter().filter(|it| it.obstacle.is_none()).map(|it| it.target).collect();
    let campaign = Campaign {
        options,
        tester: Tester::new(&bezoar),
        start: Instant::now(),
        seeds_taken: AtomicU64::new(0),
        tallies: Mutex::new(tallies),
    };
    let jobs = options.jobs.map_or_else(std::thread::available_parallelism, Ok)?;
    if !runnable.is_empty() {
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..jobs.get()).map(|_| scope.spawn(|| campaign.work(&runnable))).collect();
            workers.into_iter().try_for_each(|worker| worker.join().expect("the generator does not panic"))
        })?;
    }
    campaign.sum_up()
}

impl Campaign<'_> {
    fn next_seed(&self) -> Option<u64> {
        let take = |taken: u64| match self.options.count {
            Some(count) if taken >= count => None,
            None if self.start.elapsed().as_secs() >= self.options.seconds => None,
            _ => Some(taken + 1),
        };
        let taken = self.seeds_taken.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).ok()?;
        Some(self.options.seed.wrapping_add(taken))
    }

    fn work(&self, targets: &[&Target]) -> Result<()> {
        while let Some(seed) = self.next_seed() {
            let program = if self.options.loops { Program::generate_loops(seed) } else { Program::generate(seed) };
            for &target in targets.iter().filter(|target| program.dialect <= target.dialect) {
                let failure = self.tester.test(&program, target)?;
                let mut tallies = self.tallies.lock().expect("no worker panics");
                let tally = tallies.iter_mut().find(|it| it.target.name == target.name).expect("it was chosen");
                match failure {
                    None => tally.passed += 1,
                    Some(failure) => {
                        tally.failed += 1;
                        self.report(seed, target, &failure)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn report(&self, seed: u64, target: &Target, failure: &Failure) -> Result<()> {
        let all = self.options.failures.clone().unwrap_or_else(|| Path::new(crate::ROOT).join("target/difftest"));
        let folder = all.join(format!("{seed}-{}", target.name));
        fs::create_dir_all(&folder).with_context(|| format!("cannot make `{}`", folder.display()))?;
        failure.inputs.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
        let enter = shlex::try_join(["cd", &folder.canonicalize()?.to_string_lossy()])?;
        let script = format!("{enter}\n{}\n", failure.commands.join("\n"));
        fs::write(folder.join("repeat.sh"), &script)?;
        println!("seed {seed}, {}: {}", target.name, failure.description);
        script.lines().for_each(|line| println!("  $ {line}"));
        Ok(())
    }

    fn sum_up(self) -> Result<()> {
        let tallies = self.tallies.into_inner().expect("no worker panics");
        println!("{} seeds from {} on", self.seeds_taken.into_inner(), self.options.seed);
        for Tally { target, obstacle, passed, failed } in &tallies {
            match obstacle {
                Some(obstacle) => println!("{}: not run, as {obstacle}", target.name),
                None => println!("{}: {passed} passed, {failed} failed", target.name),
            }
        }
        if self.options.loops {
            let Statistics { kernels, counters } = self.tester.into_loop_statistics();
            println!("in {kernels} kernels at -O2:");
            counters.iter().for_each(|(name, count)| println!("{count:9} {name}"));
        }
        ensure!(tallies.iter().all(|tally| tally.failed == 0), "some programs failed");
        ensure!(tallies.iter().any(|tally| tally.passed > 0), "no program was run");
        Ok(())
    }
}
