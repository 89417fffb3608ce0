pub fn words(text: &str) -> usize {
    counter::count(text).len()
}
