//! Interning sets and lists of attributes, and looking them up.

use super::Context;
use crate::attribute::NO_ATTRIBUTES;
use crate::{AttributeList, AttributeListData, AttributeSet, Attributes};

static NO_ATTRIBUTE_LIST: AttributeListData =
    AttributeListData { function: AttributeSet::EMPTY, result: AttributeSet::EMPTY, parameters: Vec::new() };

/// What [`Context::lists_with`] found.
#[derive(Default)]
pub struct ListsWith(Vec<bool>);

impl ListsWith {
    /// True also for a list that was made since.
    #[inline]
    pub fn may_contain(&self, list: AttributeList) -> bool {
        self.0.get(list.0 as usize).is_none_or(|&is_member| is_member)
    }
}

impl Context {
    /// The lists that have a set for which `test` holds. Each distinct set is tested once, and the empty one never.
    pub fn lists_with(&self, test: impl Fn(&Attributes) -> bool) -> ListsWith {
        let sets: Vec<bool> = [false].into_iter().chain(self.attribute_sets.iter().map(test)).collect();
        let has_one = |list: &AttributeListData| {
            [&list.function, &list.result].into_iter().chain(&list.parameters).any(|set| sets[set.0 as usize])
        };
        ListsWith([false].into_iter().chain(self.attribute_lists.iter().map(has_one)).collect())
    }

    pub fn attribute_set(&self, attributes: &Attributes) -> AttributeSet {
        if attributes.is_empty() {
            return AttributeSet::EMPTY;
        }
        AttributeSet(1 + self.attribute_sets.intern_with(attributes, |other, &key| other == key, Clone::clone) as u32)
    }

    pub fn attribute_list(&self, function: AttributeSet, result: AttributeSet, sets: &[AttributeSet]) -> AttributeList {
        let parameters = &sets[..sets.iter().rposition(|&set| set != AttributeSet::EMPTY).map_or(0, |last| last + 1)];
        if (function, result) == Default::default() && parameters.is_empty() {
            return AttributeList::EMPTY;
        }
        let index = self.attribute_lists.intern_with(
            (function, result, parameters),
            |other, key| (other.function, other.result, &*other.parameters) == *key,
            |_| AttributeListData { function, result, parameters: parameters.into() },
        );
        AttributeList(1 + index as u32)
    }

    /// The list with its function attributes changed by `edit`.
    pub fn edit_function_attributes(&self, list: AttributeList, edit: impl FnOnce(&mut Attributes)) -> AttributeList {
        let old = self.attribute_list_data(list);
        let mut function = self.attributes(old.function).clone();
        edit(&mut function);
        self.attribute_list(self.attribute_set(&function), old.result, &old.parameters)
    }

    #[inline]
    pub fn attributes(&self, set: AttributeSet) -> &Attributes {
        set.0.checked_sub(1).map_or(&NO_ATTRIBUTES, |index| self.attribute_sets.get(index as usize))
    }

    #[inline]
    pub fn attribute_list_data(&self, list: AttributeList) -> &AttributeListData {
        list.0.checked_sub(1).map_or(&NO_ATTRIBUTE_LIST, |index| self.attribute_lists.get(index as usize))
    }

    #[inline]
    pub fn function_attributes(&self, list: AttributeList) -> &Attributes {
        self.attributes(self.attribute_list_data(list).function)
    }

    #[inline]
    pub fn result_attributes(&self, list: AttributeList) -> &Attributes {
        self.attributes(self.attribute_list_data(list).result)
    }

    #[inline]
    pub fn parameter_attributes(&self, list: AttributeList, index: usize) -> &Attributes {
        self.attributes(self.attribute_list_data(list).parameter(index))
    }
}
