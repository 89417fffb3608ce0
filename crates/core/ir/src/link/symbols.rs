//! Symbol resolution: which definition of a name, and which comdat, prevails.

use rustc_hash::FxHashSet;

use super::import::{Importer, variants};
use crate::*;

/// From the weakest claim to a name to the strongest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    WeakReference,
    Reference,
    Copy,
    Discardable,
    Weak,
    /// The larger wins.
    Common(u64),
    Strong,
}

fn strength(context: &Context, data: &GlobalData) -> Strength {
    match data.linkage {
        Linkage::ExternWeak => Strength::WeakReference,
        _ if data.is_declaration() => Strength::Reference,
        Linkage::AvailableExternally => Strength::Copy,
        Linkage::LinkOnce | Linkage::LinkOnceOdr => Strength::Discardable,
        Linkage::Weak | Linkage::WeakOdr => Strength::Weak,
        Linkage::Common => Strength::Common(context.alloc_size(data.ty)),
        _ => Strength::Strong,
    }
}

fn conflict(problem: &str, old: &GlobalData, new: &GlobalData) -> Error {
    Error::new(new.position, format!("{} {problem}", new.display_name()))
        .with_note(old.position, "the other one is here")
}

/// Whether `new` takes the place of `old`.
pub(super) fn replaces(contexts: [&Context; 2], old: &GlobalData, new: &GlobalData) -> Result<bool> {
    let strengths = [strength(contexts[0], old), strength(contexts[1], new)];
    match (old.linkage == Linkage::Appending, new.linkage == Linkage::Appending) {
        _ if old.address_space != new.address_space => Err(conflict("is in two address spaces", old, new)),
        _ if old.thread_local.is_some() != new.thread_local.is_some() => {
            Err(conflict("is thread-local in only one module", old, new))
        }
        (true, true) => Ok(true),
        _ if strengths == [Strength::Strong, Strength::Strong] => Err(conflict("is defined twice", old, new)),
        _ => Ok(strengths[1] > strengths[0]),
    }
}

/// Whether the later module's comdat `new` takes the place of `old`; `None` if both stay.
pub(super) fn comdat_replaces(contexts: [&Context; 2], old: &ComdatData, new: &ComdatData) -> Result<Option<bool>> {
    use ComdatSelection::*;
    let leaders = contexts.map(|context| {
        context
            .globals
            .find(&new.name)
            .map(|global| (context.alloc_size(context.globals[global].ty), context.globals[global].position))
    });
    let [first, second] = leaders.map(Option::unwrap_or_default);
    let refusal = |problem| {
        Error::new(second.1, format!("the comdats `{}` differ in {problem}", new.name.escape_ascii()))
            .with_note(first.1, "the other one is here")
    };
    match (old.selection, new.selection) {
        (Any, Any) => Ok(Some(false)),
        (Any | Largest, Any | Largest) => Ok(Some(second.0 > first.0)),
        (NoDeduplicate, NoDeduplicate) => Ok(None),
        (SameSize, SameSize) | (ExactMatch, ExactMatch) => {
            if first.0 == second.0 {
                Ok(Some(false))
            } else {
                Err(refusal("size"))
            }
        }
        _ => Err(refusal("how they are selected")),
    }
}

/// The values of the variables that lead two `exactmatch` comdats. They can be compared only once both are in one
/// module.
pub(super) struct ExactMatch {
    values: [Constant; 2],
    mismatch: Error,
}

impl ExactMatch {
    pub fn of(contexts: [&Context; 2], name: &[u8]) -> Result<Self> {
        let leaders = contexts.map(|context| {
            let data = &context.globals[context.globals.find(name)?];
            Some((data, data.as_variable()?.initialiser?))
        });
        let [Some((old, old_value)), Some((new, new_value))] = leaders else {
            let name = name.escape_ascii();
            return Err(Error::unplaced(format!("the `exactmatch` comdat `{name}` needs a variable of that name")));
        };
        Ok(Self {
            values: [old_value, new_value],
            mismatch: conflict("has two values in an `exactmatch` comdat", old, new),
        })
    }

    pub fn check(self, importer: &mut Importer<'_>) -> Result<()> {
        let [old, new] = self.values;
        if importer.constant(new) == old { Ok(()) } else { Err(self.mismatch) }
    }
}

/// Keeps the promises that both mentions of a name make, and the demands of either.
pub(super) fn reconcile(winner: &mut GlobalData, loser: &GlobalData) {
    let rank = |visibility| {
        [Visibility::Default, Visibility::Protected, Visibility::Hidden].iter().position(|&other| other == visibility)
    };
    winner.visibility = std::cmp::max_by_key(winner.visibility, loser.visibility, |&visibility| rank(visibility));
    winner.unnamed_address = winner
        .unnamed_address
        .zip(loser.unnamed_address)
        .map(|(own, other)| if own == other { own } else { UnnamedAddress::Local });
    if winner.linkage == Linkage::Common {
        winner.align = winner.align.max(loser.align);
    }
    let may_be_written = winner.is_declaration() && loser.as_variable().is_some_and(|variable| !variable.constant);
    if may_be_written && let Some(variable) = winner.as_variable_mut() {
        variable.constant = false;
    }
}

