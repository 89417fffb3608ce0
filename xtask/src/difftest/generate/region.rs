//! Regions of memory, and what may be said about their aliasing.

use super::random::Random;
use super::types::list;

const TAGS: u32 = 3;
const SCOPES: u32 = 3;
/// The least size of a region.
pub const WORD: u32 = 8;

/// Bytes that are all defined, as long as the region is in scope.
#[derive(Clone)]
pub struct Region {
    pub pointer: String,
    pub size: u32,
    pub align: u32,
    pub is_writable: bool,
    /// False under `captures(none)`, which also forbids comparing the address.
    pub may_capture: bool,
    /// An object has one type for `!tbaa`, and lies in one scope for `!alias.scope`. These are `None` where the object
    /// is not known.
    pub tag: Option<u32>,
    pub scope: Option<u32>,
}

/// The nodes that [`aliasing_attachments`] names.
pub fn aliasing_metadata() -> String {
    let mut text = String::from("!0 = !{!\"types\"}\n!1 = !{!\"char\", !0, i64 0}\n!2 = !{!1, !1, i64 0}\n");
    for tag in 0..TAGS {
        text += &format!("!1{tag} = !{{!\"type {tag}\", !1, i64 0}}\n!2{tag} = !{{!1{tag}, !1{tag}, i64 0}}\n");
    }
    text += "!3 = distinct !{!3}\n";
    for scope in 0..SCOPES {
        let others = list((0..SCOPES).filter(|&other| other != scope).map(|other| format!("!3{other}")));
        text += &format!(
            "!3{scope} = distinct !{{!3{scope}, !3}}\n!4{scope} = !{{!3{scope}}}\n!5{scope} = !{{{others}}}\n"
        );
    }
    text
}

pub fn random_tag(random: &Random) -> u32 {
    random.below(TAGS)
}

pub fn random_size(random: &Random) -> u32 {
    random.pick(&[8, 8, 12, 16, 16, 24, 32, 64, random.within(WORD..=80)])
}

impl Region {
    /// A whole object.
    pub fn new(random: &Random, pointer: String, size: u32, align: u32) -> Self {
        let (tag, scope) = (Some(random_tag(random)), Some(random.below(SCOPES)));
        Self { pointer, size, align, is_writable: true, may_capture: true, tag, scope }
    }

    /// What may follow a load or a store.
    pub fn metadata(&self, random: &Random) -> String {
        aliasing_attachments(random, self.tag, self.scope)
    }
}

/// What may follow an access to an object with this type and this scope.
pub fn aliasing_attachments(random: &Random, tag: Option<u32>, scope: Option<u32>) -> String {
    let mut text = match (tag, random.below(4)) {
        (Some(tag), 0 | 1) => format!(", !tbaa !2{tag}"),
        (_, 2) => ", !tbaa !2".into(),
        _ => String::new(),
    };
    if let Some(scope) = scope {
        text += random.maybe(&format!(", !alias.scope !4{scope}"));
        text += random.maybe(&format!(", !noalias !5{scope}"));
    }
    text
}
