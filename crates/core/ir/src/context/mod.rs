//! The context: everything in a module but the bodies of its functions.
//!
//! It interns types, constants, attributes and call sites, so any thread can make one, and equal ones have equal ids.

mod attributes;
mod constants;
mod intrinsics;
mod layout;
mod types;

use std::sync::{Mutex, PoisonError};

pub use self::attributes::ListsWith;
pub use self::layout::Step;
use crate::constant::StoredConstant;
use crate::interner::Interner;
use crate::types::TypeEntry;
use crate::{
    AttributeListData, Attributes, CallSite, CallSiteData, Comdat, ComdatData, DataLayout, Error, Function, Global,
    GlobalData, GlobalKind, Globals, Id, MetadataTable, Position, SyncScope, Table, Text, Type,
};

/// Everything in a module but the bodies of its functions.
#[derive(Default)]
pub struct Context {
    /// What the module is called in its first line: usually the path that it was read from.
    pub identifier: Box<[u8]>,
    pub source_filename: Box<[u8]>,
    /// Empty if none was stated.
    pub triple: String,
    /// Module-level assembly, each line ended.
    pub assembly: Vec<u8>,
    /// Where the module-level assembly starts.
    pub assembly_position: Position,
    pub globals: Globals,
    pub comdats: Table<Comdat, ComdatData>,
    pub metadata: MetadataTable,
    data_layout: DataLayout,
    texts: Interner<Box<[u8]>>,
    sync_scopes: Mutex<Vec<Text>>,
    warnings: Mutex<Vec<Error>>,
    types: Interner<TypeEntry>,
    constants: Interner<(Type, StoredConstant)>,
    pub(crate) attribute_sets: Interner<Attributes>,
    attribute_lists: Interner<AttributeListData>,
    call_sites: Interner<CallSiteData>,
}

impl Context {
    #[inline]
    pub fn data_layout(&self) -> &DataLayout {
        &self.data_layout
    }

    pub fn set_data_layout(&mut self, layout: DataLayout) {
        self.data_layout = layout;
        self.types.items_mut(|entry| drop(entry.layout.take()));
    }

    pub fn intern(&self, bytes: &[u8]) -> Text {
        Text::new(self.texts.intern_with(bytes, |other, &key| **other == *key, Box::from))
    }

    #[inline]
    pub fn text(&self, text: Text) -> &[u8] {
        self.texts.get(text.index())
    }

    /// The scope called `name`; `None` once a module has named more than a byte can number.
    pub fn sync_scope(&self, name: &[u8]) -> Option<SyncScope> {
        match name {
            b"" => return Some(SyncScope::SYSTEM),
            b"singlethread" => return Some(SyncScope::SINGLE_THREAD),
            _ => {}
        }
        let name = self.intern(name);
        let mut scopes = self.sync_scopes.lock().unwrap_or_else(PoisonError::into_inner);
        let index = scopes.iter().position(|&other| other == name).unwrap_or(scopes.len());
        let scope = SyncScope(u8::try_from(index + 2).ok()?);
        if index == scopes.len() {
            scopes.push(name);
        }
        Some(scope)
    }

    pub fn sync_scope_name(&self, scope: SyncScope) -> &[u8] {
        match scope {
            SyncScope::SYSTEM => b"",
            SyncScope::SINGLE_THREAD => b"singlethread",
            SyncScope(number) => {
                self.text(self.sync_scopes.lock().unwrap_or_else(PoisonError::into_inner)[usize::from(number) - 2])
            }
        }
    }

    /// Notes something that the user should hear of, and that stops nothing.
    pub fn warn(&self, warning: Error) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
    }

    /// The warnings since the last call, each once, in the order of the input.
    pub fn take_warnings(&self) -> Vec<Error> {
        let mut warnings = std::mem::take(&mut *self.warnings.lock().unwrap_or_else(PoisonError::into_inner));
        warnings.sort_by(|a, b| (a.position, &a.message, &a.notes).cmp(&(b.position, &b.message, &b.notes)));
        warnings.dedup();
        warnings
    }

    /// The global called `name`, declared as a C function of type `ty` if there is none.
    pub fn declare_function(&self, name: &str, ty: Type) -> Global {
        let make = || GlobalData::new(name.as_bytes(), ty, GlobalKind::Function(Function::default()));
        self.globals.request(name.as_bytes(), make)
    }

    /// What is known of a global that must be a function.
    #[inline]
    pub fn function(&self, global: Global) -> &Function {
        self.globals[global].as_function().expect("the global is a function")
    }

    pub fn call_site(&self, data: CallSiteData) -> CallSite {
        CallSite::new(self.call_sites.intern(data))
    }

    /// All that were ever made, in no reproducible order.
    pub fn call_sites(&self) -> impl Iterator<Item = &CallSiteData> {
        self.call_sites.iter()
    }

    #[inline]
    pub fn call_site_data(&self, site: CallSite) -> &CallSiteData {
        self.call_sites.get(site.index())
    }
}
