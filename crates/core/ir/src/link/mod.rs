//! Links modules into one, as a system linker would their objects.
//!
//! For each module in turn, comdats and symbols are resolved, and what prevails is copied into the linked module's
//! context. Module flags are merged at the end.

mod flags;
mod import;
mod symbols;

use import::{Importer, Structs};
use rustc_hash::{FxHashMap, FxHashSet};
use symbols::ExactMatch;

use crate::instrumentation::INSTRUMENTERS;
use crate::*;

/// The modules come verified, and in the order in which their definitions are preferred.
#[derive(Default)]
pub struct Linker {
    module: Module,
    structs: Structs,
    comdats: FxHashMap<Box<[u8]>, Comdat>,
    /// For each name that was taken, how many of its [`variants`] are too.
    renamed: FxHashMap<Box<[u8]>, usize>,
    /// A module with no flags at all has no say in them.
    modules_with_flags: usize,
    instrumented: [Progress; INSTRUMENTERS.len()],
}

/// How far one instrumenter has got with the modules.
#[derive(Clone, Copy, Default)]
struct Progress {
    has_run_on_some: bool,
    is_due_for_some: bool,
}

/// The last part of a triple, without its version. Front ends differ in the vendor, and may leave out Linux's `gnu`.
fn abi(triple: &str) -> Option<&str> {
    crate::system_parts(triple).last().map(|name| if name == "linux" { "gnu" } else { name })
}

/// A name, and then the same with ever higher numbers.
fn variants(stem: &[u8]) -> impl Iterator<Item = Box<[u8]>> {
    std::iter::once(stem.into()).chain((1..).map(move |number| [stem, format!(".{number}").as_bytes()].concat().into()))
}

impl Linker {
    /// Adds those of `members` that come to be needed, in any order, and those that define one of `wanted`.
    pub fn add_needed(&mut self, mut members: Vec<Module>, wanted: &[String]) -> Result<()> {
        let is_wanted = |member: &Module| {
            let globals = &member.context.globals;
            wanted.iter().filter_map(|name| globals.find(name.as_bytes())).any(|it| !globals[it].is_declaration())
        };
        while let Some(index) = members.iter().position(|member| self.needs(member) || is_wanted(member)) {
            self.add(members.remove(index))?;
        }
        Ok(())
    }

    /// Whether `module` defines something that the modules so far only declare.
    fn needs(&self, module: &Module) -> bool {
        let (own, theirs) = (&self.module.context.globals, &module.context.globals);
        let is_missing = |data: &GlobalData| {
            data.linkage == Linkage::AvailableExternally
                || (data.is_declaration() && data.linkage != Linkage::ExternWeak)
        };
        let offers = theirs
            .in_order()
            .into_iter()
            .map(|global| &theirs[global])
            .filter(|data| !data.is_declaration() && !is_missing(data) && !data.linkage.is_local());
        offers.filter_map(|data| own.find(data.name())).any(|global| is_missing(&own[global]))
    }

    pub fn add(&mut self, mut module: Module) -> Result<()> {
        self.add_header(&module.context)?;
        self.note_instrumentation(&module.context)?;
        let (comdats, exact_matches) = self.add_comdats(&mut module)?;
        self.keep_aliasees(&mut module)?;
        let mut mapping = SideTable::default();
        let mut winners = Vec::new();
        // The globals that lose: in the linked module, and in the new one.
        let mut replaced = FxHashSet::default();
        let mut discarded = FxHashSet::default();
        for global in module.context.globals.in_order() {
            let (linked, wins) = self.resolve(&module.context, global)?;
            mapping[global] = Some(linked);
            if wins {
                winners.push((global, linked));
                replaced.insert(linked);
            } else {
                discarded.insert(global);
            }
        }
        symbols::drop_constructors(&mut self.module.context, &replaced);
        symbols::drop_constructors(&mut module.context, &discarded);
        let mut importer = Importer::new(&module.context, &self.module.context, &mapping, &mut self.structs);
        importer.all_metadata();
        exact_matches.into_iter().try_for_each(|it| it.check(&mut importer))?;
        let mut copy = |&(global, linked): &(Global, Global)| {
            module.bodies[global].iter_mut().for_each(|body| importer.body(body));
            let data = &module.context.globals[global];
            imported(&mut importer, data, linked, data.comdat.map(|comdat| comdats[comdat]))
        };
        let copies: Vec<GlobalData> = winners.iter().map(&mut copy).collect::<Result<_>>()?;
        let named: Vec<Vec<_>> = module
            .context
            .metadata
            .named
            .iter()
            .map(|named| named.operands.iter().map(|&node| importer.metadata(node)).collect())
            .collect();
        for ((global, linked), mut data) in winners.into_iter().zip(copies) {
            symbols::reconcile(&mut data, &self.module.context.globals[linked]);
            self.module.context.globals[linked] = data;
            self.module.bodies[linked] = module.bodies[global].take();
        }
        module.context.metadata.named.iter().zip(named).for_each(|(like, operands)| self.add_named(like, operands));
        Ok(())
    }

