//! CO-RE ("compile once, run everywhere") relocations: offsets, sizes and other numbers that the loader replaces to suit
//! the types of the running kernel.
//!
//! As in clang's optimised output, each is a load from an external global whose name describes it:
//! `llvm.TYPE:KIND:VALUE$ACCESS`, or `llvm.btf_type_id.N$KIND`.

mod access;
mod kinds;
mod lower;

use bezoar_asm::Symbol;
use bezoar_codegen::ModuleInfo;
use bezoar_ir::{AttachmentKind, Body, Context, Global, Inst, Metadata, Op, Value};
pub use lower::lower_intrinsics;

use self::kinds::*;
use crate::asm::{ALU64, Instruction, LOAD_WIDE, MOVE};

/// The value that a call only hides from the optimiser.
pub fn passed_through(context: &Context, body: &Body, inst: Inst) -> Option<Value> {
    let (Op::Call(..), &[callee, _, value]) = (body.op(inst), body.operands(inst)) else { return None };
    context.globals[callee.as_global()?].name().starts_with(b"llvm.bpf.passthrough").then_some(value)
}

pub struct Relocation<'a> {
    pub kind: u32,
    pub ty: Metadata,
    /// The indices that lead from the type to a field, between colons.
    pub access: &'a str,
    /// What the module's own types say.
    pub value: i64,
}

impl<'a> Relocation<'a> {
    pub fn of(context: &'a Context, global: Global) -> Option<Self> {
        let data = &context.globals[global];
        let ty = data.attachments.iter().find(|it| it.kind == AttachmentKind::PRESERVE_ACCESS_INDEX)?.node;
        let (head, access) = str::from_utf8(data.name()).ok()?.rsplit_once('$')?;
        if head.starts_with(TYPE_ID_PREFIX) {
            return Some(Self { kind: access.parse().ok()?, ty, access: "0", value: 0 });
        }
        let mut parts = head.rsplit(':');
        let value = parts.next()?.parse::<i128>().ok()? as i64;
        Some(Self { kind: parts.next()?.parse().ok()?, ty, access, value })
    }

    pub fn is_field_offset(&self) -> bool {
        self.kind == FIELD_OFFSET
    }

    /// The symbol that stands for the type's number until that is known, if that is what is asked for.
    pub fn type_id(&self, module_info: &ModuleInfo, global: Global) -> Option<Symbol> {
        matches!(self.kind, LOCAL_TYPE_ID | TARGET_TYPE_ID)
            .then(|| module_info.symbols.intern(format!(".Ltype.{}", module_info.ordinal(global)).as_bytes()))
    }

    pub fn instruction(&self, module_info: &ModuleInfo, global: Global, register: u8) -> Instruction {
        let opcode = if matches!(self.kind, LOCAL_TYPE_ID | TARGET_TYPE_ID | ENUMERATOR_EXISTS | ENUMERATOR_VALUE) {
            LOAD_WIDE
        } else {
            ALU64 | MOVE
        };
        Instruction {
            target: self.type_id(module_info, global).map(Into::into),
            ..Instruction::with_immediate(opcode, register, self.value)
        }
    }
}