/// Puts the elements of `old` before those of `new`, if they are `appending` arrays.
pub(super) fn append(context: &Context, old: &GlobalData, new: &mut GlobalData) -> Result<()> {
    let arrays = [old, &*new].map(|data| data.as_variable().and_then(|variable| variable.initialiser));
    let (Linkage::Appending, [Some(earlier), Some(later)]) = (old.linkage, arrays) else { return Ok(()) };
    let element = context.element_type(new.ty, 0).filter(|&element| context.element_type(old.ty, 0) == Some(element));
    let element = element.ok_or_else(|| conflict("is an array of two types", old, new))?;
    let elements_of = |array| (0..).map_while(move |index| context.element(array, index));
    let elements: Vec<_> = elements_of(earlier).chain(elements_of(later)).collect();
    new.ty = context.array_type(element, elements.len() as u64);
    new.as_variable_mut().expect("it has an initialiser").initialiser = Some(context.aggregate(new.ty, &elements));
    Ok(())
}

pub(super) fn discard_members(module: &mut Module, losers: &FxHashSet<Comdat>, winners: &mut Context) {
    if losers.is_empty() {
        return;
    }
    let mut members = module.context.globals.in_order();
    members.retain(|&global| module.context.globals[global].comdat.is_some_and(|comdat| losers.contains(&comdat)));
    for &global in &members {
        // What had to be kept for other objects' sake still has to.
        let data = &module.context.globals[global];
        if let (Linkage::WeakOdr, Some(winner)) = (data.linkage, winners.globals.find(data.name()))
            && winners.globals[winner].linkage == Linkage::LinkOnceOdr
        {
            winners.globals[winner].linkage = Linkage::WeakOdr;
        }
        discard(module, global);
    }
    drop_constructors(&mut module.context, &members.into_iter().collect());
}

/// Keeps a definition that is about to lose its name as a local one, if aliases name it.
pub(super) fn keep_for_aliases(module: &mut Module, loser: Global) -> Result<()> {
    let globals = &mut module.context.globals;
    if module.bodies[loser].as_ref().is_some_and(|body| !body.addressed_blocks.is_empty()) {
        let message =
            format!("{} cannot be overridden, as it takes the addresses of labels", globals[loser].display_name());
        return Err(Error::unsupported(message).or_at(globals[loser].position));
    }
    let mut aliases = globals.in_order();
    aliases.retain(|&global| matches!(globals[global].kind, GlobalKind::Alias(target) if target == loser.into()));
    if !aliases.is_empty() {
        let name = variants(globals[loser].name()).find(|name| globals.find(name).is_none());
        let mut copy = globals[loser].renamed(&name.expect("numbers do not run out"));
        (copy.linkage, copy.visibility, copy.comdat) = (Linkage::Internal, Visibility::Default, None);
        let copy = globals.add(copy);
        aliases.into_iter().for_each(|alias| globals[alias].kind = GlobalKind::Alias(copy.into()));
        module.bodies[copy] = module.bodies[loser].take();
    }
    Ok(())
}

/// Leaves only the name of a member of a comdat that has lost. One that nobody else can name stays, on its own.
fn discard(module: &mut Module, global: Global) {
    let data = &mut module.context.globals[global];
    data.comdat = None;
    if !data.linkage.is_local() {
        data.kind = match &data.kind {
            GlobalKind::Function(function) => GlobalKind::Function(Function {
                convention: function.convention,
                attributes: function.attributes,
                ..Function::default()
            }),
            GlobalKind::Variable(variable) => GlobalKind::Variable(Variable { initialiser: None, ..variable.clone() }),
            _ => return,
        };
        (data.linkage, data.attachments, module.bodies[global]) = (Linkage::External, Vec::new(), None);
    }
}

/// Drops the constructors and destructors that are there only for the sake of one of `losers`.
pub(super) fn drop_constructors(context: &mut Context, losers: &FxHashSet<Global>) {
    for name in [b"llvm.global_ctors", b"llvm.global_dtors"] {
        let Some(list) = context.globals.find(name) else { continue };
        let data = &context.globals[list];
        let old = data.as_variable().and_then(|variable| variable.initialiser);
        let (Some(old), Some(element)) = (old, context.element_type(data.ty, 0)) else { continue };
        let has_lost = |entry| {
            let key = context.element(entry, 2).map(|key| context.constant_kind(key));
            matches!(key, Some(ConstantKind::Global(key)) if losers.contains(&key))
        };
        let kept: Vec<_> = (0..).map_while(|index| context.element(old, index)).filter(|&it| !has_lost(it)).collect();
        let ty = context.array_type(element, kept.len() as u64);
        let (new, data) = (context.aggregate(ty, &kept), &mut context.globals[list]);
        data.ty = ty;
        if let Some(variable) = data.as_variable_mut() {
            variable.initialiser = Some(new);
        }
    }
}
