//! Compiles single calls for the interpreter, each as a function that takes its values from a buffer.

use bezoar_interp::{Assembler, NATIVE_CELL_SIZE, NativeCall};
use bezoar_ir::{AttributeKind, Body, ConstantKind, Context, Error, Global, Inst, Result, Type};
use bezoar_text::{ReadOptions, constant_to_string, type_to_string};

use crate::Image;

pub struct Snippets;

struct Snippet {
    function: unsafe extern "C" fn(*mut u8) -> usize,
    _image: Image,
}

impl NativeCall for Snippet {
    unsafe fn run(&self, buffer: *mut u8) -> usize {
        // SAFETY: the caller gives the buffer that the function was written for.
        unsafe { (self.function)(buffer) }
    }
}

impl Assembler for Snippets {
    fn compile(
        &self,
        context: &Context,
        _: Global,
        body: &Body,
        call: Inst,
        address_of: &dyn Fn(Global) -> u64,
    ) -> Result<Box<dyn NativeCall>> {
        let unplaced = |error: &Error| Error::unplaced(error.message.clone());
        let mut module = bezoar_text::read(text(context, body, call, address_of).as_bytes(), &ReadOptions::default())
            .map_err(|errors| unplaced(&errors))?;
        bezoar_ir::verify(&module).first().map_or(Ok(()), |error| Err(unplaced(error)))?;
        let image = crate::compile(&mut module, false, &|name| {
            context.globals.find(name).map(address_of).filter(|&address| address != 0)
        })
        .map_err(|error| unplaced(&error))?;
        // SAFETY: the text defines this function with this type.
        let function = unsafe {
            std::mem::transmute::<u64, unsafe extern "C" fn(*mut u8) -> usize>(
                image.symbol(b"snippet").expect("the text defines it"),
            )
        };
        Ok(Box::new(Snippet { function, _image: image }))
    }
}

fn text(context: &Context, body: &Body, inst: Inst, address_of: &dyn Fn(Global) -> u64) -> String {
    let (call, ty) = (body.as_call(context, inst).expect("the instruction is a call"), body[inst].ty);
    let name = |ty| type_to_string(context, ty);
    let cell = |index: usize, prefix: &str| {
        format!("  %{prefix}{index} = getelementptr i8, ptr %buffer, i64 {}\n", index * NATIVE_CELL_SIZE)
    };
    let (mut text, mut arguments) = ("define i64 @snippet(ptr %buffer) {\n".to_owned(), Vec::new());
    for (index, &argument) in call.arguments.iter().enumerate() {
        let (own, pointee) = (
            name(body.type_of(context, argument)),
            context.parameter_attributes(call.site.attributes, index).ty(AttributeKind::ElementType),
        );
        let pointee = pointee.map(|ty| {
            format!(
                "elementtype({})",
                name(if context.is_aggregate(ty) { context.array_type(Type::I8, context.alloc_size(ty)) } else { ty })
            )
        });
        let value = match (
            argument.as_constant().map(|constant| (constant, context.constant_kind(constant))),
            argument.as_metadata(),
        ) {
            (Some((constant, ConstantKind::Int(_))), _) => constant_to_string(context, constant),
            (Some((_, ConstantKind::Global(global))), _) => format!("inttoptr (i64 {} to {own})", address_of(global)),
            (_, Some(metadata)) => {
                format!("!\"{}\"", context.metadata.as_string(metadata).unwrap_or_default().escape_ascii())
            }
            _ => {
                text += &format!("{}  %argument{index} = load {own}, ptr %cell{index}\n", cell(index, "cell"));
                format!("%argument{index}")
            }
        };
        arguments.push(format!("{own} {} {value}", pointee.unwrap_or_default()));
    }
    let fields = context.as_struct(ty).map(|results| results.fields());
    let result = fields.map_or(ty, |fields| context.struct_type(fields, false));
    let (callee, ways) = (
        constant_to_string(context, call.callee.as_constant().expect("the callee is built in")),
        call.targets().count(),
    );
    let labels: Vec<_> = (1..ways).map(|way| format!("label %way{way}")).collect();
    let (keyword, targets) = if let bezoar_ir::Op::CallBr(_) = body.op(inst) {
        ("callbr", format!("to label %way0 [{}]", labels.join(", ")))
    } else {
        ("call", "\n  br label %way0".to_owned())
    };
    text += &format!(
        "  {}{keyword} {} {callee}({}) {targets}\n",
        if ty == Type::VOID { "" } else { "%result = " },
        name(result),
        arguments.join(", ")
    );
    for way in 0..ways.max(1) {
        text += &format!("way{way}:\n");
        for (field, &own) in fields.unwrap_or(std::slice::from_ref(&ty)).iter().enumerate().filter(|_| ty != Type::VOID)
        {
            let (index, value) = (arguments.len() + field, format!("%field{way}.{field}"));
            let taken = if fields.is_some() {
                format!("extractvalue {} %result, {field}", name(result))
            } else {
                format!("freeze {} %result", name(own))
            };
            text += &format!(
                "{}  {value} = {taken}\n  store {} {value}, ptr %out{way}.{index}\n",
                cell(index, &format!("out{way}.")),
                name(own)
            );
        }
        text += &format!("  ret i64 {way}\n");
    }
    text + "}\n"
}
