//! Turns stack maps, patch points, statepoints and calls with a `deopt` bundle into ordinary calls with a [`Site`].
//!
//! This runs before the legaliser, which then treats arguments and results as it does for any call.

use bezoar_ir::analysis::Flow;
use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::entries::{Entries, as_number, fits_register};
use super::site::{Kind, Site, TAG};
use super::slots::Slots;

/// The id of a call that has a `deopt` bundle and chooses none.
const DEOPT_ID: u64 = 0xabcd_ef0f;
const MAX_PATCH_BYTES: u32 = 1 << 24;
/// The format counts a record's locations, and the bytes of each, in 16 bits. Some are kept for `anyregcc`.
const MAX_ENTRIES: usize = u16::MAX as usize - 64;
/// The bundles that end here. No strategy has code for a transition.
const CONSUMED: [&[u8]; 3] = [DEOPT_BUNDLE, GC_LIVE_BUNDLE, GC_TRANSITION_BUNDLE];

/// Whether any function of the module may need [`lower`].
pub(crate) fn occurs_in(context: &Context, globals: &[Global]) -> bool {
    use Intrinsic::*;
    let is_ours = |bundle: &Bundle| context.text(bundle.tag) == TAG || CONSUMED.contains(&context.text(bundle.tag));
    let mut intrinsics = globals.iter().filter_map(|&global| context.globals[global].as_function()?.intrinsic);
    context.call_sites().any(|site| site.bundles.iter().any(is_ours))
        || intrinsics.any(|it| {
            matches!(it, ExperimentalStackmap | ExperimentalPatchpoint | ExperimentalPatchpointVoid)
                || matches!(it, ExperimentalGcStatepoint | ExperimentalGcResult | ExperimentalGcRelocate)
        })
}

pub(crate) fn lower(context: &Context, body: &mut Body) -> Result<()> {
    let flow = Flow::new(body);
    let (projections, slots, replacements) = Default::default();
    let mut lowering = Lowering { context, body, projections, slots, replacements, previous: None };
    lowering.collect_projections();
    let mut last_sites = SideTable::<Block, Option<Inst>>::default();
    for &block in flow.reverse_postorder() {
        lowering.previous = if let [only] = flow.predecessors(block) { last_sites[*only] } else { None };
        for inst in lowering.body.insts(block).collect::<Vec<_>>() {
            lowering.instruction(inst).map_err(|error| error.or_at(lowering.body[inst].position))?;
        }
        last_sites[block] = lowering.previous;
    }
    lowering.replacements.apply(body);
    Ok(())
}

/// Refuses a bundle of ours on a call that would not consume it.
fn check_bundles(context: &Context, call: &Call<'_>) -> Result<()> {
    let has = |tag| call.bundle(context, tag).is_some();
    let callee = call.callee.as_constant().map(|callee| context.constant_kind(callee));
    let allowed: &[&[u8]] = match call.intrinsic(context) {
        Some(Intrinsic::Assume) => return Ok(()),
        Some(Intrinsic::ExperimentalGcStatepoint) => &CONSUMED,
        _ if matches!(callee, Some(ConstantKind::InlineAssembly(_))) => &[],
        None | Some(Intrinsic::ExperimentalDeoptimize) if has(DEOPT_BUNDLE) => &[DEOPT_BUNDLE, GC_TRANSITION_BUNDLE],
        _ => &[],
    };
    let Some(tag) = CONSUMED.into_iter().chain([TAG]).find(|tag| has(tag) && !allowed.contains(tag)) else {
        return Ok(());
    };
    Err(Error::unsupported(format!("the operand bundle `{}` is not supported on this call", tag.escape_ascii())))
}

struct Lowering<'a> {
    context: &'a Context,
    body: &'a mut Body,
    /// The calls of `gc.result` and `gc.relocate` on each token.
    projections: FxHashMap<Value, Vec<Inst>>,
    slots: Slots,
    replacements: Replacements,
    /// The site that has run last, if it is the same on all paths.
    previous: Option<Inst>,
}

