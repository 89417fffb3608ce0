//! The reasons why a call is not inlined, and the checks that find them.

use std::borrow::Cow;
use std::fmt;

use bezoar_ir::AttributeKind::{self, *};
use bezoar_ir::{Attributes, DEOPT_BUNDLE, Intrinsic, Op, Type};

use super::{InlineSite, Mode, attributes, cost, is_inline_only};
use crate::call_graph::{NotInlinable, widest_passed_vector, widest_vector};
use crate::context::PassContext;
use crate::utility::joins;

/// A recursive function takes in no frame of more bytes, since every level would pay for it.
const MAX_RECURSIVE_FRAME: u64 = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Obstacle {
    NoDefinition,
    NotReady,
    Recursive,
    OtherType,
    ComputedGoto,
    ReadsVariadicArguments,
    CallsSetjmp,
    NeedsOwnFrame(Intrinsic),
    UniqueCall,
    Naked,
    Coroutine,
    OtherPersonality,
    OtherCollector,
    DeoptState,
    OperandBundle,
    NestedFunclets,
    TokenPad,
    ArgumentInPlace,

    OtherStrictness,
    NullIsValid,
    NoBuiltin,

    NoInline,
    Interposable,
    NeedsFeatures,
    ChangesVectorConvention,
    OtherInstrumentation,
    OtherFloatMode,
    AddressedBlocks,
    GrowsStack,
    LargeFrameInRecursion,
    CrowdedPad,
    WouldCloseCycle,
    TooDeep,
    TooCostly { budget: i32 },
    InnerLink,
    Postponed,
}

impl From<NotInlinable> for Obstacle {
    fn from(reason: NotInlinable) -> Self {
        match reason {
            NotInlinable::ComputedGoto => Self::ComputedGoto,
            NotInlinable::ReadsVariadicArguments => Self::ReadsVariadicArguments,
            NotInlinable::CallsSetjmp => Self::CallsSetjmp,
            NotInlinable::NeedsOwnFrame(intrinsic) => Self::NeedsOwnFrame(intrinsic),
            NotInlinable::Recursive => Self::Recursive,
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::NoDefinition => "its definition is not in this module",
            Self::NotReady => "its body is being optimised at the same time",
            Self::Recursive => "it is recursive",
            Self::OtherType => "the call's type or convention is not the function's",
            Self::ComputedGoto => "it jumps to the address of a label",
            Self::ReadsVariadicArguments => "it reads its variadic arguments",
            Self::CallsSetjmp => "it calls a function that returns twice",
            Self::NeedsOwnFrame(intrinsic) => return write!(formatter, "it calls `{}`", intrinsic.name()),
            Self::UniqueCall => "it holds a `noduplicate` call",
            Self::Naked => "it is `naked`",
            Self::Coroutine => "it is a coroutine that has not been split",
            Self::OtherPersonality => "it has another personality function",
            Self::OtherCollector => "it has another garbage collector",
            Self::DeoptState => "the call has a `deopt` state",
            Self::OperandBundle => "the call has an operand bundle",
            Self::NestedFunclets => "its exception pads would lie inside a funclet",
            Self::TokenPad => "its exceptions could not be passed on to a landing pad that gives a token",
            Self::ArgumentInPlace => "an argument is built in place",
            Self::OtherStrictness => "only one of the two is `strictfp`",
            Self::NullIsValid => "only it has `null_pointer_is_valid`",
            Self::NoBuiltin => "it turns off built-in functions that the caller allows",
            Self::NoInline => "it is marked `noinline`",
            Self::Interposable => "the linker may choose another definition",
            Self::NeedsFeatures => "it needs target features that the caller lacks",
            Self::ChangesVectorConvention => "vectors would be passed in other registers",
            Self::OtherInstrumentation => "it is instrumented in another way",
            Self::OtherFloatMode => "it has another floating-point mode",
            Self::AddressedBlocks => "the address of one of its labels is taken",
            Self::GrowsStack => "it allocates a variable amount of stack",
            Self::LargeFrameInRecursion => "its frame is large, and the caller may be recursive",
            Self::CrowdedPad => "too many calls share the landing pad",
            Self::WouldCloseCycle => "the caller is `alwaysinline`, and might end up calling itself",
            Self::TooDeep => "the call came through too many inlined calls",
            Self::TooCostly { budget } => return write!(formatter, "it costs more than the threshold of {budget}"),
            Self::Postponed => "the call is considered once the caller has been inlined",
            Self::InnerLink => "it is inlined later, where the caller is",
        })
    }
}

type Verdict = Result<(), Obstacle>;

