//! Cargo's command line, as far as it says what is built, where and with what.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// The options whose value may be the next word. They matter where a value could pass for the subcommand, or for the
/// first argument of the program that `run` starts.
#[rustfmt::skip]
const WITH_VALUE: &[&str] = &[
    "-C", "-F", "-Z", "-j", "-p", "--bin", "--color", "--config", "--example", "--explain", "--features", "--jobs",
    "--lockfile-path", "--manifest-path", "--message-format", "--package", "--path", "--profile", "--target",
    "--target-dir",
];

/// An option with its value, or any other word.
struct Item {
    name: OsString,
    value: Option<OsString>,
    /// As it was written.
    words: Vec<OsString>,
}

#[derive(Default)]
pub struct CommandLine {
    /// For rustup, without the `+`.
    pub toolchain: Option<OsString>,
    before: Vec<Item>,
    pub subcommand: Option<String>,
    after: Vec<Item>,
    /// What cargo passes on to a program.
    passed_on: Vec<OsString>,
}

impl CommandLine {
    pub fn parse(words: Vec<OsString>) -> Self {
        let mut words = words.into_iter().peekable();
        let toolchain = words.next_if(|word| word.as_bytes().starts_with(b"+"));
        let toolchain = toolchain.map(|word| OsStr::from_bytes(&word.as_bytes()[1..]).into());
        let mut line = Self { toolchain, ..Self::default() };
        line.read(words);
        line
    }

    fn read(&mut self, mut words: impl Iterator<Item = OsString>) {
        while let Some(word) = words.next() {
            let is_option = word.as_bytes().starts_with(b"-");
            match self.subcommand.as_deref() {
                _ if word == "--" => return self.passed_on.extend([word].into_iter().chain(words)),
                None if is_option => self.before.push(Item::read(word, &mut words)),
                None => self.subcommand = Some(word.to_string_lossy().into()),
                Some("run") if !is_option => return self.passed_on.extend([word].into_iter().chain(words)),
                Some(_) => self.after.push(Item::read(word, &mut words)),
            }
        }
    }

    /// Puts the words of an alias in place of the subcommand.
    pub fn expand(&mut self, alias: Vec<OsString>) {
        let after = std::mem::take(&mut self.after).into_iter().flat_map(|item| item.words);
        let passed_on = std::mem::take(&mut self.passed_on);
        self.subcommand = None;
        self.read(alias.into_iter().chain(after).chain(passed_on));
    }

    fn options(&self) -> impl Iterator<Item = &Item> {
        self.before.iter().chain(&self.after)
    }

    pub fn has(&self, name: &str) -> bool {
        self.options().any(|item| item.name == name)
    }

    pub fn values(&self, name: &str) -> impl Iterator<Item = &OsStr> {
        self.options().filter(move |item| item.name == name).filter_map(|item| item.value.as_deref())
    }

    pub fn remove(&mut self, name: &str) {
        self.before.retain(|item| item.name != name);
        self.after.retain(|item| item.name != name);
    }

    /// Gives the subcommand one more option, which outranks the earlier ones.
    pub fn add(&mut self, name: &str, value: &OsStr) {
        // Cargo forgets the uses of an option before the subcommand once there is one after it.
        self.after.splice(..0, self.before.extract_if(.., |item| item.name == name));
        self.after.push(Item::read(name.into(), &mut [value.into()].into_iter()));
    }

    /// Changes the value of an option where it stands.
    pub fn replace(&mut self, name: &str, value: &OsStr) {
        for item in self.after.iter_mut().filter(|item| item.name == name) {
            *item = Item::read(name.into(), &mut [value.into()].into_iter());
        }
    }

    pub fn into_words(self) -> impl Iterator<Item = OsString> {
        let [before, after] = [self.before, self.after].map(|items| items.into_iter().flat_map(|item| item.words));
        before.chain(self.subcommand.map(Into::into)).chain(after).chain(self.passed_on)
    }
}

impl Item {
    fn read(word: OsString, rest: &mut impl Iterator<Item = OsString>) -> Self {
        let bytes = word.as_bytes();
        if let Some(equals) = bytes.iter().position(|&byte| byte == b'=')
            && bytes.starts_with(b"--")
        {
            let [name, value] = [&bytes[..equals], &bytes[equals + 1..]].map(|part| OsStr::from_bytes(part).into());
            return Self { name, value: Some(value), words: vec![word] };
        }
        let value = if WITH_VALUE.iter().any(|&name| word == name) { rest.next() } else { None };
        Self { name: word.clone(), words: [word].into_iter().chain(value.clone()).collect(), value }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(Into::into).collect()
    }

    #[test]
    fn a_programs_arguments_are_not_cargos() {
        for line in ["run --bin x input --fallback", "test name -- --fallback", "run --features --fallback"] {
            assert!(!CommandLine::parse(words(line)).has("--fallback"), "{line}");
        }
        for line in ["--fallback run", "run --bin x --fallback input", "test name --fallback"] {
            assert!(CommandLine::parse(words(line)).has("--fallback"), "{line}");
        }
    }

    #[test]
    fn an_alias_may_end_cargos_own_options() {
        let mut line = CommandLine::parse(words("+beta --color never xtask --target a"));
        line.expand(words("run --target=b --"));
        assert_eq!(line.values("--target").collect::<Vec<_>>(), ["b"]);
        assert_eq!(line.into_words().collect::<Vec<_>>(), words("--color never run --target=b -- --target a"));
    }
}
