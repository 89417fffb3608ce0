//! `call`, `invoke` and `callbr`.

use bezoar_ir::{Call, Convention, Op, TailKind, Type, Value};

use super::instructions::CONTINUATION;
use super::printer::{Printer, Scope};

impl Printer<'_> {
    /// All that follows the opcode and its flags.
    pub fn call(&mut self, scope: Scope<'_>, op: Op, call: Call<'_>) {
        let context = self.context;
        let (signature, attributes) =
            (context.signature(call.site.ty), context.attribute_list_data(call.site.attributes));
        self.convention(call.site.convention);
        self.attributes(attributes.result);
        self.code_address_space(scope.body.type_of(context, call.callee).address_space().unwrap_or(0));
        self.put(" ");
        self.ty(if signature.variadic { call.site.ty } else { signature.result });
        self.put(" ");
        self.value(scope, call.callee);
        self.put("(");
        self.list(call.arguments.iter().enumerate(), |printer, (index, &argument)| {
            let is_metadata = signature.parameters.get(index) == Some(&Type::METADATA);
            printer.ty(if is_metadata { Type::METADATA } else { scope.body.type_of(context, argument) });
            printer.attributes(attributes.parameter(index));
            printer.put(" ");
            if is_metadata { printer.wrapped_value(scope, argument) } else { printer.value(scope, argument) }
        });
        self.ellipsis(scope.variadic && matches!(op, Op::Call(_, TailKind::MustTail)), call.arguments.len());
        self.put(")");
        self.group(attributes.function);
        self.bundles(scope, call);
        if op.is_terminator() {
            self.targets(scope, op, call);
        }
    }

    /// With a space before it, unless it is C's.
    pub fn convention(&mut self, convention: Convention) {
        if convention == Convention::C {
            return;
        }
        self.put(" ");
        match (convention.keyword(), convention.0) {
            (Some(keyword), _) => self.put(keyword),
            _ if let Some((_, length)) = Convention::riscv_vector_lengths().find(|it| it.0 == convention) => {
                self.parenthesised("riscv_vls_cc", length);
            }
            (_, number) => self.display(format_args!("cc{number}")),
        }
    }

    /// Left out only where both it and the data layout's are zero.
    pub fn code_address_space(&mut self, space: u32) {
        if space != 0 || self.context.data_layout().program_address_space != 0 {
            self.parenthesised(" addrspace", space);
        }
    }

    fn bundles(&mut self, scope: Scope<'_>, call: Call<'_>) {
        if call.site.bundles.is_empty() {
            return;
        }
        self.put(" [ ");
        self.list(call.bundles(), |printer, (tag, operands)| {
            printer.string(printer.context.text(tag));
            printer.after("(", scope, operands);
            printer.put(")");
        });
        self.put(" ]");
    }

    fn targets(&mut self, scope: Scope<'_>, op: Op, call: Call<'_>) {
        let targets: smallvec::SmallVec<[Value; 2]> = call.targets().map(Value::from).collect();
        let (normal, others) = targets.split_at(1);
        self.put(CONTINUATION);
        self.after("to ", scope, normal);
        if let Op::Invoke(_) = op {
            self.after(" unwind ", scope, others);
        } else {
            self.after(" [", scope, others);
            self.put("]");
        }
    }
}
