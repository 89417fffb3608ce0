//! Adds to an older data layout what later releases of LLVM state for its target. Only bitcode gets this upgrade.

use crate::target::MIXED_POINTERS;

/// The layout that a module for `triple` has today, if it stated `layout`.
pub fn upgraded_layout(layout: &str, triple: &str) -> String {
    let mut parts = Parts(layout.split('-').filter(|part| !part.is_empty()).collect());
    match triple.split('-').next().unwrap_or_default() {
        "x86_64" | "x86_64h" | "amd64" => parts.upgrade_x86(),
        "i386" | "i486" | "i586" | "i686" if triple.contains("iamcu") => parts.add_mixed_pointers(),
        "i386" | "i486" | "i586" | "i686" => {
            parts.upgrade_x86();
            if triple.contains("win") && !["darwin", "gnu", "cyg"].iter().any(|other| triple.contains(other)) {
                parts.replace("f80:32", "f80:128");
            }
        }
        name if name.starts_with("aarch64") || name.starts_with("arm64") => {
            if !parts.0.is_empty() && !parts.has("Fn32") {
                parts.0.push("Fn32");
            }
            parts.add_mixed_pointers();
        }
        "riscv64" | "loongarch64" => parts.replace("n64", "n32:64"),
        "mips64" | "mips64el" if parts.has("m:m") => {}
        "mips64" | "mips64el" | "sparc" | "sparcv9" | "sparc64" | "wasm32" | "wasm64" => parts.align_i128(),
        "powerpc64" | "powerpc64le" | "ppc64" | "ppc64le" => parts.align_i128(),
        _ => {}
    }
    parts.0.join("-")
}

const WIDE_INTEGER: &str = "i128:128";

struct Parts<'a>(Vec<&'a str>);

impl<'a> Parts<'a> {
    fn has(&self, start: &str) -> bool {
        self.0.iter().any(|part| part.starts_with(start))
    }

    fn replace(&mut self, old: &str, new: &'a str) {
        self.0.iter_mut().filter(|part| **part == old).for_each(|part| *part = new);
    }

    fn add_mixed_pointers(&mut self) {
        let index = match self.0[..] {
            _ if self.has("p270:") => return,
            ["e" | "E", mangling, "p:32:32", _, ..] if mangling.starts_with("m:") => 3,
            ["e" | "E", mangling, _, ..] if mangling.starts_with("m:") => 2,
            _ => return,
        };
        self.0.splice(index..index, MIXED_POINTERS.split('-'));
    }

    fn align_i128(&mut self) {
        if !self.has(WIDE_INTEGER)
            && let Some(index) = self.0.iter().position(|part| *part == "i64:64")
        {
            self.0.insert(index + 1, WIDE_INTEGER);
        }
    }

    /// The alignment of `i128` goes after the mangling, pointers and integers, if those come first.
    fn upgrade_x86(&mut self) {
        self.add_mixed_pointers();
        let is_early = |part: &&str| part.starts_with(['m', 'p', 'i']);
        let ["e", rest @ ..] = &self.0[..] else { return };
        let early = rest.iter().copied().take_while(is_early).count();
        if !self.has(WIDE_INTEGER) && !rest[early..].iter().any(is_early) {
            self.0.insert(1 + early, WIDE_INTEGER);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout_of_triple;

    #[test]
    fn older_layouts_become_the_current_ones() {
        for (triple, old) in [
            ("x86_64-pc-linux-gnu", "e-m:e-i64:64-f80:128-n8:16:32:64-S128"),
            ("i686-pc-windows-msvc", "e-m:x-p:32:32-i64:64-f80:32-n8:16:32-a:0:32-S32"),
            ("aarch64-unknown-linux-gnu", "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"),
            ("riscv64-unknown-linux-gnu", "e-m:e-p:64:64-i64:64-i128:128-n64-S128"),
            ("sparcv9-unknown-linux-gnu", "E-m:e-i64:64-n32:64-S128"),
        ] {
            let current = layout_of_triple(triple).unwrap();
            assert_eq!(upgraded_layout(old, triple), current);
            assert_eq!(upgraded_layout(&current, triple), current);
            assert_eq!(upgraded_layout("", triple), "");
        }
    }
}
