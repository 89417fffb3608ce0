//! Runs a pipeline. A pass that panics, or that fails the checks of `-verify-each`, causes an internal error.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use bezoar_ir::{AttachmentKind, AttributeKind, Body, Error, Function, Global, GlobalKind, Module, Result, Stage};
use bezoar_target::Target;
use rayon::prelude::*;

use super::observer::{FunctionStep, Observer, Report};
use super::pipeline::{Group, MAX_VISITS, Pipeline, Step};
use super::registry::{FunctionPass, Work};
use crate::analysis::PreservedAnalyses;
use crate::call_graph::{CallGraph, FunctionUpdate};
use crate::context::{Counters, ModulePassContext, PassContext};
use crate::pass::{coroutines, inline, verify};
use crate::remarks::{Remark, Remarks};
use crate::utility::{clone, debug, names};

#[derive(Clone, Default)]
pub struct Settings<'a> {
    pub target: Target,
    pub observer: Option<&'a dyn Observer>,
    /// Whether to verify, after each pass, the IR and the analyses that the pass claims to preserve.
    pub verify_each: bool,
    /// Whether to fill in [`Report::passes`].
    pub measure: bool,
    /// Whether [`Report::remarks`] gets more than warnings.
    pub remarks: bool,
}

impl Pipeline {
    /// Runs the passes on a valid module. After an error the module is only good for dropping.
    pub fn run(&self, module: &mut Module, settings: &Settings<'_>) -> Result<Report, Vec<Error>> {
        let has_tags = |body: &Body| {
            body.may_have_attachment(|it| matches!(it.kind, AttachmentKind::TBAA | AttachmentKind::TBAA_STRUCT))
        };
        let has_type_tags =
            module.context.globals.in_order().iter().any(|&it| module.bodies[it].as_ref().is_some_and(has_tags));
        let runner = Runner { settings, has_type_tags, report: Mutex::default() };
        let mut files = Vec::new();
        let has_coroutines = coroutines::occur_in(module);
        let applies = |step: &Step| has_coroutines || !step.needs_coroutines;
        let applicable = |steps: &[Step]| steps.iter().filter(|step| applies(step)).cloned().collect::<Vec<_>>();
        for group in &self.groups {
            match group {
                Group::Module(step) if applies(step) => runner.module_pass(module, step, &mut files)?,
                Group::Module(_) => {}
                Group::Functions(steps) => runner.all_functions(module, &applicable(steps)).map_err(|it| vec![it])?,
                Group::BottomUp(steps) => runner.bottom_up(module, &applicable(steps)).map_err(|it| vec![it])?,
            }
        }
        Ok(Report { files, ..runner.report.into_inner().unwrap_or_else(PoisonError::into_inner) })
    }
}

/// What passes have made of a function, apart from its body.
struct Finished {
    properties: Function,
    update: FunctionUpdate,
    remarks: Vec<Remark>,
}

