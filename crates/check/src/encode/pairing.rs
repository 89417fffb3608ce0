//! Guesses which calls and allocas of two functions correspond. A wrong guess can lose a proof, but never make one.

use std::hash::Hash;

use bezoar_ir::{AttributeKind, Inst, Op};
use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp};

use super::survey::Survey;
use super::values::scalar_types;
use crate::Function;
use crate::term::{Result, Stop};

pub struct Pairing<'a> {
    pub surveys: [Survey<'a>; 2],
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

/// What callers rely on, besides the types.
fn interface(Function { context, global, body }: Function<'_>) -> impl PartialEq {
    use AttributeKind::*;
    let function = context.function(global);
    let parameters = (0..body.parameters.len()).map(|index| context.parameter_attributes(function.attributes, index));
    let passing = parameters
        .chain([context.result_attributes(function.attributes)])
        .map(|attributes| [SignExt, ZeroExt, InReg, Nest, StructRet].map(|kind| attributes.has(kind)));
    // All callers of a local function change with it.
    (!context.globals[global].linkage.is_local()).then(|| (function.convention, passing.collect::<Vec<_>>()))
}

impl<'a> Pairing<'a> {
    pub fn new(functions: [Function<'a>; 2]) -> Result<Self> {
        let [first, second] = functions.map(|function| {
            let signature = function.context.signature(function.context.globals[function.global].ty);
            signature
                .parameters
                .iter()
                .chain([&signature.result])
                .map(|&ty| scalar_types(function.context, ty))
                .collect::<Result<Vec<_>>>()
        });
        if first? != second? {
            return Err(Stop::Unsupported("the functions differ in type".into()));
        } else if interface(functions[0]) != interface(functions[1]) {
            return Err(Stop::Unsupported("the functions differ in how they are called".into()));
        } else if functions[0].context.data_layout().text() != functions[1].context.data_layout().text() {
            return Err(Stop::Unsupported("the modules differ in their data layouts".into()));
        }
        let surveys = [Survey::new(functions[0])?, Survey::new(functions[1])?];
        let names = surveys.each_ref().map(|survey| survey.calls.iter().map(|call| call.1.clone()).collect::<Vec<_>>());
        let mut pairing =
            Self { has_same_calls: names[0] == names[1], calls: FxHashMap::default(), allocas: Vec::new(), surveys };
        pairing.calls =
            common(names).into_iter().map(|[source, target]| (pairing.surveys[1].calls[target].0, source)).collect();
        pairing.follow_positions();
        pairing.pair_allocas();
        Ok(pairing)
    }

    /// Whether the target is what a pass made of the source, so that ids and positions mean the same in both.
    pub fn is_one_function(&self) -> bool {
        let [source, target] = self.surveys.each_ref().map(|survey| survey.function);
        std::ptr::eq(source.context, target.context) && source.global == target.global
    }

    fn follow_positions(&mut self) {
        let [source, target] = &self.surveys;
        let place = |survey: &Survey<'_>, inst: Inst| survey.function.body[inst].position;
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
        let keys = self.surveys.each_ref().map(|survey| {
            let Function { context, body, .. } = survey.function;
            let key = |&inst: &Inst| {
                let Op::Alloca { allocated, .. } = body.op(inst) else { unreachable!("only allocas are listed") };
                let size = context
                    .as_u64(body.operands(inst)[0])
                    .map(|count| count.saturating_mul(context.alloc_size(allocated)));
                (size, survey.escaping.contains(&inst), self.is_one_function().then_some(inst))
            };
            survey.allocas.iter().map(key).collect()
        });
        self.allocas =
            common(keys).into_iter().map(|pair| [0, 1].map(|side| self.surveys[side].allocas[pair[side]])).collect();
    }

    /// Whether no other pairing of the allocas that escape could be meant.
    pub fn is_sure_of_allocas(&self) -> bool {
        let counts = self
            .surveys
            .each_ref()
            .map(|survey| survey.allocas.iter().filter(|it| survey.escaping.contains(it)).count());
        counts == [1, 1] || self.is_one_function()
    }

    pub fn may_reorder_calls(&self) -> bool {
        let names: rustc_hash::FxHashSet<_> = self.surveys[0].calls.iter().map(|call| &call.1).collect();
        !self.has_same_calls || names.len() < self.surveys[0].calls.len()
    }

    pub fn has_same_loops(&self) -> bool {
        self.surveys[0].loop_order.len() == self.surveys[1].loop_order.len()
    }

    pub fn takes_undef(&self) -> bool {
        (0..self.surveys[0].function.body.parameters.len()).any(|index| !self.is_defined(index))
    }

    /// Whether the source is undefined if this argument is undef or poison.
    pub fn is_defined(&self, index: usize) -> bool {
        [AttributeKind::NoUndef, AttributeKind::Dereferenceable, AttributeKind::ByVal]
            .iter()
            .any(|&kind| self.surveys[0].parameter(index).has(kind))
    }
}
