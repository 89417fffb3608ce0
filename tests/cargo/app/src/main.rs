mod greeting;

fn main() {
    let counts = counter::count(derive::reversed!("b a b"));
    println!("{} {counts:?} {}", greeting::text(), counter::twice(counter::seven()));
    counter::check(std::env::args().count() as u32 * 3);
}
