//! Calls: their arguments, operand bundles, `musttail`, and inline assembly.

use super::Verifier;
use super::operations::Operation;
use super::scope::Scope;
use crate::*;

/// The bundles that a call may have only once.
const UNIQUE_BUNDLES: [&[u8]; 9] = [
    b"deopt",
    b"funclet",
    b"gc-transition",
    b"gc-live",
    b"cfguardtarget",
    b"preallocated",
    b"ptrauth",
    b"kcfi",
    b"clang.arc.attachedcall",
];

impl Verifier<'_> {
    /// The type of a constant in the one place where it may be an intrinsic or inline assembly.
    #[inline]
    pub(super) fn callee(&mut self, callee: Constant) -> Result<Type> {
        if callee.as_global().is_some() || matches!(self.context.constant_kind(callee), ConstantKind::InlineAssembly(_))
        {
            return Ok(self.context.constant_type(callee));
        }
        self.constant(callee)
    }

    pub(super) fn call(&mut self, scope: &Scope<'_>, inst: Inst, operation: Operation<'_>) -> Result<()> {
        let (context, Operation { op, ty, types, .. }) = (self.context, operation);
        let (Some(site), Some(call)) = (op.call_site(), scope.body.as_call(context, inst)) else {
            return self.wrong_count(op);
        };
        let (signature, given) = (context.signature(call.site.ty), call.arguments.len());
        let wanted = signature.parameters.len();
        self.expect_pointer("the callee", types[0])?;
        self.expect_type("the result", ty, signature.result)?;
        require!(
            given == wanted || given > wanted && signature.variadic,
            "this call needs {wanted} arguments, not {given}"
        );
        for (&found, &wanted) in types[1..].iter().zip(&signature.parameters).filter(|it| *it.1 != Type::METADATA) {
            self.expect_type("an argument", found, wanted)?;
        }
        if given > wanted || !self.good_sites.contains(&site) {
            // A statepoint's variable arguments are the named ones of its callee.
            let is_wrapper = call.intrinsic(context) == Some(Intrinsic::ExperimentalGcStatepoint);
            let named = if is_wrapper { wanted..given } else { 0..wanted };
            self.attribute_list(call.site.attributes, ty, &types[1..=given], named)?;
            self.good_sites.insert(site);
        }
        let intrinsic = call.intrinsic(context);
        let assembly = call.callee.as_constant().filter(|callee| callee.table_index().is_some());
        match (intrinsic, assembly.map(|callee| context.constant_kind(callee))) {
            (Some(intrinsic), _) => self.intrinsic_call(scope, op, intrinsic, &call)?,
            (_, Some(ConstantKind::InlineAssembly(assembly))) => {
                self.inline_assembly(op, assembly, &call, &types[1..])?
            }
            _ => {
                require!(!matches!(op, Op::CallBr(_)), "`callbr` calls inline assembly");
                let is_special = |ty: &Type| matches!(*ty, Type::METADATA | Type::TOKEN);
                let is_plain = !is_special(&ty) && !signature.parameters.iter().any(is_special);
                require!(is_plain, "only an intrinsic can take or give metadata or a token");
            }
        }
        if !call.site.bundles.is_empty() {
            self.bundles(scope.body, &call)?;
        }
        if matches!(op, Op::Call(_, TailKind::MustTail)) { self.must_tail(scope, inst, &call) } else { Ok(()) }
    }

    fn bundles(&self, body: &Body, call: &Call<'_>) -> Result<()> {
        let mut seen = [false; UNIQUE_BUNDLES.len()];
        for (tag, operands) in call.bundles() {
            let tag = self.context.text(tag);
            if let Some(index) = UNIQUE_BUNDLES.iter().position(|&unique| unique == tag) {
                require!(
                    !std::mem::replace(&mut seen[index], true),
                    "a call has one \"{}\" bundle at most",
                    tag.escape_ascii()
                );
            }
            let is_pad =
                |pad: &Value| pad.as_inst().is_some_and(|it| matches!(body.op(it), Op::CatchPad | Op::CleanupPad));
            let names_pad = matches!(operands, [pad] if is_pad(pad));
            require!(tag != b"funclet" || names_pad, "a \"funclet\" bundle holds one `catchpad` or `cleanuppad`");
        }
        Ok(())
    }

    fn must_tail(&self, scope: &Scope<'_>, inst: Inst, call: &Call<'_>) -> Result<()> {
        use AttributeKind::*;
        let (context, body) = (self.context, scope.body);
        let (caller, callee) = (context.signature(scope.global.ty), context.signature(call.site.ty));
        require!(call.site.convention == scope.function.convention, "a `musttail` call has its caller's convention");
        let agrees = (caller.result, caller.variadic) == (callee.result, callee.variadic);
        require!(agrees, "a `musttail` call has its caller's result type, and is variadic only if that is");
        let is_cast =
            |next: &Inst| body.op(*next) == Op::Cast(CastOp::BitCast) && body.operands(*next) == [inst.into()];
        let result = body.next_inst(inst).filter(is_cast).unwrap_or(inst);
        let returns = body.next_inst(result).is_some_and(|next| {
            body.op(next) == Op::Ret
                && body.operands(next).iter().all(|&it| it == result.into() || context.is_undef_or_poison(it))
        });
        require!(returns, "a `musttail` call is followed at once by a `ret` of its result");
        if matches!(call.site.convention, Convention::TAIL | Convention::SWIFT_TAIL)
            || call.intrinsic(context).is_some()
        {
            return Ok(());
        }
        require!(caller.parameters == callee.parameters, "a `musttail` call has its caller's parameter types");
        for index in 0..caller.parameters.len() {
            let [own, other] =
                [scope.function.attributes, call.site.attributes].map(|it| context.parameter_attributes(it, index));
            for kind in [StructRet, ByVal, ByRef, InAlloca, InReg, Preallocated, SwiftSelf, SwiftAsync, SwiftError] {
                let number = index + 1;
                require!(
                    own.value(kind) == other.value(kind),
                    "this `musttail` call and its caller differ in `{kind}` on parameter {number}"
                );
            }
        }
        Ok(())
    }

    fn inline_assembly(&self, op: Op, assembly: &InlineAssembly, call: &Call<'_>, types: &[Type]) -> Result<()> {
        let (context, constraints) = (self.context, assembly.parse_constraints()?);
        let signature = context.signature(call.site.ty);
        require!(!signature.variadic, "inline assembly cannot be variadic");
        let outputs = constraints.iter().filter(|constraint| constraint.gives_result()).count();
        let results = match context.as_struct(signature.result) {
            Some(structure) if outputs != 1 => structure.fields().len(),
            Some(_) => 0,
            None => usize::from(signature.result != Type::VOID),
        };
        require!(
            outputs == results,
            "the constraints have {outputs} outputs, which {} does not fit",
            self.show(signature.result)
        );
        let inputs = || constraints.iter().filter(|constraint| constraint.takes_argument());
        let (wanted, given) = (inputs().count(), call.arguments.len());
        require!(wanted == given, "the constraints take {wanted} arguments, not {given}");
        for (index, constraint) in inputs().enumerate() {
            let has_type = context.parameter_attributes(call.site.attributes, index).has(AttributeKind::ElementType);
            let fits = if constraint.is_indirect { has_type && types[index].is_pointer() } else { !has_type };
            require!(
                fits,
                "argument {} is a pointer with `elementtype` exactly if its constraint has a `*`",
                index + 1
            );
        }
        let labels = constraints.iter().filter(|constraint| constraint.kind == ConstraintKind::Label).count();
        let targets = if matches!(op, Op::CallBr(_)) { call.targets().count() - 1 } else { 0 };
        require!(labels == targets, "the constraints have {labels} labels, but there are {targets} indirect targets");
        Ok(())
    }
}