fn refuse_if(condition: bool, obstacle: Obstacle) -> Verdict {
    if condition { Err(obstacle) } else { Ok(()) }
}

pub(super) fn check(pass: &PassContext<'_>, site: &InlineSite<'_>, mode: Mode) -> Verdict {
    let caller = pass.context.function_attributes(pass.properties.attributes);
    check_legal(pass, site)?;
    check_vector_passing(pass, site, caller)?;
    if mode == Mode::Required {
        return Ok(());
    }
    check_semantics(caller, site.attributes)?;
    if site.is_required {
        // Inlined link by link, a long chain would be copied over and over. Whoever calls its top takes it in at once.
        let is_inner_link = is_inline_only(pass.context, pass.global);
        return refuse_if(is_inner_link && cost::is_often_reoptimised(pass, site), Obstacle::InnerLink);
    }
    check_profitable(pass, site)?;
    check_compatible(pass, site, caller)
}

/// Not even `alwaysinline` gets past these.
fn check_legal(pass: &PassContext<'_>, site: &InlineSite<'_>) -> Verdict {
    let (context, summary, call) = (pass.context, site.summary, site.call(pass));
    let (ty, callee) = (context.globals[site.callee].ty, context.function(site.callee));
    let parameters = || (0..site.arguments.len()).map(|index| context.parameter_attributes(callee.attributes, index));
    let is_passed_alike = |(index, parameter): (usize, &Attributes)| {
        parameter.has(ByVal) == context.parameter_attributes(call.site.attributes, index).has(ByVal)
    };
    refuse_if((call.site.ty, call.site.convention) != (ty, callee.convention), Obstacle::OtherType)?;
    refuse_if(!parameters().enumerate().all(is_passed_alike), Obstacle::OtherType)?;
    refuse_if(site.attributes.has(Naked), Obstacle::Naked)?;
    refuse_if(site.attributes.has(PresplitCoroutine), Obstacle::Coroutine)?;
    if let Some(reason) = summary.not_inlinable {
        return Err(reason.into());
    }
    refuse_if(summary.has_unique_call && !site.is_last, Obstacle::UniqueCall)?;
    refuse_if(summary.has_pads && differ(pass.properties.personality, callee.personality), Obstacle::OtherPersonality)?;
    refuse_if(differ(pass.properties.garbage_collector, callee.garbage_collector), Obstacle::OtherCollector)?;
    refuse_if(parameters().any(|it| it.has(InAlloca) || it.has(Preallocated)), Obstacle::ArgumentInPlace)?;

    refuse_if(summary.has_guaranteed_tail_call && context.signature(ty).variadic, Obstacle::ReadsVariadicArguments)?;
    let [own, other] = [pass.properties.convention, callee.convention].map(|it| it == bezoar_ir::Convention::WIN64);
    refuse_if(summary.uses_variadic_list && own != other, Obstacle::ReadsVariadicArguments)?;

    refuse_if(call.bundle(context, DEOPT_BUNDLE).is_some(), Obstacle::DeoptState)?;
    // A direct call has no use for the checks of an indirect one.
    let is_understood = |tag| matches!(context.text(tag), b"funclet" | b"kcfi");
    refuse_if(!call.bundles().all(|(tag, _)| is_understood(tag)), Obstacle::OperandBundle)?;
    let pad = call.targets().nth(1).and_then(|landing| pass.body.first_non_phi(landing));
    let is_token = |pad| matches!(pass.body.op(pad), Op::LandingPad { .. }) && pass.body[pad].ty == Type::TOKEN;
    refuse_if(summary.resumes && pad.is_some_and(is_token), Obstacle::TokenPad)?;
    let is_nested = matches!(pass.body.op(site.inst), Op::Invoke(_)) || !call.site.bundles.is_empty();
    refuse_if(summary.has_funclets && is_nested, Obstacle::NestedFunclets)
}

fn differ<T: PartialEq>(own: Option<T>, other: Option<T>) -> bool {
    own.is_some() && other.is_some() && own != other
}

/// The caller would have to take on these attributes, and the passes that follow the inliner would not see that it has.
fn check_semantics(caller: &Attributes, callee: &Attributes) -> Verdict {
    if std::ptr::eq(caller, callee) {
        return Ok(());
    }
    refuse_if(caller.has(StrictFp) != callee.has(StrictFp), Obstacle::OtherStrictness)?;
    refuse_if(callee.has(NullPointerIsValid) && !caller.has(NullPointerIsValid), Obstacle::NullIsValid)?;
    refuse_if(!attributes::has_compatible_denormal_mode(caller, callee), Obstacle::OtherFloatMode)?;
    let is_kept_off = |key| caller.strings().any(|(own, _)| own == key || own == b"no-builtins");
    let mut turned_off = callee.strings().map(|(key, _)| key).filter(|key| key.starts_with(b"no-builtin"));
    refuse_if(!turned_off.all(is_kept_off), Obstacle::NoBuiltin)
}

