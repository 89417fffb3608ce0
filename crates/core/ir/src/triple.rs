//! The parts of a target triple.

/// What follows a triple's architecture. Each part is without the version that it may carry, as in `linux5.10`.
pub fn system_parts(triple: &str) -> impl Iterator<Item = &str> {
    triple.split('-').skip(1).map(without_version)
}

fn without_version(part: &str) -> &str {
    let name = part.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    // Other digits belong to the name, as those of `gnux32` and `win32` do.
    if part.contains('.') || matches!(name, "linux" | "gnu" | "musl") { name } else { part }
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_are_left_out() {
        let parts = |triple| super::system_parts(triple).collect::<Vec<_>>();
        assert_eq!(parts("x86_64-unknown-linux5.10.0-gnu2.31.0"), ["unknown", "linux", "gnu"]);
        assert_eq!(parts("thumbv7-unknown-linux6-gnueabihf2.31"), ["unknown", "linux", "gnueabihf"]);
        assert_eq!(parts("x86_64-linux-gnux32"), ["linux", "gnux32"]);
    }
}
