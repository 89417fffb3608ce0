//! Compares two modules: pairs their functions, and lists what else differs.
//!
//! A proof of one function takes each callee to do what it did before. So the target module refines the source only if
//! all pairs are proved and there is no other difference.

use std::time::Instant;

use bezoar_ir::{Attributes, Body, Context, Global, Module, ModuleFlag, Op, UnnamedAddress};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fingerprint::{Fingerprints, globals_in, hash_of};
use crate::roles::{self, Role};
use crate::{Function, Options, Verdict, check, symbols};

pub struct Comparison<'a> {
    pub pairs: Vec<Pair<'a>>,
    pub differences: Vec<Difference>,
}

/// A change outside the functions' bodies that is not known to be right.
pub struct Difference {
    /// A global's name, or else "module".
    pub subject: String,
    /// Completes "unknown, because".
    pub reason: String,
}

pub struct Pair<'a> {
    pub name: String,
    pub functions: [Function<'a>; 2],
    /// Why a counterexample may be none for the module. Completes "the target goes wrong, but".
    pub excuse: Option<&'static str>,
}

impl Pair<'_> {
    pub fn check(&self, options: &Options<'_>) -> Verdict {
        match check(self.functions[0], self.functions[1], options) {
            Verdict::Counterexample(example) if let Some(excuse) = self.excuse => {
                Verdict::Unknown(format!("{}, but {excuse}", example.problem))
            }
            verdict => verdict,
        }
    }
}

/// How a module uses its globals.
#[derive(Default)]
struct Uses {
    /// Those whose addresses serve for more than to call, load and store.
    taken: FxHashSet<Global>,
    /// The names of the comdats that have members.
    comdats: FxHashSet<Vec<u8>>,
}

impl Uses {
    fn of(module: &Module) -> Self {
        let context = &module.context;
        let globals = context.globals.in_order().into_iter();
        let comdats = globals.clone().filter_map(|global| context.globals[global].comdat);
        let comdats = comdats.map(|comdat| context.comdats[comdat].name.to_vec()).collect();
        let mut constants: Vec<_> =
            globals.flat_map(|global| symbols::constants_of(&context.globals[global])).collect();
        for (_, body) in module.definitions() {
            for inst in body.all_insts() {
                for (index, operand) in body.operands(inst).iter().enumerate() {
                    match (body.op(inst), index, operand.as_global()) {
                        (Op::Call(..) | Op::Invoke(_) | Op::Load(_), 0, Some(_)) | (Op::Store(_), 1, Some(_)) => {}
                        _ => constants.extend(operand.as_constant()),
                    }
                }
            }
        }
        Self { comdats, taken: globals_in(context, constants).into_iter().collect() }
    }
}

fn definition(module: &Module, global: Global) -> Option<Function<'_>> {
    Some(Function { context: &module.context, global, body: module.bodies[global].as_ref()? })
}

