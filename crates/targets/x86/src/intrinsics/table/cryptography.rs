//! Ciphers, hashes and Galois fields.

use super::notation::*;

/// The vector in an implied register.
const fn x(number: u8) -> Slot {
    A.at(xmm(number))
}

intrinsics! {
    Pure [128: AES "aesni.$", 256: VAES "aesni.$.256", 512: VAES AVX512 "aesni.$.512"] (A.tied(), A) -> (A) {
        Aesenc I64 "aesenc", Aesenclast I64 "aesenclast", Aesdec I64 "aesdec", Aesdeclast I64 "aesdeclast",
    }
    Pure [128: AES "aesni.$"] (A) -> (A) { Aesimc I64 "aesimc", }
    Pure [128: AES "aesni.$"] (A, IMM8) -> (A) { Aeskeygenassist I64 "aeskeygenassist", }
    Pure [128: PCLMUL "$", 256: VPCLMULQDQ "$.256", 512: VPCLMULQDQ AVX512 "$.512"] (A.tied(), A, IMM8) -> (A) {
        Pclmulqdq I64 "pclmulqdq",
    }
    Pure [128: GFNI "$.128", 256: GFNI AVX "$.256", 512: GFNI AVX512 "$.512"] (A.tied(), A) -> (A) {
        Gf2p8mulb I8 "vgf2p8mulb",
    }
    Pure [128: GFNI "$.128", 256: GFNI AVX "$.256", 512: GFNI AVX512 "$.512"] (A.tied(), A, IMM8) -> (A) {
        Gf2p8affineqb I8 "vgf2p8affineqb", Gf2p8affineinvqb I8 "vgf2p8affineinvqb",
    }

    // SHA-1 and SHA-256 have no VEX form, so that even with AVX their memory would have to be aligned.
    Pure [128: SHA "$"] (A.tied(), A.register()) -> (A) {
        Sha1nexte I32 "sha1nexte", Sha1msg1 I32 "sha1msg1", Sha1msg2 I32 "sha1msg2",
        Sha256msg1 I32 "sha256msg1", Sha256msg2 I32 "sha256msg2",
    }
    Pure [128: SHA "$"] (A.tied(), A.register(), IMM8) -> (A) { Sha1rnds4 I32 "sha1rnds4", }
    Pure [128: SHA "$"] (A.tied(), A.register(), x(0)) -> (A) { Sha256rnds2 I32 "sha256rnds2", }
    Pure [256: SHA512 "$"] (A.tied(), A.xmm().register()) -> (A) { Vsha512msg1 I64 "vsha512msg1", }
    Pure [256: SHA512 "$"] (A.tied(), A.register()) -> (A) { Vsha512msg2 I64 "vsha512msg2", }
    Pure [256: SHA512 "$"] (A.tied(), A.register(), A.xmm().register()) -> (A) { Vsha512rnds2 I64 "vsha512rnds2", }
    Pure [128: SM3 "$"] (A.tied(), A, A) -> (A) { Vsm3msg1 I32 "vsm3msg1", Vsm3msg2 I32 "vsm3msg2", }
    Pure [128: SM3 "$"] (A.tied(), A, A, IMM32) -> (A) { Vsm3rnds2 I32 "vsm3rnds2", }
    Pure [128 256: SM4 "$#"] (A, A) -> (A) { Vsm4key4 I32 "vsm4key4", Vsm4rnds4 I32 "vsm4rnds4", }

    // Key Locker
    System [128: KL "$"] (x(0), A.register(), A.register(), EAX) -> () { Loadiwkey I64 "loadiwkey", }
    System [128: KL "$"] (INT.register(), x(0)) -> (INT, x(0), x(1), x(2), x(4), x(5), x(6)) {
        Encodekey128 I64 "encodekey128",
    }
    System [128: KL "$"] (INT.register(), x(0), x(1)) -> (INT, x(0), x(1), x(2), x(3), x(4), x(5), x(6)) {
        Encodekey256 I64 "encodekey256",
    }
    System [128: KL "aes$kl"] (A.tied(), MEMORY) -> (byte_flag(Equal), A) {
        Aesenc128kl I64 "enc128", Aesdec128kl I64 "dec128", Aesenc256kl I64 "enc256", Aesdec256kl I64 "dec256",
    }
    System [128: WIDEKL "aes$kl"]
    (MEMORY, x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7))
        -> (byte_flag(Equal), x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7)) {
        Aesencwide128kl I64 "encwide128", Aesdecwide128kl I64 "decwide128",
        Aesencwide256kl I64 "encwide256", Aesdecwide256kl I64 "decwide256",
    }
}
