//! The subsets of the IR that the targets can run.

/// What a program may use. Each has all of the one before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    /// Integers, vectors, memory and branches, in functions small enough for BPF's stack.
    Kernel,
    /// Also floats, globals, calls, atomics and exceptions.
    Portable,
    /// Also the types and conventions that only x86-64 has.
    Full,
}
