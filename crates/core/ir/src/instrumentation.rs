//! Requests for instrumented code, and how to tell that LLVM has met them.
//!
//! A sanitiser's attribute stays on a function after the pass has run, so only what the pass adds can tell.

use crate::{AttributeKind, Attributes, Context};

pub(crate) struct Instrumenter {
    /// The attribute, named metadata or module flag that asks for it.
    pub request: &'static str,
    /// It adds at least one of these functions.
    functions: &'static [&'static str],
    /// The module flag that it adds. For a kernel it may add nothing else.
    flag: Option<&'static str>,
}

const fn instrumenter(
    request: &'static str,
    functions: &'static [&'static str],
    flag: Option<&'static str>,
) -> Instrumenter {
    Instrumenter { request, functions, flag }
}

pub(crate) const INSTRUMENTERS: &[Instrumenter] = &[
    instrumenter("sanitize_address", &["asan.module_ctor"], Some("nosanitize_address")),
    instrumenter("sanitize_hwaddress", &["hwasan.module_ctor"], Some("nosanitize_hwaddress")),
    instrumenter("sanitize_memory", &["msan.module_ctor"], Some("nosanitize_memory")),
    instrumenter("sanitize_thread", &["tsan.module_ctor"], Some("nosanitize_thread")),
    instrumenter("sanitize_type", &["tysan.module_ctor"], None),
    instrumenter("sanitize_numerical_stability", &["nsan.module_ctor"], None),
    instrumenter("sanitize_realtime", &["rtsan.module_ctor"], None),
    instrumenter("sanitize_realtime_blocking", &["rtsan.module_ctor"], None),
    instrumenter(
        "optforfuzzing",
        &["sancov.module_ctor_8bit_counters", "sancov.module_ctor_bool_flag", "sancov.module_ctor_trace_pc_guard"],
        None,
    ),
    instrumenter("llvm.gcov", &["__llvm_gcov_writeout"], None),
    instrumenter("MemProfProfileFilename", &["memprof.module_ctor"], None),
];

impl Instrumenter {
    pub fn has_run(&self, context: &Context) -> bool {
        self.functions.iter().any(|name| context.globals.find(name.as_bytes()).is_some())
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
        let asks = |attributes: &Attributes| attributes.has(kind) && !attributes.opts_out_of(kind);
        let mut functions = context.globals.in_order().into_iter().filter_map(|it| context.globals[it].as_function());
        functions.any(|function| function.defined && asks(context.function_attributes(function.attributes)))
    }
}

impl Attributes {
    /// Whether the function is to stay as it is, although the front end has given it the attribute `request`.
    pub fn opts_out_of(&self, request: AttributeKind) -> bool {
        request == AttributeKind::OptForFuzzing && self.has(AttributeKind::NoSanitizeCoverage)
    }
}

impl Context {
    /// Whether the module already has the code that the attribute, named metadata or module flag `request` asks for.
    pub fn is_instrumented_for(&self, request: &[u8]) -> bool {
        INSTRUMENTERS.iter().any(|it| it.request.as_bytes() == request && it.has_run(self))
    }
}
