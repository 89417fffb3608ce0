//! Wraps each safepoint in a statepoint, and adds its `gc.result` and `gc.relocate` calls.

use bezoar_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bases::Bases;
use super::invokes::targets;
use super::liveness::Crossing;
use super::promises;
use crate::utility::edges;

/// The id of a statepoint whose call chooses none.
const DEFAULT_ID: u64 = 0xabcd_ef00;

/// Returns each new `gc.relocate`, with the value that it relocates. No use has changed yet.
pub(super) fn run(
    context: &Context,
    body: &mut Body,
    crossings: &[Crossing],
    bases: &mut Bases<'_>,
) -> Result<FxHashMap<Inst, Value>> {
    // Bases are found first, while each call still has its own operands.
    let mut pair_up = |values| pairs(body, values, bases);
    let lists: Vec<_> =
        crossings.iter().map(|it| Ok([pair_up(&it.returned)?, pair_up(&it.unwound)?])).collect::<Result<_>>()?;
    let operands = body.all_insts().flat_map(|inst| body.operands(inst)).filter_map(|value| value.as_inst());
    let used_pads = operands.filter(|&inst| body.op(inst).is_pad()).collect();
    let mut wrapper =
        Wrapper { context, body, used_pads, indices: FxHashMap::default(), relocations: FxHashMap::default() };
    for (crossing, [returned, unwound]) in crossings.iter().zip(lists) {
        let position = wrapper.body[crossing.call].position;
        wrapper.wrap(crossing.call, &returned, &unwound).map_err(|error| error.or_at(position))?;
    }
    Ok(wrapper.relocations)
}

/// Each of `values` after its base, and each base after itself. What is derived from a constant never moves.
fn pairs(body: &mut Body, values: &[Value], bases: &mut Bases<'_>) -> Result<Vec<[Value; 2]>> {
    let (mut pairs, mut seen) = (Vec::new(), FxHashSet::default());
    for &value in values {
        let base = bases.of(body, value)?;
        if base.as_constant().is_none() {
            pairs.extend([[base, base], [base, value]].into_iter().filter(|&[_, derived]| seen.insert(derived)));
        }
    }
    Ok(pairs)
}

struct Wrapper<'a> {
    context: &'a Context,
    body: &'a mut Body,
    used_pads: FxHashSet<Inst>,
    /// The places in the `gc-live` bundle of the current statepoint.
    indices: FxHashMap<Value, usize>,
    relocations: FxHashMap<Inst, Value>,
}

