//! Rewrites statements so that the legaliser has nothing to do for them.
//!
//! Afterwards exactly the operands in memory are indirect, and those in registers have their carrier's type. A pair is
//! two operands, of which the template counts only the first.

use bezoar_ir::*;

use super::choice::{Chooser, Operand, SECOND_HALF, spelling};
use super::edges::EdgeOutputs;
use super::{Carrier, ConstraintCodes, OperandKind, assembly, conversion};

pub fn simplify(context: &Context, body: &mut Body, codes: &dyn ConstraintCodes) -> Result<()> {
    let is_statement =
        |&inst: &Inst| body.op(inst).call_site().is_some() && assembly(context, body.operands(inst)[0]).is_some();
    let statements: Vec<Inst> = body.all_insts().filter(is_statement).collect();
    let (mut replacements, mut edges) = (Replacements::default(), EdgeOutputs::default());
    for inst in statements {
        let position = body[inst].position;
        let result = statement(context, body, codes, inst, &mut edges).map_err(|error| error.or_at(position))?;
        replacements.insert(inst, result);
    }
    if !replacements.is_empty() {
        edges.finish(context, body);
        replacements.apply(body);
    }
    Ok(())
}

/// Puts a simple statement in the place of `inst`, and returns what replaces its result.
fn statement(
    context: &Context,
    body: &mut Body,
    codes: &dyn ConstraintCodes,
    inst: Inst,
    edges: &mut EdgeOutputs,
) -> Result<Value> {
    let call = body.as_call(context, inst).expect("the instruction is a call");
    let source = assembly(context, call.callee).expect("the callee is inline assembly");
    let targets: Vec<Value> = call.targets().map(Value::from).collect();
    let constraints = source.parse_constraints()?;
    if constraints.windows(2).any(|pair| (pair[0].kind, pair[1].kind) == (ConstraintKind::Label, ConstraintKind::Input))
    {
        return Err(Error::unsupported("an input of the inline assembly is not supported after a label"));
    }
    let operands = Chooser { context, body, codes, call }.operands(&constraints)?;
    let mut rewrite = Rewrite {
        builder: Builder::before(context, body, inst),
        codes,
        constraints: Vec::new(),
        arguments: Vec::new(),
        results: Vec::new(),
        outputs: Vec::new(),
    };
    operands.iter().try_for_each(|operand| rewrite.operand(operand, &operands))?;
    for rest in &constraints[operands.len()..] {
        let mark = if rest.kind == ConstraintKind::Label { b'!' } else { b'~' };
        rewrite.constraints.push([mark].into_iter().chain(rest.codes().flat_map(spelling)).collect());
    }
    let call = rewrite.call(source, inst, &targets);
    let carriers = rewrite.outputs.iter().map(|output| output.1);
    let outputs: Vec<_> = operands.iter().zip(carriers).filter_map(|(operand, it)| Some((operand, it?))).collect();
    let ty = body[inst].ty;
    let result = if body[call].ty == ty && outputs.iter().all(|(operand, _)| operand.value.is_none()) {
        call.into()
    } else if targets.is_empty() {
        conversion::outputs(&mut Builder::before(context, body, inst), call, ty, &outputs)
    } else {
        edges.add(context, body, (inst, call), |builder| conversion::outputs(builder, call, ty, &outputs));
        // Only debug records will see this.
        if ty == Type::VOID { call.into() } else { context.poison(ty).into() }
    };
    body.move_records(inst, call);
    body.remove_inst(inst);
    Ok(result)
}

struct Rewrite<'a> {
    builder: Builder<'a>,
    codes: &'a dyn ConstraintCodes,
    constraints: Vec<Vec<u8>>,
    arguments: Vec<Value>,
    results: Vec<Type>,
    /// For each output, the index of its new constraint, and its carrier if it is in registers.
    outputs: Vec<(usize, Option<Carrier>)>,
}

