//! What a pass is given, and what it gives back.

use std::rc::Rc;

use bezoar_ir::{AttributeKind, Attributes, Body, Context, Error, Function, Global, Module};
use rustc_hash::FxHashSet;

pub use super::bottom_up::Callees;
use crate::analysis::View;
use crate::utility::cfg::Cfg;

/// The few facts about the machine that passes need beyond the data layout.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Whether the C library is there to be called.
    pub has_library: bool,
    /// Whether a `switch` may become a load from a new constant.
    pub has_lookup_tables: bool,
    /// Replaces those of its intrinsics that passes would misunderstand, and says whether there were any.
    pub lower_intrinsics: fn(&mut Module) -> Result<bool, Error>,
    /// Whether a function with the first attributes may hold all the instructions that one with the second may.
    pub has_features_of: fn(&Attributes, &Attributes) -> bool,
    /// The widest vector that a function with these attributes passes in one register.
    pub vector_bits: fn(&Attributes) -> u64,
}

impl Target {
    /// What is safe to say of features without knowing what implies what: the processor is the same, and each is listed.
    pub fn lists_features_of(caller: &Attributes, callee: &Attributes) -> bool {
        let [own, needed] = [caller, callee].map(|side| {
            let list = side.string("target-features").unwrap_or_default();
            list.split(|&byte| byte == b',').filter(|item| !item.is_empty())
        });
        callee.string("target-cpu").is_none_or(|cpu| caller.string("target-cpu") == Some(cpu))
            && needed.into_iter().all(|feature| own.clone().any(|other| other == feature))
    }
}

impl Default for Target {
    fn default() -> Self {
        Self {
            has_library: true,
            has_lookup_tables: true,
            lower_intrinsics: |_| Ok(false),
            has_features_of: Self::lists_features_of,
            vector_bits: |_| 0,
        }
    }
}

/// How much of a body a pass changed. `|` gives the greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Changed {
    #[default]
    Nothing,
    /// Blocks and edges are as they were.
    Instructions,
    ControlFlow,
}

impl Changed {
    pub fn instructions_if(changed: bool) -> Self {
        if changed { Self::Instructions } else { Self::Nothing }
    }

    pub fn control_flow_if(changed: bool) -> Self {
        if changed { Self::ControlFlow } else { Self::Nothing }
    }
}

impl std::ops::BitOr for Changed {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.max(other)
    }
}

impl std::ops::BitOrAssign for Changed {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// What stood between a pass's angle brackets, as in `simplifycfg<no-sink-common-insts;bonus-inst-threshold=2>`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PassOptions(pub(super) Vec<String>);

pub(super) static NO_OPTIONS: PassOptions = PassOptions(Vec::new());

impl PassOptions {
    /// True for `name` and false for `no-name`; the last one counts.
    pub fn flag(&self, name: &str) -> Option<bool> {
        let mention = |option: &&String| option.strip_prefix("no-").unwrap_or(option) == name;
        self.0.iter().rfind(mention).map(|option| option == name)
    }

    /// What follows each `name=`.
    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(move |option| option.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        self.values(name).last()?.parse().ok()
    }
}

/// Totals for `-stats`.
#[derive(Clone, Debug, Default)]
pub struct Counters(pub Vec<(&'static str, u64)>);

impl Counters {
    /// `what` follows the number in the listing, as in "slots promoted".
    pub fn add(&mut self, what: &'static str, amount: usize) {
        match self.0.iter_mut().find(|(other, _)| *other == what) {
            Some((_, total)) => *total += amount as u64,
            None if amount != 0 => self.0.push((what, amount as u64)),
            None => {}
        }
    }
}

/// Something that a pass did or did not do, for a user who asks.
#[derive(Clone, Debug)]
pub struct Remark {
    pub pass: &'static str,
    pub is_missed: bool,
    pub message: Error,
}

/// The function that a pass works on.
///
/// A pass may leave unreachable blocks behind, and must expect them. It may also leave debug records that name removed
/// instructions: the manager restates or blanks those.
pub struct Subject<'a> {
    pub context: &'a Context,
    pub global: Global,
    pub body: &'a mut Body,
    /// The function's attributes and personality. Changes reach the context once its passes are through.
    pub function: Function,
    pub options: &'a PassOptions,
    pub target: &'a Target,
    pub counters: Counters,
    /// The other functions, in a bottom-up walk.
    pub callees: Option<Callees<'a>>,
    /// `None` unless they are asked for.
    pub remarks: Option<Vec<Remark>>,
    /// What the inliner left direct calls of, if it also left indirect ones.
    pub(crate) judged_callees: Option<FxHashSet<Global>>,
    /// How many instructions have been optimised again and again to arrive at this body.
    pub(crate) rework: u64,
    pub(super) cfg: Option<Rc<Cfg>>,
}

impl<'a> Subject<'a> {
    pub fn new(context: &'a Context, global: Global, body: &'a mut Body, target: &'a Target) -> Self {
        let (function, counters) = (context.function(global).clone(), Counters::default());
        let options = &NO_OPTIONS;
        Self {
            context,
            global,
            body,
            function,
            options,
            target,
            counters,
            callees: None,
            remarks: None,
            judged_callees: None,
            rework: 0,
            cfg: None,
        }
    }

    pub(crate) fn view(&self) -> View<'_> {
        View { context: self.context, global: self.global, body: self.body }
    }

    /// The control flow, kept from pass to pass until one reports [`Changed::ControlFlow`].
    pub fn cfg(&mut self) -> Rc<Cfg> {
        self.cfg.get_or_insert_with(|| Rc::new(Cfg::new(self.body))).clone()
    }

    /// For a pass that has changed an edge and will ask for [`Subject::cfg`] again.
    pub fn forget_cfg(&mut self) {
        self.cfg = None;
    }

    /// Whether the function has this attribute.
    pub fn has(&self, kind: AttributeKind) -> bool {
        self.context.function_attributes(self.function.attributes).has(kind)
    }

    pub fn prefers_size(&self) -> bool {
        self.has(AttributeKind::OptSize) || self.has(AttributeKind::MinSize)
    }
}

/// The module that a pass works on. Such a pass returns whether it changed anything.
pub struct ModuleSubject<'a> {
    pub module: &'a mut Module,
    pub options: &'a PassOptions,
    pub target: &'a Target,
    pub counters: Counters,
    /// Names and contents of files for the caller to write.
    pub files: &'a mut Vec<(String, String)>,
    /// `None` unless they are asked for.
    pub remarks: Option<Vec<Remark>>,
    /// Any error ends the run.
    pub errors: Vec<Error>,
}
