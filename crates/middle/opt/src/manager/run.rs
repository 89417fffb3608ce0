//! Running a pipeline's stages.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use bezoar_ir::{AttributeKind, Body, Error, Function, Global, Module};
use rayon::prelude::*;

use super::bottom_up::CallGraph;
use super::parse::{Stage, Step};
use super::registry::{FunctionPass, Work};
use super::*;
use crate::pass::inline;
use crate::utility::{clone, debug, names};

/// How often a function goes through the passes of a bottom-up walk, if they keep making indirect calls direct.
pub(super) const MAX_VISITS: usize = 4;

#[derive(Clone, Copy, Default)]
pub struct Settings<'a> {
    pub target: Target,
    pub observer: Option<&'a dyn Observer>,
    /// Whether to verify what each pass has changed.
    pub verify_each: bool,
    /// Whether to fill in [`Report::passes`].
    pub measure: bool,
    /// Whether to fill in [`Report::remarks`].
    pub remarks: bool,
}

type Outcome<T = ()> = Result<T, Vec<Error>>;

impl Pipeline {
    /// Runs the passes on a valid module. After an error the module is only good for dropping.
    pub fn run(&self, module: &mut Module, settings: &Settings<'_>) -> Outcome<Report> {
        let runner = Runner { settings, report: Mutex::default() };
        let mut files = Vec::new();
        for stage in &self.stages {
            match stage {
                Stage::Module(step) => runner.module_pass(module, step, &mut files)?,
                Stage::Functions(steps) => {
                    let functions: Vec<Global> = module.definitions().iter().map(|&(function, _)| function).collect();
                    runner.wave(module, &functions, steps, None)?;
                }
                Stage::BottomUp(steps) => runner.bottom_up(module, steps)?,
            }
        }
        Ok(Report { files, ..runner.report.into_inner().unwrap_or_else(PoisonError::into_inner) })
    }
}

/// What passes have made of a function, apart from its body.
pub(super) struct Finished {
    pub function: Function,
    pub rework: u64,
    /// The functions that the body names, if it changed in a bottom-up walk.
    pub mentions: Option<Vec<Global>>,
    remarks: Vec<Remark>,
}

struct Runner<'a> {
    settings: &'a Settings<'a>,
    report: Mutex<Report>,
}

