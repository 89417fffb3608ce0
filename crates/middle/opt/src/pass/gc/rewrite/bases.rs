//! Base pointer inference: finds a value that points to the start of the object which a pointer is derived from.
//!
//! Parameters, loads and the results of calls are bases, and a constant has null for its base. A *merge*, such as a
//! phi, a `select` or an operation on lanes or fields, is a base if all that it merges are. Otherwise it takes the one
//! base that its inputs share, or else gets a twin that merges their bases. Both questions are answered optimistically,
//! so that cycles of phis need no twin without cause.

use bezoar_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::utility::clone;

pub(super) struct Bases<'a> {
    context: &'a Context,
    /// The base of each merge that has been looked at, and of each twin.
    of_merge: FxHashMap<Inst, Value>,
    origins: FxHashMap<Value, Value>,
}

/// What is known of the inputs of a merge.
#[derive(Clone, Copy, PartialEq)]
enum Agreement {
    Unknown,
    Shared(Value),
    Conflict,
}

impl Agreement {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unknown, only) | (only, Self::Unknown) => only,
            _ if self == other => self,
            _ => Self::Conflict,
        }
    }
}

/// Merges whose bases are sought together.
#[derive(Default)]
struct Graph {
    merges: Vec<Inst>,
    /// Has an entry for each merge: those that take it, or a pointer derived from it.
    users: FxHashMap<Inst, Vec<Inst>>,
}

impl<'a> Bases<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, of_merge: FxHashMap::default(), origins: FxHashMap::default() }
    }

    /// The base is available wherever `pointer` is, and has its type.
    pub fn of(&mut self, body: &mut Body, pointer: Value) -> Result<Value> {
        let origin = self.origin(body, pointer)?;
        if let Some(merge) = self.open_merge(body, origin) {
            let graph = self.explore(body, merge)?;
            self.solve(body, &graph)?;
        }
        Ok(self.known_base(origin))
    }

    fn known_base(&self, origin: Value) -> Value {
        origin.as_inst().and_then(|merge| self.of_merge.get(&merge)).copied().unwrap_or(origin)
    }

    /// The base or the merge that `pointer` is derived from.
    fn origin(&mut self, body: &Body, pointer: Value) -> Result<Value> {
        let mut chain = vec![pointer];
        let mut current = pointer;
        while let Some(inst) = current.as_inst() {
            if let Some(&known) = self.origins.get(&current) {
                current = known;
                break;
            }
            let Some(source) = self.source(body, inst)? else { break };
            chain.push(source);
            current = source;
        }
        if let Some(constant) = current.as_constant() {
            current = self.context.zero(self.context.constant_type(constant)).into();
        }
        self.origins.extend(chain.into_iter().map(|step| (step, current)));
        Ok(current)
    }

    /// The one pointer of the same type that the result of `inst` is derived from.
    fn source(&self, body: &Body, inst: Inst) -> Result<Option<Value>> {
        use Intrinsic::*;
        let operands = body.operands(inst);
        let source = match (body.op(inst), body.intrinsic(self.context, inst)) {
            (Op::GetElementPtr { .. } | Op::Freeze | Op::Cast(CastOp::BitCast), _) => Some(operands[0]),
            (Op::ExtractValue, _) => inserted_value(body, operands[0], operands[1..].to_vec()),
            (
                _,
                Some(Ptrmask | LaunderInvariantGroup | StripInvariantGroup | SsaCopy | ExperimentalGcGetPointerBase),
            ) => Some(operands[1]),
            (_, Some(ExperimentalGcRelocate)) if operands[2] != operands[3] => {
                let error =
                    Error::unsupported("a derived pointer that is relocated already cannot cross a new statepoint");
                return Err(error.or_at(body[inst].position));
            }
            _ => None,
        };
        Ok(source.filter(|&source| body.type_of(self.context, source) == body[inst].ty))
    }

    /// `origin`, if it is a merge whose base is not known yet.
    fn open_merge(&self, body: &Body, origin: Value) -> Option<Inst> {
        let inst = origin.as_inst().filter(|inst| !self.of_merge.contains_key(inst))?;
        (is_choice(body.op(inst)) || moves_parts(body.op(inst))).then_some(inst)
    }

    /// The operands of a merge that hold pointers: the index, the value and the origin of each.
    fn inputs(&mut self, body: &Body, merge: Inst) -> Result<Vec<(usize, Value, Value)>> {
        let context = self.context;
        let is_pointer = |&(_, value): &(usize, Value)| holds_managed(context, body.type_of(context, value));
        let pointers = body.operands(merge).iter().copied().enumerate().filter(is_pointer);
        pointers.map(|(index, value)| Ok((index, value, self.origin(body, value)?))).collect()
    }

    fn explore(&mut self, body: &Body, start: Inst) -> Result<Graph> {
        let mut graph = Graph { merges: vec![start], ..Graph::default() };
        graph.users.insert(start, Vec::new());
        let mut next = 0;
        while let Some(&merge) = graph.merges.get(next) {
            for (_, _, origin) in self.inputs(body, merge)? {
                let Some(input) = self.open_merge(body, origin) else { continue };
                if !graph.users.contains_key(&input) {
                    graph.merges.push(input);
                }
                graph.users.entry(input).or_default().push(merge);
            }
            next += 1;
        }
        Ok(graph)
    }

    fn solve(&mut self, body: &mut Body, graph: &Graph) -> Result<()> {
        let derived = self.derived_merges(body, graph)?;
        let (open, own): (Vec<Inst>, Vec<Inst>) = graph.merges.iter().partition(|merge| derived.contains(merge));
        self.of_merge.extend(own.into_iter().map(|merge| (merge, merge.into())));
        let agreements = self.agreements(body, graph, &open)?;
        let mut twins = Vec::new();
        for merge in open {
            let base = match agreements[&merge] {
                Agreement::Shared(base) => base,
                _ => {
                    let twin = self.make_twin(body, merge);
                    twins.push(twin);
                    twin.into()
                }
            };
            self.of_merge.insert(merge, base);
        }
        for twin in twins {
            for (index, _, origin) in self.inputs(body, twin)? {
                body.operands_mut(twin)[index] = self.known_base(origin);
            }
        }
        Ok(())
    }

    /// The merges that are not their own bases.
    fn derived_merges(&mut self, body: &Body, graph: &Graph) -> Result<FxHashSet<Inst>> {
        let mut pending = Vec::new();
        for &merge in &graph.merges {
            let inputs = self.inputs(body, merge)?;
            let adds_something = match body.op(merge) {
                Op::GetElementPtr { .. } => true,
                Op::ShuffleVector => self.mask_lanes(body, merge).any(|lane| self.context.is_undef_or_poison(lane)),
                _ => false,
            };
            if adds_something || inputs.iter().any(|&(_, value, origin)| value != self.known_base(origin)) {
                pending.push(merge);
            }
        }
        let mut derived = FxHashSet::default();
        while let Some(merge) = pending.pop() {
            if derived.insert(merge) {
                pending.extend(&graph.users[&merge]);
            }
        }
        Ok(derived)
    }

    /// Each merge changes at most twice, and then tells its users.
    fn agreements(&mut self, body: &Body, graph: &Graph, open: &[Inst]) -> Result<FxHashMap<Inst, Agreement>> {
        let mut agreements: FxHashMap<_, _> = open.iter().map(|&merge| (merge, Agreement::Unknown)).collect();
        let mut news = Vec::new();
        for &merge in open {
            // A shared aggregate would live longer, and could not be relocated meanwhile.
            if !is_choice(body.op(merge)) || self.context.is_aggregate(body[merge].ty) {
                news.push((merge, Agreement::Conflict));
            }
            for (_, _, origin) in self.inputs(body, merge)? {
                if self.open_merge(body, origin).is_none() {
                    news.push((merge, Agreement::Shared(self.known_base(origin))));
                }
            }
        }
        while let Some((merge, input)) = news.pop() {
            let met = agreements[&merge].meet(input);
            if agreements.insert(merge, met) != Some(met) {
                news.extend(graph.users[&merge].iter().map(|&user| (user, met)));
            }
        }
        Ok(agreements)
    }

    /// A copy of `merge` that adds no offset and leaves no lane undefined. It still has the same inputs.
    fn make_twin(&mut self, body: &mut Body, merge: Inst) -> Inst {
        let (context, twin) = (self.context, clone::clone_inst(body, merge));
        body.insert_before(merge, twin);
        if !body.name(merge).is_empty() {
            body.set_name(twin, &[body.name(merge), b".base"].concat());
        }
        match body.op(merge) {
            Op::GetElementPtr { .. } => {
                let zeros = context.zero(context.with_lane_type(body[merge].ty, Type::I64));
                body[twin].op = Op::GetElementPtr { source: Type::I8 };
                body.set_operands(twin, &[body.operands(merge)[0], zeros.into()]);
            }
            Op::ShuffleVector => {
                let defined = |lane| if context.is_undef_or_poison(lane) { context.int(Type::I32, 0) } else { lane };
                let lanes: Vec<Constant> = self.mask_lanes(body, merge).map(defined).collect();
                let ty = body.type_of(context, body.operands(merge)[2]);
                body.operands_mut(twin)[2] = context.aggregate(ty, &lanes).into();
            }
            _ => {}
        }
        self.of_merge.insert(twin, twin.into());
        twin
    }

    fn mask_lanes(&self, body: &Body, shuffle: Inst) -> impl Iterator<Item = Constant> + use<'a> {
        let (context, mask) = (self.context, body.operands(shuffle)[2].as_constant());
        (0..context.element_count(body[shuffle].ty)).filter_map(move |lane| context.element(mask?, lane))
    }
}

