//! The callee's side: parameters, variadic arguments, recursion and the ways to return.

use super::Dialect;
use super::builder::Builder;
use super::region::Region;
use super::signature::{Access, Inlining, MAX_RECURSION, Parameter, Passing, Plain};
use super::types::{I32, Value, list};

fn parameter_name(index: usize) -> String {
    format!("%p{index}")
}

impl Builder<'_> {
    /// Returns the definition, and the cost of a call.
    pub fn function(mut self) -> (String, u32) {
        self.start();
        self.statements_until(self.statements_left / 2);
        if self.signature.is_recursive {
            self.recurse();
        } else if self.random.one_in(3) {
            let condition = self.condition();
            self.side_exit(&condition, Self::finish);
        }
        self.statements_until(0);
        self.finish();
        let linkage = self.random.pick(&["", "dso_local ", "internal ", "internal ", "internal ", "linkonce_odr "]);
        let calls = if self.signature.is_recursive { MAX_RECURSION } else { 1 };
        (self.definition(linkage), self.cost * calls)
    }

    /// Calls every function of the part, and observes all its memory.
    pub fn entry(mut self) -> String {
        self.start();
        let lasting = self.regions.clone();
        (0..3).for_each(|_| self.read());
        self.statements_until(0);
        for callee in &self.part.functions {
            self.read();
            self.call_or_catch(callee);
        }
        self.observe_unused(0);
        lasting.iter().filter(|region| region.is_writable).for_each(|region| self.observe_region(region));
        let checksum = self.checksum();
        self.emit(format!("ret {checksum}"));
        self.definition("")
    }

    fn start(&mut self) {
        let signature = self.signature;
        self.start_checksum();
        if signature.globals != Access::None {
            let may_write = signature.globals == Access::Write;
            let seen = |global: &Region| Region { is_writable: global.is_writable && may_write, ..global.clone() };
            self.regions.extend(self.part.globals.iter().map(seen));
        }
        for (index, parameter) in signature.parameters.iter().enumerate() {
            match parameter {
                Parameter::Plain(plain) => {
                    self.palette.extend(plain.fields.iter().take(if index < 2 { 1 } else { 0 }));
                    self.unpack(plain, &parameter_name(index));
                }
                Parameter::Pointer(it) => {
                    let (size, align, is_writable, may_capture) = (it.size, it.align, it.is_writable, it.may_capture);
                    let pointer = parameter_name(index);
                    let region = Region { pointer, size, align, is_writable, may_capture, tag: it.tag, scope: None };
                    if it.passing == Passing::Result {
                        self.fill(&region);
                    }
                    self.regions.push(region);
                }
            }
        }
        if !signature.variadic.is_empty() {
            self.receive_variadic();
        }
    }

    fn receive_variadic(&mut self) {
        // Large enough for any target's `va_list`.
        let arguments = self.alloca("[32 x i8], align 16");
        self.emit(format!("call void @llvm.va_start(ptr {arguments})"));
        for &ty in &self.signature.variadic {
            let argument = self.compute(ty, format!("va_arg ptr {arguments}, {ty}"));
            self.keep(argument);
        }
        self.emit(format!("call void @llvm.va_end(ptr {arguments})"));
    }

    fn finish(&mut self) {
        self.observe_unused(0);
        self.publish_checksum();
        if let Some(twin) = self.signature.twin {
            let twin = &self.part.functions[twin];
            self.cost += twin.cost;
            let arguments = self.forwarded_arguments(None);
            let result = self.emit_call(self.tail_marker(), &twin.signature, &arguments);
            return self.emit(format!("ret {} {result}", self.signature.result.ty()));
        }
        let result = &self.signature.result;
        let fields = result.fields.iter().map(|&ty| self.summary(ty)).collect();
        let packed = self.pack(result, fields);
        self.emit(format!("ret {} {packed}", result.ty()));
    }

    /// A convention that preserves the registers of its arguments cannot jump, and `tailcc` limits the attributes.
    fn tail_marker(&self) -> &'static str {
        let can_jump = matches!(self.signature.convention, "" | "fastcc ");
        if can_jump && self.random.one_in(2) { "musttail " } else { "tail " }
    }

    /// Stores it where the caller can see it, if there is such a place. A result has room for only some of it.
    fn publish_checksum(&mut self) {
        let is_result =
            |region: &Region| self.signature.result.fields.is_empty() && region.pointer == parameter_name(0);
        let is_global = |region: &Region| region.is_writable && region.pointer.starts_with('@');
        let Some(region) = self.region_where(is_result).or_else(|| self.region_where(is_global)) else { return };
        let (place, checksum) = (self.piece(&region, 8, 1), self.checksum());
        let old = self.load(&place, checksum.ty);
        let new = self.binary("add", &old, &checksum);
        self.store(&place, &new);
    }

    /// New values, and the function's own pointers, so that the callee needs nothing of this frame.
    fn forwarded_arguments(&mut self, first: Option<Value>) -> Vec<String> {
        let parameters = &self.signature.parameters;
        let argument = |(index, parameter): (usize, &Parameter)| match (parameter, &first) {
            (_, Some(first)) if index == 0 => first.text.clone(),
            (Parameter::Pointer(_), _) => parameter_name(index),
            (Parameter::Plain(plain), _) if index < 2 => {
                let fields = plain.fields.iter().map(|&ty| self.summary(ty)).collect();
                self.pack(plain, fields)
            }
            (Parameter::Plain(plain), _) => self.plain_argument(plain),
        };
        parameters.iter().enumerate().map(argument).collect()
    }

    /// Unless this is the deepest call, goes deeper: as a tail call, with an accumulator, or with work left to do.
    fn recurse(&mut self) {
        let (signature, depth) = (self.signature, Value { ty: I32, text: parameter_name(0) });
        let (is_deepest, rest) = (self.compare("eq", &depth, &Value::number(I32, 0)), self.new_block(&[]));
        self.leave_if(&is_deepest, rest, &[]);
        self.observe_unused(0);
        let deeper = self.with_number("sub", &depth, 1);
        let arguments = self.forwarded_arguments(Some(deeper));
        let is_accumulable = matches!(signature.result, Plain { ref fields, bound: None, .. } if fields.len() == 1);
        match (self.random.below(3), signature.result.fields[0]) {
            (0, _) => {
                let result = self.emit_call(self.random.maybe(self.tail_marker()), signature, &arguments);
                self.emit(format!("ret {} {result}", signature.result.ty()));
            }
            (1, ty) if is_accumulable && !ty.is_float() => {
                let (own, text) = (self.summary(ty), self.emit_call("", signature, &arguments));
                let result = self.binary(self.random.word("add mul xor sub"), &Value { ty, text }, &own);
                self.emit(format!("ret {result}"));
            }
            _ => {
                let result = self.emit_call("", signature, &arguments);
                self.scoped(|builder| builder.unpack(&signature.result, &result));
                self.jump(rest, &[]);
            }
        }
        self.enter(rest);
    }

    fn definition(&self, linkage: &str) -> String {
        let (signature, random) = (self.signature, self.random);
        let declared = signature.parameters.iter().enumerate().map(|(index, it)| it.declare(&parameter_name(index)));
        let parameters = list(declared) + if signature.variadic.is_empty() { "" } else { ", ..." };
        let mut attributes = vec![signature.promises(random)];
        attributes.push(match signature.inlining {
            Inlining::Always => "alwaysinline".into(),
            Inlining::Free => random.pick(&["", "", "inlinehint", "cold", "optsize", "minsize optsize"]).into(),
            Inlining::Never if random.one_in(12) => "noinline optnone".into(),
            Inlining::Never => {
                random.pick(&["noinline", "noinline", "noinline optsize", "noinline minsize optsize"]).into()
            }
        });
        if self.dialect > Dialect::Kernel {
            attributes.push(random.pick(&["", "", "uwtable", "sspstrong", "\"frame-pointer\"=\"all\""]).into());
        }
        let personality = if self.needs_personality { " personality ptr @__gxx_personality_v0" } else { "" };
        let (head, name, attributes, body) = (signature.head(), &signature.name, attributes.join(" "), self.body());
        format!("\ndefine {linkage}{head} {name}({parameters}) {attributes} #0{personality} {{\n{body}}}\n")
    }
}