/// A `gc.relocate`.
struct Relocation {
    inst: Inst,
    base: Value,
    derived: Value,
}

/// The ordinary call that a site becomes.
struct PlainCall {
    site: CallSiteData,
    callee: Value,
    arguments: Vec<Value>,
}

impl Lowering<'_> {
    /// Takes them out. Each is poison unless its statepoint turns out to be reachable.
    fn collect_projections(&mut self) {
        for inst in self.body.all_insts().collect::<Vec<_>>() {
            if let Some(Intrinsic::ExperimentalGcResult | Intrinsic::ExperimentalGcRelocate) =
                self.body.intrinsic(self.context, inst)
            {
                self.projections.entry(self.body.operands(inst)[1]).or_default().push(inst);
                self.replacements.insert(inst, self.context.poison(self.body[inst].ty).into());
                self.body.remove_inst(inst);
            }
        }
    }

    fn instruction(&mut self, inst: Inst) -> Result<()> {
        use Intrinsic::*;
        let context = self.context;
        if matches!(self.body.op(inst), Op::LandingPad { .. }) && self.body[inst].ty == Type::TOKEN {
            // What is left of its uses is `resume`, which needs the exception.
            self.body[inst].ty = Type::PTR;
        }
        let Some(call) = self.body.as_call(context, inst) else { return Ok(()) };
        check_bundles(context, &call)?;
        let (intrinsic, has_state) = (call.intrinsic(context), call.bundle(context, DEOPT_BUNDLE).is_some());
        self.replacements.apply_to(self.body, inst);
        match intrinsic {
            Some(ExperimentalStackmap) => self.stack_map(inst),
            Some(ExperimentalPatchpoint | ExperimentalPatchpointVoid) => self.patch_point(inst),
            Some(ExperimentalGcStatepoint) => self.statepoint(inst),
            Some(ExperimentalDeoptimize) => self.deoptimise(inst),
            None if has_state => self.call_with_state(inst),
            _ => Ok(()),
        }
    }

    fn call(&self, inst: Inst) -> Call<'_> {
        self.body.as_call(self.context, inst).expect("a site is a call")
    }

    fn entries(&mut self, site: Inst) -> Entries<'_> {
        Entries { context: self.context, body: self.body, slots: &mut self.slots, site, previous: self.previous }
    }

    fn number(&self, value: Value) -> Result<u64> {
        self.context.as_u64(value).ok_or_else(|| Error::unplaced("an id or a count must be a plain number"))
    }

    fn function_type(&self, result: Type, arguments: &[Value]) -> Type {
        let types: Vec<Type> = arguments.iter().map(|&it| self.body.type_of(self.context, it)).collect();
        self.context.function_type(result, &types, false)
    }

    /// A call of nothing, which preserves all registers.
    fn stack_map(&mut self, inst: Inst) -> Result<()> {
        let operands = self.call(inst).arguments.to_vec();
        let (id, bytes) = (self.number(operands[0])?, self.number(operands[1])? as u32);
        let entries = self.entries(inst).live_values(&operands[2..])?;
        let ty = self.function_type(Type::VOID, &[]);
        let site = CallSiteData { convention: Convention::ANY_REGISTER, ..CallSiteData::plain(ty) };
        let call = PlainCall { site, callee: Constant::NULL.into(), arguments: Vec::new() };
        self.rewrite(inst, call, Site { kind: Kind::StackMap, id, bytes, address: 0, entries: &entries })
    }

    fn patch_point(&mut self, inst: Inst) -> Result<()> {
        const HEADER_LENGTH: usize = 4;
        let operands = self.call(inst).arguments.to_vec();
        let (id, bytes, target) = (self.number(operands[0])?, self.number(operands[1])? as u32, operands[2]);
        let (arguments, live) = operands[HEADER_LENGTH..]
            .split_at_checked(self.number(operands[3])? as usize)
            .ok_or_else(|| Error::unplaced("this patch point has fewer arguments than it counts"))?;
        let ty = self.function_type(self.body[inst].ty, arguments);
        let site = self.inner_site(inst, ty, HEADER_LENGTH, arguments.len());
        let signature = self.context.signature(ty);
        let mut types = signature.parameters.iter().chain([&signature.result]);
        if site.convention == Convention::ANY_REGISTER
            && !types.all(|&ty| ty == Type::VOID || fits_register(self.context, ty))
        {
            return Err(Error::unsupported(
                "`anyregcc` passes only pointers, integers of up to 64 bits, `float`, `double` and 128-bit vectors",
            ));
        }
        let address = as_number(self.context, target);
        let callee = if address.is_some() { Constant::NULL.into() } else { target };
        let entries = self.entries(inst).live_values(live)?;
        let record = Site { kind: Kind::PatchPoint, id, bytes, address: address.unwrap_or(0), entries: &entries };
        self.rewrite(inst, PlainCall { site, callee, arguments: arguments.to_vec() }, record)
    }

    /// The call site for the `count` arguments of an intrinsic that follow the first `skipped`.
    fn inner_site(&self, inst: Inst, ty: Type, skipped: usize, count: usize) -> CallSiteData {
        let site = self.call(inst).site;
        let list = self.context.attribute_list_data(site.attributes);
        let parameters: Vec<_> = (skipped..skipped + count).map(|index| list.parameter(index)).collect();
        let attributes = self.context.attribute_list(list.function, list.result, &parameters);
        CallSiteData { convention: site.convention, attributes, ..CallSiteData::plain(ty) }
    }

    fn statepoint(&mut self, inst: Inst) -> Result<()> {
        let call = self.call(inst);
        let statepoint = Statepoint::of(self.context, &call).expect("the module is verified");
        let site = self.inner_site(inst, statepoint.ty, Statepoint::HEADER_LENGTH, statepoint.arguments.len());
        let plain = PlainCall { site, callee: statepoint.callee, arguments: statepoint.arguments.to_vec() };
        let (header, flags) = (Site::of_statepoint(&statepoint), statepoint.flags);
        let pad = call.targets().nth(1).and_then(|block| self.body.first_non_phi(block));
        let [returned, unwound] = [Some(inst), pad].map(|token| self.relocations(inst, token));
        let pairs = returned.iter().chain(&unwound).map(|it| [it.base, it.derived]).collect();
        let entries = self.entries(inst).statepoint(flags, pairs)?;
        self.rewrite(inst, plain, Site { entries: &entries, ..header })?;

        for projection in self.projections.remove(&inst.into()).unwrap_or_default() {
            if self.body.intrinsic(self.context, projection) == Some(Intrinsic::ExperimentalGcResult) {
                self.replacements.insert(projection, inst.into());
            }
        }
        if !returned.is_empty() {
            let next = self.body.next_inst(inst).unwrap_or_else(|| self.split_normal_edge(inst));
            self.reload(inst, next, &returned);
        }
        if let Some(next) = pad.and_then(|pad| self.body.next_inst(pad)) {
            self.reload(inst, next, &unwound);
        }
        Ok(())
    }

    fn relocations(&self, statepoint: Inst, token: Option<Inst>) -> Vec<Relocation> {
        let live = self.call(statepoint).bundle(self.context, GC_LIVE_BUNDLE).unwrap_or_default();
        let at = |index| live[self.context.as_u64(index).expect("the module is verified") as usize];
        let relocation = |&inst: &Inst| match *self.call(inst).arguments {
            [_, base, derived] => Some(Relocation { inst, base: at(base), derived: at(derived) }),
            _ => None,
        };
        let projections = token.and_then(|token| self.projections.get(&token.into()));
        projections.into_iter().flatten().filter_map(relocation).collect()
    }

    /// Returns the jump that ends the new block.
    fn split_normal_edge(&mut self, invoke: Inst) -> Inst {
        let from = self.body.block_of(invoke);
        let normal = self.body.successors(from).next().expect("an invoke has two targets");
        let between = self.body.new_block_after(from);
        let index = self.body.operands(invoke).len() - 2;
        self.body.operands_mut(invoke)[index] = between.into();
        self.body.rename_predecessor(normal, from, between);
        Builder::at_end(self.context, self.body, between).br(normal)
    }

    fn reload(&mut self, site: Inst, next: Inst, relocations: &[Relocation]) {
        let mut builder = Builder::before(self.context, self.body, next);
        // Two values in one slot would be relocated twice by the next statepoint.
        let mut loaded = FxHashMap::default();
        for &Relocation { inst, derived, .. } in relocations {
            let value = *loaded.entry(derived).or_insert_with(|| self.slots.reload(&mut builder, site, derived));
            self.replacements.insert(inst, value);
        }
    }

    /// The runtime takes over the frame, and does not come back.
    fn deoptimise(&mut self, inst: Inst) -> Result<()> {
        let next = self.body.next_inst(inst).expect("a call is no terminator");
        if self.body.op(next) != Op::Ret {
            return Err(Error::unplaced("`llvm.experimental.deoptimize` must be followed by `ret`"));
        }
        self.body[next].op = Op::Unreachable;
        self.body.set_operands(next, &[]);
        let call = self.call(inst);
        let ty = self.function_type(Type::VOID, call.arguments);
        let site = self.context.call_site(CallSiteData { ty, ..call.site.clone() });
        self.body[inst].op = Op::Call(site, TailKind::None);
        self.body.operands_mut(inst)[0] = self.context.declare_function(Statepoint::DEOPTIMISER, ty).into();
        self.call_with_state(inst)
    }

    fn call_with_state(&mut self, inst: Inst) -> Result<()> {
        if matches!(self.body.op(inst), Op::Call(_, TailKind::MustTail)) {
            return Err(Error::unsupported("a `musttail` call leaves no frame to hold its `deopt` state"));
        }
        let call = self.call(inst);
        let header = Site::of_statepoint(&Statepoint::wrapping(self.context, &call, DEOPT_ID));
        let plain = PlainCall { site: call.site.clone(), callee: call.callee, arguments: call.arguments.to_vec() };
        let entries = self.entries(inst).statepoint(0, Vec::new())?;
        self.rewrite(inst, plain, Site { entries: &entries, ..header })
    }

    /// Makes `inst` the call `new`. Bundles that are not ours stay, to be refused later.
    fn rewrite(&mut self, inst: Inst, new: PlainCall, site: Site<'_>) -> Result<()> {
        if site.bytes > MAX_PATCH_BYTES {
            return Err(Error::unsupported(format!("this exceeds the limit of {MAX_PATCH_BYTES} bytes for patching")));
        } else if site.entries.len() > MAX_ENTRIES {
            return Err(Error::unsupported(format!("this exceeds the limit of {MAX_ENTRIES} locations in a record")));
        }
        let (context, old, own) = (self.context, self.call(inst), site.operands(self.context));
        let (mut operands, mut bundles) = ([&[new.callee], &new.arguments[..]].concat(), Vec::new());
        let kept = old.bundles().filter(|&(tag, _)| !CONSUMED.contains(&context.text(tag)));
        for (tag, values) in kept.chain([(context.intern(TAG), &own[..])]) {
            bundles.push(Bundle { tag, operand_count: values.len() as u32 });
            operands.extend(values);
        }
        operands.extend(old.targets().map(Value::from));
        self.body[inst].ty = context.signature(new.site.ty).result;
        let site = context.call_site(CallSiteData { bundles: bundles.into(), ..new.site });
        self.body[inst].op =
            if self.body.op(inst).is_terminator() { Op::Invoke(site) } else { Op::Call(site, TailKind::None) };
        self.body.set_operands(inst, &operands);
        self.previous = Some(inst);
        Ok(())
    }
}