    pub fn finish(mut self) -> Result<Module> {
        self.module.unique_metadata();
        let context = &mut self.module.context;
        for index in 0..context.metadata.named.len() {
            let mut operands = std::mem::take(&mut context.metadata.named[index].operands);
            let mut seen = FxHashSet::default();
            match &*context.metadata.named[index].name {
                name if name == MODULE_FLAGS.as_bytes() => {
                    operands = flags::merge(context, &operands, self.modules_with_flags)?
                }
                b"llvm.ident" => operands.retain(|&node| seen.insert(node)),
                _ => {}
            }
            context.metadata.named[index].operands = operands;
        }
        verify::flags::check(context).map(|()| self.module)
    }

    fn add_header(&mut self, other: &Context) -> Result<()> {
        let own = &mut self.module.context;
        let refusal = |what, own: &str, theirs: &str| {
            Error::unplaced(format!(
                "`{}` has the {what} `{theirs}`, but an earlier module has `{own}`",
                other.identifier.escape_ascii()
            ))
        };
        let layouts = [&*own, other].map(|it| it.data_layout().text());
        let architectures = [&*own, other].map(|it| it.triple.split('-').next().unwrap_or_default());
        for (what, [first, second]) in [("architecture", architectures), ("data layout", layouts)] {
            if first != second && !first.is_empty() && !second.is_empty() {
                return Err(refusal(what, first, second));
            }
        }
        if layouts[0].is_empty() {
            own.set_data_layout(other.data_layout().clone());
        }
        if own.triple.is_empty() {
            own.triple.clone_from(&other.triple);
        } else if let (Some(first), Some(second)) = (abi(&own.triple), abi(&other.triple))
            && first != second
        {
            own.warn(refusal("target", &own.triple, &other.triple));
        }
        if own.identifier.is_empty() {
            (own.identifier, own.source_filename) = (other.identifier.clone(), other.source_filename.clone());
        }
        self.modules_with_flags += usize::from(!other.metadata.named_operands(MODULE_FLAGS).is_empty());
        own.assembly.extend(&other.assembly);
        own.assembly_position = own.assembly_position.or(other.assembly_position);
        Ok(())
    }

    /// What one module's instrumentation has left would pass for that of another, which would then go without.
    fn note_instrumentation(&mut self, other: &Context) -> Result<()> {
        for (instrumenter, progress) in INSTRUMENTERS.iter().zip(&mut self.instrumented) {
            if instrumenter.has_run(other) {
                progress.has_run_on_some = true;
            } else {
                progress.is_due_for_some |= instrumenter.is_requested(other);
            }
            if progress.has_run_on_some && progress.is_due_for_some {
                return Err(Error::unsupported(format!(
                    "of `{}` and an earlier module, which both ask for `{}`, only one has been instrumented",
                    other.identifier.escape_ascii(),
                    instrumenter.request
                )));
            }
        }
        Ok(())
    }

    /// Discards the members of the comdats that lose. Gives what each of the module's has become, and the values
    /// that are still to be compared.
    fn add_comdats(&mut self, module: &mut Module) -> Result<(Table<Comdat, Comdat>, Vec<ExactMatch>)> {
        let mut exact_matches = Vec::new();
        let mut mapping = Table::default();
        let mut replaced = FxHashSet::default();
        let mut discarded = FxHashSet::default();
        for (comdat, data) in module.context.comdats.iter() {
            let own = &mut self.module.context;
            let Some(&old) = self.comdats.get(&data.name) else {
                let new = own.comdats.push(data.clone());
                self.comdats.insert(data.name.clone(), new);
                mapping.push(new);
                continue;
            };
            mapping.push(old);
            match symbols::comdat_replaces([own, &module.context], &own.comdats[old], data)? {
                Some(true) => _ = replaced.insert(old),
                Some(false) => _ = discarded.insert(comdat),
                None => {}
            }
            if data.selection == ComdatSelection::ExactMatch {
                exact_matches.push(ExactMatch::of([own, &module.context], &data.name)?);
            }
        }
        symbols::discard_members(&mut self.module, &replaced, &mut module.context);
        symbols::discard_members(module, &discarded, &mut self.module.context);
        Ok((mapping, exact_matches))
    }

