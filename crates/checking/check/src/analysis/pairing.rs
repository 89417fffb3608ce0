//! Guesses which calls and allocas of the two functions correspond. A wrong guess can lose a proof, but never make one.
//!
//! The two sequences are aligned by a longest common subsequence (Myers's diff algorithm).

use std::hash::Hash;

use bezoar_ir::{AttributeKind, Inst, Op};
use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp};

use super::function::FunctionInfo;
use crate::Function;
use crate::fingerprint::Fingerprints;
use crate::stop::{Result, Stop, unsupported};
use crate::symbols::interface_difference;

pub struct Pairing<'a> {
    pub infos: [FunctionInfo<'a>; 2],
    /// For a call of the target, the index of the source's. Copies of a call all have the one.
    pub calls: FxHashMap<Inst, usize>,
    pub allocas: Vec<[Inst; 2]>,
    /// Whether the functions name the same callees in the same order.
    pub has_same_calls: bool,
}

/// The indices of the items that a shortest edit keeps.
fn common<T: Hash + Ord>([first, second]: [Vec<T>; 2]) -> Vec<[usize; 2]> {
    let kept = |edit| match edit {
        DiffOp::Equal { old_index, new_index, len } => {
            (0..len).map(|step| [old_index + step, new_index + step]).collect()
        }
        _ => Vec::new(),
    };
    similar::capture_diff_slices(Algorithm::Myers, &first, &second).into_iter().flat_map(kept).collect()
}

impl<'a> Pairing<'a> {
    pub fn new(functions: [Function<'a>; 2]) -> Result<Self> {
        let [source, target] = Fingerprints::pair(functions.map(|function| function.context));
        let differ = |what: &str| Err(Stop::Unsupported(what.to_owned()));
        let [first, second] = functions.map(|function| function.context);
        if let Some(property) = interface_difference([&source, &target], functions.map(|function| function.global)) {
            return differ(&format!("the functions differ in their {property}"));
        } else if first.data_layout().text() != second.data_layout().text() || first.triple != second.triple {
            return differ("the modules differ in their triples or data layouts");
        } else if first.data_layout().pointer(0).width < 8 {
            return unsupported("a pointer of less than a byte");
        }
        let infos = [FunctionInfo::new(functions[0], source)?, FunctionInfo::new(functions[1], target)?];
        let [before, after] = infos.each_ref().map(|info| {
            let Function { context, global, .. } = info.function;
            context.function(global).personality.map(|personality| info.fingerprints.constant(personality))
        });
        if before != after && infos[1].pad_type.is_some() {
            return differ("the functions differ in their personality");
        }
        let names = infos.each_ref().map(|info| info.calls.iter().map(|call| call.1.clone()).collect::<Vec<_>>());
        let mut pairing =
            Self { has_same_calls: names[0] == names[1], calls: FxHashMap::default(), allocas: Vec::new(), infos };
        pairing.calls =
            common(names).into_iter().map(|[source, target]| (pairing.infos[1].calls[target].0, source)).collect();
        pairing.follow_positions();
        pairing.pair_allocas();
        Ok(pairing)
    }

    /// Whether the target is what a pass made of the source, so that ids and positions mean the same in both.
    pub fn is_one_function(&self) -> bool {
        self.is_one_module() && self.infos[0].function.global == self.infos[1].function.global
    }

    pub fn is_one_module(&self) -> bool {
        std::ptr::eq(self.infos[0].function.context, self.infos[1].function.context)
    }

    fn follow_positions(&mut self) {
        let [source, target] = &self.infos;
        let place = |info: &FunctionInfo<'_>, inst: Inst| info.function.body[inst].position;
        let by_position: FxHashMap<_, _> =
            source.calls.iter().enumerate().map(|(index, call)| (place(source, call.0), index)).collect();
        let by_id: FxHashMap<_, _> = source.calls.iter().enumerate().map(|(index, call)| (call.0, index)).collect();
        let follow = |(inst, name): &(Inst, String)| {
            let index = *by_id.get(inst).or(by_position.get(&place(target, *inst)))?;
            (self.is_one_function() && source.calls[index].1 == *name).then_some((*inst, index))
        };
        self.calls.extend(target.calls.iter().filter_map(follow).collect::<Vec<_>>());
    }

    fn pair_allocas(&mut self) {
        let keys = self.infos.each_ref().map(|info| {
            let Function { context, body, .. } = info.function;
            let key = |&inst: &Inst| {
                let Op::Alloca { allocated, .. } = body.op(inst) else { unreachable!("only allocas are listed") };
                let size = context
                    .as_u64(body.operands(inst)[0])
                    .map(|count| count.saturating_mul(context.alloc_size(allocated)));
                (size, info.escaping.contains(&inst), self.is_one_function().then_some(inst))
            };
            info.allocas.iter().map(key).collect()
        });
        self.allocas =
            common(keys).into_iter().map(|pair| [0, 1].map(|side| self.infos[side].allocas[pair[side]])).collect();
    }

    /// Whether no other pairing of the allocas that escape could be meant.
    pub fn is_sure_of_allocas(&self) -> bool {
        let counts =
            self.infos.each_ref().map(|info| info.allocas.iter().filter(|it| info.escaping.contains(it)).count());
        counts == [1, 1] || self.is_one_function()
    }

    pub fn may_reorder_calls(&self) -> bool {
        let names: rustc_hash::FxHashSet<_> = self.infos[0].calls.iter().map(|call| &call.1).collect();
        !self.has_same_calls || names.len() < self.infos[0].calls.len()
    }

    pub fn has_same_loops(&self) -> bool {
        self.infos[0].loop_order.len() == self.infos[1].loop_order.len()
    }

    /// Whether the source is undefined if this argument is undef or poison.
    pub fn is_defined(&self, index: usize) -> bool {
        [AttributeKind::NoUndef, AttributeKind::Dereferenceable, AttributeKind::ByVal]
            .iter()
            .any(|&kind| self.infos[0].parameter(index).has(kind))
    }
}
