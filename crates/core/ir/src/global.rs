//! Functions, variables, aliases and indirect functions: everything that has an `@name`.

use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};
use std::sync::{PoisonError, RwLock};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::{
    Align, Attachment, AttachmentKind, AttributeList, AttributeSet, Constant, Convention, Global, Id, Intrinsic,
    Metadata, Position, Text, Type,
};

id! {
    pub struct Comdat;
}

keywords! {
    #[derive(Default)]
    pub enum Linkage {
        #[default]
        External = "external",
        Private = "private",
        Internal = "internal",
        AvailableExternally = "available_externally",
        LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr",
        Weak = "weak",
        WeakOdr = "weak_odr",
        Common = "common",
        Appending = "appending",
        ExternWeak = "extern_weak",
    }
}

impl Linkage {
    /// Whether no other module can name the global.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether linking may replace the definition with one that means something else.
    pub fn is_interposable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak | Self::Common | Self::ExternWeak)
    }

    /// Whether an unused definition may be dropped.
    pub fn is_discardable(self) -> bool {
        self.is_local() || matches!(self, Self::LinkOnce | Self::LinkOnceOdr | Self::AvailableExternally)
    }
}

keywords! {
    #[derive(Default)]
    pub enum Visibility {
        #[default]
        Default = "default",
        Hidden = "hidden",
        Protected = "protected",
    }
}

keywords! {
    pub enum DllStorage {
        Import = "dllimport",
        Export = "dllexport",
    }
}

keywords! {
    /// From the most general to the most restricted. The first is spelled by leaving it out.
    pub enum ThreadLocalModel {
        GeneralDynamic = "generaldynamic",
        LocalDynamic = "localdynamic",
        InitialExec = "initialexec",
        LocalExec = "localexec",
    }
}

keywords! {
    pub enum UnnamedAddress {
        Local = "local_unnamed_addr",
        Global = "unnamed_addr",
    }
}

keywords! {
    pub enum ComdatSelection {
        Any = "any",
        ExactMatch = "exactmatch",
        Largest = "largest",
        NoDeduplicate = "nodeduplicate",
        SameSize = "samesize",
    }
}

keywords! {
    pub enum CodeModel {
        Tiny = "tiny",
        Small = "small",
        Kernel = "kernel",
        Medium = "medium",
        Large = "large",
    }
}

keywords! {
    pub enum Sanitizer {
        NoAddress = "no_sanitize_address",
        NoHardwareAddress = "no_sanitize_hwaddress",
        MemoryTag = "sanitize_memtag",
        DynamicInitialiser = "sanitize_address_dyninit",
    }
}

#[derive(Clone, Debug)]
pub struct ComdatData {
    pub name: Box<[u8]>,
    pub selection: ComdatSelection,
}

#[derive(Clone, Debug)]
pub struct GlobalData {
    /// Empty for a global that is known by a number. Only [`Globals::rename`] may change it.
    name: Box<[u8]>,
    pub kind: GlobalKind,
    /// The type of what is at the address: for a function, a function type.
    pub ty: Type,
    pub address_space: u32,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// As stated; [`GlobalData::is_dso_local`] also knows when it is implied.
    pub dso_local: bool,
    pub dll_storage: Option<DllStorage>,
    pub thread_local: Option<ThreadLocalModel>,
    pub unnamed_address: Option<UnnamedAddress>,
    pub section: Option<Text>,
    pub partition: Option<Text>,
    pub comdat: Option<Comdat>,
    pub align: Option<Align>,
    pub attachments: Vec<Attachment>,
    pub position: Position,
}

#[derive(Clone, Debug)]
pub enum GlobalKind {
    Function(Function),
    Variable(Variable),
    Alias(Constant),
    /// Holds the resolver.
    IndirectFunction(Constant),
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// Whether the module has a body for it.
    pub defined: bool,
    /// What the name says; set when the function is added or renamed.
    pub intrinsic: Option<Intrinsic>,
    pub convention: Convention,
    pub attributes: AttributeList,
    pub garbage_collector: Option<Text>,
    pub prefix: Option<Constant>,
    pub prologue: Option<Constant>,
    pub personality: Option<Constant>,
}

#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub initialiser: Option<Constant>,
    pub constant: bool,
    pub externally_initialised: bool,
    pub code_model: Option<CodeModel>,
    pub sanitizers: Vec<Sanitizer>,
    pub attributes: AttributeSet,
}

impl GlobalData {
    /// An external global with nothing else said about it.
    pub fn new(name: &[u8], ty: Type, kind: GlobalKind) -> Self {
        Self {
            name: name.into(),
            kind,
            ty,
            address_space: 0,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            dll_storage: None,
            thread_local: None,
            unnamed_address: None,
            section: None,
            partition: None,
            comdat: None,
            align: None,
            attachments: Vec::new(),
            position: Position::UNKNOWN,
        }
    }

    #[inline]
    pub(crate) fn renamed(&self, name: &[u8]) -> Self {
        Self { name: name.into(), ..self.clone() }
    }

    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// The name as a message spells it, with its `@`.
    pub fn display_name(&self) -> String {
        format!("@{}", String::from_utf8_lossy(&self.name))
    }

    #[inline]
    pub fn attachment(&self, kind: AttachmentKind) -> Option<Metadata> {
        self.attachments.iter().find(|attachment| attachment.kind == kind).map(|attachment| attachment.node)
    }

