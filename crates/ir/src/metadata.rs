//! Metadata: nodes, and the ways that they attach to the rest of a module.

id! {
    /// A metadata node, string or wrapped constant.
    pub struct Metadata;
}

/// The name under which a node is attached, such as `!tbaa`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AttachmentKind(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attachment {
    pub kind: AttachmentKind,
    pub node: Metadata,
}

/// All of a module's metadata.
#[derive(Default)]
pub struct MetadataTable {}