    /// An alias goes on naming its own module's definition, even if another takes the name.
    fn keep_aliasees(&mut self, module: &mut Module) -> Result<()> {
        for new in module.context.globals.in_order() {
            let (contexts, data) = ([&self.module.context, &module.context], &module.context.globals[new]);
            let Some(old) = contexts[0].globals.find(data.name()) else { continue };
            let pair = [&contexts[0].globals[old], data];
            if pair.iter().all(|it| !it.is_declaration() && !it.linkage.is_local())
                && pair.iter().any(|it| it.linkage.is_interposable())
            {
                match symbols::replaces(contexts, pair[0], pair[1])? {
                    true => symbols::keep_for_aliases(&mut self.module, old)?,
                    false => symbols::keep_for_aliases(module, new)?,
                }
            }
        }
        Ok(())
    }

    /// The global that stands for `global` in the linked module, and whether it is to become a copy of that.
    fn resolve(&mut self, other: &Context, global: Global) -> Result<(Global, bool)> {
        let data = &other.globals[global];
        let mut name = data.name().into();
        // An empty name is never found.
        match self.module.context.globals.find(data.name()) {
            None => {}
            Some(_) if data.linkage.is_local() => name = self.free_name(data.name()),
            Some(old) if self.module.context.globals[old].linkage.is_local() => {
                let name = self.free_name(data.name());
                self.module.context.globals.rename(old, &name);
            }
            Some(old) => {
                let wins = symbols::replaces([&self.module.context, other], &self.module.context.globals[old], data)?;
                symbols::reconcile(&mut self.module.context.globals[old], data);
                return Ok((old, wins));
            }
        }
        let mut placeholder = GlobalData::new(&name, Type::VOID, GlobalKind::Function(Function::default()));
        placeholder.address_space = data.address_space;
        placeholder.visibility = data.visibility;
        placeholder.unnamed_address = data.unnamed_address;
        if data.linkage.is_local() {
            placeholder.linkage = data.linkage;
        }
        Ok((self.module.context.globals.add(placeholder), true))
    }

    fn free_name(&mut self, stem: &[u8]) -> Box<[u8]> {
        let count = self.renamed.entry(stem.into()).or_default();
        loop {
            *count += 1;
            let name = [stem, format!(".{count}").as_bytes()].concat();
            if self.module.context.globals.find(&name).is_none() {
                return name.into();
            }
        }
    }

    fn add_named(&mut self, like: &NamedMetadata, operands: Vec<Metadata>) {
        let all = &mut self.module.context.metadata.named;
        match all.iter_mut().find(|named| named.name == like.name) {
            Some(named) => named.operands.extend(operands),
            None => all.push(NamedMetadata { name: like.name.clone(), operands, position: like.position }),
        }
    }
}

/// What `linked` is to hold.
fn imported(
    importer: &mut Importer<'_>,
    data: &GlobalData,
    linked: Global,
    comdat: Option<Comdat>,
) -> Result<GlobalData> {
    let (to, old) = (importer.to, &importer.to.globals[linked]);
    let mut copy = data.renamed(old.name());
    copy.ty = importer.ty(data.ty);
    copy.comdat = comdat;
    [copy.section, copy.partition] = [data.section, data.partition].map(|text| text.map(|text| importer.text(text)));
    copy.attachments.iter_mut().for_each(|it| {
        *it = Attachment { node: importer.metadata(it.node), ..importer.attachment_kind(it, data.position) }
    });
    match &mut copy.kind {
        GlobalKind::Function(function) => {
            function.attributes = importer.attribute_list(function.attributes);
            function.garbage_collector = function.garbage_collector.map(|name| importer.text(name));
            [&mut function.prefix, &mut function.prologue, &mut function.personality]
                .into_iter()
                .flatten()
                .for_each(|held| *held = importer.constant(*held));
        }
        GlobalKind::Variable(variable) => {
            variable.attributes = importer.attribute_set(variable.attributes);
            variable.initialiser = variable.initialiser.map(|value| importer.constant(value));
            if let (Linkage::Appending, Some(earlier), Some(later)) =
                (old.linkage, old.as_variable().and_then(|it| it.initialiser), variable.initialiser)
            {
                let element =
                    to.element_type(copy.ty, 0).filter(|&element| to.element_type(old.ty, 0) == Some(element));
                let element = element.ok_or_else(|| symbols::conflict("is an array of two types", old, data))?;
                let elements: Vec<_> = [earlier, later]
                    .into_iter()
                    .flat_map(|array| (0..).map_while(move |index| to.element(array, index)))
                    .collect();
                copy.ty = to.array_type(element, elements.len() as u64);
                variable.initialiser = Some(to.aggregate(copy.ty, &elements));
            }
        }
        GlobalKind::Alias(target) | GlobalKind::IndirectFunction(target) => *target = importer.constant(*target),
    }
    Ok(copy)
}