impl Wrapper<'_> {
    fn wrap(&mut self, call: Inst, returned: &[[Value; 2]], unwound: &[[Value; 2]]) -> Result<()> {
        let mut live = Vec::new();
        self.indices = FxHashMap::default();
        for &[_, value] in returned.iter().chain(unwound) {
            if *self.indices.entry(value).or_insert(live.len()) == live.len() {
                live.push(value);
            }
        }
        let token = self.statepoint(call, &live)?;
        self.body.move_records(call, token);
        self.body.unlink(call);
        let next = edges::place_after(self.body, token).expect("a block has a terminator");
        if self.body[call].ty != Type::VOID {
            self.turn_into_result(call, token)?;
            self.body.insert_before(next, call);
        }
        self.relocate(token, next, returned);
        if !unwound.is_empty() {
            let pad = self.token_pad(token)?;
            self.relocate(pad, self.body.next_inst(pad).expect("a pad is no terminator"), unwound);
        }
        Ok(())
    }

    /// Makes the statepoint for `inst`, just before it.
    fn statepoint(&mut self, inst: Inst, live: &[Value]) -> Result<Inst> {
        let context = self.context;
        let call = self.body.as_call(context, inst).expect("a safepoint is a call");
        let Statepoint { id, patch_bytes, callee, flags, arguments, .. } =
            Statepoint::wrapping(context, &call, DEFAULT_ID);
        let number = |value: u64| context.int(Type::I32, value as i64).into();
        let id = context.int(Type::I64, id as i64).into();
        let header = [id, number(patch_bytes.into()), callee, number(arguments.len() as u64), number(flags)];
        let ty = context.function_type(Type::TOKEN, &header.map(|field| self.body.type_of(context, field)), true);
        let intrinsic = context.declare_intrinsic(Intrinsic::ExperimentalGcStatepoint, ty).into();
        let mut operands = [&[intrinsic], &header[..], arguments, &[number(0); 2]].concat();

        if call.bundle(context, GC_LIVE_BUNDLE).is_some() {
            return Err(Error::unplaced("only a statepoint can have a \"gc-live\" bundle"));
        }
        let mut bundles = Vec::new();
        let own = (!live.is_empty()).then(|| (context.intern(GC_LIVE_BUNDLE), live));
        for (tag, values) in call.bundles().chain(own) {
            bundles.push(Bundle { tag, operand_count: values.len() as u32 });
            operands.extend(values);
        }
        operands.extend(call.targets().map(Value::from));
        let attributes = statepoint_attributes(context, &call);
        let site = context.call_site(CallSiteData { ty, attributes, bundles: bundles.into(), ..call.site.clone() });
        let op = if self.body.op(inst).is_terminator() { Op::Invoke(site) } else { Op::Call(site, TailKind::None) };
        let token = Builder::before(context, self.body, inst).inst(op, Type::TOKEN, &operands);
        self.body.set_name(token, b"statepoint_token");
        if let Some(node) = self.body.attachment(inst, AttachmentKind::PROF) {
            self.body.set_attachments(token, &[Attachment { kind: AttachmentKind::PROF, node }]);
        }
        Ok(token)
    }

    /// The call becomes the `gc.result`, so that it keeps its name and its uses.
    fn turn_into_result(&mut self, call: Inst, token: Inst) -> Result<()> {
        let (context, intrinsic) = (self.context, Intrinsic::ExperimentalGcResult);
        let ty = context.function_type(self.body[call].ty, &[Type::TOKEN], false);
        if intrinsic.mangled_name(context, ty).is_none() {
            return Err(Error::unsupported("a safepoint cannot return a struct type that has only a number"));
        }
        let old = self.body.as_call(context, call).expect("a safepoint is a call").site.attributes;
        let attributes = context.attribute_list(AttributeSet::EMPTY, context.attribute_list_data(old).result, &[]);
        let site = context.call_site(CallSiteData { attributes, ..CallSiteData::plain(ty) });
        self.body[call].op = Op::Call(site, TailKind::None);
        self.body.set_operands(call, &[context.declare_intrinsic(intrinsic, ty).into(), token.into()]);
        self.body.set_attachments(call, &[]);
        Ok(())
    }

    /// The landing pad of a statepoint, as the token that relocations need.
    fn token_pad(&mut self, statepoint: Inst) -> Result<Inst> {
        let pad = self.body.first_non_phi(targets(self.body, statepoint)[1]).expect("an invoke unwinds to a pad");
        if self.body[pad].ty != Type::TOKEN && self.used_pads.contains(&pad) {
            let message = "a landing pad cannot both give an exception and relocate pointers";
            let help = "use `landingpad token`, and get the exception from the runtime";
            return Err(Error::unsupported(message).with_help(help).or_at(self.body[pad].position));
        }
        self.body[pad].ty = Type::TOKEN;
        Ok(pad)
    }

    fn relocate(&mut self, token: Inst, next: Inst, pairs: &[[Value; 2]]) {
        let context = self.context;
        let mut builder = Builder::before(context, self.body, next);
        for pair @ &[_, derived] in pairs {
            let ty = context.function_type(builder.type_of(derived), &[Type::TOKEN, Type::I32, Type::I32], false);
            let intrinsic = context.declare_intrinsic(Intrinsic::ExperimentalGcRelocate, ty);
            let [base_index, index] = pair.map(|value| builder.int(Type::I32, self.indices[&value] as i64));
            let site = CallSiteData { convention: Convention::COLD, ..CallSiteData::plain(ty) };
            let relocated = builder.call(site, intrinsic.into(), &[token.into(), base_index, index]);
            if !builder.body.name(derived).is_empty() {
                builder.body.set_name(relocated, &[builder.body.name(derived), b".relocated"].concat());
            }
            self.relocations.extend(relocated.as_inst().map(|inst| (inst, derived)));
        }
    }
}

fn statepoint_attributes(context: &Context, call: &Call<'_>) -> AttributeList {
    use AttributeKind::*;
    let list = context.attribute_list_data(call.site.attributes);
    let mut function = context.attributes(list.function).clone();
    // Some of these speak of the callee's body, parameters or result, which are not the intrinsic's.
    let lost = [AllocSize, AllocKind, Builtin, AlwaysInline];
    promises::OF_FUNCTIONS.into_iter().chain(lost).for_each(|kind| function.remove(kind));
    function.remove_string(Statepoint::ID_ATTRIBUTE);
    function.remove_string(Statepoint::PATCH_BYTES_ATTRIBUTE);
    if call.has(context, ReturnsTwice) {
        function.add(ReturnsTwice);
    }
    let mut callee = Attributes::default();
    callee.set(ElementType, AttributeValue::Type(call.site.ty));
    let mut parameters = vec![AttributeSet::EMPTY; Statepoint::HEADER_LENGTH];
    parameters[2] = context.attribute_set(&callee);
    parameters.extend(list.parameters.iter().map(|&set| promises::without(context, set, &[Returned])));
    context.attribute_list(context.attribute_set(&function), AttributeSet::EMPTY, &parameters)
}