pub(super) fn holds_managed(context: &Context, ty: Type) -> bool {
    match context.type_kind(ty) {
        TypeKind::Struct(structure) => structure.fields().iter().any(|&field| holds_managed(context, field)),
        TypeKind::Array { element, .. } => holds_managed(context, element),
        _ => context.is_managed(ty),
    }
}

fn is_choice(op: Op) -> bool {
    matches!(op, Op::Phi | Op::Select)
}

/// A `getelementptr` or a `bitcast` is an origin only where it turns a pointer into a vector, or back.
fn moves_parts(op: Op) -> bool {
    use Op::*;
    matches!(op, ExtractElement | InsertElement | ShuffleVector | ExtractValue | InsertValue)
        || matches!(op, GetElementPtr { .. } | Cast(CastOp::BitCast))
}

/// What was put into `aggregate` at the indices `path`, if that can be seen.
fn inserted_value(body: &Body, mut aggregate: Value, mut path: Vec<Value>) -> Option<Value> {
    while !path.is_empty() {
        let inst = aggregate.as_inst()?;
        aggregate = match (body.op(inst), body.operands(inst)) {
            (Op::InsertValue, &[_, element, ref indices @ ..]) if path.starts_with(indices) => {
                path.drain(..indices.len());
                element
            }
            (Op::InsertValue, &[rest, ..]) => rest,
            (Op::ExtractValue, &[outer, ref indices @ ..]) => {
                path = [indices, &path].concat();
                outer
            }
            _ => return None,
        };
    }
    Some(aggregate)
}
