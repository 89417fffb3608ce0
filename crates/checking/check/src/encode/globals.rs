//! Encodes the addresses of globals, which the two sides match by name, and the contents of constants.

use bezoar_ir::{Constant, Global, GlobalKind, Linkage, UnnamedAddress};
use bezoar_semantics::Bits;

use super::Encoder;
use crate::model::{Approximation, BLOCK_WIDTH, Byte, ByteAddress, Pointer};
use crate::stop::{Result, Stop, unsupported};
use crate::symbols::{self, alignment};
use crate::term::Term;

/// The largest constant that is read at an unknown offset.
const MAX_TABLE_SIZE: u64 = 2048;
/// Blocks past this are left to objects that can be freed.
const MAX_GLOBALS: usize = 1 << (BLOCK_WIDTH - 2);

pub struct GlobalObject {
    pub name: String,
    pub size: Option<u64>,
    pub is_constant: bool,
    /// Whether its address may be of no significance.
    is_anonymous: bool,
    /// What it is known to hold, on each side that names it.
    contents: [Option<Constant>; 2],
}

impl<'t> Encoder<'t> {
    pub fn global(&mut self, global: Global) -> Result<Pointer<'t>> {
        let context = self.context;
        let data = &self.context.globals[global];
        let name = self.info.fingerprints.symbol(global);
        let variable = data.as_variable();
        if matches!(data.kind, GlobalKind::Alias(_) | GlobalKind::IndirectFunction(_))
            || data.linkage == Linkage::ExternWeak
            || data.attachments.iter().any(|it| context.metadata.attachment_name(it.kind) == b"absolute_symbol")
        {
            return unsupported(format_args!("the address of {name}, which is an alias or may be null,"));
        }
        let fingerprints = self.environment.pairing.infos.each_ref().map(|info| &info.fingerprints);
        if !self.environment.pairing.is_one_module() {
            symbols::compare(fingerprints, self.side, global, &mut self.environment.compared.borrow_mut())
                .map_err(Stop::Unsupported)?;
        }
        let known = self.environment.globals.borrow().iter().position(|other| other.name == name);
        let index = known.map_or_else(|| self.add_global(name.clone(), global), Ok)?;
        let block = self.pool.number(BLOCK_WIDTH, index as u64 + 1);
        let has_twin = self.may_stand_for_another(index);
        let object = &mut self.environment.globals.borrow_mut()[index];
        if data.unnamed_address == Some(UnnamedAddress::Global) || context.is_interposable(global) {
            self.environment.mergeable.borrow_mut().insert(block);
        }
        object.contents[self.side] = variable
            .filter(|it| it.constant && !it.externally_initialised && !context.is_interposable(global))
            .and_then(|it| it.initialiser);
        if object.contents[self.side].is_some() {
            self.environment.assume(self.is_known_constant(block));
        } else if data.as_function().is_some() {
            self.environment.assume(self.is_known_function(self.environment.start(block)));
        }
        let start = self.environment.start(block);
        if has_twin || self.may_be_known_to_module(global, known.is_none()) {
            self.overapproximate(format!("the rest of the module may tell more about {name}"));
        }
        self.environment.assume((start & start.number(alignment(context, global) as i64 - 1)).is(0));
        Ok(Pointer { block, address: start })
    }

    /// Whether a transformation may have used what the rest of the module shows about a global.
    fn may_be_known_to_module(&self, global: Global, is_first_mention: bool) -> bool {
        let data = &self.context.globals[global];
        let is_new = is_first_mention && !self.is_source() && data.linkage.is_local();
        if is_new && (data.unnamed_address.is_some() || !self.environment.pairing.is_one_module()) {
            return true; // it may be a copy of one that the source names, or the same under another name
        }
        if self.environment.options.is_local {
            return false;
        }
        match data.as_variable() {
            // The module shows all stores to a local variable.
            Some(variable) => !variable.constant && data.linkage.is_local(),
            // A function whose address is not significant may be replaced by an equal one.
            None => !data.is_declaration() && (data.unnamed_address.is_some() || data.name().is_empty()),
        }
    }

    /// Whether the source names another constant with the same contents, which may have been merged into this one.
    fn may_stand_for_another(&self, index: usize) -> bool {
        let globals = self.environment.globals.borrow();
        let contents = globals[index].contents[0];
        let is_twin =
            |(other, it): (usize, &GlobalObject)| other != index && it.is_anonymous && it.contents[0] == contents;
        !self.is_source() && contents.is_some() && globals.iter().enumerate().any(is_twin)
    }

    fn add_global(&mut self, name: String, global: Global) -> Result<usize> {
        let data = &self.context.globals[global];
        let index = self.environment.globals.borrow().len();
        if index + 1 >= MAX_GLOBALS {
            return unsupported("this many globals");
        }
        let stated = data.as_variable().map(|_| self.context.alloc_size(data.ty));
        // The definition that the linker picks may be larger.
        let is_final =
            !data.is_declaration() && !self.context.is_interposable(global) && data.linkage != Linkage::Appending;
        let size = if is_final { stated } else { None };
        let block = self.pool.number(BLOCK_WIDTH, index as u64 + 1);
        let is_constant = data.as_variable().is_none_or(|variable| variable.constant);
        let unknown = self.unknown_size(block);
        if stated.is_some_and(|size| size >> (self.environment.address_width.min(64) - 2) != 0) {
            return unsupported(format_args!("the size of {name}"));
        }
        self.environment.assume(size.map_or(unknown.at_least(stated.unwrap_or(1)), |size| unknown.is(size as i64)));
        if let (None, Some(stated @ 1..)) = (size, stated) {
            self.behaviour.overapproximations.extend(Approximation::new(
                !unknown.is(stated as i64),
                format!("{name} may be larger than it is declared"),
            ));
        }
        self.environment
            .assume(self.pool.uninterpreted("is read-only", 0, 1, &[block]).equals(&block.truth(is_constant)));
        let is_anonymous = data.unnamed_address.is_some();
        self.environment.globals.borrow_mut().push(GlobalObject {
            name,
            size,
            is_constant,
            is_anonymous,
            contents: [None; 2],
        });
        Ok(index)
    }

    /// Holds at least of the constants whose contents are known, and that either side comes to name.
    pub fn is_known_constant(&self, block: Term<'t>) -> Term<'t> {
        self.pool.uninterpreted("is named", 0, 1, &[block])
    }

    /// Holds at least of the addresses of the functions that either side comes to name.
    pub fn is_known_function(&self, address: Term<'t>) -> Term<'t> {
        self.pool.uninterpreted("is named", 1, 1, &[address])
    }

    /// `None` unless the byte is in a constant.
    pub fn read_constant(&mut self, location: ByteAddress<'t>) -> Result<Option<Byte<'t>>> {
        let pointer = location.pointer();
        let find = |number: u64| {
            self.environment
                .globals
                .borrow()
                .get((number as usize).checked_sub(1)?)
                .filter(|it| it.is_constant)
                .map(|it| (it.contents[self.side], it.size))
        };
        let Some((contents, size)) = pointer.block.as_u64().and_then(find) else { return Ok(None) };
        let offset = self.offset(pointer);
        let (Some(contents), Some(size)) =
            (contents, size.filter(|&size| size > 0 && (size <= MAX_TABLE_SIZE || offset.value().is_some())))
        else {
            self.overapproximate_if(offset.truth(contents.is_some()), "a large constant is read at an unknown place");
            return Ok(Some(self.unknown_byte(self.state.last_event.number(0), pointer, &[])));
        };
        if let Some(offset) = offset.as_u64() {
            return self.byte_of(contents, offset).map(Some);
        }
        let mut byte = Byte::uninitialised(self.pool);
        for position in 0..size {
            byte = Byte::pick(
                offset.is(position as i64) | offset.truth(position == 0),
                self.byte_of(contents, position)?,
                byte,
            );
        }
        Ok(Some(byte))
    }

    fn byte_of(&mut self, constant: Constant, offset: u64) -> Result<Byte<'t>> {
        let context = self.context;
        let ty = self.context.constant_type(constant);
        if offset >= context.store_size(ty) {
            return Ok(Byte::uninitialised(self.pool));
        } else if !context.is_aggregate(ty) {
            return Ok(self.bytes_of(ty, constant.into())?[offset as usize]);
        }
        let index = match context.as_struct(ty) {
            Some(_) => {
                (0..context.element_count(ty)).rfind(|&index| context.element_offset(ty, index) <= offset).unwrap_or(0)
            }
            None => offset / context.element_offset(ty, 1),
        };
        match context.element(constant, index) {
            Some(member) if !context.is_zero(constant) => {
                self.byte_of(member, offset - context.element_offset(ty, index))
            }
            _ => Ok(Byte::plain(self.pool.number(8, 0), self.pool.truth(false))),
        }
    }
}
