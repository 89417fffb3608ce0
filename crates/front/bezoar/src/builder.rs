//! Building functions instruction by instruction.

use bezoar_ir::{self as ir, Access, Body, CallSiteData, Cursor, GlobalData, GlobalKind, Linkage, Op};

use crate::owner::Owner;
use crate::{Cast, Comparison, Error, Module, Operator, Result, Type};

/// A function of one module. [`Module::declare`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function(Owner, ir::Global);

/// A block of the function that one [`Builder`] builds. [`Builder::new_block`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(Owner, ir::Block);

/// A parameter, constant or result in the function that one [`Builder`] builds. [`Builder::parameter`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(Owner, ir::Value);

/// Appends instructions to a function, starting in its entry block. [`Module::define`] has an example.
///
/// No method fails: a misuse is reported by [`Module::define`], and a wrong type by [`Module::verify`]. There are no phis.
/// Keep a variable that changes in [a slot](Builder::allocate), which the optimiser turns into a register.
pub struct Builder<'a> {
    context: &'a mut ir::Context,
    body: Body,
    block: ir::Block,
    module: Owner,
    owner: Owner,
    misuse: Option<&'static str>,
}

impl Module {
    /// Adds a function in the C convention, or finds the one of that name and type. It is visible to other modules.
    ///
    /// An [`I1`](Type::I1) travels as C's `bool` does. An `I8` or `I16` has no sign, and so is not extended: where the
    /// other side is C, which expects that, declare an `I32` and cast.
    ///
    /// ```
    /// # use bezoar::{Function, Module, Type};
    /// let mut module = Module::new("example")?;
    /// let puts: Function = module.declare("puts", Some(Type::I32), &[Type::Pointer])?;
    /// assert_eq!(module.declare("puts", Some(Type::I32), &[Type::Pointer])?, puts);
    /// assert!(module.declare("puts", None, &[]).is_err());
    /// # Ok::<(), bezoar::Error>(())
    /// ```
    pub fn declare(&mut self, name: &str, result: Option<Type>, parameters: &[Type]) -> Result<Function> {
        let context = &mut self.ir.context;
        let function = ir::Function { attributes: extensions(context, result, parameters), ..Default::default() };
        let parameters: Vec<_> = parameters.iter().map(|ty| ty.internal()).collect();
        let ty = context.function_type(result.map_or(ir::Type::VOID, Type::internal), &parameters, false);
        let new = GlobalData::new(name.as_bytes(), ty, GlobalKind::Function(function));
        let global = context.globals.find(name.as_bytes()).unwrap_or_else(|| context.globals.add(new));
        self.verdict.take();
        self.history.note_edit();
        if context.globals[global].ty != ty || context.globals[global].as_function().is_none() {
            return Err(Error::misuse(format!("`@{name}` already has another type")));
        }
        Ok(Function(self.owner, global))
    }

