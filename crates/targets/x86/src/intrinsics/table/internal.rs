//! Our own intrinsics, by which an expansion asks for an instruction that LLVM has no intrinsic for.

use super::notation::*;

const ATOMIC: Slot = MEMORY.holding(A).in_any_segment();

intrinsics! {
    System [128: AVX "bezoar.$"] (ATOMIC) -> (A) { Vmovdqa I64 "atomic.load", }
    System [128: AVX "bezoar.$"] (ATOMIC, A) -> () { Vmovdqa I64 "atomic.store", }
    System [128: CX16 "bezoar.$"] (ATOMIC, LONG.at(RAX), LONG.at(RDX), LONG.at(RBX), LONG.at(RCX))
        -> (LONG.at(RAX), LONG.at(RDX), byte_flag(Equal)) { Cmpxchg16b I64 "cmpxchg16b", }

    System [0: X87 "bezoar.$"] (MEMORY.holding(A.scalar())) -> () { Fnstcw I16 "fnstcw", Fldcw I16 "fldcw", }
    System [0: X87 "bezoar.$"] (MEMORY) -> () { Fnstenv "fnstenv", Fldenv "fldenv", }
    System [0: X87 "bezoar.$"] () -> () { Fninit "fninit", }

    Pure [128 256: FMA4 "bezoar.vfmadd$.#"] (A, A, A) -> (A) { Vfmaddps FLOAT "ps", Vfmaddpd DOUBLE "pd", }
    Pure [0: FMA4 "bezoar.vfmadd$"] (A.scalar(), A.scalar(), A.scalar()) -> (A.scalar()) {
        Vfmaddss FLOAT "ss", Vfmaddsd DOUBLE "sd",
    }
}
