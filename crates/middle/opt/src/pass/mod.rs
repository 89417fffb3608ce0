//! The passes, a file or a folder each. `manager/registry.rs` gives them their names.

pub mod critical_edges;
pub mod dce;
pub mod dot;
pub mod dse;
pub mod function_attrs;
pub mod globals;
pub mod gvn;
pub mod hints;
pub mod hooks;
pub mod inline;
pub mod instcombine;
pub mod jump_threading;
pub mod loops;
pub mod mem2reg;
pub mod memcpyopt;
pub mod questions;
pub mod reg2mem;
pub mod sccp;
pub mod simplifycfg;
pub mod sink;
pub mod sjlj;
pub mod sroa;
pub mod tailcallelim;
pub mod verify;
