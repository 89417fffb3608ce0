//! The caller's side: arguments that keep the callee's promises true, and results.

use super::builder::Builder;
use super::region::Region;
use super::signature::Function;
use super::signature::{Parameter, Passing, Plain, Pointer, Signature};
use super::types::{Value, list};

/// No function makes a call that would take its cost beyond this.
const MAX_COST: u32 = 12_000;

impl<'a> Builder<'a> {
    /// A function that this one may call here, and can afford.
    pub fn callee(&self) -> Option<&'a Function> {
        let is_allowed = |callee: &&Function| {
            callee.signature.globals <= self.signature.globals && self.cost + callee.cost * self.repeats <= MAX_COST
        };
        self.random.pick_any(self.part.functions.iter().filter(is_allowed))
    }

    pub fn any_call(&mut self) {
        if let Some(callee) = self.callee() {
            self.call_or_catch(callee);
        }
    }

    pub fn call_or_catch(&mut self, callee: &Function) {
        if callee.signature.may_throw && !self.may_throw_here() {
            self.try_block(|builder| builder.call(callee));
        } else {
            self.call(callee);
        }
    }

    pub fn call(&mut self, callee: &Function) {
        self.cost += callee.cost * self.repeats;
        self.call_with(&callee.signature, Vec::new());
    }

    /// Adds the next argument, and in the end calls. An object that is made for an argument lives around the rest.
    fn call_with(&mut self, callee: &Signature, mut arguments: Vec<String>) {
        let argument = match callee.parameters.get(arguments.len()) {
            None => {
                let is_self_contained = callee.pointers().next().is_none();
                let marker = if is_self_contained { self.random.maybe("tail ") } else { "" };
                let result = self.emit_call(marker, callee, &arguments);
                return self.unpack(&callee.result, &result);
            }
            Some(Parameter::Plain(plain)) => self.plain_argument(plain),
            Some(Parameter::Pointer(wanted)) => match self.region_for(wanted) {
                Some(region) => self.piece(&region, wanted.size, wanted.align).pointer,
                None => return self.call_with_object(callee, arguments, wanted),
            },
        };
        arguments.push(argument);
        self.call_with(callee, arguments);
    }

    fn call_with_object(&mut self, callee: &Signature, mut arguments: Vec<String>, wanted: &Pointer) {
        self.with_object(wanted.size, wanted.align, |builder, object| {
            let object = Region { tag: wanted.tag.or(object.tag), ..object };
            if wanted.passing != Passing::Result {
                builder.fill(&object);
            }
            arguments.push(object.pointer.clone());
            builder.call_with(callee, arguments);
            match builder.region_where(|region| region.is_writable && region.size >= object.size) {
                // The optimiser may try to have the callee write there at once.
                Some(region) if builder.random.one_in(2) => {
                    let (to, Region { pointer, size, .. }) = (builder.piece(&region, object.size, 1), &object);
                    let to = format!("ptr align {} {}", to.align, to.pointer);
                    builder.emit(format!("call void @llvm.memcpy({to}, ptr {pointer}, i64 {size}, i1 false)"));
                }
                _ => builder.observe_region(&object),
            }
        });
    }

    /// Memory in scope that may be passed for the parameter.
    fn region_for(&self, wanted: &Pointer) -> Option<Region> {
        let has_room = |region: &Region| region.size >= wanted.size && region.align >= wanted.align;
        let permits =
            |region: &Region| region.is_writable >= wanted.is_writable && region.may_capture >= wanted.may_capture;
        let has_tag = |region: &Region| wanted.tag.is_none() || wanted.tag == region.tag;
        match wanted.passing {
            Passing::Shared => self.region_where(|region| has_room(region) && permits(region) && has_tag(region)),
            Passing::ByValue => self.region_where(|region| has_room(region) && has_tag(region)),
            Passing::NoAlias | Passing::Result => None,
        }
    }

    pub fn plain_argument(&mut self, plain: &Plain) -> String {
        let fields = self.operands(&plain.fields);
        self.pack(plain, fields)
    }

    /// Returns the name of the result, which is empty for `void`.
    pub fn emit_call(&mut self, marker: &str, callee: &Signature, arguments: &[String]) -> String {
        let mut all: Vec<String> = callee.parameters.iter().zip(arguments).map(|(it, text)| it.declare(text)).collect();
        all.extend(self.operands(&callee.variadic).iter().map(Value::to_string));
        let (target, promises) = match callee.twin {
            Some(twin) if self.random.one_in(2) => {
                let (condition, twin) = (self.condition(), &self.part.functions[twin].signature.name);
                (self.define(format!("select {condition}, ptr {}, ptr {twin}", callee.name)), "")
            }
            _ if callee.may_throw => (callee.name.clone(), ""),
            _ => (callee.name.clone(), self.random.maybe(" nounwind")),
        };
        let result = if callee.result.fields.is_empty() { String::new() } else { self.new_name() };
        let assignment = if result.is_empty() { String::new() } else { format!("{result} = ") };
        let call = format!("{} {target}({}){promises}", callee.call_head(), list(all));
        if callee.may_throw && self.landing_pad.is_some() {
            self.invoke(&format!("{assignment}invoke {call}"));
        } else {
            self.emit(format!("{assignment}{marker}call {call}"));
        }
        result
    }

    /// The operand that passes the fields, which are first brought into their range.
    pub fn pack(&mut self, plain: &Plain, fields: Vec<Value>) -> String {
        match (&fields[..], plain.bound) {
            ([], _) => String::new(),
            ([value], None) => value.text.clone(),
            ([value], Some(bound)) => self.with_number("and", value, bound - 1).text,
            _ => fields.iter().enumerate().fold("poison".into(), |whole, (index, field)| {
                self.define(format!("insertvalue {} {whole}, {field}, {index}", plain.ty()))
            }),
        }
    }

    /// Brings the fields into scope.
    pub fn unpack(&mut self, plain: &Plain, name: &str) {
        if let [ty] = plain.fields[..] {
            return self.keep(Value { ty, text: name.into() });
        }
        for (index, &ty) in plain.fields.iter().enumerate() {
            let field = self.compute(ty, format!("extractvalue {} {name}, {index}", plain.ty()));
            self.keep(field);
        }
    }
}
