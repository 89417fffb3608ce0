//! The command line of rustc, or of rustdoc, which shares its options of code generation.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;

use bezoar_driver::{Error, Result};

/// The options whose value may be the next word, and which cargo or its users give.
#[rustfmt::skip]
const WITH_VALUE: &[&str] = &[
    "-A", "-C", "-D", "-F", "-L", "-W", "-Z", "-l", "-o", "--allow", "--cap-lints", "--cfg", "--check-cfg", "--codegen",
    "--color", "--crate-name", "--crate-type", "--deny", "--diagnostic-width", "--edition", "--emit", "--error-format",
    "--extern", "--forbid", "--force-warn", "--json", "--out-dir", "--print", "--remap-path-prefix", "--sysroot",
    "--target", "--test-args", "--test-run-directory", "--test-runtool", "--test-runtool-arg", "--warn",
];

/// An option with its value, or any other word.
struct Item {
    /// Such as `--emit`, or for an option of code generation `-Copt-level`.
    name: String,
    value: Option<String>,
    /// As it was written.
    words: Vec<OsString>,
}

pub struct Arguments {
    items: Vec<Item>,
    /// Whether some came in an `@file`, as they do when they are too long for a command line.
    pub are_long: bool,
}

impl Arguments {
    pub fn parse(given: &[OsString]) -> Result<Self> {
        let (mut words, mut are_long) = (Vec::new(), false);
        for word in given {
            let Some(path) = word.to_str().and_then(|word| word.strip_prefix('@')) else {
                words.push(word.clone());
                continue;
            };
            let text = fs::read_to_string(path).map_err(|cause| Error::of_file("read", path.as_ref(), &cause))?;
            words.extend(text.lines().map(OsString::from));
            are_long = true;
        }
        let mut words = words.into_iter();
        let items = std::iter::from_fn(|| Some(Item::read(words.next()?, &mut words))).collect();
        Ok(Self { items, are_long })
    }

    pub fn has(&self, name: &str) -> bool {
        self.items.iter().any(|item| item.name == name)
    }

    /// The value that counts, which is the last. An option without one says `yes`.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.items.iter().rfind(|item| item.name == name).map(|item| item.value.as_deref().unwrap_or("yes"))
    }

    pub fn switch(&self, name: &str) -> Option<bool> {
        self.value(name).map(|value| !matches!(value, "n" | "no" | "off" | "false"))
    }

    /// The entries of an option that takes lists, and may be repeated.
    pub fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        let values = self.items.iter().filter(move |item| item.name == name).filter_map(|item| item.value.as_deref());
        values.flat_map(|value| value.split(','))
    }

    /// What is made of the crate. Cargo names no type for a test or a benchmark, with a harness or without.
    pub fn crate_types(&self) -> Vec<&str> {
        let types: Vec<_> = self.list("--crate-type").collect();
        if types.is_empty() || self.has("--test") { vec!["bin"] } else { types }
    }

    pub fn remove(&mut self, name: &str) {
        self.items.retain(|item| item.name != name);
    }

    /// Gives an option of code generation, in place of any earlier value.
    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.remove(name);
        let mut word = OsString::from(format!("{name}="));
        word.push(value);
        self.items.push(Item::read(word, &mut std::iter::empty()));
    }

    /// The same for one that takes no value.
    pub fn set_flag(&mut self, name: &str) {
        self.remove(name);
        self.items.push(Item::read(name.into(), &mut std::iter::empty()));
    }

    /// The words of those options whose name is wanted.
    pub fn words(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = &OsString> {
        self.items.iter().filter(move |item| is_wanted(&item.name)).flat_map(|item| &item.words)
    }

    /// The words for a command line. Long ones go through `file`.
    pub fn for_command(&self, file: &Path) -> Result<Vec<OsString>> {
        let mut words: Vec<_> = self.words(|_| true).cloned().collect();
        if !self.are_long {
            return Ok(words);
        }
        // A wrapper such as `clippy-driver` has to find rustc's path on the command line.
        let first_option = words.iter().take_while(|word| !word.as_encoded_bytes().starts_with(b"-")).count();
        let lines = words.split_off(first_option).join(OsStr::new("\n"));
        fs::write(file, lines.as_encoded_bytes()).map_err(|cause| Error::of_file("write", file, &cause))?;
        words.push([OsStr::new("@"), file.as_os_str()].join(OsStr::new("")));
        Ok(words)
    }
}

impl Item {
    fn read(word: OsString, rest: &mut impl Iterator<Item = OsString>) -> Self {
        let (name, mut value) = split_option(&word.to_string_lossy());
        let mut words = vec![word];
        if value.is_none() && WITH_VALUE.contains(&&*name) {
            words.extend(rest.next());
            value = words.get(1).map(|next| next.to_string_lossy().into());
        }
        let (name, value) = match (&*name, value) {
            ("-O", None) => ("-Copt-level".into(), Some("3".into())),
            ("-C" | "--codegen", Some(setting)) => split_setting("-C", &setting),
            ("-Z", Some(setting)) => split_setting("-Z", &setting),
            (_, value) => (name, value),
        };
        Self { name, value, words }
    }
}

fn split_option(word: &str) -> (String, Option<String>) {
    let parts = match word.strip_prefix('-') {
        Some(rest) if rest.starts_with('-') => word.split_once('='),
        Some(_) => word.split_at_checked(2).filter(|(_, value)| !value.is_empty()),
        None => None,
    };
    parts.map_or((word.into(), None), |(name, value)| (name.into(), Some(value.into())))
}

fn split_setting(prefix: &str, setting: &str) -> (String, Option<String>) {
    let (key, value) = setting.split_once('=').map_or((setting, None), |(key, value)| (key, Some(value.into())));
    (format!("{prefix}{}", key.replace('_', "-")), value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Arguments {
        Arguments::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn every_spelling_of_a_setting_is_read() {
        for line in ["-C opt-level=3", "-Copt_level=3", "--codegen opt-level=3", "--codegen=opt-level=3", "-O"] {
            assert_eq!(parse(&format!("-Copt-level=1 {line} a.rs")).value("-Copt-level"), Some("3"), "{line}");
        }
    }

    #[test]
    fn a_value_is_never_taken_for_an_option() {
        let arguments = parse("--test-args -O -C link-arg=-Clto --emit dep-info,link --emit=asm");
        assert!(!arguments.has("-Copt-level") && !arguments.has("-Clto"));
        assert_eq!(arguments.list("--emit").collect::<Vec<_>>(), ["dep-info", "link", "asm"]);
    }

    #[test]
    fn rustcs_path_stays_out_of_a_file_of_arguments() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "--cfg\nx\na.rs").unwrap();
        let line = format!("rustc @{}", file.path().display());
        let given = line.splitn(2, ' ').map(OsString::from).collect::<Vec<_>>();
        assert_eq!(Arguments::parse(&given).unwrap().for_command(file.path()).unwrap(), given);
        assert_eq!(fs::read_to_string(&file).unwrap(), "--cfg\nx\na.rs");
    }

    #[test]
    fn other_words_stay_as_they_were() {
        let mut arguments = parse("a.rs -C lto -C linker=cc --cfg x -g");
        arguments.remove("-Clto");
        arguments.set("-Clinker", "shim");
        assert_eq!(arguments.words(|_| true).collect::<Vec<_>>(), ["a.rs", "--cfg", "x", "-g", "-Clinker=shim"]);
    }
}
