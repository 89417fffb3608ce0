//! The ids that have to come before the data that they stand for, because that data refers back to them. A constant can
//! name a global, say, whose initialiser is a constant.

id! {
    /// An instruction, and the value that it gives.
    pub struct Inst;
}

id! {
    /// A basic block.
    pub struct Block;
}

id! {
    /// A function, variable, alias or indirect function.
    pub struct Global;
}

id! {
    /// An interned [`CallSiteData`](crate::CallSiteData).
    pub struct CallSite;
}

id! {
    /// An interned string of bytes.
    pub struct Text;
}
