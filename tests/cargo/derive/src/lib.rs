use proc_macro::TokenStream;

#[proc_macro]
pub fn reversed(input: TokenStream) -> TokenStream {
    input.to_string().chars().rev().collect::<String>().parse().unwrap()
}