    #[inline]
    pub fn as_function(&self) -> Option<&Function> {
        if let GlobalKind::Function(function) = &self.kind { Some(function) } else { None }
    }

    pub fn as_function_mut(&mut self) -> Option<&mut Function> {
        if let GlobalKind::Function(function) = &mut self.kind { Some(function) } else { None }
    }

    #[inline]
    pub fn as_variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    pub fn as_variable_mut(&mut self) -> Option<&mut Variable> {
        if let GlobalKind::Variable(variable) = &mut self.kind { Some(variable) } else { None }
    }

    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Function(function) => !function.defined,
            GlobalKind::Variable(variable) => variable.initialiser.is_none(),
            GlobalKind::Alias(_) | GlobalKind::IndirectFunction(_) => false,
        }
    }

    /// Whether linkage or visibility alone keep the symbol within the linked image.
    pub fn is_implicitly_dso_local(&self) -> bool {
        self.linkage.is_local() || (self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak)
    }

    pub fn is_dso_local(&self) -> bool {
        self.dso_local || self.is_implicitly_dso_local()
    }

    fn recognise_intrinsic(&mut self) {
        if let GlobalKind::Function(function) = &mut self.kind {
            function.intrinsic = Intrinsic::from_name(&self.name);
        }
    }
}

/// A module's globals. Any thread may ask for a declaration; every other change needs `&mut`.
#[derive(Default)]
pub struct Globals {
    items: boxcar::Vec<GlobalData>,
    /// The globals that have a place in the module.
    placed: Vec<Global>,
    index: RwLock<NameIndex>,
}

#[derive(Default)]
struct NameIndex {
    named: HashTable<Global>,
    /// Declarations that were asked for, in no reproducible order.
    requested: Vec<Global>,
}

impl NameIndex {
    fn find(&self, items: &boxcar::Vec<GlobalData>, name: &[u8]) -> Option<Global> {
        self.named.find(FxBuildHasher.hash_one(name), |global| items[global.index()].name() == name).copied()
    }

    fn insert(&mut self, items: &boxcar::Vec<GlobalData>, global: Global) {
        let hash = |global: &Global| FxBuildHasher.hash_one(items[global.index()].name());
        if !items[global.index()].name.is_empty() {
            self.named.insert_unique(hash(&global), global, hash);
        }
    }

    fn remove(&mut self, name: &[u8], global: Global) {
        if let Ok(entry) = self.named.find_entry(FxBuildHasher.hash_one(name), |&other| other == global) {
            entry.remove();
        }
    }
}

impl Globals {
    /// One more than the highest id, for side tables.
    pub fn id_count(&self) -> usize {
        self.items.count()
    }

    pub fn find(&self, name: &[u8]) -> Option<Global> {
        self.index.read().unwrap_or_else(PoisonError::into_inner).find(&self.items, name)
    }

    /// Adds a global at the end of the module. Its name must be free, or empty.
    pub fn add(&mut self, mut data: GlobalData) -> Global {
        data.recognise_intrinsic();
        let global = Global::new(self.items.push(data));
        self.index.get_mut().unwrap_or_else(PoisonError::into_inner).insert(&self.items, global);
        self.placed.push(global);
        global
    }

    /// The global called `name`, declared with `make` if there is none.
    pub fn request(&self, name: &[u8], make: impl FnOnce() -> GlobalData) -> Global {
        if let Some(global) = self.find(name) {
            return global;
        }
        let mut data = make();
        data.recognise_intrinsic();
        let mut index = self.index.write().unwrap_or_else(PoisonError::into_inner);
        index.find(&self.items, name).unwrap_or_else(|| {
            let global = Global::new(self.items.push(data));
            index.insert(&self.items, global);
            index.requested.push(global);
            global
        })
    }

    /// Gives a global another name, which must be free, or empty.
    pub fn rename(&mut self, global: Global, name: &[u8]) {
        let old = std::mem::replace(&mut self[global].name, name.into());
        self[global].recognise_intrinsic();
        let index = self.index.get_mut().unwrap_or_else(PoisonError::into_inner);
        index.remove(&old, global);
        index.insert(&self.items, global);
    }

    /// The module's globals in order. Requested declarations come last, by name.
    pub fn in_order(&self) -> Vec<Global> {
        let mut requested = self.index.read().unwrap_or_else(PoisonError::into_inner).requested.clone();
        requested.sort_unstable_by_key(|&global| self[global].name());
        [&self.placed[..], &requested].concat()
    }

    /// Makes `order` the module's globals. The rest, which nothing may use, give up their names.
    pub fn set_order(&mut self, order: Vec<Global>) {
        let mut kept = vec![false; self.id_count()];
        order.iter().for_each(|global| kept[global.index()] = true);
        let index = self.index.get_mut().unwrap_or_else(PoisonError::into_inner);
        index.named.retain(|global| kept[global.index()]);
        index.requested.clear();
        self.placed = order;
    }
}

impl Index<Global> for Globals {
    type Output = GlobalData;

    #[inline]
    fn index(&self, global: Global) -> &GlobalData {
        &self.items[global.index()]
    }
}

impl IndexMut<Global> for Globals {
    fn index_mut(&mut self, global: Global) -> &mut GlobalData {
        self.items.get_mut(global.index()).expect("a global of this module")
    }
}
