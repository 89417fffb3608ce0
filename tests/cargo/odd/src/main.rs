fn main() {
    println!("{}", odd::answer());
}
