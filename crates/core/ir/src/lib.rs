//! Internal to bezoar: the intermediate representation.
//!
//! A [`Module`] is a [`Context`], which all functions share, and one [`Body`] for each defined function.
//! The context only ever grows, and does so through `&self`, so bodies can be worked on in parallel.
//! The price is that ids depend on timing: nothing that is written out may depend on their order.

#[macro_use]
mod keywords;
#[macro_use]
mod table;

pub mod analysis;
mod attribute;
mod body;
mod builder;
mod call;
mod constant;
mod constraint;
mod data_layout;
mod error;
mod global;
mod instrumentation;
mod integer;
mod interner;
mod intrinsic;
mod layout;
pub mod limits;
mod link;
mod metadata;
mod module;
mod op;
mod stage;
mod types;
mod value;
mod verify;

pub use attribute::*;
pub use body::*;
pub use builder::*;
pub use call::*;
pub use constant::*;
pub use constraint::*;
pub use data_layout::*;
pub use error::*;
pub use global::*;
pub use integer::*;
pub use intrinsic::*;
pub use layout::Step;
pub use link::Linker;
pub use metadata::*;
pub use module::*;
pub use op::*;
pub use stage::Stage;
pub use table::*;
pub use types::*;
pub use value::*;
pub use verify::{is_well_typed, verify, verify_body};