impl Rewrite<'_> {
    fn operand(&mut self, operand: &Operand, all: &[Operand]) -> Result<()> {
        let context = self.builder.context;
        let carrier = operand.kind.class().and_then(|class| self.codes.carrier(context, operand.ty, class));
        if let Some(output) = operand.tie {
            return self.tied(operand, &all[output], self.outputs[output], carrier);
        }
        let mut text = Vec::new();
        if operand.is_output() {
            self.outputs.push((self.constraints.len(), carrier));
            text.push(b'=');
        }
        if matches!(operand.kind, OperandKind::Memory) {
            text.push(b'*');
        }
        if operand.constraint.is_early_clobber {
            text.push(b'&');
        }
        text.extend(operand.codes.iter().flat_map(|&code| spelling(code)));
        self.constraints.push(text.clone());
        if let Some(Carrier::Pair(_)) = carrier {
            self.constraints.push([&text, SECOND_HALF].concat());
        }
        match (carrier, operand.value) {
            (Some(Carrier::One(ty)), _) if operand.is_output() => self.results.push(ty),
            (Some(Carrier::Pair(ty)), _) if operand.is_output() => self.results.extend([ty, ty]),
            (Some(carrier), _) => self.pass(operand, carrier),
            (None, Some(value)) if matches!(operand.kind, OperandKind::Memory) && !operand.constraint.is_indirect => {
                let align = context.abi_align(operand.ty);
                let slot = self.builder.stack_slot(operand.ty, align);
                self.builder.store(value, slot, Access::plain(align));
                self.arguments.push(slot);
            }
            (None, value) => self.arguments.extend(value),
        }
        Ok(())
    }

    fn tied(
        &mut self,
        input: &Operand,
        output: &Operand,
        (index, shared): (usize, Option<Carrier>),
        own: Option<Carrier>,
    ) -> Result<()> {
        match (shared, own, output.value) {
            (Some(Carrier::One(_)), Some(carrier @ Carrier::One(_)), _) => {
                self.constraints.push(index.to_string().into_bytes());
                self.pass(input, carrier);
            }
            (Some(carrier @ Carrier::Pair(_)), Some(_), _) => {
                let second = [(index + 1).to_string().as_bytes(), SECOND_HALF].concat();
                self.constraints.extend([index.to_string().into_bytes(), second]);
                self.pass(input, carrier);
            }
            (None, _, Some(pointer)) => {
                let value = self.input(input);
                self.builder.store(value, pointer, Access::plain(Align::ONE));
                self.constraints.push(b"*m".to_vec());
                self.arguments.push(pointer);
            }
            _ => {
                return Err(Error::unplaced(
                    "an input of the inline assembly does not fit the output that it is tied to",
                ));
            }
        }
        Ok(())
    }

    fn input(&mut self, operand: &Operand) -> Value {
        let value = operand.value.expect("an input has an argument");
        if operand.constraint.is_indirect {
            self.builder.load(operand.ty, value, Access::plain(Align::ONE))
        } else {
            value
        }
    }

    fn pass(&mut self, operand: &Operand, carrier: Carrier) {
        let value = self.input(operand);
        self.arguments.extend(conversion::input(&mut self.builder, value, carrier));
    }

    fn call(&mut self, source: &InlineAssembly, old: Inst, targets: &[Value]) -> Inst {
        let context = self.builder.context;
        let result = match self.results[..] {
            [] => Type::VOID,
            [only] => only,
            _ => {
                let old = self.builder.body[old].ty;
                let is_same = context.as_struct(old).is_some_and(|old| old.fields() == self.results);
                if is_same { old } else { context.struct_type(&self.results, false) }
            }
        };
        let simple = InlineAssembly { constraints: self.constraints.join(&b',').into(), ..source.clone() };
        let callee = context.constant(Type::PTR, ConstantKind::InlineAssembly(&simple));
        let site = context.call_site(CallSiteData::plain(self.builder.type_of_call(result, &self.arguments)));
        let op = match self.builder.body.op(old) {
            Op::Invoke(_) => Op::Invoke(site),
            Op::CallBr(_) => Op::CallBr(site),
            _ => Op::Call(site, TailKind::None),
        };
        self.builder.inst(op, result, &[&[callee.into()], &self.arguments[..], targets].concat())
    }
}