struct Modules<'a> {
    modules: [&'a Module; 2],
    fingerprints: [Fingerprints<'a>; 2],
    uses: [Uses; 2],
}

impl<'a> Comparison<'a> {
    pub fn new(source: &'a Module, target: &'a Module) -> Self {
        let fingerprints = Fingerprints::pair([&source.context, &target.context]);
        let modules = Modules { modules: [source, target], fingerprints, uses: [source, target].map(Uses::of) };
        let pairs = source.definitions().into_iter().filter_map(|(global, _)| modules.pair(global)).collect();
        Self { pairs, differences: modules.differences() }
    }

    /// Checks the source's `function` and, within the same time, every function that it leads to.
    pub fn check_with_callees(&self, function: Global, options: &Options<'_>) -> Option<Verdict> {
        let pairs: FxHashMap<Global, &Pair<'a>> = self.pairs.iter().map(|it| (it.functions[0].global, it)).collect();
        let start = Instant::now();
        let [source, target] = pairs.get(&function)?.functions;
        let verdict = check(source, target, options);
        if !matches!(verdict, Verdict::Proved) {
            return Some(verdict);
        }
        let context = source.context;
        let mut seen = FxHashSet::from_iter([function]);
        let mut pending = named_by(context, source.body);
        while let Some(global) = pending.pop() {
            if !seen.insert(global) {
                continue;
            }
            pending.extend(globals_in(context, symbols::constants_of(&context.globals[global])));
            let Some(pair) = pairs.get(&global) else { continue };
            let timeout = options.timeout.saturating_sub(start.elapsed());
            if !matches!(pair.check(&Options { timeout, ..*options }), Verdict::Proved) {
                return Some(Verdict::Unknown(format!("it leads to {}, which is not proved", pair.name)));
            }
            pending.extend(named_by(context, pair.functions[0].body));
        }
        Some(verdict)
    }
}

fn named_by(context: &Context, body: &Body) -> Vec<Global> {
    globals_in(context, body.all_insts().flat_map(|inst| body.operands(inst)).filter_map(|it| it.as_constant()))
}

impl<'a> Modules<'a> {
    fn pair(&self, global: Global) -> Option<Pair<'a>> {
        let [source, target] = self.modules;
        let other = self.fingerprints[0].counterpart(global, &self.fingerprints[1])?;
        Some(Pair {
            name: self.fingerprints[0].symbol(global),
            functions: [definition(source, global)?, definition(target, other)?],
            excuse: self.excuse(global),
        })
    }

    fn excuse(&self, function: Global) -> Option<&'static str> {
        let data = &self.modules[0].context.globals[function];
        if data.linkage.is_local() && !self.uses[0].taken.contains(&function) {
            Some("perhaps in no call that the module makes of this local function")
        } else if data.name().is_empty()
            && self.fingerprints.iter().any(|fingerprints| fingerprints.unnamed_count() > 1)
        {
            Some("perhaps the functions without names have been numbered anew")
        } else {
            None
        }
    }

    fn differences(&self) -> Vec<Difference> {
        let mut differences = Vec::new();
        let [source, target] = self.fingerprints.each_ref().map(module_properties);
        for ((property, _), _) in source.into_iter().zip(target).filter(|(first, second)| first != second) {
            let reason = format!("the modules differ in their {property}");
            differences.push(Difference { subject: "module".into(), reason });
        }
        let mut seen = FxHashSet::default();
        for (side, fingerprints) in self.fingerprints.iter().enumerate() {
            for global in fingerprints.context.globals.in_order() {
                if let Err(reason) = self.compare(side, global, &mut seen) {
                    differences.push(Difference { subject: fingerprints.symbol(global), reason });
                }
            }
        }
        differences
    }

    fn compare(&self, side: usize, global: Global, seen: &mut FxHashSet<[Global; 2]>) -> Result<(), String> {
        let data = &self.modules[side].context.globals[global];
        let Some(other) = self.fingerprints[side].counterpart(global, &self.fingerprints[1 - side]) else {
            return if self.is_optional(side, global) {
                Ok(())
            } else {
                Err(format!("only the {} defines it", ["source", "target"][side]))
            };
        };
        // Any other is compared when a function comes to use it.
        if !data.linkage.is_local() || data.section.is_some() || self.uses[side].taken.contains(&global) {
            symbols::compare(self.fingerprints.each_ref(), side, global, seen)?;
        }
        if side == 1 && self.uses[1].taken.contains(&global) {
            return self.compare_taken([other, global]);
        }
        Ok(())
    }

    /// Whether the other side can do without a global.
    fn is_optional(&self, side: usize, global: Global) -> bool {
        let context = &self.modules[side].context;
        let data = &context.globals[global];
        if data.is_declaration() {
            true
        } else if side == 1 {
            // A section may be a table that the linker or the loader goes through.
            data.linkage.is_local() && data.section.is_none()
        } else {
            // The linker takes this module's copy of a comdat for the whole of another's.
            let stays = |comdat| self.uses[1].comdats.contains(&context.comdats[comdat].name[..]);
            data.linkage.is_local() || (data.linkage.is_discardable() && !data.comdat.is_some_and(stays))
        }
    }

    /// Nothing tells where the address of such a global goes, so no promise may be added to it.
    fn compare_taken(&self, globals: [Global; 2]) -> Result<(), String> {
        let [source, target] = [0, 1].map(|side| &self.modules[side].context.globals[globals[side]]);
        let is_local_copy = source.linkage.is_local() && source.unnamed_address == Some(UnnamedAddress::Local);
        if target.unnamed_address > source.unnamed_address && !is_local_copy {
            return Err("its address is taken, and no longer counts as significant".into());
        }
        let [before, after] = [0, 1].map(|side| promises(&self.fingerprints[side], globals[side]));
        if target.is_declaration() && !after.is_subset(&before) {
            return Err("its address is taken, and its declaration has gained an attribute".into());
        }
        Ok(())
    }
}

/// All that a function's attributes promise, each with its place.
fn promises(fingerprints: &Fingerprints<'_>, global: Global) -> FxHashSet<(usize, u64)> {
    let context = fingerprints.context;
    let data = &fingerprints.context.globals[global];
    let Some(function) = data.as_function() else { return FxHashSet::default() };
    let list = function.attributes;
    let parameters = (0..context.signature(data.ty).parameters.len()).map(|it| context.parameter_attributes(list, it));
    let places = [context.function_attributes(list), context.result_attributes(list)].into_iter().chain(parameters);
    let of_place = |(place, attributes): (usize, &Attributes)| {
        let stated = [Role::Modelled, Role::Promise].map(|role| fingerprints.attributes(attributes, role));
        stated.into_iter().flatten().map(move |promise| (place, promise))
    };
    places.enumerate().flat_map(of_place).collect()
}

fn module_properties(fingerprints: &Fingerprints<'_>) -> [(&'static str, u64); 4] {
    let context = fingerprints.context;
    let mut metadata = Vec::new();
    for list in context.metadata.named.iter().filter(|list| roles::of_named_metadata(&list.name) != Role::Hint) {
        for &node in &list.operands {
            let is_hint = |flag: ModuleFlag| roles::of_module_flag(flag.name(context)) == Role::Hint;
            if !ModuleFlag::read(context, node).is_some_and(is_hint) {
                metadata.push((&list.name, fingerprints.metadata(node)));
            }
        }
    }
    metadata.sort_by_key(|entry| entry.0);
    [
        ("triples", hash_of(&context.triple)),
        ("data layouts", hash_of(context.data_layout().text())),
        ("assembly", hash_of(&context.assembly)),
        ("flags or named metadata", hash_of(metadata)),
    ]
}
