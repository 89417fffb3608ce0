//! Decides what each module imports from the others, after ThinLTO (Johnson, Amini and Li, 2017).
//!
//! Our modules are not optimised yet, so a function is useless without the local helpers that it calls. Those are copied
//! with it, and count toward its size. Whatever else it uses keeps its one address: the exporter promotes it, and the
//! importer refers to it by name.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use super::resolution::sole_definers;
use super::summary::{Flags, Summarised, Symbol};

/// The most instructions to import for one call. Most of them go when they are optimised.
const BUDGET: u32 = 300;

/// The budget for the calls that an imported function makes.
fn next_budget(budget: u32) -> u32 {
    budget * 2 / 3
}

/// How one module differs from its bitcode. Globals are known by their indices in their own module.
#[derive(Default)]
pub struct Plan {
    /// By the index of the exporter.
    pub imports: BTreeMap<usize, Import>,
    /// Its own discardable globals that other modules now refer to.
    pub exports: BTreeSet<u32>,
}

#[derive(Default)]
pub struct Import {
    /// The globals whose bodies or values are copied. Those that are not also `named` become the importer's own.
    pub copied: BTreeSet<u32>,
    /// Those that go on meaning the exporter's.
    pub named: BTreeSet<u32>,
}

/// All that comes with one function or constant.
struct Closure {
    import: Import,
    size: u32,
    /// The globals outside it that are worth importing in turn.
    wanted: Vec<u32>,
}

struct Planner<'a> {
    modules: &'a [Summarised],
    definers: FxHashMap<&'a [u8], Option<(usize, u32)>>,
    closures: FxHashMap<(usize, u32), Option<Closure>>,
}

/// A plan for each module.
pub fn plan(modules: &[Summarised]) -> Vec<Plan> {
    let definitions = modules.iter().enumerate().flat_map(|(number, module)| {
        let strong = module.summary.symbols.iter().zip(0..).filter(|(symbol, _)| symbol.is(Flags::STRONG));
        strong.map(move |(symbol, index)| (&*symbol.name, (number, index)))
    });
    let mut planner = Planner { modules, definers: sole_definers(definitions), closures: FxHashMap::default() };
    let mut plans: Vec<Plan> = modules.iter().map(|_| Plan::default()).collect();
    for importer in 0..modules.len() {
        let imports = planner.imports(importer);
        for (&exporter, import) in &imports {
            let symbols = &modules[exporter].summary.symbols;
            let exports = import.named.iter().filter(|&&it| symbols[it as usize].is(Flags::LOCAL | Flags::LINK_ONCE));
            plans[exporter].exports.extend(exports);
        }
        plans[importer].imports = imports;
    }
    plans
}

impl Planner<'_> {
    /// Searches breadth first, so that each name is first met with its greatest budget.
    fn imports(&mut self, importer: usize) -> BTreeMap<usize, Import> {
        let own = &self.modules[importer].summary.symbols;
        let is_settled = |symbol: &&Symbol| symbol.is(Flags::DEFINED | Flags::EXTERN_WEAK) && !symbol.is(Flags::LOCAL);
        let mut seen: FxHashSet<&[u8]> = own.iter().filter(is_settled).map(|symbol| &*symbol.name).collect();
        let used = own.iter().flat_map(|symbol| wanted_by(own, symbol)).map(|index| &own[index as usize]);
        let mut queue: VecDeque<_> = used.filter(|it| !it.is(Flags::DEFINED)).map(|it| (&*it.name, BUDGET)).collect();
        let mut imports = BTreeMap::<usize, Import>::new();
        while let Some((name, budget)) = queue.pop_front() {
            if !seen.insert(name) {
                continue;
            }
            let Some(&Some((exporter, root))) = self.definers.get(name) else { continue };
            let symbols = &self.modules[exporter].summary.symbols;
            let closure = self.closures.entry((exporter, root)).or_insert_with(|| Closure::new(symbols, root));
            let Some(closure) = closure.as_ref().filter(|closure| closure.size <= budget) else { continue };
            let import = imports.entry(exporter).or_default();
            import.copied.extend(&closure.import.copied);
            import.named.extend(&closure.import.named);
            queue.extend(closure.wanted.iter().map(|&index| (&*symbols[index as usize].name, next_budget(budget))));
        }
        imports
    }
}

/// The functions that a definition calls, and the variables that it uses.
fn wanted_by<'a>(symbols: &'a [Symbol], user: &'a Symbol) -> impl Iterator<Item = u32> {
    let variables = user.addresses.iter().filter(|&&index| !symbols[index as usize].is(Flags::FUNCTION));
    user.calls.iter().chain(variables).copied()
}

impl Closure {
    /// `None` if `root` cannot be imported, or is too large.
    fn new(symbols: &[Symbol], root: u32) -> Option<Self> {
        let symbol = |index: u32| &symbols[index as usize];
        let can_copy = |index: u32| symbol(index).is(Flags::IMPORTABLE) && symbol(index).size <= BUDGET;
        if !can_copy(root) {
            return None;
        }
        let import = Import { copied: [root].into(), named: [root].into() };
        let (mut closure, mut pending) = (Self { import, size: 0, wanted: Vec::new() }, vec![root]);
        while let Some(user) = pending.pop().map(symbol) {
            closure.size += user.size;
            if closure.size > BUDGET {
                return None;
            }
            let Import { copied, named } = &mut closure.import;
            named.extend(&user.addresses);
            for index in wanted_by(symbols, user) {
                let comes_along = symbol(index).is(Flags::DISCARDABLE) && can_copy(index);
                if !comes_along || !symbol(index).is(Flags::FUNCTION) {
                    named.insert(index);
                }
                if comes_along && !copied.contains(&index) {
                    copied.insert(index);
                    pending.push(index);
                } else if !symbol(index).is(Flags::DISCARDABLE | Flags::EXTERN_WEAK) {
                    closure.wanted.push(index);
                }
            }
        }
        let is_pinned = closure.import.named.iter().any(|&index| symbol(index).is(Flags::PINNED));
        if is_pinned { None } else { Some(closure) }
    }
}
