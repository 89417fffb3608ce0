#[unsafe(no_mangle)]
extern "C" fn distinct_words() -> u32 {
    counter::twice(counter::count("a b a c").len() as u32)
}
