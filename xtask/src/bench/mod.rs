//! `cargo xtask bench [ROW|PROGRAM]...` times bezoar beside an installed LLVM 22. `docs/performance.md` has the method.

mod bpf;
mod programs;
mod rows;

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use wait4::Wait4;
use xshell::{Shell, cmd};

use self::programs::PROGRAMS;
use self::rows::{Job, ROWS};

const MAX_TURNS: usize = 5;
/// A side takes no more turns once it has had this long.
const ENOUGH: Duration = Duration::from_secs(4);

/// The names of the rows and of the programs.
pub fn names() -> Vec<&'static str> {
    ROWS.iter().map(|row| row.name).chain(PROGRAMS.iter().map(|program| program.name)).collect()
}

/// The items that are named, or else all.
fn chosen<'a, T>(items: &'a [T], name: fn(&T) -> &str, words: &[String]) -> Vec<&'a T> {
    let named: Vec<&T> = items.iter().filter(|item| words.iter().any(|word| word == name(item))).collect();
    if named.is_empty() { items.iter().collect() } else { named }
}

pub fn run(words: &[String]) -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(crate::ROOT);
    crate::build_release()?;
    shell.create_dir(programs::FOLDER)?;
    for row in chosen(ROWS, |row| row.name, words) {
        let (mut logarithms, mut details) = (Vec::new(), Vec::new());
        for program in chosen(PROGRAMS, |program| program.name, words) {
            let Some(jobs) = (row.jobs)(&shell, program)? else { continue };
            let [ours, theirs] = take_turns(&shell, &jobs)?;
            let speed = theirs.time.div_duration_f64(ours.time);
            logarithms.push(speed.ln());
            let size = ours
                .code_size
                .zip(theirs.code_size)
                .map(|(ours, theirs)| format!(", code {:.2}x the size", ours / theirs));
            let (ours, theirs, size) = (ours.memory >> 20, theirs.memory >> 20, size.unwrap_or_default());
            details.push((program.name, format!("{speed:6.2}x  {ours:5} MiB against {theirs:5}{size}")));
        }
        let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
        match &details[..] {
            [] => {}
            [(_, detail)] => println!("{}: {detail}", row.name),
            _ => {
                println!("{}: {mean:.2}x as fast", row.name);
                details.iter().for_each(|(program, detail)| println!("  {program:8} {detail}"));
            }
        }
    }
    Ok(())
}

#[derive(Clone, Default)]
struct Measurement {
    time: Duration,
    /// The peak, in bytes.
    memory: u64,
    /// Where the job writes an object.
    code_size: Option<f64>,
    /// The exit status, and what was printed.
    result: (Option<i32>, Vec<u8>),
}

/// The best turn of each side.
fn take_turns(shell: &Shell, jobs: &[Job; 2]) -> Result<[Measurement; 2]> {
    let mut turns: [Vec<Measurement>; 2] = Default::default();
    for side in (0..2 * MAX_TURNS).map(|turn| turn % 2) {
        if turns[side].iter().map(|turn| turn.time).sum::<Duration>() < ENOUGH {
            turns[side].push(measure(shell, &jobs[side])?);
        }
    }
    let best = turns.map(|turns| turns.into_iter().min_by_key(|turn| turn.time).unwrap_or_default());
    ensure!(best[0].result == best[1].result, "`{}` and `{}` disagree", jobs[0].join(" "), jobs[1].join(" "));
    Ok(best)
}

fn measure(shell: &Shell, job: &Job) -> Result<Measurement> {
    let mut command = Command::from(shell.cmd(&job[0]).args(&job[1..]));
    let (mut printed, start) = (Vec::new(), Instant::now());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    child.stdout.as_mut().expect("it is piped").read_to_end(&mut printed)?;
    let (end, time) = (child.wait4()?, start.elapsed());
    let object = job.last().filter(|_| job.iter().any(|word| word == "-filetype=obj"));
    let code_size = object.map(|object| code_size(shell, object)).transpose()?;
    Ok(Measurement { time, memory: end.rusage.maxrss, code_size, result: (end.status.code(), printed) })
}

/// Code and constants, in bytes: the first figure under the six headings.
fn code_size(shell: &Shell, object: &str) -> Result<f64> {
    Ok(cmd!(shell, "llvm-size-22 {object}").read()?.split_whitespace().nth(6).unwrap_or_default().parse()?)
}
