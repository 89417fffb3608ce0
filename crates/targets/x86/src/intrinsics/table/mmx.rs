//! MMX, for which clang up to version 19 has intrinsics. Later versions use SSE.

use super::notation::*;

intrinsics! {
    System [0: MMX "mmx.$"] () -> () { Emms "emms", }
    Pure [0: MMX "mmx.$"] (MMX.tied(), MMX) -> (MMX) {
        Paddb "padd.b", Paddw "padd.w", Paddd "padd.d", Paddq "padd.q",
        Psubb "psub.b", Psubw "psub.w", Psubd "psub.d", Psubq "psub.q",
        Paddsb "padds.b", Paddsw "padds.w", Paddusb "paddus.b", Paddusw "paddus.w",
        Psubsb "psubs.b", Psubsw "psubs.w", Psubusb "psubus.b", Psubusw "psubus.w",
        Pmullw "pmull.w", Pmulhw "pmulh.w", Pmulhuw "pmulhu.w", Pmuludq "pmulu.dq", Pmaddwd "pmadd.wd",
        Pminsw "pmins.w", Pminub "pminu.b", Pmaxsw "pmaxs.w", Pmaxub "pmaxu.b",
        Pavgb "pavg.b", Pavgw "pavg.w", Psadbw "psad.bw",
        Pand "pand", Pandn "pandn", Por "por", Pxor "pxor",
        Pcmpeqb "pcmpeq.b", Pcmpeqw "pcmpeq.w", Pcmpeqd "pcmpeq.d",
        Pcmpgtb "pcmpgt.b", Pcmpgtw "pcmpgt.w", Pcmpgtd "pcmpgt.d",
        Psllw "psll.w", Pslld "psll.d", Psllq "psll.q", Psrlw "psrl.w", Psrld "psrl.d", Psrlq "psrl.q",
        Psraw "psra.w", Psrad "psra.d",
        Packsswb "packsswb", Packssdw "packssdw", Packuswb "packuswb",
        Punpcklbw "punpcklbw", Punpcklwd "punpcklwd", Punpckldq "punpckldq",
        Punpckhbw "punpckhbw", Punpckhwd "punpckhwd", Punpckhdq "punpckhdq",
    }
    Pure [0: MMX "mmx.$"] (MMX.tied(), COUNT) -> (MMX) {
        Psllw "pslli.w", Pslld "pslli.d", Psllq "pslli.q", Psrlw "psrli.w", Psrld "psrli.d", Psrlq "psrli.q",
        Psraw "psrai.w", Psrad "psrai.d",
    }
    Pure [0: MMX "mmx.$"] (MMX) -> (INT) { Pmovmskb "pmovmskb", }
    Pure [0: MMX "mmx.$"] (MMX, IMM32) -> (INT) { Pextrw "pextr.w", }
    Pure [0: MMX "mmx.$"] (MMX.tied(), INT.register(), IMM32) -> (MMX) { Pinsrw "pinsr.w", }
    Writes [0: MMX "mmx.$"] (MMX, MMX, POINTER.at(RDI)) -> () { Maskmovq "maskmovq", }
    Writes [0: MMX "mmx.$"] (MEMORY.holding(LONG), MMX) -> () { Movntq "movnt.dq", }

    Pure [0: MMX "sse.$"] (MMX, IMM8) -> (MMX) { Pshufw "pshuf.w", }
    Pure [0: MMX "sse.$"] (A.tied(), MMX) -> (A) { Cvtpi2ps FLOAT "cvtpi2ps", }
    Pure [0: MMX "sse.$"] (MMX) -> (A) { Cvtpi2pd DOUBLE "cvtpi2pd", }
    Pure [0: MMX "sse.$"] (A.register()) -> (MMX) {
        Cvtps2pi FLOAT "cvtps2pi", Cvttps2pi FLOAT "cvttps2pi",
        Cvtpd2pi DOUBLE "cvtpd2pi", Cvttpd2pi DOUBLE "cvttpd2pi",
    }

    Pure [0: MMX SSSE3 "mmx.$"] (MMX.tied(), MMX, IMM8) -> (MMX) { Palignr "palignr.b", }
    Pure [0: MMX SSSE3 "ssse3.$"] (MMX) -> (MMX) { Pabsb "pabs.b", Pabsw "pabs.w", Pabsd "pabs.d", }
    Pure [0: MMX SSSE3 "ssse3.$"] (MMX.tied(), MMX) -> (MMX) {
        Phaddw "phadd.w", Phaddd "phadd.d", Phaddsw "phadd.sw", Phsubw "phsub.w", Phsubd "phsub.d", Phsubsw "phsub.sw",
        Psignb "psign.b", Psignw "psign.w", Psignd "psign.d",
        Pshufb "pshuf.b", Pmulhrsw "pmul.hr.sw", Pmaddubsw "pmadd.ub.sw",
    }
}
