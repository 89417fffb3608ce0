//! `cargo xtask bench [ROW|PROGRAM]...` times bezoar beside an installed LLVM 22. `docs/performance.md` has the method.

mod bpf;
mod jobs;
mod loops;
mod programs;
mod rows;

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use wait4::Wait4;
use xshell::{Shell, cmd};

use self::jobs::Job;
use self::programs::PROGRAMS;
use self::rows::ROWS;

const MAX_TURNS: usize = 5;
/// A side takes no more turns once it has had this long.
const ENOUGH: Duration = Duration::from_secs(4);

/// The names of the rows and of the programs.
pub fn names() -> Vec<&'static str> {
    row_names().chain(PROGRAMS.iter().map(|program| program.name)).collect()
}

fn row_names() -> impl Iterator<Item = &'static str> {
    ROWS.iter().map(|row| row.name).chain(loops::ROWS.iter().map(|row| row.0))
}

/// Those of the names that are among the words, or else all.
fn chosen(names: impl Iterator<Item = &'static str>, words: &[String]) -> Vec<&'static str> {
    let (named, others): (Vec<_>, Vec<_>) = names.partition(|name| words.iter().any(|word| word == name));
    if named.is_empty() { others } else { named }
}

pub fn run(words: &[String]) -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(crate::ROOT);
    crate::build_release()?;
    shell.create_dir(programs::FOLDER)?;
    let (rows, programs) = (chosen(row_names(), words), chosen(PROGRAMS.iter().map(|program| program.name), words));
    for row in ROWS.iter().filter(|row| rows.contains(&row.name)) {
        let mut results = Vec::new();
        for program in PROGRAMS.iter().filter(|program| programs.contains(&program.name)) {
            if let Some(jobs) = (row.jobs)(&shell, program)? {
                results.push((program.name.into(), compare(&shell, jobs)?));
            }
        }
        print_row(row.name, &results);
    }
    for (name, cpu) in loops::ROWS.iter().filter(|row| rows.contains(&row.0)) {
        let timed = loops::kernels(&shell, cpu)?.into_iter().map(|(kernel, jobs)| Ok((kernel, compare(&shell, jobs)?)));
        print_row(name, &timed.collect::<Result<Vec<_>>>()?);
    }
    Ok(())
}

/// How one program fares in one row. A speed is LLVM's time divided by ours.
struct Comparison {
    speed: f64,
    /// Where our side would use several threads.
    speed_on_one_thread: Option<f64>,
    /// Of memory and code size.
    details: String,
}

fn compare(shell: &Shell, [ours, theirs]: [Job; 2]) -> Result<Comparison> {
    let on_one_thread = jobs::on_one_thread(&ours);
    let jobs: Vec<Job> = [theirs, ours].into_iter().chain(on_one_thread).collect();
    let best = take_turns(shell, &jobs)?;
    let [theirs, ours] = [&best[0], &best[1]];
    let speed = |ours: &Measurement| theirs.time.div_duration_f64(ours.time);
    let mut details = format!("{:5} MiB against {:5}", ours.memory >> 20, theirs.memory >> 20);
    if let (Some(ours), Some(theirs)) = (ours.code_size, theirs.code_size) {
        details += &format!(", code {:.2}x the size", ours / theirs);
    }
    Ok(Comparison { speed: speed(ours), speed_on_one_thread: best.get(2).map(speed), details })
}

fn print_row(name: &str, results: &[(String, Comparison)]) {
    if results.is_empty() {
        return;
    }
    let mean = |speeds: Vec<f64>| (speeds.iter().map(|speed| speed.ln()).sum::<f64>() / speeds.len() as f64).exp();
    print!("{name}: {:.2}x as fast", mean(results.iter().map(|(_, result)| result.speed).collect()));
    match results.iter().map(|(_, result)| result.speed_on_one_thread).collect() {
        Some(speeds) => println!(", {:.2}x on one thread", mean(speeds)),
        None => println!(),
    }
    let width = results.iter().map(|(label, _)| label.len()).fold(8, usize::max);
    for (program, Comparison { speed, details, .. }) in results {
        let label = if results.len() > 1 { program } else { "" };
        println!("  {label:width$} {speed:6.2}x  {details}");
    }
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
fn take_turns(shell: &Shell, jobs: &[Job]) -> Result<Vec<Measurement>> {
    let mut turns: Vec<Vec<Measurement>> = vec![Vec::new(); jobs.len()];
    for _ in 0..MAX_TURNS {
        for (job, turns) in jobs.iter().zip(&mut turns) {
            if turns.iter().map(|turn| turn.time).sum::<Duration>() < ENOUGH {
                turns.push(measure(shell, job)?);
            }
        }
    }
    let best: Vec<_> = turns.into_iter().filter_map(|turns| turns.into_iter().min_by_key(|turn| turn.time)).collect();
    for (job, measured) in jobs.iter().zip(&best) {
        ensure!(measured.result == best[0].result, "`{}` and `{}` disagree", job.join(" "), jobs[0].join(" "));
    }
    Ok(best)
}

fn measure(shell: &Shell, job: &Job) -> Result<Measurement> {
    let mut command = Command::from(shell.cmd(&job[0]).args(&job[1..]));
    let (mut printed, start) = (Vec::new(), Instant::now());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    child.stdout.as_mut().expect("it is piped").read_to_end(&mut printed)?;
    let (end, time) = (child.wait4()?, start.elapsed());
    let code_size = match job.last() {
        Some(object) if job.iter().any(|word| word == "-filetype=obj") => Some(code_size(shell, object)?),
        _ => None,
    };
    Ok(Measurement { time, memory: end.rusage.maxrss, code_size, result: (end.status.code(), printed) })
}

/// Code and constants, in bytes: the first figure under the six headings.
fn code_size(shell: &Shell, object: &str) -> Result<f64> {
    Ok(cmd!(shell, "llvm-size-22 {object}").read()?.split_whitespace().nth(6).unwrap_or_default().parse()?)
}
