//! Types.

use bezoar_ir::{StructType, Type, TypeKind};

use super::printer::Printer;

impl Printer<'_> {
    #[inline]
    pub fn ty(&mut self, ty: Type) {
        match ty {
            Type::PTR => self.put("ptr"),
            Type::I32 => self.put("i32"),
            Type::I64 => self.put("i64"),
            Type::I8 => self.put("i8"),
            _ => self.rarer_type(ty),
        }
    }

    fn rarer_type(&mut self, ty: Type) {
        match self.context.type_kind(ty) {
            TypeKind::Void => self.put("void"),
            TypeKind::Label => self.put("label"),
            TypeKind::Metadata => self.put("metadata"),
            TypeKind::Token => self.put("token"),
            TypeKind::X86Amx => self.put("x86_amx"),
            TypeKind::Float(kind) => self.put(kind.keyword()),
            TypeKind::Pointer(space) => self.parenthesised("ptr addrspace", space),
            TypeKind::Int(width) => {
                self.put("i");
                self.number(width);
            }
            TypeKind::Array { element, length } => self.sequence_type("[", length, element, "]"),
            TypeKind::Vector(vector) => {
                let open = if vector.scalable { "<vscale x " } else { "<" };
                self.sequence_type(open, vector.lanes.into(), vector.element, ">");
            }
            TypeKind::Struct(StructType { name: Some(name), .. }) => self.struct_name(ty, name),
            TypeKind::Struct(structure) => self.struct_body(structure),
            TypeKind::Function(function) => {
                self.ty(function.result);
                self.put(" (");
                self.list(&function.parameters, |printer, &ty| printer.ty(ty));
                self.ellipsis(function.variadic, function.parameters.len());
                self.put(")");
            }
            TypeKind::Target(target) => {
                self.put("target(");
                self.string(&target.name);
                for &ty in &target.types {
                    self.put(", ");
                    self.ty(ty);
                }
                target.integers.iter().for_each(|integer| self.display(format_args!(", {integer}")));
                self.put(")");
            }
        }
    }

    pub fn ellipsis(&mut self, variadic: bool, items_before: usize) {
        self.put_if(variadic, if items_before == 0 { "..." } else { ", ..." });
    }

    fn sequence_type(&mut self, open: &str, length: u64, element: Type, close: &str) {
        self.put(open);
        self.number(length);
        self.put(" x ");
        self.ty(element);
        self.put(close);
    }

    fn struct_name(&mut self, ty: Type, name: &[u8]) {
        self.put("%");
        if name.is_empty() {
            self.number_or_unknown(self.numbering.unnamed_structs.number(ty));
        } else {
            self.name(name);
        }
    }

    /// An excerpt does not know the numbers of the module.
    pub fn number_or_unknown(&mut self, number: Option<u32>) {
        match number {
            Some(number) => self.number(number),
            None => self.put("<unnamed>"),
        }
    }

    fn struct_body(&mut self, structure: &StructType) {
        self.braces(structure.is_packed(), structure.fields(), |printer, &field| printer.ty(field));
    }

    /// The fields of a struct's type or value.
    pub fn braces<T>(&mut self, packed: bool, fields: &[T], print: impl FnMut(&mut Self, &T)) {
        self.put_if(packed, "<");
        self.put(if fields.is_empty() { "{" } else { "{ " });
        self.list(fields, print);
        self.put(if fields.is_empty() { "}" } else { " }" });
        self.put_if(packed, ">");
    }

    pub fn struct_definition(&mut self, ty: Type) {
        self.ty(ty);
        self.put(" = type ");
        match self.context.as_struct(ty).filter(|structure| !structure.is_opaque()) {
            Some(structure) => self.struct_body(structure),
            None => self.put("opaque"),
        }
        self.put("\n");
    }
}