    /// Gives a declared function the body that `build` builds, and returns what that returns.
    ///
    /// ```
    /// # use bezoar::{Builder, Module};
    /// let mut module = Module::new("example")?;
    /// let function = module.declare("nothing", None, &[])?;
    /// module.define(function, |builder: &mut Builder| builder.ret(None))?;
    /// assert!(module.to_string().contains("define void @nothing()"));
    /// # Ok::<(), bezoar::Error>(())
    /// ```
    pub fn define<T>(
        &mut self,
        Function(module, global): Function,
        build: impl FnOnce(&mut Builder<'_>) -> T,
    ) -> Result<T> {
        if module != self.owner {
            return Err(Error::misuse(FOREIGN_FUNCTION));
        }
        let context = &mut self.ir.context;
        let name = context.globals[global].display_name();
        if !context.globals[global].is_declaration() {
            return Err(Error::misuse(format!("`{name}` is already defined")));
        }
        let mut body = Body::new(&context.signature(context.globals[global].ty).parameters);
        let block = body.new_block();
        body.append_block(block);
        let mut builder = Builder { context, body, block, module, owner: Owner::new(), misuse: None };
        let result = build(&mut builder);
        let Builder { body, misuse, .. } = builder;
        let is_open = body.blocks().any(|block| body.terminator(block).is_none());
        if let Some(misuse) = misuse.or(is_open.then_some("a block has no terminator")) {
            return Err(Error::misuse(format!("in `{name}`, {misuse}")));
        }
        self.ir.define(global, body);
        self.verdict.take();
        self.history.note_edit();
        Ok(result)
    }
}

/// Says that each `i1` is extended with zeros.
fn extensions(context: &ir::Context, result: Option<Type>, parameters: &[Type]) -> ir::AttributeList {
    let mut extended = ir::Attributes::default();
    extended.add(ir::AttributeKind::ZeroExt);
    let of = |ty| if ty == Some(Type::I1) { context.attribute_set(&extended) } else { ir::AttributeSet::EMPTY };
    let parameters: Vec<_> = parameters.iter().map(|&ty| of(Some(ty))).collect();
    context.attribute_list(ir::AttributeSet::EMPTY, of(result), &parameters)
}

const FOREIGN_FUNCTION: &str = "the function belongs to another module, or was declared before this one was optimised";

impl Builder<'_> {
    /// Notes a mistake, and gives something to go on with.
    fn misuse(&mut self, mistake: &'static str) -> ir::Value {
        self.misuse.get_or_insert(mistake);
        ir::Constant::NULL.into()
    }

    fn operand(&mut self, Value(owner, value): Value) -> ir::Value {
        if owner == self.owner { value } else { self.misuse("a value belongs to another function") }
    }

    fn target(&mut self, Block(owner, block): Block) -> ir::Block {
        if owner != self.owner {
            self.misuse("a block belongs to another function");
            return self.block;
        }
        block
    }

