use std::collections::BTreeMap;

unsafe extern "C" {
    pub safe fn twice(number: u32) -> u32;
}

/// Only C calls this.
#[unsafe(no_mangle)]
extern "C" fn counter_add(first: u32, second: u32) -> u32 {
    first + second
}

/// ```
/// assert_eq!(counter::count("a b a")["a"], 2);
/// let program = std::fs::read(std::env::current_exe().unwrap()).unwrap();
/// let stamps = program.windows(8).filter(|bytes| bytes.iter().rev().eq(b"0 raozeb")).count();
/// assert!(stamps > 0);
/// ```
pub fn count(text: &str) -> BTreeMap<&str, u32> {
    let mut counts = BTreeMap::new();
    text.split(' ').for_each(|word| *counts.entry(word).or_default() += 1);
    counts
}

pub fn seven() -> u32 {
    std::env::var("SEVEN").map_or(7, |text| text.len() as u32)
}

#[inline(never)]
pub fn check(limit: u32) {
    let doubled = twice(limit);
    assert!(doubled < 10, "too large");
}

#[test]
#[should_panic = "too large"]
fn a_panic_unwinds() {
    check(5);
}
