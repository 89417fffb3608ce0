//! Replaces all the uses of some globals by others.

use bezoar_ir::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// For each duplicate, the global that stands for it.
pub(super) type Survivors = FxHashMap<Global, Global>;

/// Metadata is left as it is.
pub(super) fn rename_everywhere(module: &mut Module, survivors: &Survivors) {
    module.map_bodies(|context, _, body| {
        let mut renamer = Renamer::new(context, survivors);
        body.map_operands(|operand| {
            operand.as_constant().map_or(operand, |constant| renamer.constant(constant).into())
        });
    });
    let order = module.context.globals.in_order();
    let mut renamer = Renamer::new(&module.context, survivors);
    let kinds: Vec<GlobalKind> = order.iter().map(|&global| renamer.definition(global)).collect();
    order.into_iter().zip(kinds).for_each(|(global, kind)| module.context.globals[global].kind = kind);
}

/// Puts the survivors in place of the duplicates in constants.
pub(super) struct Renamer<'a> {
    context: &'a Context,
    survivors: &'a Survivors,
    done: FxHashMap<Constant, Constant>,
}

impl<'a> Renamer<'a> {
    pub fn new(context: &'a Context, survivors: &'a Survivors) -> Self {
        Self { context, survivors, done: FxHashMap::default() }
    }

    fn global(&self, global: Global) -> Global {
        self.survivors.get(&global).copied().unwrap_or(global)
    }

    fn definition(&mut self, global: Global) -> GlobalKind {
        let mut kind = self.context.globals[global].kind.clone();
        let constants: SmallVec<[&mut Constant; 3]> = match &mut kind {
            GlobalKind::Function(it) => {
                [&mut it.personality, &mut it.prefix, &mut it.prologue].into_iter().flatten().collect()
            }
            GlobalKind::Variable(variable) => variable.initialiser.iter_mut().collect(),
            GlobalKind::Alias(target) | GlobalKind::IndirectFunction(target) => smallvec::smallvec![target],
        };
        constants.into_iter().for_each(|constant| *constant = self.constant(*constant));
        kind
    }

    pub fn constant(&mut self, constant: Constant) -> Constant {
        if let Some(global) = constant.as_global() {
            return self.global(global).into();
        }
        if constant.table_index().is_none() {
            return constant;
        }
        if let Some(&done) = self.done.get(&constant) {
            return done;
        }
        let (context, ty) = (self.context, self.context.constant_type(constant));
        let new = match context.constant_kind(constant) {
            ConstantKind::Aggregate(elements) => {
                context.aggregate(ty, &elements.iter().map(|&element| self.constant(element)).collect::<Vec<_>>())
            }
            ConstantKind::Splat(lane) => context.splat(ty, self.constant(lane)),
            ConstantKind::Expression(expression) => {
                let operands = expression.operands.iter().map(|&operand| self.constant(operand)).collect();
                context.constant(ty, ConstantKind::Expression(&Expression { operands, ..*expression }))
            }
            ConstantKind::DsoLocalEquivalent(it) => {
                context.constant(ty, ConstantKind::DsoLocalEquivalent(self.global(it)))
            }
            ConstantKind::NoCfi(global) => context.constant(ty, ConstantKind::NoCfi(self.global(global))),
            ConstantKind::PointerAuthentication(parts) => {
                context.constant(ty, ConstantKind::PointerAuthentication(parts.map(|part| self.constant(part))))
            }
            _ => return constant,
        };
        self.done.insert(constant, new);
        new
    }
}