impl Runner<'_> {
    fn report(&self) -> MutexGuard<'_, Report> {
        self.report.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, step: &Step, start: Option<Instant>, changed: bool, counters: &Counters) {
        if let Some(time) = start.map(|start| start.elapsed()) {
            self.report().note(step.pass.name, time, changed, counters);
        }
    }

    fn module_pass(&self, module: &mut Module, step: &Step, files: &mut Vec<(String, String)>) -> Outcome {
        let (Settings { target, observer, .. }, pass) = (self.settings, step.pass);
        let Work::Module(run) = pass.work else { unreachable!("a module stage holds a module pass") };
        if !pass.is_required && observer.is_some_and(|it| !it.should_run(pass.name, &module.context, None)) {
            return Ok(());
        }
        let ((counters, errors), remarks) = (Default::default(), self.settings.remarks.then(Vec::new));
        let mut subject = ModuleSubject { module, options: &step.options, target, counters, files, remarks, errors };
        let start = self.settings.measure.then(Instant::now);
        let changed = run(&mut subject);
        self.note(step, start, changed, &subject.counters);
        if !subject.errors.is_empty() {
            return Err(subject.errors);
        }
        self.report().remarks.extend(subject.remarks.into_iter().flatten());
        if changed {
            module.map_bodies(|context, _, body| debug::repair_records(context, body));
        }
        if changed && observer.is_some_and(Observer::wants_lasting_names) {
            module.map_bodies(|_, _, body| names::settle(body));
        }
        if changed && self.settings.verify_each {
            blame(step, bezoar_ir::verify(module))?;
        }
        observer.map_or(Ok(()), |it| it.after_module_pass(pass.name, module, changed)).map_err(|error| vec![error])
    }

    fn bottom_up(&self, module: &mut Module, steps: &[Step]) -> Outcome {
        if steps.is_empty() {
            return Ok(());
        }
        let mut graph = CallGraph::new(module);
        for mut wave in graph.waves(module) {
            wave.retain(|&function| module.bodies[function].is_some());
            let finished = self.wave(module, &wave, steps, Some(&graph))?;
            graph.update(module, &wave, finished);
        }
        graph.finish(module);
        Ok(())
    }

    /// Takes `functions` through `steps` side by side. Their bodies are out of the module meanwhile.
    fn wave(
        &self,
        module: &mut Module,
        functions: &[Global],
        steps: &[Step],
        graph: Option<&CallGraph>,
    ) -> Outcome<Vec<Finished>> {
        let take = |&function: &Global| (function, module.bodies[function].take().expect("the function is defined"));
        let mut jobs: Vec<(Global, Body)> = functions.iter().map(take).collect();
        let work = |(function, body): &mut (Global, Body)| {
            let mut subject = Subject::new(&module.context, *function, body, &self.settings.target);
            subject.callees = graph.map(|graph| graph.callees(&module.bodies));
            subject.remarks = self.settings.remarks.then(Vec::new);
            self.function_passes(subject, steps)
        };
        let mut finished: Vec<Finished> = if jobs.len() == 1 || self.settings.observer.is_some_and(Observer::is_ordered)
        {
            jobs.iter_mut().map(work).collect::<Outcome<_>>()?
        } else {
            jobs.par_iter_mut().with_max_len(8).map(work).collect::<Vec<_>>().into_iter().collect::<Outcome<_>>()?
        };
        for ((function, body), finished) in jobs.into_iter().zip(&mut finished) {
            if !finished.remarks.is_empty() {
                self.report().remarks.append(&mut finished.remarks);
            }
            module.context.globals[function].kind = bezoar_ir::GlobalKind::Function(finished.function.clone());
            module.bodies[function] = Some(body);
        }
        Ok(finished)
    }

    fn function_passes<'a>(&self, mut subject: Subject<'a>, steps: &'a [Step]) -> Outcome<Finished> {
        let mut changed = false;
        for _ in 0..MAX_VISITS {
            changed |= self.visit(&mut subject, steps)?;
            if !inline::has_new_callee(&mut subject) {
                break;
            }
        }
        let mut mentions = None;
        if changed {
            debug::repair_records(subject.context, subject.body);
            clone::compact(subject.body);
            mentions = subject.callees.map(|_| CallGraph::mentions(subject.context, subject.body));
        }
        let remarks = subject.remarks.unwrap_or_default();
        Ok(Finished { function: subject.function, rework: subject.rework, mentions, remarks })
    }

    /// Runs each step once, and says whether any changed the function.
    fn visit<'a>(&self, subject: &mut Subject<'a>, steps: &'a [Step]) -> Outcome<bool> {
        let is_left_alone = subject.has(AttributeKind::OptNone) || subject.has(AttributeKind::Naked);
        // The passes that found nothing to do in the body as it now is.
        let mut idle: Vec<&Step> = Vec::new();
        let mut ever_changed = false;
        for step in steps.iter().filter(|step| step.pass.is_required || !is_left_alone) {
            let (Work::Function(run) | Work::BottomUp(run)) = step.pass.work else { continue };
            let repeats = |other: &&Step| std::ptr::eq(other.pass, step.pass) && other.options == step.options;
            if self.settings.observer.is_none() && idle.iter().any(repeats) {
                continue;
            }
            subject.options = &step.options;
            if self.watched_pass(subject, step, run)? {
                idle.clear();
                ever_changed = true;
            } else {
                idle.push(step);
            }
        }
        Ok(ever_changed)
    }

    fn watched_pass(&self, subject: &mut Subject<'_>, step: &Step, run: FunctionPass) -> Outcome<bool> {
        let (context, function, pass) = (subject.context, subject.global, step.pass.name);
        let Some(observer) = self.settings.observer else { return self.pass(subject, step, run) };
        if !step.pass.is_required && !observer.should_run(pass, context, Some(function)) {
            return Ok(false);
        }
        let before = observer.wants_before().then(|| subject.body.clone());
        let changed = self.pass(subject, step, run)?;
        debug::repair_records(context, subject.body);
        if changed && observer.wants_lasting_names() {
            names::settle(subject.body);
        }
        let (before, after) = (before.as_ref(), &*subject.body);
        let is_interprocedural = matches!(step.pass.work, Work::BottomUp(_));
        let step = FunctionStep { pass, context, function, before, after, changed, is_interprocedural };
        observer.after_function_pass(&step).map_err(|error| vec![error])?;
        Ok(changed)
    }

    fn pass(&self, subject: &mut Subject<'_>, step: &Step, run: FunctionPass) -> Outcome<bool> {
        let start = self.settings.measure.then(Instant::now);
        let changed = run(subject);
        self.note(step, start, changed != Changed::Nothing, &subject.counters);
        subject.counters.0.clear();
        if changed == Changed::ControlFlow {
            subject.forget_cfg();
        }
        if changed != Changed::Nothing && self.settings.verify_each {
            blame(step, bezoar_ir::verify_body(subject.context, subject.global, &subject.function, subject.body))
                .map_err(|errors| errors.into_iter().map(|error| in_function(subject, error)).collect::<Vec<_>>())?;
        }
        Ok(changed != Changed::Nothing)
    }
}

fn in_function(subject: &Subject<'_>, error: Error) -> Error {
    let data = &subject.context.globals[subject.global];
    error.with_note(data.position, format!("while optimising {}", data.display_name()))
}

fn blame(step: &Step, errors: Vec<Error>) -> Outcome {
    let help = || format!("the input was valid, so this is a bug in bezoar's `{}` pass", step.pass.name);
    if errors.is_empty() { Ok(()) } else { Err(errors.into_iter().map(|error| error.with_help(help())).collect()) }
}
