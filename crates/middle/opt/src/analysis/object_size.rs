//! Evaluates `llvm.objectsize`: how many bytes of its underlying object lie at and after a pointer.

use bezoar_ir::*;

use super::{FunctionRef, constant_string};
use crate::analysis::effects::{argument_has, may_write};

/// How many values one query may look at.
const MAX_VISITS: u32 = 128;

/// One step back from a pointer towards its object.
#[derive(Clone, Copy)]
pub enum Origin {
    /// It is the start of an object whose size is a product.
    Object { bytes: u64, factors: [Option<Value>; 2] },
    /// It is the same address as this one.
    Same(Value),
    /// It is a constant number of bytes from this one.
    Offset(Value, i64),
    /// It comes from a `getelementptr` with an index that varies.
    Indexed(Inst),
    /// It comes from a phi or a select.
    Merged(Inst),
}

/// A call of `llvm.objectsize`.
#[derive(Clone, Copy)]
pub struct SizeQuery {
    pub pointer: Value,
    /// Whether the answer must never be too large. Otherwise it must never be too small.
    pub wants_minimum: bool,
    null_is_unknown: bool,
    pub is_dynamic: bool,
    pub ty: Type,
}

/// The bytes before a pointer and from it on. Out of bounds, one of them is negative.
#[derive(Clone, Copy, PartialEq)]
struct Span {
    before: i64,
    after: i64,
}

impl Span {
    fn advanced(self, bytes: i64) -> Option<Self> {
        Some(Self { before: self.before.checked_add(bytes)?, after: self.after.checked_sub(bytes)? })
    }
}

/// The answer to a call of `llvm.objectsize`, if no later pass could make it a better one.
pub fn exact(function: FunctionRef<'_>, call: Inst) -> Option<Constant> {
    SizeQuery::of(function, call).evaluate(function, true)
}

impl SizeQuery {
    pub fn of(function: FunctionRef<'_>, call: Inst) -> Self {
        let [_, pointer, flags @ ..] = function.body.first_operands::<5>(call);
        let [wants_minimum, null_is_unknown, is_dynamic] = flags.map(|flag| !function.context.is_zero(flag));
        Self { pointer, wants_minimum, null_is_unknown, is_dynamic, ty: function.body[call].ty }
    }

    /// Of several possible objects, it goes by the one that the query asks for, unless it `must_be_exact`.
    pub fn evaluate(self, function: FunctionRef<'_>, must_be_exact: bool) -> Option<Constant> {
        let span = Search { function, query: self, must_be_exact, visits_left: MAX_VISITS }.span(self.pointer)?;
        let left = if span.before < 0 { 0 } else { span.after.max(0) };
        let fits = self.ty.int_width().is_some_and(|width| width >= i64::BITS - left.leading_zeros());
        fits.then(|| function.context.int(self.ty, left))
    }

    pub fn unknown(self, context: &Context) -> Constant {
        context.int(self.ty, if self.wants_minimum { 0 } else { -1 })
    }

    pub fn origin(self, function: FunctionRef<'_>, pointer: Value) -> Option<Origin> {
        let context = function.context;
        if let Some((base, bytes)) = function.constant_step(pointer) {
            return Some(Origin::Offset(base, bytes));
        }
        match pointer.kind() {
            ValueKind::Inst(inst) => origin_of_inst(function, inst),
            ValueKind::Parameter(index) => {
                let attributes = function.parameter_attributes(index);
                of_type(
                    function,
                    attributes.ty(AttributeKind::ByVal).or(attributes.ty(AttributeKind::StructRet))?,
                    None,
                )
            }
            _ if let Some(global) = pointer.as_global() => origin_of_global(function, global),
            _ if context.is_undef_or_poison(pointer) || (pointer == Constant::NULL.into() && !self.null_is_unknown) => {
                Some(Origin::Object { bytes: 0, factors: [None; 2] })
            }
            _ => None,
        }
    }
}

fn origin_of_global(function: FunctionRef<'_>, global: Global) -> Option<Origin> {
    let data = &function.context.globals[global];
    let is_final = !data.is_declaration() && !function.context.is_interposable(global);
    match data.kind {
        GlobalKind::Alias(aliasee) if is_final => Some(Origin::Same(aliasee.into())),
        GlobalKind::Variable(_) if is_final => of_type(function, data.ty, None),
        _ => None,
    }
}

