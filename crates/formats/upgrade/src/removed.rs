//! Constant expressions that the language no longer has. They are folded where that is possible; in a function, the
//! rest become instructions.

use bezoar_ir::{
    Body, Builder, Constant, ConstantKind, Context, Error, Expression, GlobalKind, Id, Inst, Metadata, MetadataKind,
    Module, Op, Position, Result, Type, Value,
};
use bezoar_semantics::fold;
use rustc_hash::FxHashMap;

pub(crate) fn replace_expressions(module: &mut Module) -> Result<()> {
    let mut folder = Folder::default();
    for global in module.context.globals.in_order() {
        let data = &module.context.globals[global];
        let (mut kind, position) = (data.kind.clone(), data.position);
        let constants = match &mut kind {
            GlobalKind::Variable(variable) => vec![variable.initialiser.as_mut()],
            GlobalKind::Alias(target) | GlobalKind::IndirectFunction(target) => vec![Some(target)],
            GlobalKind::Function(function) => {
                vec![function.prefix.as_mut(), function.prologue.as_mut(), function.personality.as_mut()]
            }
        };
        for constant in constants.into_iter().flatten() {
            *constant = folder.fold(&module.context, *constant).map_err(|op| has_no_value(op, position))?;
        }
        module.context.globals[global].kind = kind;
    }
    replace_in_metadata(&module.context, &mut folder);
    module.map_bodies(|context, _, body| replace_in_body(context, body));
    Ok(())
}

fn has_no_value(op: Op, position: Position) -> Error {
    Error::unsupported(format!("`{}` is no longer a constant expression, and this one does not fold", op.keyword()))
        .or_at(position)
        .with_help("compute the value in a function")
}

/// What metadata cannot say any more becomes poison.
fn replace_in_metadata(context: &Context, folder: &mut Folder) {
    let mut writer = context.metadata.writer();
    for metadata in (0..context.metadata.id_count()).map(Metadata::new) {
        let Some(old) = context.metadata.as_constant(metadata) else { continue };
        let new = folder.fold_or_poison(context, old);
        if new != old {
            writer.define(metadata, MetadataKind::Constant(new), false, Position::UNKNOWN);
        }
    }
}

/// Remembers what each constant folds to, or the removed operation in it that stays.
#[derive(Default)]
struct Folder(FxHashMap<Constant, Result<Constant, Op>>);

impl Folder {
    fn fold(&mut self, context: &Context, constant: Constant) -> Result<Constant, Op> {
        let parts = parts_of(context, constant);
        if parts.is_empty() {
            return Ok(constant);
        }
        if let Some(&known) = self.0.get(&constant) {
            return known;
        }
        let folded: Result<Vec<_>, _> = parts.iter().map(|&part| self.fold(context, part)).collect();
        let result = folded.and_then(|folded| self.rebuild(context, constant, &folded));
        self.0.insert(constant, result);
        result
    }

    fn fold_or_poison(&mut self, context: &Context, constant: Constant) -> Constant {
        self.fold(context, constant).unwrap_or_else(|_| context.poison(context.constant_type(constant)))
    }

    fn rebuild(&mut self, context: &Context, constant: Constant, parts: &[Constant]) -> Result<Constant, Op> {
        let ty = context.constant_type(constant);
        match context.constant_kind(constant) {
            ConstantKind::Expression(old) if fold::is_expression(old.op) => {
                Ok(fold::expression(context, ty, Expression { operands: parts.into(), ..old.clone() }))
            }
            ConstantKind::Expression(old) => {
                let parts: Vec<_> = parts.iter().map(|&part| evaluate(context, part)).collect();
                fold::operation(context, old.op, old.flags, ty, &parts).ok_or(old.op)
            }
            ConstantKind::Splat(_) => Ok(context.splat(ty, parts[0])),
            _ => Ok(context.aggregate(ty, parts)),
        }
    }
}

/// Folds an expression as far as the data layout allows, which turns the idioms for sizes into numbers.
fn evaluate(context: &Context, constant: Constant) -> Constant {
    let ConstantKind::Expression(expression) = context.constant_kind(constant) else { return constant };
    let operands: Vec<_> = expression.operands.iter().map(|&operand| evaluate(context, operand)).collect();
    let ty = context.constant_type(constant);
    fold::operation(context, expression.op, expression.flags, ty, &operands).unwrap_or(constant)
}

fn parts_of(context: &Context, constant: Constant) -> Vec<Constant> {
    match context.constant_kind(constant) {
        ConstantKind::Expression(expression) => expression.operands.to_vec(),
        ConstantKind::Aggregate(elements) => elements.to_vec(),
        ConstantKind::Splat(lane) => vec![lane],
        _ => Vec::new(),
    }
}

fn replace_in_body(context: &Context, body: &mut Body) {
    let mut folder = Folder::default();
    // A phi must name one value for all edges from one block.
    let mut computed = FxHashMap::<(Inst, Constant), Value>::default();
    for inst in body.all_insts().collect::<Vec<_>>() {
        for index in 0..body.operands(inst).len() {
            let Some(constant) = body.operands(inst)[index].as_constant() else { continue };
            let predecessor = if body.op(inst) == Op::Phi { body.operands(inst).get(index + 1) } else { None };
            let user = predecessor.and_then(|block| body.terminator(block.as_block()?)).unwrap_or(inst);
            body.operands_mut(inst)[index] = *computed
                .entry((user, constant))
                .or_insert_with(|| compute(&mut Builder::before(context, body, user), &mut folder, constant));
        }
    }
    // Only debug records are left, and they must not cause instructions.
    body.map_operands(|operand| {
        operand.as_constant().map_or(operand, |old| folder.fold_or_poison(context, old).into())
    });
}

/// The value of a constant, with instructions for what does not fold.
fn compute(builder: &mut Builder<'_>, folder: &mut Folder, constant: Constant) -> Value {
    let context = builder.context;
    if let Ok(folded) = folder.fold(context, constant) {
        return folded.into();
    }
    let ty = context.constant_type(constant);
    let parts: Vec<Value> =
        parts_of(context, constant).into_iter().map(|part| compute(builder, folder, part)).collect();
    let blank = Value::from(context.poison(ty));
    let numbered = (0..).zip(&parts);
    match context.constant_kind(constant) {
        ConstantKind::Expression(expression) => {
            let inst = builder.inst(expression.op, ty, &parts);
            builder.body[inst].flags = expression.flags;
            inst.into()
        }
        ConstantKind::Splat(_) => {
            let first = builder.insert_element(blank, parts[0], 0);
            let mask = context.zero(context.with_lane_type(ty, Type::I32));
            builder.value(Op::ShuffleVector, ty, &[first, blank, mask.into()])
        }
        _ if context.is_aggregate(ty) => {
            numbered.fold(blank, |whole, (index, &part)| builder.insert_value(whole, part, index))
        }
        _ => numbered.fold(blank, |whole, (index, &part)| builder.insert_element(whole, part, index)),
    }
}