struct Runner<'a> {
    settings: &'a Settings<'a>,
    has_type_tags: bool,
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

    fn module_context<'m>(
        &'m self,
        module: &'m mut Module,
        step: &'m Step,
        files: &'m mut Vec<(String, String)>,
    ) -> ModulePassContext<'m> {
        ModulePassContext {
            module,
            options: &step.options,
            target: &self.settings.target,
            counters: Counters::default(),
            files,
            remarks: Remarks::new(self.settings.remarks),
            errors: Vec::new(),
        }
    }

    fn module_pass(
        &self,
        module: &mut Module,
        step: &Step,
        files: &mut Vec<(String, String)>,
    ) -> Result<(), Vec<Error>> {
        let observer = self.settings.observer;
        let name = step.pass.name;
        let Work::Module(run) = step.pass.work else { unreachable!("a module group holds a module pass") };
        if !step.pass.is_required && observer.is_some_and(|it| !it.should_run(name, &module.context, None)) {
            return Ok(());
        }
        let mut pass = self.module_context(module, step, files);
        let start = self.settings.measure.then(Instant::now);
        let changed = Stage::on_module(name).guard(|| run(&mut pass)).map_err(|error| vec![error])?;
        self.note(step, start, changed, &pass.counters);
        if !pass.errors.is_empty() {
            return Err(pass.errors);
        }
        self.report().remarks.extend(pass.remarks.list);
        self.after_module_pass(module, name, changed).map_err(|error| vec![error])
    }

    fn after_module_pass(&self, module: &mut Module, name: &'static str, changed: bool) -> Result<()> {
        let observer = self.settings.observer;
        if changed {
            let wants_names = observer.is_some_and(Observer::wants_lasting_names);
            let tidied = module.map_bodies(|context, function, body| {
                Stage::on_function(name, context, function).guard(|| {
                    debug::repair_records(context, body);
                    if wants_names {
                        names::settle(body);
                    }
                })
            });
            tidied.into_iter().collect::<Result<()>>()?;
        }
        if changed && self.settings.verify_each {
            verify::module_after(name, module)?;
        }
        observer.map_or(Ok(()), |it| it.after_module_pass(name, module, changed))
    }

    fn all_functions(&self, module: &mut Module, steps: &[Step]) -> Result<()> {
        if steps.is_empty() {
            return Ok(());
        }
        let functions: Vec<Global> = module.definitions().iter().map(|&(function, _)| function).collect();
        self.wave(module, &functions, steps, None)?;
        Ok(())
    }

    fn bottom_up(&self, module: &mut Module, steps: &[Step]) -> Result<()> {
        if steps.is_empty() {
            return Ok(());
        }
        Stage::on_module("cgscc").guard(|| {
            let mut graph = CallGraph::new(module);
            let waves = graph.waves(module);
            for wave in &waves {
                self.bottom_up_wave(module, wave.clone(), steps, &mut graph)?;
            }
            // Some functions have left calls to a caller that then did not take them in.
            for mut wave in waves {
                wave.retain(|&function| graph.callees(&module.bodies).has_postponed_calls(function));
                self.bottom_up_wave(module, wave, steps, &mut graph)?;
            }
            graph.remove_dropped(module);
            Ok(())
        })?
    }

    fn bottom_up_wave(
        &self,
        module: &mut Module,
        mut wave: Vec<Global>,
        steps: &[Step],
        graph: &mut CallGraph,
    ) -> Result<()> {
        while !wave.is_empty() {
            wave.retain(|&function| module.bodies[function].is_some());
            let updates = self.wave(module, &wave, steps, Some(graph))?;
            graph.update(module, &wave, updates);
            wave = self.split(module, &wave, steps, graph)?;
        }
        Ok(())
    }

    /// Runs the splitting pass among `steps` on a wave, and returns the functions that have to go through them again.
    fn split(
        &self,
        module: &mut Module,
        wave: &[Global],
        steps: &[Step],
        graph: &mut CallGraph,
    ) -> Result<Vec<Global>> {
        let found = steps.iter().find_map(|step| match step.pass.work {
            Work::Splitting(run) => Some((step, run)),
            _ => None,
        });
        let Some((step, run)) = found else { return Ok(Vec::new()) };
        let mut files = Vec::new();
        let mut pass = self.module_context(module, step, &mut files);
        let start = self.settings.measure.then(Instant::now);
        let changed = Stage::on_module(step.pass.name).guard(|| run(&mut pass, wave))?;
        self.note(step, start, !changed.is_empty(), &pass.counters);
        if let Some(error) = pass.errors.into_iter().next() {
            return Err(error);
        }
        graph.update_after_split(module, &changed);
        // This takes a walk over the whole module, so it is only done for those who look.
        if !changed.is_empty() && (self.settings.observer.is_some() || self.settings.verify_each) {
            graph.remove_dropped(module);
            self.after_module_pass(module, step.pass.name, true)?;
        }
        Ok(changed)
    }

    /// Takes `functions` through `steps` in parallel. Their bodies are out of the module meanwhile.
    fn wave(
        &self,
        module: &mut Module,
        functions: &[Global],
        steps: &[Step],
        graph: Option<&CallGraph>,
    ) -> Result<Vec<FunctionUpdate>> {
        let take = |&function: &Global| (function, module.bodies[function].take().expect("the function is defined"));
        let mut jobs: Vec<(Global, Body)> = functions.iter().map(take).collect();
        let work = |(function, body): &mut (Global, Body)| {
            let mut pass = PassContext::new(&module.context, *function, body, &self.settings.target);
            pass.callees = graph.map(|graph| graph.callees(&module.bodies));
            pass.module_has_type_tags = self.has_type_tags;
            pass.remarks = Remarks::new(self.settings.remarks);
            // This guard is for the work between and after the passes. Each pass has one of its own.
            Stage::on_function("function", &module.context, *function).guard(|| self.function_passes(pass, steps))?
        };
        let is_serial = jobs.len() == 1 || self.settings.observer.is_some_and(Observer::is_ordered);
        let finished: Vec<Finished> = if is_serial {
            jobs.iter_mut().map(work).collect::<Result<_>>()?
        } else {
            // Collecting all the results first makes the error that is reported independent of timing.
            jobs.par_iter_mut().with_max_len(8).map(work).collect::<Vec<_>>().into_iter().collect::<Result<_>>()?
        };
        let mut updates = Vec::with_capacity(finished.len());
        for ((function, body), Finished { properties, update, remarks }) in jobs.into_iter().zip(finished) {
            if !remarks.is_empty() {
                self.report().remarks.extend(remarks);
            }
            module.context.globals[function].kind = GlobalKind::Function(properties);
            module.bodies[function] = Some(body);
            updates.push(update);
        }
        Ok(updates)
    }

    fn function_passes<'a>(&self, mut pass: PassContext<'a>, steps: &'a [Step]) -> Result<Finished> {
        let mut changed = false;
        for _ in 0..MAX_VISITS {
            changed |= self.visit(&mut pass, steps)?;
            if !inline::has_devirtualised_call(&mut pass) {
                break;
            }
        }
        let mut references = None;
        if changed {
            debug::repair_records(pass.context, pass.body);
            clone::compact(pass.body);
            references = pass.callees.map(|_| CallGraph::references(pass.context, pass.body));
        }
        let PassContext { reoptimised_insts, has_postponed_calls, .. } = pass;
        let update = FunctionUpdate { reoptimised_insts, has_postponed_calls, references };
        Ok(Finished { properties: pass.properties, update, remarks: pass.remarks.list })
    }

    /// Runs each step once, and says whether any changed the function.
    fn visit<'a>(&self, pass: &mut PassContext<'a>, steps: &'a [Step]) -> Result<bool> {
        let is_left_alone = pass.has_attribute(AttributeKind::OptNone) || pass.has_attribute(AttributeKind::Naked);
        // The passes that have nothing to do in the body as it now is.
        let mut idle: Vec<&Step> = Vec::new();
        // The numbers of the steps whose changes may need cleaning up.
        let mut changes: Vec<usize> = Vec::new();
        let mut ever_changed = false;
        for step in steps.iter().filter(|step| step.pass.is_required || !is_left_alone) {
            let (Work::Function(run) | Work::BottomUp(run)) = step.pass.work else { continue };
            if step.needs_change_by.as_ref().is_some_and(|range| !changes.iter().any(|it| range.contains(it))) {
                continue;
            }
            let repeats = |other: &&Step| std::ptr::eq(other.pass, step.pass) && other.options == step.options;
            if self.settings.observer.is_none() && idle.iter().any(repeats) {
                continue;
            }
            (pass.options, pass.is_for_size) = (&step.options, step.is_for_size);
            let outcome = self.observed_pass(pass, step, run)?;
            let changed = outcome.is_changed();
            if changed {
                idle.clear();
                ever_changed = true;
            }
            if outcome.invites_clean_up() {
                changes.push(step.number);
            }
            if !changed || step.pass.reaches_fixed_point {
                idle.push(step);
            }
        }
        Ok(ever_changed)
    }

    fn observed_pass(&self, pass: &mut PassContext<'_>, step: &Step, run: FunctionPass) -> Result<PreservedAnalyses> {
        let Some(observer) = self.settings.observer else { return self.function_pass(pass, step, run) };
        if !step.pass.is_required && !observer.should_run(step.pass.name, pass.context, Some(pass.global)) {
            return Ok(PreservedAnalyses::all());
        }
        let before = observer.wants_before().then(|| pass.body.clone());
        let outcome = self.function_pass(pass, step, run)?;
        let changed = outcome.is_changed();
        debug::repair_records(pass.context, pass.body);
        if changed && observer.wants_lasting_names() {
            names::settle(pass.body);
        }
        observer.after_function_pass(&FunctionStep {
            pass: step.pass.name,
            context: pass.context,
            function: pass.global,
            before: before.as_ref(),
            after: pass.body,
            changed,
            is_interprocedural: matches!(step.pass.work, Work::BottomUp(_)),
        })?;
        Ok(outcome)
    }

    fn function_pass(&self, pass: &mut PassContext<'_>, step: &Step, run: FunctionPass) -> Result<PreservedAnalyses> {
        let stage = Stage::on_function(step.pass.name, pass.context, pass.global);
        let start = self.settings.measure.then(Instant::now);
        let preserved = stage.guard(|| run(pass))?;
        let changed = preserved.is_changed();
        self.note(step, start, changed, &pass.counters);
        pass.counters.0.clear();
        pass.analyses.invalidate(&preserved);
        if self.settings.verify_each {
            verify::function_after(stage, pass, changed)?;
        }
        Ok(preserved)
    }
}