fn of_type(function: FunctionRef<'_>, ty: Type, count: Option<Value>) -> Option<Origin> {
    (!function.is_scalable(ty))
        .then(|| Origin::Object { bytes: function.context.alloc_size(ty), factors: [count, None] })
}

fn origin_of_inst(function: FunctionRef<'_>, inst: Inst) -> Option<Origin> {
    match function.body.op(inst) {
        Op::Alloca { allocated, .. } => of_type(function, allocated, Some(function.body.operands(inst)[0])),
        Op::GetElementPtr { source } if !function.is_scalable(source) => Some(Origin::Indexed(inst)),
        Op::Phi | Op::Select => Some(Origin::Merged(inst)),
        Op::Load(access) if access.is_plain() => origin_of_load(function, inst),
        _ => function
            .call(inst)
            .and_then(|call| origin_of_call(function, &call).or_else(|| origin_in_library(function, &call))),
    }
}

fn origin_of_call(function: FunctionRef<'_>, call: &Call<'_>) -> Option<Origin> {
    use Intrinsic::*;
    let context = function.context;
    if let Some(LaunderInvariantGroup | StripInvariantGroup | ThreadlocalAddress) = call.intrinsic(context) {
        return Some(Origin::Same(call.arguments[0]));
    }
    let is_returned = |&index: &usize| argument_has(context, call, index, AttributeKind::Returned);
    if let Some(index) = (0..call.arguments.len()).find(is_returned) {
        return Some(Origin::Same(call.arguments[index]));
    }
    let lists = [call.site.attributes, call.callee_attributes(context)];
    let packed =
        lists.into_iter().find_map(|list| context.function_attributes(list).number(AttributeKind::AllocSize))?;
    let [size, count] = [packed >> 32, packed & 0xffff_ffff].map(|index| call.arguments.get(index as usize).copied());
    Some(Origin::Object { bytes: 1, factors: [Some(size?), count] })
}

/// The name of the C library's function that is called.
fn library_name<'a>(function: FunctionRef<'a>, call: &Call<'_>) -> Option<&'a [u8]> {
    let callee = &function.context.globals[call.callee.as_global()?];
    let is_builtin = callee.is_declaration() && !call.has(function.context, AttributeKind::NoBuiltin);
    (is_builtin && function.allows_builtin(callee.name())).then_some(callee.name())
}

fn origin_in_library(function: FunctionRef<'_>, call: &Call<'_>) -> Option<Origin> {
    let is_number = |value| function.type_of(value).is_int();
    let length = |text| Some(constant_string(function, text)?.len() as u64);
    let object = |bytes, factors| Some(Origin::Object { bytes, factors });
    match (library_name(function, call)?, call.arguments) {
        (b"malloc" | b"valloc", &[size]) | (b"realloc" | b"aligned_alloc" | b"memalign", &[_, size])
            if is_number(size) =>
        {
            object(1, [Some(size), None])
        }
        (b"calloc", &[count, size]) | (b"reallocarray", &[_, count, size]) if is_number(count) && is_number(size) => {
            object(1, [Some(count), Some(size)])
        }
        (b"strdup", &[text]) => object(length(text)? + 1, [None; 2]),
        (b"strndup", &[text, limit]) => object(length(text)?.min(function.context.as_u64(limit)?) + 1, [None; 2]),
        (name, &[to, source, ..]) if function.type_of(to) == Type::PTR => {
            match name.strip_prefix(b"__").and_then(|name| name.strip_suffix(b"_chk")).unwrap_or(name) {
                b"memcpy" | b"memmove" | b"memset" | b"strcpy" | b"strncpy" | b"strcat" | b"strncat" => {
                    Some(Origin::Same(to))
                }
                b"stpcpy" => Some(Origin::Offset(to, length(source)? as i64)),
                _ => None,
            }
        }
        _ => None,
    }
}

