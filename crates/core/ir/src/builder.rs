//! Adding instructions to a body, with their result types worked out. Nothing is folded or checked.

use smallvec::SmallVec;

use crate::*;

/// Where a [`Builder`] puts the next instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cursor {
    Before(Inst),
    End(Block),
}

pub struct Builder<'a> {
    pub context: &'a Context,
    pub body: &'a mut Body,
    pub cursor: Cursor,
    /// What new instructions give as their place in the input.
    pub position: Position,
    /// What new instructions give as their debug location.
    pub location: Option<Metadata>,
}

macro_rules! binary_shorthands {
    ($($name:ident => $op:ident),*) => {
        $(pub fn $name(&mut self, left: Value, right: Value) -> Value {
            self.binary(BinaryOp::$op, left, right)
        })*
    };
}

impl<'a> Builder<'a> {
    pub fn at_end(context: &'a Context, body: &'a mut Body, block: Block) -> Self {
        Self { context, body, cursor: Cursor::End(block), position: Position::UNKNOWN, location: None }
    }

    /// Builds before `inst`, with its position and debug location.
    pub fn before(context: &'a Context, body: &'a mut Body, inst: Inst) -> Self {
        Self {
            context,
            cursor: Cursor::Before(inst),
            position: body[inst].position,
            location: body.location(inst),
            body,
        }
    }

    pub fn block(&self) -> Block {
        match self.cursor {
            Cursor::Before(inst) => self.body.block_of(inst),
            Cursor::End(block) => block,
        }
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.body.type_of(self.context, value)
    }

    /// An integer of type `ty`, or a vector of them.
    pub fn int(&self, ty: Type, value: i64) -> Value {
        self.context.int(ty, value).into()
    }

    /// An integer of the same type as `like`.
    pub fn int_like(&self, like: Value, value: i64) -> Value {
        self.int(self.type_of(like), value)
    }

    pub fn inst(&mut self, op: Op, ty: Type, operands: &[Value]) -> Inst {
        let inst = self.body.new_inst(op, ty, operands);
        self.body[inst].position = self.position;
        self.body.set_location(inst, self.location);
        match self.cursor {
            Cursor::Before(next) => self.body.insert_before(next, inst),
            Cursor::End(block) => self.body.append_inst(block, inst),
        }
        inst
    }

    pub fn value(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.inst(op, ty, operands).into()
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.value(Op::Binary(op), self.type_of(left), &[left, right])
    }

    binary_shorthands!(add => Add, sub => Sub, mul => Mul, and => And, or => Or, xor => Xor);
    binary_shorthands!(shl => Shl, lshr => LShr, ashr => AShr);

    /// An integer operation whose right operand is a constant.
    pub fn binary_int(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        self.binary(op, left, self.int_like(left, right))
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.binary_int(BinaryOp::Xor, value, -1)
    }

    pub fn neg(&mut self, value: Value) -> Value {
        self.sub(self.int_like(value, 0), value)
    }

