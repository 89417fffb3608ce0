#[test]
fn a_rust_library_is_shared() {
    assert_eq!(shared::words("a b a"), 2);
}