/// A load of what `posix_memalign` has just stored, on the way where it succeeded.
fn origin_of_load(function: FunctionRef<'_>, load: Inst) -> Option<Origin> {
    let (context, body) = (function.context, function.body);
    let before = |inst| std::iter::successors(body.previous_inst(inst), |&inst| body.previous_inst(inst));
    let writer = |inst| before(inst).take(MAX_VISITS as usize).find(|&other| may_write(context, body, other));
    if writer(load).is_some() || before(load).nth(MAX_VISITS as usize).is_some() {
        return None;
    }
    let block = body.block_of(load);
    // Finding a block's predecessors takes a search of the function, so it is only done where it may pay.
    let is_slot = body.operands(load)[0].as_inst().is_some_and(|slot| matches!(body.op(slot), Op::Alloca { .. }));
    if !is_slot || context.globals.find(b"posix_memalign").is_none() {
        return None;
    }
    let mut sources = body.blocks().filter(|&from| body.successors(from).any(|next| next == block));
    let (Some(from), None) = (sources.next(), sources.next()) else { return None };
    let branch = body.terminator(from)?;
    let (Op::CondBr, &[test, if_true, if_false]) = (body.op(branch), body.operands(branch)) else { return None };
    let (Op::ICmp(predicate), &[status, zero]) = (body.op(test.as_inst()?), body.operands(test.as_inst()?)) else {
        return None;
    };
    let call = function.call(writer(branch).filter(|&call| status == call.into())?)?;
    let succeeded = if if_true == block.into() { IntPredicate::Eq } else { IntPredicate::Ne };
    let is_success = predicate == succeeded && context.is_zero(zero) && if_true != if_false;
    match (library_name(function, &call)?, call.arguments) {
        (b"posix_memalign", &[address, _, size])
            if is_success && address == body.operands(load)[0] && function.type_of(size).is_int() =>
        {
            Some(Origin::Object { bytes: 1, factors: [Some(size), None] })
        }
        _ => None,
    }
}

/// The pointers that a phi or a select chooses from.
pub fn merged_pointers(body: &Body, merge: Inst) -> impl Iterator<Item = Value> {
    let skipped = usize::from(body.op(merge) == Op::Select);
    body.operands(merge)[skipped..].iter().copied().filter(|operand| operand.as_block().is_none())
}

struct Search<'a> {
    function: FunctionRef<'a>,
    query: SizeQuery,
    must_be_exact: bool,
    /// This also ends the search round a cycle.
    visits_left: u32,
}

impl Search<'_> {
    fn span(&mut self, pointer: Value) -> Option<Span> {
        self.visits_left = self.visits_left.checked_sub(1)?;
        match self.query.origin(self.function, pointer)? {
            Origin::Object { bytes, factors } => {
                let mut factors = factors.into_iter().flatten();
                let size =
                    factors.try_fold(bytes, |size, factor| size.checked_mul(self.function.context.as_u64(factor)?))?;
                Some(Span { before: 0, after: size.try_into().ok()? })
            }
            Origin::Same(pointer) => self.span(pointer),
            Origin::Offset(base, bytes) => self.span(base)?.advanced(bytes),
            Origin::Indexed(step) => self.indexed(step),
            Origin::Merged(merge) => {
                let mut pointers = merged_pointers(self.function.body, merge);
                let first = self.span(pointers.next()?)?;
                pointers.try_fold(first, |all, pointer| {
                    let span = self.span(pointer)?;
                    self.either(all, span)
                })
            }
        }
    }

    /// Understands one index that is chosen between two constants.
    fn indexed(&mut self, step: Inst) -> Option<Span> {
        let (function, operands) = (self.function, self.function.body.operands(step));
        let Op::GetElementPtr { source } = function.body.op(step) else { return None };
        let choice =
            operands[1..].iter().find_map(|index| index.as_inst()).filter(|&it| function.body.op(it) == Op::Select)?;
        let base = self.span(operands[0])?;
        let [first, second] = [1, 2].map(|arm| {
            let indices = operands[1..]
                .iter()
                .map(|&it| if it == choice.into() { function.body.operands(choice)[arm] } else { it });
            base.advanced(function.constant_offset(function.body[step].ty, source, indices)?)
        });
        self.either(first?, second?)
    }

    fn either(&self, first: Span, second: Span) -> Option<Span> {
        if self.must_be_exact && first != second {
            return None;
        }
        let bound = if self.query.wants_minimum { i64::min } else { i64::max };
        Some(Span { before: bound(first.before, second.before), after: bound(first.after, second.after) })
    }
}
