//! The cache of a function's analyses.
//!
//! An analysis is computed when it is first asked for. Meanwhile the cache records what it reads: the function, other
//! analyses, or both. After a pass, an analysis is dropped if it read the function and the pass did not preserve it, or
//! if it read an analysis that is dropped. So the dominator tree, which reads only the control-flow graph, lives
//! exactly as long as that graph does. LLVM's analysis manager is similar, but there each analysis states its own
//! dependencies.
//!
//! To add an analysis, implement [`Analysis`] for its result. There is no list to extend.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::rc::Rc;

use bezoar_ir::{Body, Context, Global};
use smallvec::SmallVec;

use super::FunctionRef;

/// The result of analysing one function.
pub trait Analysis: Any {
    /// What an error message calls it.
    const NAME: &str;

    fn compute(inputs: &mut Inputs<'_>) -> Self;

    /// Whether this result is still right for `body`, of which `fresh` has just been computed.
    fn agrees_with(&self, fresh: &Self, body: &Body) -> bool;
}

type AnalysisIds = SmallVec<[TypeId; 2]>;

/// What an analysis is computed from. Whatever it takes from here, it depends on.
pub struct Inputs<'a> {
    analyses: &'a Analyses<'a>,
    body: &'a Body,
    reads_function: bool,
    dependencies: AnalysisIds,
}

impl<'a> Inputs<'a> {
    fn new(analyses: &'a Analyses<'a>, body: &'a Body) -> Self {
        Self { analyses, body, reads_function: false, dependencies: AnalysisIds::new() }
    }

    pub fn function(&mut self) -> FunctionRef<'a> {
        self.reads_function = true;
        FunctionRef { context: self.analyses.context, global: self.analyses.global, body: self.body }
    }

    pub fn get<A: Analysis>(&mut self) -> Rc<A> {
        self.dependencies.push(TypeId::of::<A>());
        self.analyses.get(self.body)
    }
}

/// What a function pass returns: which of the analyses that are now in the cache are still right.
#[must_use]
pub struct PreservedAnalyses {
    is_changed: bool,
    is_preparation: bool,
    preserved: AnalysisIds,
}

impl PreservedAnalyses {
    /// For a pass that did not change the body.
    #[inline]
    pub fn all() -> Self {
        Self { is_changed: false, is_preparation: false, preserved: AnalysisIds::new() }
    }

    #[inline]
    pub fn none() -> Self {
        Self { is_changed: true, is_preparation: false, preserved: AnalysisIds::new() }
    }

    /// Preserves `A`, and with it the analyses that read nothing but `A`.
    #[inline]
    pub fn only<A: Analysis>() -> Self {
        Self::none().and::<A>()
    }

    #[inline]
    pub fn and<A: Analysis>(mut self) -> Self {
        self.preserved.push(TypeId::of::<A>());
        self
    }

    /// These analyses if the pass changed the body, and otherwise all.
    #[inline]
    pub fn if_changed(self, is_changed: bool) -> Self {
        if is_changed { self } else { Self::all() }
    }

    #[inline]
    pub fn is_changed(&self) -> bool {
        self.is_changed
    }

    /// For a pass that has only put the body into the form that it works on.
    #[inline]
    pub fn after_preparation(self) -> Self {
        Self { is_preparation: true, ..self }
    }

    /// Whether the change may have given other passes something to do.
    #[inline]
    pub fn invites_clean_up(&self) -> bool {
        self.is_changed && !self.is_preparation
    }
}

struct Entry {
    id: TypeId,
    name: &'static str,
    result: Rc<dyn Any>,
    reads_function: bool,
    dependencies: AnalysisIds,
    is_current: fn(&Analyses<'_>, &Body) -> bool,
}

/// The analyses of one function that have been computed and are still right.
pub struct Analyses<'a> {
    context: &'a Context,
    global: Global,
    /// Each comes after those that it depends on. There are only a few, so a search is quicker than hashing.
    entries: RefCell<Vec<Entry>>,
}

impl<'a> Analyses<'a> {
    pub fn new(context: &'a Context, global: Global) -> Self {
        Self { context, global, entries: RefCell::default() }
    }

    /// The result is shared, so that a pass can go on reading it while it changes the body.
    pub fn get<A: Analysis>(&self, body: &Body) -> Rc<A> {
        self.cached().unwrap_or_else(|| self.compute(body))
    }

    fn cached<A: Analysis>(&self) -> Option<Rc<A>> {
        let entries = self.entries.borrow();
        entries.iter().find(|entry| entry.id == TypeId::of::<A>())?.result.clone().downcast().ok()
    }

    fn compute<A: Analysis>(&self, body: &Body) -> Rc<A> {
        let mut inputs = Inputs::new(self, body);
        let result = Rc::new(A::compute(&mut inputs));
        self.entries.borrow_mut().push(Entry {
            id: TypeId::of::<A>(),
            name: A::NAME,
            result: result.clone(),
            reads_function: inputs.reads_function,
            dependencies: inputs.dependencies,
            is_current: is_current::<A>,
        });
        result
    }

