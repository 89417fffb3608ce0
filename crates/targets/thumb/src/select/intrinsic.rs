//! The target-independent intrinsics that the legaliser leaves to us.

use crate::asm::SP;
use bezoar_ir::{Call, Intrinsic};

use super::prelude::*;
use crate::expand::WideIntrinsic;
use crate::registers::FRAME_POINTER;

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, inst: Inst, intrinsic: Intrinsic, call: Call<'_>) -> Result<Option<Virtual>> {
        use Intrinsic::*;
        Ok(Some(match (intrinsic, call.arguments) {
            (Ctlz, &[value, _]) => self.in_steps(value, &[Form::LeadingZeros]),
            (Cttz, &[value, _]) => self.in_steps(value, &[Form::ReverseBits, Form::LeadingZeros]),
            (Bitreverse, &[value]) => self.in_steps(value, &[Form::ReverseBits]),
            (Bswap, &[value]) => {
                self.in_steps(value, &[if self.width(value) == 16 { Form::SwapInHalves } else { Form::SwapBytes }])
            }
            (Fshl | Fshr, &[value, _, amount]) => self.rotate(value, amount, intrinsic == Fshl),
            (UmulHigh | SmulHigh, &[left, right]) => {
                let ([left, right], [low, high]) =
                    ([left, right].map(|it| Read(self.register(it))), [self.word(), self.word()]);
                self.put(
                    if intrinsic == UmulHigh { Form::MultiplyLong } else { Form::MultiplyLongSigned },
                    [Write(low), Write(high), left, right],
                );
                high
            }
            (Sqrt, &[value]) => self.float_operation([Form::RootSingle, Form::RootDouble], value),
            (Fabs, &[value]) => self.float_operation([Form::MagnitudeSingle, Form::MagnitudeDouble], value),
            (Floor, &[value]) => self.float_operation([Form::FloorSingle, Form::FloorDouble], value),
            (Ceil, &[value]) => self.float_operation([Form::CeilingSingle, Form::CeilingDouble], value),
            (Trunc, &[value]) => self.float_operation([Form::TruncateSingle, Form::TruncateDouble], value),
            (Round, &[value]) => self.float_operation([Form::RoundAwaySingle, Form::RoundAwayDouble], value),
            (Roundeven, &[value]) => self.float_operation([Form::RoundEvenSingle, Form::RoundEvenDouble], value),
            (Rint, &[value]) => self.float_operation([Form::RoundExactSingle, Form::RoundExactDouble], value),
            (Nearbyint, &[value]) => self.float_operation([Form::RoundSingle, Form::RoundDouble], value),
            (Fma, &[first, second, sum]) => self.fuse([first, second, sum]),
            (ThreadlocalAddress, &[value]) => self.register(value),
            (ThreadPointer, []) => self.thread_pointer(),
            (Stacksave, []) => self.produce(Form::Move, [Is(SP)]),
            (Stackguard, []) => {
                let guard = self.guard_address()?;
                self.load(Type::PTR, guard)
            }
            (Frameaddress, &[depth]) => self.frame_address(depth),
            (Returnaddress, &[depth]) => {
                let frame = self.frame_address(depth);
                self.load(Type::PTR, Address::from(frame).plus(4))
            }
            (EhTypeidFor, &[ty]) if let Some(ty) = ty.as_constant() => {
                let selector = self.function.exception_types.selector(ty);
                self.number(selector)
            }
            (EhSjljLsda, []) => self.locate(SymbolicAddress::ExceptionTable),
            (EhSjljSetjmp, &[buffer]) => self.set_jump(buffer),
            _ if let Some(own) =
                call.callee.as_global().and_then(|it| WideIntrinsic::named(self.context.globals[it].name())) =>
            {
                return Ok(self.wide_intrinsic(inst, own, call.arguments));
            }
            _ => return self.intrinsic_statement(intrinsic, call.arguments).map(|()| None),
        }))
    }

    fn intrinsic_statement(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Result<()> {
        use Intrinsic::*;
        match (intrinsic, arguments) {
            // The dispatch is set up along with the context, which it belongs to.
            (LifetimeStart | LifetimeEnd | EhSjljCallsite | EhSjljSetupDispatch, _) => {}
            (Memcpy | Memmove | Memset, &[to, source, size, _]) => {
                let arguments = [self.register(to), self.register(source), self.extended(size, false)];
                self.call_library(&intrinsic.name()["llvm.".len()..], &arguments);
            }
            (VaStart, &[list]) => {
                let start = self.variadic_arguments();
                let (start, list) = (self.address_value(start), self.address(list, true));
                self.store(start, Type::PTR, list);
            }
            (Stackrestore, &[saved]) => {
                let saved = self.register(saved);
                self.put(Form::Move, [Is(SP), Read(saved)]);
                self.needs.moves_stack = true;
            }
            (Stackprotector, &[guard, pointer]) => {
                self.mark_guard(pointer);
                let (guard, address) = (self.register(guard), self.address(pointer, true));
                self.store(guard, Type::PTR, address);
            }
            (EhSjljFunctioncontext, &[context]) => self.adopt_context(context),
            (EhSjljLongjmp, &[buffer]) => self.long_jump(buffer),
            (Trap | Ubsantrap, _) => self.trap(),
            (Debugtrap, []) => self.put(Form::Breakpoint, [Is(0)]),
            _ => return Err(Error::unsupported(format!("this use of `{}` is not supported on ARM", intrinsic.name()))),
        }
        Ok(())
    }

    fn guard_address(&mut self) -> Result<Address> {
        let metadata = &self.context.metadata;
        match metadata.module_flag("stack-protector-guard").and_then(|flag| metadata.as_string(flag)) {
            None | Some(b"" | b"global") => {
                let symbol = self.module_info.library_symbol("__stack_chk_guard");
                if !self.module_info.is_position_independent() {
                    return Ok(self.locate(SymbolicAddress::Symbol(symbol, 0)).into());
                }
                let cell = self.word_with(symbol);
                Ok(self.load(Type::PTR, cell.into()).into())
            }
            Some(b"tls") => {
                let offset = self.context.module_level("stack-protector-guard-offset");
                Ok(Address::from(self.thread_pointer()).plus(offset as i32))
            }
            Some(_) => Err(Error::unplaced("the module flag `stack-protector-guard` must be `tls` or `global` on ARM")),
        }
    }

    fn in_steps(&mut self, value: Value, forms: &[Form]) -> Virtual {
        let value = self.register(value);
        forms.iter().fold(value, |value, &form| self.produce(form, [Read(value)]))
    }

    fn rotate(&mut self, value: Value, amount: Value, is_left: bool) -> Virtual {
        let value = self.register(value);
        match self.bits(amount).map(|amount| if is_left { amount.wrapping_neg() } else { amount } % 32) {
            Some(0) => value,
            Some(amount) => self.produce(Form::RotateImmediate, [Read(value), Is(amount as i32)]),
            None => {
                let amount = self.register(amount);
                let amount =
                    if is_left { self.produce(Form::SubtractFromImmediate, [Read(amount), Is(0)]) } else { amount };
                self.produce(Form::Rotate, [Read(value), Read(amount)])
            }
        }
    }

    fn frame_address(&mut self, depth: Value) -> Virtual {
        let depth = self.frame_depth(depth);
        self.needs.frame_pointer = true;
        let own = self.produce(Form::Move, [Is(FRAME_POINTER.number().into())]);
        (0..depth).fold(own, |frame, _| self.load(Type::PTR, frame.into()))
    }
}