fn check_profitable(pass: &PassContext<'_>, site: &InlineSite<'_>) -> Verdict {
    let (context, summary) = (pass.context, site.summary);
    refuse_if(site.call(pass).has(context, NoInline), Obstacle::NoInline)?;
    refuse_if(context.is_interposable(site.callee), Obstacle::Interposable)?;
    refuse_if(!site.body.addressed_blocks.is_empty(), Obstacle::AddressedBlocks)?;
    refuse_if(summary.grows_stack, Obstacle::GrowsStack)?;
    refuse_if(site.call(pass).targets().any(|target| joins::is_wide(pass.body, target)), Obstacle::CrowdedPad)?;
    let may_recurse = |function| pass.callees.is_some_and(|callees| callees.may_recurse(function));
    if !may_recurse(pass.global) {
        return Ok(());
    }
    refuse_if(summary.frame_size > MAX_RECURSIVE_FRAME, Obstacle::LargeFrameInRecursion)?;
    refuse_if(pass.has_attribute(AlwaysInline) && may_recurse(site.callee), Obstacle::WouldCloseCycle)
}

/// Whether the callee's code would be compiled as it asks to be.
fn check_compatible(pass: &PassContext<'_>, site: &InlineSite<'_>, caller: &Attributes) -> Verdict {
    const INSTRUMENTED: [AttributeKind; 10] = [
        SanitizeAddress,
        SanitizeHwAddress,
        SanitizeMemTag,
        SanitizeMemory,
        SanitizeNumericalStability,
        SanitizeThread,
        SanitizeType,
        SafeStack,
        ShadowCallStack,
        NoProfile,
    ];
    let (callee, target) = (site.attributes, pass.target);
    let has_hooks =
        ["instrument-function-entry", "instrument-function-exit"].iter().any(|key| callee.string(key).is_some());
    refuse_if(has_hooks, Obstacle::OtherInstrumentation)?;
    if std::ptr::eq(caller, callee) {
        return Ok(());
    }
    refuse_if(INSTRUMENTED.iter().any(|&kind| caller.has(kind) != callee.has(kind)), Obstacle::OtherInstrumentation)?;
    let is_soft = |side: &Attributes| side.string("use-soft-float") == Some(b"true");
    refuse_if(is_soft(caller) != is_soft(callee), Obstacle::OtherFloatMode)?;
    if attributes::have_same_target(caller, callee) {
        return Ok(());
    }
    refuse_if(!target.has_features_of(caller, callee), Obstacle::NeedsFeatures)
}

/// A function's attributes decide how it passes vectors. The callee's calls come under the caller's attributes, and
/// those may in turn have to ask for wider registers.
fn check_vector_passing(pass: &PassContext<'_>, site: &InlineSite<'_>, caller: &Attributes) -> Verdict {
    if std::ptr::eq(caller, site.attributes) {
        return Ok(());
    }
    let mut merged = Cow::Borrowed(caller);
    attributes::require_vector_width(&mut merged, site.attributes);
    let changes = |before: &Attributes, widest: &dyn Fn() -> u64| {
        let [before, after] = [before, &merged].map(|side| pass.target.vector_register_bits(side));
        before != after && widest() > before.min(after).into()
    };
    let in_callee = site.summary.widest_passed_vector;
    refuse_if(in_callee > 0 && changes(site.attributes, &|| in_callee), Obstacle::ChangesVectorConvention)?;
    let is_raised = matches!(merged, Cow::Owned(_));
    refuse_if(is_raised && changes(caller, &|| widest_in_caller(pass, site)), Obstacle::ChangesVectorConvention)
}

/// The widest vector that the caller takes, gives, or passes in another call.
fn widest_in_caller(pass: &PassContext<'_>, site: &InlineSite<'_>) -> u64 {
    let (context, body) = (pass.context, &*pass.body);
    let result = context.signature(context.globals[pass.global].ty).result;
    let own = widest_vector(context, body.parameters.iter().copied().chain([result]));
    let calls = body.all_insts().filter(|&inst| inst != site.inst).filter_map(|inst| body.as_call(context, inst));
    let widths =
        calls.filter(|call| call.intrinsic(context).is_none()).map(|call| widest_passed_vector(context, body, &call));
    widths.fold(own, u64::max)
}