    fn inner(&mut self) -> ir::Builder<'_> {
        ir::Builder {
            context: self.context,
            body: &mut self.body,
            cursor: Cursor::End(self.block),
            position: Default::default(),
            location: None,
        }
    }

    fn push(&mut self, op: Op, ty: ir::Type, operands: &[ir::Value]) -> Value {
        if self.body.terminator(self.block).is_some() {
            return Value(self.owner, self.misuse("an instruction follows its block's terminator"));
        }
        Value(self.owner, self.inner().value(op, ty, operands))
    }

    fn access(&self, ty: ir::Type) -> Access {
        Access::plain(self.context.abi_align(ty))
    }

    /// The parameter with this index, counted from 0.
    ///
    /// ```
    /// # use bezoar::*;
    /// # let mut module = Module::new("example")?;
    /// let function = module.declare("f", Some(Type::I32), &[Type::I32, Type::I32])?;
    /// module.define(function, |builder| {
    ///     let second = builder.parameter(1);
    ///     builder.ret(Some(second));
    /// })?;
    /// # module.verify()?;
    /// assert!(module.to_string().contains("ret i32 %1"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn parameter(&mut self, index: usize) -> Value {
        let exists = index < self.body.parameters.len();
        Value(
            self.owner,
            if exists { ir::Value::parameter(index as u32) } else { self.misuse("there is no such parameter") },
        )
    }

    /// A constant of an integer type, cut or sign-extended to fit.
    ///
    /// ```
    /// # use bezoar::*;
    /// # let mut module = Module::new("example")?;
    /// let function = module.declare("f", Some(Type::I32), &[])?;
    /// module.define(function, |builder| {
    ///     let minus_one = builder.integer(Type::I32, -1);
    ///     builder.ret(Some(minus_one));
    /// })?;
    /// # module.verify()?;
    /// assert!(module.to_string().contains("ret i32 -1"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn integer(&mut self, ty: Type, value: i64) -> Value {
        let constant = ty.internal().is_int().then(|| self.context.int(ty.internal(), value).into());
        Value(self.owner, constant.unwrap_or_else(|| self.misuse("an integer needs an integer type")))
    }

    /// A constant of a float type, rounded to fit.
    ///
    /// ```
    /// # use bezoar::*;
    /// # let mut module = Module::new("example")?;
    /// let function = module.declare("f", Some(Type::Float), &[])?;
    /// module.define(function, |builder| {
    ///     let half = builder.float(Type::Float, 0.5);
    ///     builder.ret(Some(half));
    /// })?;
    /// # module.verify()?;
    /// assert!(module.to_string().contains("ret float 5.0"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        let bits = match ty {
            Type::Float => (value as f32).to_bits().into(),
            Type::Double => value.to_bits().into(),
            _ => return Value(self.owner, self.misuse("a float needs a float type")),
        };
        Value(self.owner, self.context.float(ty.internal(), bits).into())
    }

    /// A pointer to constant data, which lasts as long as the program.
    ///
    /// ```
    /// # use bezoar::*;
    /// # let mut module = Module::new("example")?;
    /// let function = module.declare("f", Some(Type::Pointer), &[])?;
    /// module.define(function, |builder| {
    ///     let greeting = builder.bytes(b"hello\0");
    ///     builder.ret(Some(greeting));
    /// })?;
    /// # module.verify()?;
    /// assert!(module.to_string().contains("constant [6 x i8]"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn bytes(&mut self, bytes: &[u8]) -> Value {
        let value = self.context.bytes(bytes);
        let variable = ir::Variable { initialiser: Some(value), constant: true, ..Default::default() };
        let mut data = GlobalData::new(b"", self.context.constant_type(value), GlobalKind::Variable(variable));
        (data.linkage, data.unnamed_address) = (Linkage::Private, Some(ir::UnnamedAddress::Global));
        Value(self.owner, self.context.globals.add(data).into())
    }

    /// Computes with two values.
    ///
    /// ```
    /// # use bezoar::*;
    /// # let mut module = Module::new("example")?;
    /// let function = module.declare("f", Some(Type::I32), &[Type::I32])?;
    /// module.define(function, |builder| {
    ///     let x = builder.parameter(0);
    ///     let square = builder.binary(Operator::Mul, x, x);
    ///     builder.ret(Some(square));
    /// })?;
    /// # module.verify()?;
    /// assert!(module.to_string().contains("mul i32 %0, %0"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn binary(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        let operands = [self.operand(left), self.operand(right)];
        self.push(Op::Binary(operator.internal()), self.body.type_of(self.context, operands[0]), &operands)
    }

    /// Compares two values, and gives an [`I1`](Type::I1).
    ///
    /// ```
    /// # use bezoar::*;
    /// # let mut module = Module::new("example")?;
    /// let function = module.declare("f", Some(Type::I1), &[Type::Double])?;
    /// module.define(function, |builder| {
    ///     let x = builder.parameter(0);
    ///     let is_nan = builder.compare(Comparison::FNe, x, x);
    ///     builder.ret(Some(is_nan));
    /// })?;
    /// # module.verify()?;
    /// assert!(module.to_string().contains("fcmp une double"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Value {
        let operands = [self.operand(left), self.operand(right)];
        self.push(comparison.internal(), ir::Type::I1, &operands)
    }

    /// Converts a value.
    ///
    /// ```
    /// # use bezoar::*;
    /// # let mut module = Module::new("example")?;
    /// let function = module.declare("f", Some(Type::I32), &[Type::I8])?;
    /// module.define(function, |builder| {
    ///     let byte = builder.parameter(0);
    ///     let wide = builder.cast(Cast::SExt, byte, Type::I32);
    ///     builder.ret(Some(wide));
    /// })?;
    /// # module.verify()?;
    /// assert!(module.to_string().contains("sext i8 %0 to i32"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn cast(&mut self, cast: Cast, value: Value, ty: Type) -> Value {
        let value = self.operand(value);
        self.push(Op::Cast(cast.internal()), ty.internal(), &[value])
    }

    /// A pointer to a slot for `count` values, made once for each call of the function.
    ///
    /// ```
    /// # use bezoar::*;
    /// # let mut module = Module::new("example")?;
    /// let function = module.declare("f", None, &[])?;
    /// module.define(function, |builder| {
    ///     builder.allocate(Type::I64, 10);
    ///     builder.ret(None);
    /// })?;
    /// # module.verify()?;
    /// assert!(module.to_string().contains("alloca [10 x i64]"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn allocate(&mut self, ty: Type, count: u32) -> Value {
        let align = self.context.abi_align(ty.internal());
        let ty = if count == 1 { ty.internal() } else { self.context.array_type(ty.internal(), count.into()) };
        Value(self.owner, self.inner().stack_slot(ty, align))
    }

    /// Reads memory that is aligned for the type.
    ///
    /// ```
    /// # use bezoar::*;
    /// # let mut module = Module::new("example")?;
    /// let function = module.declare("f", Some(Type::I32), &[Type::Pointer])?;
    /// module.define(function, |builder| {
    ///     let pointer = builder.parameter(0);
    ///     let value = builder.load(Type::I32, pointer);
    ///     builder.ret(Some(value));
    /// })?;
    /// # module.verify()?;
    /// assert!(module.to_string().contains("load i32, ptr %0"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn load(&mut self, ty: Type, pointer: Value) -> Value {
        let pointer = self.operand(pointer);
        self.push(Op::Load(self.access(ty.internal())), ty.internal(), &[pointer])
    }

    /// Writes memory that is aligned for the value's type.
    ///
    /// ```
    /// # use bezoar::*;
    /// # let mut module = Module::new("example")?;
    /// let function = module.declare("f", None, &[Type::I32, Type::Pointer])?;
    /// module.define(function, |builder| {
    ///     let (value, pointer) = (builder.parameter(0), builder.parameter(1));
    ///     builder.store(value, pointer);
    ///     builder.ret(None);
    /// })?;
    /// # module.verify()?;
    /// assert!(module.to_string().contains("store i32 %0, ptr %1"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn store(&mut self, value: Value, pointer: Value) {
        let operands = [self.operand(value), self.operand(pointer)];
        self.push(Op::Store(self.access(self.body.type_of(self.context, operands[0]))), ir::Type::VOID, &operands);
    }

    /// Adds a signed number of bytes to a pointer.
    ///
    /// ```
    /// # use bezoar::*;
    /// # let mut module = Module::new("example")?;
    /// let function = module.declare("f", Some(Type::Pointer), &[Type::Pointer, Type::I64])?;
    /// module.define(function, |builder| {
    ///     let (pointer, bytes) = (builder.parameter(0), builder.parameter(1));
    ///     let further = builder.offset(pointer, bytes);
    ///     builder.ret(Some(further));
    /// })?;
    /// # module.verify()?;
    /// assert!(module.to_string().contains("getelementptr i8, ptr %0, i64 %1"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn offset(&mut self, pointer: Value, bytes: Value) -> Value {
        let operands = [self.operand(pointer), self.operand(bytes)];
        self.push(Op::GetElementPtr { source: ir::Type::I8 }, ir::Type::PTR, &operands)
    }

    /// Calls a function, and gives its result if it has one.
    ///
    /// ```
    /// # use bezoar::*;
    /// # let mut module = Module::new("example")?;
    /// let function = module.declare("f", Some(Type::I32), &[])?;
    /// module.define(function, |builder| {
    ///     let result = builder.call(function, &[]);
    ///     builder.ret(result);
    /// })?;
    /// # module.verify()?;
    /// assert!(module.to_string().contains("call i32 @f()"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn call(&mut self, Function(module, callee): Function, arguments: &[Value]) -> Option<Value> {
        if module != self.module {
            return Some(Value(self.owner, self.misuse(FOREIGN_FUNCTION)));
        }
        let (ty, &ir::Function { convention, attributes, .. }) =
            (self.context.globals[callee].ty, self.context.function(callee));
        let stated = self.context.attribute_list_data(attributes);
        let attributes = self.context.attribute_list(ir::AttributeSet::EMPTY, stated.result, &stated.parameters);
        let operands: Vec<_> =
            [callee.into()].into_iter().chain(arguments.iter().map(|&it| self.operand(it))).collect();
        let signature = self.context.signature(ty);
        let (result, count) = (signature.result, signature.parameters.len());
        let site = self.context.call_site(CallSiteData { convention, attributes, ..CallSiteData::plain(ty) });
        let value = match count == arguments.len() {
            true => self.push(Op::Call(site, ir::TailKind::None), result, &operands),
            false => Value(self.owner, self.misuse("a call has the wrong number of arguments")),
        };
        (result != ir::Type::VOID).then_some(value)
    }

    /// Adds an empty block. Each block has to end in a jump, a branch, a return or `unreachable`.
    ///
    /// ```
    /// # use bezoar::*;
    /// # let mut module = Module::new("example")?;
    /// let function = module.declare("f", None, &[])?;
    /// module.define(function, |builder| {
    ///     let next: Block = builder.new_block();
    ///     builder.jump(next);
    ///     builder.switch_to(next);
    ///     builder.ret(None);
    /// })?;
    /// # module.verify()?;
    /// assert!(module.to_string().contains("br label %1"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn new_block(&mut self) -> Block {
        let block = self.body.new_block();
        self.body.append_block(block);
        Block(self.owner, block)
    }

    /// Sends the instructions that follow to the end of `block`. [`Builder::new_block`] has an example.
    pub fn switch_to(&mut self, block: Block) {
        self.block = self.target(block);
    }

    /// Ends the block by going to another. [`Builder::new_block`] has an example.
    pub fn jump(&mut self, target: Block) {
        let target = self.target(target);
        self.push(Op::Br, ir::Type::VOID, &[target.into()]);
    }

    /// Ends the block by going to one of two, as an [`I1`](Type::I1) says.
    ///
    /// ```
    /// # use bezoar::*;
    /// # let mut module = Module::new("example")?;
    /// let function = module.declare("f", None, &[Type::I1])?;
    /// module.define(function, |builder| {
    ///     let (condition, again, done) = (builder.parameter(0), builder.new_block(), builder.new_block());
    ///     builder.jump(again);
    ///     builder.switch_to(again);
    ///     builder.branch(condition, again, done);
    ///     builder.switch_to(done);
    ///     builder.ret(None);
    /// })?;
    /// # module.verify()?;
    /// assert!(module.to_string().contains("br i1 %0"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        let operands = [self.operand(condition), self.target(if_true).into(), self.target(if_false).into()];
        self.push(Op::CondBr, ir::Type::VOID, &operands);
    }

    /// Ends the block by returning.
    ///
    /// ```
    /// # use bezoar::*;
    /// # let mut module = Module::new("example")?;
    /// let function = module.declare("f", None, &[])?;
    /// module.define(function, |builder| {
    ///     builder.ret(None);
    /// })?;
    /// # module.verify()?;
    /// assert!(module.to_string().contains("ret void"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn ret(&mut self, value: Option<Value>) {
        let value = value.map(|value| self.operand(value));
        self.push(Op::Ret, ir::Type::VOID, value.as_slice());
    }

    /// Ends the block with the promise that control never gets here.
    ///
    /// ```
    /// # use bezoar::*;
    /// # let mut module = Module::new("example")?;
    /// let function = module.declare("f", None, &[])?;
    /// module.define(function, |builder| {
    ///     builder.unreachable();
    /// })?;
    /// # module.verify()?;
    /// assert!(module.to_string().contains("unreachable"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn unreachable(&mut self) {
        self.push(Op::Unreachable, ir::Type::VOID, &[]);
    }
}
