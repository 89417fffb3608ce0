//! The intrinsics that reach selection.

use bezoar_codegen::call::lower_library_call;
use bezoar_ir::{Call, Intrinsic};

use super::prelude::*;

impl<'a> Selector<'a> {
    fn intrinsic_name(&self, call: Inst) -> Option<&'a [u8]> {
        self.body.op(call).call_site()?;
        self.selection.context.globals[self.body.operands(call)[0].as_global()?].name().strip_prefix(b"llvm.bpf.")
    }

    pub(super) fn intrinsic(&mut self, inst: Inst, intrinsic: Intrinsic, call: Call<'_>) -> Result<Option<Virtual>> {
        let is_wanted = self.is_demanded(self.result(inst));
        Ok(match (intrinsic, self.intrinsic_name(inst).unwrap_or_default(), call.arguments) {
            (Intrinsic::Bswap, _, &[value]) => Some(self.swap_bytes(value)),
            (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd, ..) => None,
            _ if let Some(value) = crate::co_re::passed_through(self.context, self.body, inst) => {
                is_wanted.then(|| self.register(value))
            }
            (_, b"load.byte", &[packet, offset]) => Some(self.load_from_packet(packet, offset, 8)),
            (_, b"load.half", &[packet, offset]) => Some(self.load_from_packet(packet, offset, 16)),
            (_, b"load.word", &[packet, offset]) => Some(self.load_from_packet(packet, offset, 32)),
            (_, b"pseudo", &[kind, value])
                if let Some((kind, value)) = self.context.as_u64(kind).zip(self.context.as_i64(value)) =>
            {
                Some(self.produce(MachineOp::Plain(Instruction {
                    source: kind as u8 & 0xf,
                    ..Instruction::with_immediate(LOAD_WIDE, OPERAND, value)
                })))
            }
            _ => {
                let name = call.callee.as_global().map(|callee| self.context.globals[callee].display_name());
                return Err(Error::unsupported(format!("`{}` is not supported on BPF", name.unwrap_or_default())));
            }
        })
    }

    /// The loads of classic BPF, which find their socket buffer in `r6`.
    fn load_from_packet(&mut self, packet: Value, offset: Value, bits: u32) -> Virtual {
        let (packet, offset) = (self.register(packet), self.source(offset, false));
        let load = match offset {
            Source::Register(_) => Instruction::new(LOAD | INDIRECT | size_code(bits), 0, OPERAND + 1),
            Source::Immediate(number) => {
                Instruction::with_immediate(LOAD | ABSOLUTE | size_code(bits), 0, number.into())
            }
        };
        self.operand(Operand::read(packet, fixed(6)));
        if let Some(offset) = offset.register() {
            self.operand(read(offset));
        }
        // The kernel runs it as a call.
        lower_library_call(self, MachineOp::Plain(load).into(), &[])
    }
}
