//! Throwing, catching and cleaning up, with the C++ library's runtime. What is thrown is an `int` or an `unsigned`.

use super::builder::Builder;
use super::signature::Access;
use super::types::I32;

const TYPES: [&str; 2] = ["@_ZTIi", "@_ZTIj"];
const LANDING: &str = "{ ptr, i32 }";

pub fn runtime(size_type: &str) -> String {
    format!(
        "@_ZTIi = external constant ptr
@_ZTIj = external constant ptr
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception({size_type}) nounwind
declare void @__cxa_throw(ptr, ptr, ptr) noreturn
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch() nounwind

define internal void @throw(ptr %type, i32 %payload) noreturn #0 {{
  %exception = call ptr @__cxa_allocate_exception({size_type} 4)
  store i32 %payload, ptr %exception
  call void @__cxa_throw(ptr %exception, ptr %type, ptr null)
  unreachable
}}
"
    )
}

impl Builder<'_> {
    pub fn may_throw_here(&self) -> bool {
        self.signature.may_throw || self.landing_pad.is_some()
    }

    /// Completes an `invoke` with its two edges, and goes on along the normal one.
    pub fn invoke(&mut self, instruction: &str) {
        let pad = self.landing_pad.expect("only a try block has invokes");
        let (carried, rest) = (self.operands(&self.parameter_types(pad)), self.new_block(&[]));
        let (normal, unwinding) = (self.edge(rest, &[]), self.edge(pad, &carried));
        self.emit(format!("{instruction} to {normal} unwind {unwinding}"));
        self.enter(rest);
    }

    pub fn conditional_throw(&mut self) {
        if !self.may_throw_here() {
            return;
        }
        let (first, second) = (self.condition(), self.condition());
        let condition = self.binary("and", &first, &second);
        self.side_exit(&condition, |builder| {
            let call = format!("void @throw(ptr {}, {})", builder.random.pick(&TYPES), builder.summary(I32));
            match builder.landing_pad {
                Some(_) => builder.invoke(&format!("invoke {call}")),
                None => builder.emit(format!("call {call}")),
            }
            builder.emit("unreachable");
        });
    }

    pub fn guarded_statements(&mut self) {
        if self.signature.globals != Access::Write {
            return;
        }
        self.try_block(|builder| {
            builder.some_statements();
            match builder.callee() {
                Some(callee) if callee.signature.may_throw => builder.call(callee),
                _ => builder.conditional_throw(),
            }
            builder.some_statements();
        });
    }

    /// `write` has to make at least one call that may throw.
    pub fn try_block(&mut self, write: impl FnOnce(&mut Self)) {
        let types = self.some_types(2);
        let (pad, join) = (self.new_block(&self.some_types(2)), self.new_block(&types));
        let outer = self.landing_pad.replace(pad);
        let results = self.scoped(|builder| {
            write(builder);
            builder.operands(&types)
        });
        self.jump(join, &results);
        (self.landing_pad, self.needs_personality) = (outer, true);
        let carried = self.enter(pad);
        let results = self.scoped(|builder| {
            builder.keep_all(carried);
            builder.handler();
            builder.some_statements();
            builder.operands(&types)
        });
        self.jump(join, &results);
        let results = self.enter(join);
        self.keep_all(results);
    }

    /// Catches one type. The other is caught too, or else goes on to the caller after a cleanup.
    fn handler(&mut self) {
        let resumes = self.signature.may_throw && self.landing_pad.is_none() && !self.random.one_in(3);
        let (caught, other) = self.random.pick(&[(TYPES[0], TYPES[1]), (TYPES[1], TYPES[0])]);
        let clauses = if resumes {
            format!("cleanup catch ptr {caught}")
        } else {
            format!("catch ptr {caught} catch ptr {}", self.random.pick(&[other, "null"]))
        };
        let landing = self.define(format!("landingpad {LANDING} {clauses}"));
        let selector = self.compute(I32, format!("extractvalue {LANDING} {landing}, 1"));
        let wanted = self.compute(I32, format!("call i32 @llvm.eh.typeid.for(ptr {caught})"));
        let is_other = self.compare("ne", &selector, &wanted);
        if resumes {
            self.side_exit(&is_other, |builder| {
                builder.scoped(Self::write);
                builder.emit(format!("resume {LANDING} {landing}"));
            });
        }
        let exception = self.define(format!("extractvalue {LANDING} {landing}, 0"));
        let object = self.define(format!("call ptr @__cxa_begin_catch(ptr {exception})"));
        let payload = self.compute(I32, format!("load i32, ptr {object}"));
        self.emit("call void @__cxa_end_catch()");
        self.keep_all([is_other, payload]);
    }
}
