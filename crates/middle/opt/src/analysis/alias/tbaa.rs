//! Type-based alias analysis (TBAA), on the struct-path form of `!tbaa`. Tags of any other form may alias everything.

use std::cell::RefCell;

use bezoar_ir::{Context, Metadata};
use rustc_hash::FxHashMap;

/// The longest path through type descriptors that is followed.
const MAX_PATH: usize = 32;

/// Remembers the answer for each pair of tags.
#[derive(Default)]
pub(super) struct TypeTags(RefCell<FxHashMap<(Metadata, Metadata), bool>>);

impl TypeTags {
    #[inline]
    pub fn may_alias(&self, context: &Context, first: Option<Metadata>, second: Option<Metadata>) -> bool {
        match (first, second) {
            (Some(first), Some(second)) if first != second => {
                let mut answers = self.0.borrow_mut();
                *answers.entry((first, second)).or_insert_with(|| are_disjoint(context, first, second) != Some(true))
            }
            _ => true,
        }
    }
}

/// A type descriptor, and an offset into that type.
type TypeAndOffset = (Metadata, u64);

/// Two accesses are disjoint if their types have the same root, and neither lies on the other's path to that root.
fn are_disjoint(context: &Context, first: Metadata, second: Metadata) -> Option<bool> {
    let (first, second) = (path(context, first)?, path(context, second)?);
    Some(first.last()?.0 == second.last()?.0 && !first.contains(&second[0]) && !second.contains(&first[0]))
}

/// From a tag's base type through the members that hold the access, and on through a scalar's ancestors.
fn path(context: &Context, tag: Metadata) -> Option<Vec<TypeAndOffset>> {
    let metadata = &context.metadata;
    let number = |node: Option<Metadata>| context.as_u64(metadata.as_constant(node?)?);
    let &[base, accessed, offset, ..] = metadata.as_tuple(tag)? else { return None };
    if metadata.as_tuple(accessed?)?.len() > 3 {
        return None;
    }
    let mut path = vec![(base?, number(offset)?)];
    while path.len() < MAX_PATH {
        let (descriptor, offset) = path[path.len() - 1];
        let (&name, members) = metadata.as_tuple(descriptor)?.split_first()?;
        metadata.as_string(name?)?;
        let start = |member: &[Option<Metadata>]| member.get(1).map_or(Some(0), |&start| number(start));
        match members.chunks(2).take_while(|member| start(member).is_some_and(|start| start <= offset)).last() {
            Some(member) => path.push((member[0]?, offset - start(member)?)),
            None => return (members.is_empty() && path.contains(&(accessed?, 0))).then_some(path),
        }
    }
    None
}
