pub fn text() -> String {
    "hello".to_uppercase()
}
