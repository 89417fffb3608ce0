//! Constants.

use bezoar_ir::{
    Constant, ConstantKind, Expression, Global, InlineAssembly, LocalNumbers, Op, Text, Type, TypeKind, VectorType,
};

use super::printer::{Printer, Scope};

/// LLVM spells out each lane of a splat that is not a number. Past this many we do not.
const MAX_SPELLED_LANES: u32 = 1 << 12;

impl Printer<'_> {
    pub fn typed_constant(&mut self, constant: Constant) {
        let ty = self.context.constant_type(constant);
        self.ty(ty);
        self.put(" ");
        self.constant(constant);
    }

    #[inline]
    pub fn constant(&mut self, constant: Constant) {
        match constant {
            Constant::TRUE => self.put("true"),
            Constant::FALSE => self.put("false"),
            Constant::NULL => self.put("null"),
            _ if let Some(global) = constant.as_global() => self.global_name(global),
            _ if let Some(number) = self.context.as_i64(constant) => self.signed(number),
            _ => self.rarer_constant(constant),
        }
    }

    pub fn global_name(&mut self, global: Global) {
        self.put("@");
        match self.context.globals[global].name() {
            [] => self.number_or_unknown(self.numbering.unnamed_globals.number(global)),
            name => self.name(name),
        }
    }

    fn rarer_constant(&mut self, constant: Constant) {
        let ty = self.context.constant_type(constant);
        match self.context.constant_kind(constant) {
            ConstantKind::Int(int) => self.display(int.to_signed()),
            ConstantKind::Float(bits) => self.float(ty.float_kind().expect("a float has a float's type"), bits),
            ConstantKind::Zero if ty.is_pointer() => self.put("null"),
            ConstantKind::Zero if ty == Type::TOKEN => self.put("none"),
            ConstantKind::Zero => self.put("zeroinitializer"),
            ConstantKind::Undef => self.put("undef"),
            ConstantKind::Poison => self.put("poison"),
            ConstantKind::Global(global) => self.global_name(global),
            ConstantKind::Aggregate(elements) => self.aggregate(ty, elements),
            ConstantKind::Bytes(bytes) => {
                self.put("c");
                self.string(bytes);
            }
            ConstantKind::Splat(lane) => self.splat(ty, lane),
            ConstantKind::Expression(expression) => self.expression(ty, expression),
            ConstantKind::BlockAddress { function, label } => self.block_address(function, label),
            ConstantKind::DsoLocalEquivalent(global) => {
                self.put("dso_local_equivalent ");
                self.global_name(global);
            }
            ConstantKind::NoCfi(global) => {
                self.put("no_cfi ");
                self.global_name(global);
            }
            ConstantKind::PointerAuthentication(parts) => {
                let last = parts.iter().rposition(|&part| !self.context.is_zero(part)).unwrap_or(0);
                self.enclosed("ptrauth (", parts[..=last.max(1)].iter().copied(), ")");
            }
            ConstantKind::InlineAssembly(assembly) => self.inline_assembly(assembly),
        }
    }

    fn enclosed(&mut self, open: &str, constants: impl IntoIterator<Item = Constant>, close: &str) {
        self.put(open);
        self.list(constants, Self::typed_constant);
        self.put(close);
    }

    fn aggregate(&mut self, ty: Type, elements: &[Constant]) {
        match self.context.type_kind(ty) {
            TypeKind::Struct(structure) => {
                self.braces(structure.is_packed(), elements, |printer, &field| printer.typed_constant(field));
            }
            TypeKind::Vector(_) => self.enclosed("<", elements.iter().copied(), ">"),
            _ => self.enclosed("[", elements.iter().copied(), "]"),
        }
    }

    fn spelled_lanes(&self, ty: Type) -> Option<u32> {
        let VectorType { lanes, scalable, .. } = self.context.as_vector(ty)?;
        (!scalable && lanes <= MAX_SPELLED_LANES).then_some(lanes)
    }

    fn splat(&mut self, ty: Type, lane: Constant) {
        let is_number = matches!(self.context.constant_kind(lane), ConstantKind::Int(_) | ConstantKind::Float(_));
        match self.spelled_lanes(ty) {
            Some(lanes) if !is_number => self.enclosed("<", (0..lanes).map(|_| lane), ">"),
            _ => self.enclosed("splat (", [lane], ")"),
        }
    }

    /// A mask is never a `splat`, and its undefined lanes are poison.
    pub fn shuffle_mask(&mut self, mask: Constant) {
        let (context, ty) = (self.context, self.context.constant_type(mask));
        let lane = |index| match context.element(mask, u64::from(index)) {
            Some(lane) if !context.is_undef_or_poison(lane) => lane,
            _ => context.poison(Type::I32),
        };
        self.ty(ty);
        self.put(" ");
        match self.spelled_lanes(ty) {
            _ if context.is_undef_or_poison(mask) => self.put("poison"),
            Some(lanes) if !context.is_zero(mask) => self.enclosed("<", (0..lanes).map(lane), ">"),
            _ => self.constant(mask),
        }
    }

    fn expression(&mut self, ty: Type, expression: &Expression) {
        self.put(expression.op.keyword());
        self.flags(expression.flags);
        if let Some((start, end)) = expression.in_range {
            self.display(format_args!(" inrange({start}, {end})"));
        }
        self.put(" (");
        if let Op::GetElementPtr { source } = expression.op {
            self.ty(source);
            self.put(", ");
        }
        self.list(expression.operands.iter().enumerate(), |printer, (index, &operand)| match (expression.op, index) {
            (Op::ShuffleVector, 2) => printer.shuffle_mask(operand),
            _ => printer.typed_constant(operand),
        });
        if let Op::Cast(_) = expression.op {
            self.put(" to ");
            self.ty(ty);
        }
        self.put(")");
    }

    fn stated_label(&mut self, label: Text) {
        match self.context.text(label) {
            [0, number @ ..] => self.out.extend_from_slice(number),
            name => self.name(name),
        }
    }

    fn block_address(&mut self, function: Global, label: Text) {
        self.put("blockaddress(");
        self.global_name(function);
        self.put(", %");
        match self.bodies.and_then(|bodies| bodies[function].as_ref()) {
            Some(body) => {
                let number_blocks = || (LocalNumbers::new(body), body.addressed_blocks.iter().copied().collect());
                let (numbers, blocks) = self.addressed.remove(&function).unwrap_or_else(number_blocks);
                match blocks.get(&label) {
                    Some(&block) => self.local_name(Scope { body, numbers: &numbers, variadic: false }, block.into()),
                    None => self.stated_label(label),
                }
                self.addressed.insert(function, (numbers, blocks));
            }
            None => self.stated_label(label),
        }
        self.put(")");
    }

    fn inline_assembly(&mut self, assembly: &InlineAssembly) {
        self.put("asm ");
        self.put_if(assembly.side_effects, "sideeffect ");
        self.put_if(assembly.align_stack, "alignstack ");
        self.put_if(assembly.intel_dialect, "inteldialect ");
        self.put_if(assembly.may_unwind, "unwind ");
        self.string(&assembly.template);
        self.put(", ");
        self.string(&assembly.constraints);
    }
}