    /// Drops the analyses that are not preserved, and those that depend on them.
    pub fn invalidate(&mut self, preserved: &PreservedAnalyses) {
        if !preserved.is_changed {
            return;
        }
        let mut dropped = SmallVec::<[TypeId; 8]>::new();
        self.entries.get_mut().retain(|entry| {
            let is_outdated = entry.reads_function && !preserved.preserved.contains(&entry.id);
            let is_dropped = is_outdated || entry.dependencies.iter().any(|id| dropped.contains(id));
            if is_dropped {
                dropped.push(entry.id);
            }
            !is_dropped
        });
    }

    pub fn clear(&mut self) {
        self.entries.get_mut().clear();
    }

    /// Recomputes each cached analysis, and gives the name of the first that is no longer right.
    ///
    /// An analysis is recomputed from the cached ones that it depends on, which have been checked by then.
    pub fn find_stale(&self, body: &Body) -> Option<&'static str> {
        let checks: Vec<_> = self.entries.borrow().iter().map(|entry| (entry.name, entry.is_current)).collect();
        checks.into_iter().find(|(_, is_current)| !is_current(self, body)).map(|(name, _)| name)
    }
}

fn is_current<A: Analysis>(analyses: &Analyses<'_>, body: &Body) -> bool {
    analyses.get::<A>(body).agrees_with(&A::compute(&mut Inputs::new(analyses, body)), body)
}

#[cfg(test)]
mod tests {
    use bezoar_ir::Module;

    use super::*;

    macro_rules! analysis {
        ($name:ident, |$inputs:ident| $value:expr) => {
            struct $name(usize);

            impl Analysis for $name {
                const NAME: &str = stringify!($name);

                fn compute($inputs: &mut Inputs<'_>) -> Self {
                    Self($value)
                }

                fn agrees_with(&self, fresh: &Self, _: &Body) -> bool {
                    self.0 == fresh.0
                }
            }
        };
    }

    analysis!(Blocks, |inputs| inputs.function().body.blocks().count());
    analysis!(Insts, |inputs| inputs.function().body.all_insts().count());
    analysis!(Doubled, |inputs| 2 * inputs.get::<Blocks>().0);
    analysis!(Mixed, |inputs| inputs.get::<Doubled>().0 + inputs.function().body.all_insts().count());

    fn module() -> Module {
        bezoar_text::read(b"define void @f() {\n  %x = add i8 1, 2\n  ret void\n}\n", &Default::default()).unwrap()
    }

    fn names(analyses: &Analyses<'_>) -> String {
        analyses.entries.borrow().iter().map(|entry| entry.name).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn an_analysis_is_computed_once_and_only_when_asked_for() {
        let module = module();
        let (function, body) = module.definitions()[0];
        let analyses = Analyses::new(&module.context, function);
        assert_eq!(names(&analyses), "");
        let first = analyses.get::<Doubled>(body);
        assert_eq!(first.0, 2);
        assert!(Rc::ptr_eq(&first, &analyses.get(body)));
        assert_eq!(names(&analyses), "Blocks Doubled");
    }

    #[test]
    fn an_analysis_is_dropped_with_those_that_depend_on_it() {
        let module = module();
        let (function, body) = module.definitions()[0];
        let survivors = |preserved: PreservedAnalyses| {
            let mut analyses = Analyses::new(&module.context, function);
            assert_eq!([analyses.get::<Mixed>(body).0, analyses.get::<Insts>(body).0], [4, 2]);
            analyses.invalidate(&preserved);
            names(&analyses)
        };
        assert_eq!(survivors(PreservedAnalyses::all()), "Blocks Doubled Mixed Insts");
        assert_eq!(survivors(PreservedAnalyses::none().if_changed(false)), "Blocks Doubled Mixed Insts");
        assert_eq!(survivors(PreservedAnalyses::none()), "");
        assert_eq!(survivors(PreservedAnalyses::only::<Insts>()), "Insts");
        assert_eq!(survivors(PreservedAnalyses::only::<Blocks>()), "Blocks Doubled");
        assert_eq!(survivors(PreservedAnalyses::only::<Blocks>().and::<Mixed>()), "Blocks Doubled Mixed");
        assert_eq!(survivors(PreservedAnalyses::only::<Mixed>().and::<Doubled>()), "");
    }

    #[test]
    fn a_stale_analysis_is_found_until_it_is_invalidated() {
        let module = module();
        let (function, body) = module.definitions()[0];
        let mut body = body.clone();
        let mut analyses = Analyses::new(&module.context, function);
        assert_eq!(analyses.get::<Mixed>(&body).0, 4);
        assert_eq!(analyses.find_stale(&body), None);
        body.remove_inst(body.first_inst(body.entry()).unwrap());
        assert_eq!(analyses.find_stale(&body), Some("Mixed"));
        analyses.invalidate(&PreservedAnalyses::only::<Blocks>());
        assert_eq!(analyses.get::<Mixed>(&body).0, 3);
        assert_eq!(analyses.find_stale(&body), None);
    }
}