    /// Gives back a value that already has the type.
    pub fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty { value } else { self.value(Op::Cast(op), ty, &[value]) }
    }

    /// Truncates or extends an integer, or a vector of them.
    pub fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        let width = |ty| self.context.lane_type(ty).int_width();
        let extend = if signed { CastOp::SExt } else { CastOp::ZExt };
        self.cast(if width(ty) < width(self.type_of(value)) { CastOp::Trunc } else { extend }, value, ty)
    }

    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.value(Op::ICmp(predicate), self.context.with_lane_type(self.type_of(left), Type::I1), &[left, right])
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.value(Op::FCmp(predicate), self.context.with_lane_type(self.type_of(left), Type::I1), &[left, right])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.value(Op::Select, self.type_of(if_true), &[condition, if_true, if_false])
    }

    pub fn freeze(&mut self, value: Value) -> Value {
        self.value(Op::Freeze, self.type_of(value), &[value])
    }

    pub fn phi(&mut self, ty: Type, incoming: &[(Value, Block)]) -> Inst {
        let operands: SmallVec<[Value; 8]> = incoming.iter().flat_map(|&(value, from)| [value, from.into()]).collect();
        self.inst(Op::Phi, ty, &operands)
    }

    pub fn extract_element(&mut self, vector: Value, lane: u32) -> Value {
        let ty = self.context.lane_type(self.type_of(vector));
        self.value(Op::ExtractElement, ty, &[vector, self.int(Type::I64, lane.into())])
    }

    pub fn insert_element(&mut self, vector: Value, element: Value, lane: u32) -> Value {
        self.value(Op::InsertElement, self.type_of(vector), &[vector, element, self.int(Type::I64, lane.into())])
    }

    pub fn extract_value(&mut self, aggregate: Value, index: u32) -> Value {
        let ty = self.context.element_type(self.type_of(aggregate), index.into()).expect("the aggregate has the field");
        self.value(Op::ExtractValue, ty, &[aggregate, self.int(Type::I32, index.into())])
    }

    pub fn insert_value(&mut self, aggregate: Value, element: Value, index: u32) -> Value {
        self.value(Op::InsertValue, self.type_of(aggregate), &[aggregate, element, self.int(Type::I32, index.into())])
    }

    /// Makes a stack slot at the start of the entry block, wherever the cursor is.
    pub fn stack_slot(&mut self, allocated: Type, align: Align) -> Value {
        let entry = self.body.entry();
        let start = self.body.first_inst(entry).map_or(Cursor::End(entry), Cursor::Before);
        let cursor = std::mem::replace(&mut self.cursor, start);
        let ty = Type::pointer(self.context.data_layout().alloca_address_space);
        let op = Op::Alloca { allocated, align, inalloca: false, swifterror: false };
        let slot = self.inst(op, ty, &[self.int(Type::I32, 1)]);
        self.body.set_location(slot, None);
        self.cursor = cursor;
        slot.into()
    }

    pub fn load(&mut self, ty: Type, pointer: Value, access: Access) -> Value {
        self.value(Op::Load(access), ty, &[pointer])
    }

    pub fn store(&mut self, value: Value, pointer: Value, access: Access) -> Inst {
        self.inst(Op::Store(access), Type::VOID, &[value, pointer])
    }

    /// `pointer` plus an integer number of bytes.
    pub fn advance(&mut self, pointer: Value, bytes: Value) -> Value {
        if self.context.is_zero(bytes) {
            return pointer;
        }
        self.value(Op::GetElementPtr { source: Type::I8 }, self.type_of(pointer), &[pointer, bytes])
    }

    /// `pointer` plus a fixed number of bytes.
    pub fn offset(&mut self, pointer: Value, bytes: i64) -> Value {
        self.advance(pointer, self.int(Type::int(self.context.index_width(self.type_of(pointer))), bytes))
    }

    pub fn call(&mut self, site: CallSiteData, callee: Value, arguments: &[Value]) -> Value {
        let result = self.context.signature(site.ty).result;
        let operands: SmallVec<[Value; 8]> = std::iter::once(callee).chain(arguments.iter().copied()).collect();
        self.value(Op::Call(self.context.call_site(site), TailKind::None), result, &operands)
    }

    /// Calls a C function, declaring it if need be.
    pub fn call_named(&mut self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let ty = self.type_of_call(result, arguments);
        self.call(CallSiteData::plain(ty), self.context.declare_function(name, ty).into(), arguments)
    }

    /// Calls an intrinsic, declaring it if need be.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, result: Type, arguments: &[Value]) -> Value {
        let variadic = intrinsic.definition().filter(|definition| definition.is_variadic());
        let fixed = variadic.map_or(arguments.len(), |definition| definition.fixed_parameters().len());
        let parameters: SmallVec<[Type; 8]> = arguments[..fixed].iter().map(|&value| self.type_of(value)).collect();
        let ty = self.context.function_type(result, &parameters, variadic.is_some());
        self.call(CallSiteData::plain(ty), self.context.declare_intrinsic(intrinsic, ty).into(), arguments)
    }

    /// The type of a function that takes `arguments`.
    pub fn type_of_call(&self, result: Type, arguments: &[Value]) -> Type {
        let parameters: SmallVec<[Type; 8]> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        self.context.function_type(result, &parameters, false)
    }

    pub fn br(&mut self, target: Block) -> Inst {
        self.inst(Op::Br, Type::VOID, &[target.into()])
    }

    pub fn cond_br(&mut self, condition: Value, if_true: Block, if_false: Block) -> Inst {
        self.inst(Op::CondBr, Type::VOID, &[condition, if_true.into(), if_false.into()])
    }

    pub fn ret(&mut self, value: Option<Value>) -> Inst {
        self.inst(Op::Ret, Type::VOID, value.as_slice())
    }

    pub fn unreachable(&mut self) -> Inst {
        self.inst(Op::Unreachable, Type::VOID, &[])
    }
}
