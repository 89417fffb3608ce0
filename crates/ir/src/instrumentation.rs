//! Requests for instrumented code, and how to tell that LLVM has met them.
//!
//! A sanitiser's attribute stays on a function after the pass has run, so only what the pass adds can tell.

use crate::{AttributeKind, Context};

pub(crate) struct Instrumenter {
    /// The attribute, named metadata or module flag that asks for it.
    pub request: &'static str,
    /// A function that it adds.
    function: &'static str,
    /// The module flag that it adds. For a kernel it may add nothing else.
    flag: Option<&'static str>,
}

const fn instrumenter(request: &'static str, function: &'static str, flag: Option<&'static str>) -> Instrumenter {
    Instrumenter { request, function, flag }
}

pub(crate) const INSTRUMENTERS: &[Instrumenter] = &[
    instrumenter("sanitize_address", "asan.module_ctor", Some("nosanitize_address")),
    instrumenter("sanitize_hwaddress", "hwasan.module_ctor", Some("nosanitize_hwaddress")),
    instrumenter("sanitize_memory", "msan.module_ctor", Some("nosanitize_memory")),
    instrumenter("sanitize_thread", "tsan.module_ctor", Some("nosanitize_thread")),
    instrumenter("sanitize_type", "tysan.module_ctor", None),
    instrumenter("sanitize_numerical_stability", "nsan.module_ctor", None),
    instrumenter("sanitize_realtime", "rtsan.module_ctor", None),
    instrumenter("sanitize_realtime_blocking", "rtsan.module_ctor", None),
    instrumenter("llvm.gcov", "__llvm_gcov_writeout", None),
    instrumenter("MemProfProfileFilename", "memprof.module_ctor", None),
];

impl Instrumenter {
    pub fn has_run(&self, context: &Context) -> bool {
        context.globals.find(self.function.as_bytes()).is_some()
            || self.flag.is_some_and(|flag| context.metadata.module_flag(flag).is_some())
    }

    pub fn is_requested(&self, context: &Context) -> bool {
        let Some(kind) = AttributeKind::from_keyword(self.request.as_bytes()) else {
            return !context.metadata.named_operands(self.request).is_empty()
                || context.metadata.module_flag(self.request).is_some();
        };
        if !context.attribute_sets.iter().any(|set| set.has(kind)) {
            return false;
        }
        let mut functions = context.globals.in_order().into_iter().filter_map(|it| context.globals[it].as_function());
        functions.any(|function| function.defined && context.function_attributes(function.attributes).has(kind))
    }
}

impl Context {
    /// Whether the module already has the code that the attribute, named metadata or module flag `request` asks for.
    pub fn is_instrumented_for(&self, request: &[u8]) -> bool {
        INSTRUMENTERS.iter().any(|it| it.request.as_bytes() == request && it.has_run(self))
    }
}
