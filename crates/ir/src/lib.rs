//! Internal to bezoar: the intermediate representation.
