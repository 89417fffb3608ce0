//! LLVM's flags that ask for what bezoar does in any case. GHC passes them.

#[derive(clap::Args)]
pub struct Hints {
    /// Type-based alias analysis is always on. `-tbaa` is its name as a pass.
    #[arg(long, alias = "tbaa", hide = true)]
    enable_tbaa: bool,
    /// Only chooses which of LLVM's two pass managers runs the same passes.
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, value_parser = ["0", "1", "false", "true"])]
    enable_new_pm: Option<String>,
}
