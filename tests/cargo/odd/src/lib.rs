/// bezoar has no 3DNow! instructions.
#[inline(never)]
pub fn ancient() {
    // SAFETY: nothing calls this.
    unsafe { std::arch::asm!("pfadd mm0, mm1", out("mm0") _) }
}

pub fn answer() -> u32 {
    42
}
