//! How metadata lies in memory: immutable records in arenas, and a slot for each id that points at its record.

use std::alloc::Layout;
use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use bumpalo::Bump;
use rustc_hash::FxBuildHasher;

use super::debug::word_count;
use super::{DebugKind, DebugNode, Metadata, MetadataKind, MetadataTable};
use crate::{Constant, Id, Position};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Tag {
    Undefined,
    String,
    Constant,
    Tuple,
    Expression,
    Debug(DebugKind),
}

/// The start of a record. The payload follows it.
#[repr(align(8))]
struct Header {
    tag: Tag,
    distinct: bool,
    shape: u32,
    hash: u32,
    position: Position,
}

/// All that decides whether two records are equal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Contents<'a> {
    tag: Tag,
    /// The constant, the set of a debug node's stated fields, or else the payload's length in bytes.
    shape: u32,
    payload: &'a [u8],
}

impl<'a> Contents<'a> {
    #[inline]
    pub fn new(kind: &MetadataKind<'a>) -> Self {
        let sized = |tag, payload: &'a [u8]| Self {
            tag,
            shape: payload.len().try_into().expect("metadata is smaller than 4 GiB"),
            payload,
        };
        match *kind {
            MetadataKind::Undefined => sized(Tag::Undefined, &[]),
            MetadataKind::String(bytes) => sized(Tag::String, bytes),
            MetadataKind::Constant(constant) => Self { tag: Tag::Constant, shape: constant.0, payload: &[] },
            MetadataKind::Tuple(operands) => sized(Tag::Tuple, as_bytes(operands)),
            MetadataKind::Expression(elements) => sized(Tag::Expression, as_bytes(elements)),
            MetadataKind::Debug(node) => {
                Self { tag: Tag::Debug(node.kind), shape: node.stated, payload: as_bytes(node.words) }
            }
        }
    }

    #[inline]
    pub fn hash(self) -> u32 {
        FxBuildHasher.hash_one((self.tag, self.shape, self.payload)) as u32
    }
}

/// Types without padding, for which every pattern of bits is a value.
trait Plain {}
impl Plain for u8 {}
impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for Option<Metadata> {}

fn as_bytes<T: Plain>(items: &[T]) -> &[u8] {
    // SAFETY: `Plain` types have no padding.
    unsafe { slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items)) }
}

/// A header and its payload, which never change.
#[derive(Clone, Copy)]
pub(super) struct StoredNode<'a>(NonNull<Header>, PhantomData<&'a Header>);

impl<'a> StoredNode<'a> {
    #[inline]
    fn header(self) -> &'a Header {
        // SAFETY: `Slots::set` wrote the header, in an arena that outlives the slots.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    fn payload<T: Plain>(self) -> &'a [T] {
        let &Header { tag, shape, .. } = self.header();
        let bytes = match tag {
            Tag::Constant => 0,
            Tag::Debug(_) => 4 * word_count(shape) as u32,
            _ => shape,
        };
        // SAFETY: `Slots::set` wrote that many bytes after the header, which is aligned for every `Plain` type.
        unsafe { slice::from_raw_parts(self.0.as_ptr().add(1).cast(), bytes as usize / size_of::<T>()) }
    }

    #[inline]
    pub fn kind(self, table: &'a MetadataTable) -> MetadataKind<'a> {
        let &Header { tag, shape, .. } = self.header();
        match tag {
            Tag::Undefined => MetadataKind::Undefined,
            Tag::String => MetadataKind::String(self.payload()),
            Tag::Constant => MetadataKind::Constant(Constant(shape)),
            Tag::Tuple => MetadataKind::Tuple(self.payload()),
            Tag::Expression => MetadataKind::Expression(self.payload()),
            Tag::Debug(kind) => MetadataKind::Debug(DebugNode { table, kind, stated: shape, words: self.payload() }),
        }
    }

    #[inline]
    pub fn contents(self) -> Contents<'a> {
        Contents { tag: self.header().tag, shape: self.header().shape, payload: self.payload() }
    }

    pub fn is_distinct(self) -> bool {
        self.header().distinct
    }

    pub fn hash(self) -> u32 {
        self.header().hash
    }

    pub fn position(self) -> Position {
        self.header().position
    }
}

const FIRST_BUCKET_BITS: u32 = 8;

/// A slot for each id, in buckets that double in size and never move.
#[derive(Default)]
pub(super) struct Slots {
    buckets: [OnceLock<Box<[AtomicPtr<Header>]>>; 24],
    count: AtomicUsize,
}

/// An id's bucket, and its place there.
#[inline]
fn locate(metadata: Metadata) -> (usize, usize) {
    let biased = metadata.index() + (1 << FIRST_BUCKET_BITS);
    ((biased.ilog2() - FIRST_BUCKET_BITS) as usize, biased - (1 << biased.ilog2()))
}

impl Slots {
    pub fn count(&self) -> usize {
        self.count.load(Ordering::Relaxed)
    }

    pub fn reserve(&self, count: usize) -> Metadata {
        Metadata::new(self.count.fetch_add(count, Ordering::Relaxed))
    }

    #[inline]
    pub fn get(&self, metadata: Metadata) -> Option<StoredNode<'_>> {
        let (bucket, offset) = locate(metadata);
        let header = self.buckets[bucket].get()?[offset].load(Ordering::Acquire);
        Some(StoredNode(NonNull::new(header)?, PhantomData))
    }

    #[inline]
    fn slot(&self, metadata: Metadata) -> &AtomicPtr<Header> {
        let (bucket, offset) = locate(metadata);
        let length = 1 << (bucket as u32 + FIRST_BUCKET_BITS);
        // SAFETY: zero bits are a null pointer.
        &self.buckets[bucket].get_or_init(|| unsafe { Box::new_zeroed_slice(length).assume_init() })[offset]
    }

    /// Points an id at a new record.
    ///
    /// # Safety
    /// The arena's memory must stay allocated and untouched for as long as the slots are read.
    #[inline]
    pub unsafe fn set(&self, id: Metadata, arena: &Bump, contents: Contents<'_>, distinct: bool, position: Position) {
        let Contents { tag, shape, payload } = contents;
        let hash = if distinct { 0 } else { contents.hash() };
        let (layout, _) = Layout::new::<Header>().extend(Layout::for_value(payload)).expect("the payload is in memory");
        let header = arena.alloc_layout(layout).cast::<Header>().as_ptr();
        // SAFETY: the new allocation has room for the header followed by the payload.
        unsafe {
            header.write(Header { tag, distinct, shape, hash, position });
            ptr::copy_nonoverlapping(payload.as_ptr(), header.add(1).cast(), payload.len());
        }
        self.slot(id).store(header, Ordering::Release);
    }

    pub fn clear(&self, metadata: Metadata) {
        self.slot(metadata).store(ptr::null_mut(), Ordering::Release);
    }
}
