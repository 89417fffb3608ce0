//! What all compilers agree on about a frame. It starts with the addresses of the functions that resume and destroy
//! the coroutine, of which the first is null once the coroutine is done. The promise comes next.

use bezoar_ir::*;

/// The results of `llvm.coro.suspend`.
pub(super) const SUSPENDED: i64 = -1;
pub(super) const RESUMED: i64 = 0;
pub(super) const DESTROYED: i64 = 1;

/// What the name of a table of parts ends in.
pub(super) const TABLE_SUFFIX: &str = "resumers";

/// A function that takes a frame and continues its coroutine.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Resume,
    Destroy,
    /// Destroys a coroutine whose frame was not allocated, and so is not freed.
    Cleanup,
}

impl Part {
    /// In the order of the table that `llvm.coro.id` names, and of the indices of `llvm.coro.subfn.addr`.
    pub const ALL: [Self; 3] = [Self::Resume, Self::Destroy, Self::Cleanup];

    /// LLVM's choice. On our targets it passes one pointer as the C convention does, which GCC uses.
    pub const CONVENTION: Convention = Convention::FAST;

    pub fn suffix(self) -> &'static str {
        ["resume", "destroy", "cleanup"][self as usize]
    }

    pub fn function_type(context: &Context) -> Type {
        context.function_type(Type::VOID, &[Type::PTR], false)
    }

    /// An internal function that can serve as a part.
    pub fn declaration(context: &Context, name: &[u8], like: Function) -> GlobalData {
        let function = Function { convention: Self::CONVENTION, ..like };
        let mut data = GlobalData::new(name, Self::function_type(context), GlobalKind::Function(function));
        data.linkage = Linkage::Internal;
        data
    }

    /// The part whose address a call of `llvm.coro.subfn.addr` asks for.
    pub fn requested_by(context: &Context, body: &Body, call: Inst) -> Option<Self> {
        [Self::Resume, Self::Destroy].get(usize::try_from(context.as_u64(body.operands(call)[2])?).ok()?).copied()
    }

    fn offset(self, context: &Context) -> u64 {
        if self == Self::Resume { 0 } else { context.alloc_size(Type::PTR) }
    }

    pub fn load(self, builder: &mut Builder<'_>, frame: Value) -> Value {
        let slot = field(builder, frame, self.offset(builder.context));
        builder.load(Type::PTR, slot, pointer_access(builder.context))
    }

    pub fn store(self, builder: &mut Builder<'_>, frame: Value, function: Value) {
        let slot = field(builder, frame, self.offset(builder.context));
        builder.store(function, slot, pointer_access(builder.context));
    }

    /// Turns a call of `llvm.coro.resume` or `llvm.coro.destroy` into an indirect call of this part.
    pub fn lower_call(self, context: &Context, body: &mut Body, call: Inst) {
        let site = context.call_site_data(body.op(call).call_site().expect("a call has a site"));
        let site = context.call_site(CallSiteData { convention: Self::CONVENTION, ..site.clone() });
        let arguments = [body.operands(call)[1], context.int(Type::I8, self as i64).into()];
        let callee = Builder::before(context, body, call).intrinsic(Intrinsic::CoroSubfnAddr, Type::PTR, &arguments);
        body[call].op = body.op(call).with_call_site(site);
        body.operands_mut(call)[0] = callee;
    }
}

pub(super) fn pointer_access(context: &Context) -> Access {
    Access::plain(context.abi_align(Type::PTR))
}

pub(super) fn header_size(context: &Context) -> u64 {
    2 * context.alloc_size(Type::PTR)
}

pub(super) fn promise_offset(context: &Context, align: Align) -> u64 {
    align.round_up(header_size(context))
}

/// The address that lies `offset` bytes into a frame.
pub(super) fn field(builder: &mut Builder<'_>, frame: Value, offset: u64) -> Value {
    let address = builder.offset(frame, offset as i64);
    if let Some(step) = address.as_inst()
        && address != frame
    {
        builder.body[step].flags = Flags::INBOUNDS | Flags::NUSW;
    }
    address
}

/// The name of a global that belongs to `owner`, which no other global has.
pub(super) fn fresh_name(context: &Context, owner: &[u8], suffix: &str) -> Vec<u8> {
    if owner.is_empty() {
        return Vec::new();
    }
    let stem = [owner, b".", suffix.as_bytes()].concat();
    let numbered = (1u64..).map(|number| [&stem, format!(".{number}").as_bytes()].concat());
    let mut names = std::iter::once(stem.clone()).chain(numbered);
    names.find(|name| context.globals.find(name).is_none()).expect("some name is free")
}

/// Adds a private constant that holds the addresses of `functions`.
pub(super) fn add_table(context: &mut Context, name: &[u8], functions: &[Global]) -> Global {
    let ty = context.array_type(Type::PTR, functions.len() as u64);
    let addresses: Vec<Constant> = functions.iter().map(|&function| function.into()).collect();
    let initialiser = Some(context.aggregate(ty, &addresses));
    let variable = Variable { initialiser, constant: true, ..Variable::default() };
    let mut data = GlobalData::new(name, ty, GlobalKind::Variable(variable));
    data.linkage = Linkage::Private;
    context.globals.add(data)
}

/// Whether a global is a table that was made for `llvm.coro.id` to name.
pub(super) fn is_table_of_parts(context: &Context, global: Global) -> bool {
    let data = &context.globals[global];
    data.linkage == Linkage::Private && data.name().ends_with(TABLE_SUFFIX.as_bytes())
}

/// The parts in the table that a call of `llvm.coro.id` names once its coroutine is split.
pub(super) fn parts_in(context: &Context, table: Global) -> Option<[Global; 3]> {
    let table = context.globals[table].as_variable()?.initialiser?;
    let part = |part: Part| {
        let function = context.element(table, part as u64)?.as_global()?;
        context.globals[function].as_function().and(Some(function))
    };
    Some([part(Part::Resume)?, part(Part::Destroy)?, part(Part::Cleanup)?])
}

/// The size and alignment of an `alloca` whose size is a constant.
pub(super) fn fixed_slot(context: &Context, body: &Body, inst: Inst) -> Option<(u64, Align)> {
    let Op::Alloca { allocated, align, .. } = body.op(inst) else { return None };
    Some((context.alloc_size(allocated).saturating_mul(context.as_u64(body.operands(inst)[0])?), align))
}
