//! Builds and inspects calls of `llvm.memcpy`, `llvm.memmove` and `llvm.memset`.

use bezoar_ir::*;

/// A pointer, with what is known of its alignment.
#[derive(Clone, Copy)]
pub struct AlignedPointer {
    pub pointer: Value,
    pub align: Align,
}

impl AlignedPointer {
    /// An argument of a call: 0 for the destination, and 1 for the source.
    pub fn argument(context: &Context, body: &Body, call: Inst, index: usize) -> Self {
        let stated =
            body.as_call(context, call).and_then(|it| context.parameter_attributes(it.site.attributes, index).align());
        Self { pointer: body.operands(call)[1 + index], align: stated.unwrap_or(Align::ONE) }
    }

    pub fn offset(self, builder: &mut Builder<'_>, bytes: u64) -> Self {
        Self { pointer: builder.offset(self.pointer, bytes as i64), align: self.align.at_offset(bytes) }
    }
}

/// `intrinsic` is `Memcpy` or `Memmove`.
pub fn copy(
    builder: &mut Builder<'_>,
    intrinsic: Intrinsic,
    to: AlignedPointer,
    from: AlignedPointer,
    size: Value,
) -> Inst {
    call(builder, intrinsic, [to.pointer, from.pointer, size], [to.align, from.align])
}

pub fn fill(builder: &mut Builder<'_>, to: AlignedPointer, byte: Value, size: Value) -> Inst {
    call(builder, Intrinsic::Memset, [to.pointer, byte, size], [to.align, Align::ONE])
}

fn call(builder: &mut Builder<'_>, intrinsic: Intrinsic, [to, source, size]: [Value; 3], aligns: [Align; 2]) -> Inst {
    let (context, arguments) = (builder.context, [to, source, size, Constant::FALSE.into()]);
    let sets = aligns.map(|align| {
        let mut attributes = Attributes::default();
        if align > Align::ONE {
            attributes.set(AttributeKind::Align, AttributeValue::Number(align.bytes()));
        }
        context.attribute_set(&attributes)
    });
    let ty = builder.type_of_call(Type::VOID, &arguments);
    let attributes = context.attribute_list(AttributeSet::EMPTY, AttributeSet::EMPTY, &sets);
    let site = CallSiteData { attributes, ..CallSiteData::plain(ty) };
    let call = builder.call(site, context.declare_intrinsic(intrinsic, ty).into(), &arguments);
    call.as_inst().expect("a call is an instruction")
}
