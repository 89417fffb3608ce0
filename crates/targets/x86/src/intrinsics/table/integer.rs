//! Intrinsics on vectors of integers, and on masks.

use super::notation::*;

/// The index that `pcmpistri` and `pcmpestri` also give where only a flag is wanted.
const NO_INDEX: Slot = HIDDEN.at(RCX);

intrinsics! {
    // Arithmetic
    Pure [128: "sse2.$", 256: AVX2 "avx2.$", 512: AVX512BW "avx512.$.512"] (A.tied(), A) -> (B) {
        Pavgb I8 "pavg.b", Pavgw I16 "pavg.w", Pmulhw I16 "pmulh.w", Pmulhuw I16 "pmulhu.w", Psadbw I8 I64 "psad.bw",
        Pmaddwd I16 I32 "pmadd.wd pmadd.wd pmaddw.d",
    }
    Pure [128: SSSE3 "ssse3.$.128", 256: AVX2 "avx2.$", 512: AVX512BW "avx512.$.512"] (A.tied(), A) -> (B) {
        Pshufb I8 "pshuf.b", Pmulhrsw I16 "pmul.hr.sw", Pmaddubsw I8 I16 "pmadd.ub.sw pmadd.ub.sw pmaddubs.w",
    }
    Pure [128: SSSE3 "ssse3.$.128", 256: AVX2 "avx2.$"] (A.tied(), A) -> (A) {
        Phaddw I16 "phadd.w", Phaddd I32 "phadd.d", Phaddsw I16 "phadd.sw",
        Phsubw I16 "phsub.w", Phsubd I32 "phsub.d", Phsubsw I16 "phsub.sw",
        Psignb I8 "psign.b", Psignw I16 "psign.w", Psignd I32 "psign.d",
    }
    Pure [128: SSE41 "sse41.$", 256: AVX2 "avx2.$"] (A.tied(), A, IMM8) -> (B) { Mpsadbw I8 I16 "mpsadbw", }
    Pure [128: SSE41 "sse41.$"] (A) -> (A) { Phminposuw I16 "phminposuw", }
    Pure [128 256 512: AVX512BW "avx512.$.#"] (A, A, IMM32) -> (B) { Vdbpsadbw I8 I16 "dbpsadbw", }
    Pure [128 256 512: AVX512CD "avx512.conflict.$.#"] (A) -> (A) { Vpconflictd I32 "d", Vpconflictq I64 "q", }
    Pure [128 256 512: AVX512 "avx512.pternlog.$.#"] (A.tied(), A, A, IMM32) -> (A) {
        Vpternlogd I32 "d", Vpternlogq I64 "q",
    }

    // Products that are added to the first operand
    Pure [128 256: AVXVNNI "avx512.$.#", 128 256 512: AVX512VNNI "avx512.$.#"]
    (A.tied(), B.retyped(), B.retyped()) -> (A) {
        Vpdpbusd I32 I8 "vpdpbusd", Vpdpbusds I32 I8 "vpdpbusds",
        Vpdpwssd I32 I16 "vpdpwssd", Vpdpwssds I32 I16 "vpdpwssds",
    }
    Pure [128 256: AVXVNNIINT8 "avx2.vpdp$.#"] (A.tied(), B.retyped(), B.retyped()) -> (A) {
        Vpdpbssd I32 I8 "bssd", Vpdpbsud I32 I8 "bsud", Vpdpbuud I32 I8 "buud",
        Vpdpbssds I32 I8 "bssds", Vpdpbsuds I32 I8 "bsuds", Vpdpbuuds I32 I8 "buuds",
    }
    Pure [128 256: AVXVNNIINT16 "avx2.vpdp$.#"] (A.tied(), B.retyped(), B.retyped()) -> (A) {
        Vpdpwsud I32 I16 "wsud", Vpdpwusd I32 I16 "wusd", Vpdpwuud I32 I16 "wuud",
        Vpdpwsuds I32 I16 "wsuds", Vpdpwusds I32 I16 "wusds", Vpdpwuuds I32 I16 "wuuds",
    }
    Pure [128 256: AVXIFMA "avx512.$.uq.#", 128 256 512: AVX512IFMA "avx512.$.uq.#"] (A.tied(), A, A) -> (A) {
        Vpmadd52luq I64 "vpmadd52l", Vpmadd52huq I64 "vpmadd52h",
    }

    // Shifts of all lanes by one count
    Pure [128: "sse2.$", 256: AVX2 "avx2.$", 512: AVX512BW "avx512.$.512"] (A.tied(), A.xmm()) -> (A) {
        Psllw I16 "psll.w", Psrlw I16 "psrl.w", Psraw I16 "psra.w",
    }
    Pure [128: "sse2.$", 256: AVX2 "avx2.$", 512: AVX512BW "avx512.$.512"] (A.tied(), COUNT) -> (A) {
        Psllw I16 "pslli.w", Psrlw I16 "psrli.w", Psraw I16 "psrai.w",
    }
    Pure [128: "sse2.$", 256: AVX2 "avx2.$", 512: AVX512 "avx512.$.512"] (A.tied(), A.xmm()) -> (A) {
        Pslld I32 "psll.d", Psrld I32 "psrl.d", Psrad I32 "psra.d", Psllq I64 "psll.q", Psrlq I64 "psrl.q",
    }
    Pure [128: "sse2.$", 256: AVX2 "avx2.$", 512: AVX512 "avx512.$.512"] (A.tied(), COUNT) -> (A) {
        Pslld I32 "pslli.d", Psrld I32 "psrli.d", Psrad I32 "psrai.d", Psllq I64 "pslli.q", Psrlq I64 "psrli.q",
    }
    Pure [128 256 512: AVX512 "avx512.$.#"] (A, A.xmm()) -> (A) { Vpsraq I64 "psra.q", }
    Pure [128 256 512: AVX512 "avx512.$.#"] (A.register(), COUNT) -> (A) { Vpsraq I64 "psrai.q", }

    // Shifts of each lane by its own
    Pure [128: AVX2 "avx2.$", 256: AVX2 "avx2.$.256", 512: AVX512 "avx512.$.512"] (A, A) -> (A) {
        Vpsllvd I32 "psllv.d", Vpsrlvd I32 "psrlv.d", Vpsravd I32 "psrav.d",
        Vpsllvq I64 "psllv.q", Vpsrlvq I64 "psrlv.q",
    }
    Pure [128 256 512: AVX512 "avx512.$.#"] (A, A) -> (A) { Vpsravq I64 "psrav.q", }
    Pure [128 256 512: AVX512BW "avx512.$.#"] (A, A) -> (A) {
        Vpsllvw I16 "psllv.w", Vpsrlvw I16 "psrlv.w", Vpsravw I16 "psrav.w",
    }
    Pure [128 256 512: AVX512VBMI "avx512.$.#"] (A, A) -> (A) { Vpmultishiftqb I8 "pmultishift.qb", }

    // Bit fields
    Pure [128: SSE4A "sse4a.$"] (A.tied(), B.register()) -> (A) { Extrq I64 I8 "extrq", Insertq I64 "insertq", }
    Pure [128: SSE4A "sse4a.$"] (A.tied(), IMM8, IMM8) -> (A) { Extrq I64 "extrqi", }
    Pure [128: SSE4A "sse4a.$"] (A.tied(), A.register(), IMM8, IMM8) -> (A) { Insertq I64 "insertqi", }

    // Blends and permutations, also of floats
    Pure [128: SSE41 "sse41.$", 256: AVX2 "avx2.$"] (A.tied(), A, A.at(xmm(0))) -> (A) { Pblendvb I8 "pblendvb", }
    Pure [128: SSE41 "sse41.blendv$", 256: AVX "avx.blendv.$.256"] (A.tied(), A, A.at(xmm(0))) -> (A) {
        Blendvps FLOAT "ps", Blendvpd DOUBLE "pd",
    }
    Pure [128: AVX "avx.$", 256: AVX "avx.$.256", 512: AVX512 "avx512.$.512"] (A, B) -> (A) {
        Vpermilps FLOAT I32 "vpermilvar.ps", Vpermilpd DOUBLE I64 "vpermilvar.pd",
    }
    Pure [256: AVX2 "avx2.$", 512: AVX512 "avx512.permvar.$.512"] (A, B.leading()) -> (A) {
        Vpermd I32 "permd si", Vpermps FLOAT I32 "permps sf",
    }
    Pure [256 512: AVX512 "avx512.permvar.$.#"] (A, B.leading()) -> (A) { Vpermq I64 "di", Vpermpd DOUBLE I64 "df", }
    Pure [128 256 512: AVX512BW "avx512.permvar.$.#"] (A, A.leading()) -> (A) { Vpermw I16 "hi", }
    Pure [128 256 512: AVX512VBMI "avx512.permvar.$.#"] (A, A.leading()) -> (A) { Vpermb I8 "qi", }
    Pure [128 256 512: AVX512 "avx512.vpermi2var.$.#"] (A, B.tied(), A) -> (A) {
        Vpermi2d I32 "d", Vpermi2q I64 "q", Vpermi2ps FLOAT I32 "ps", Vpermi2pd DOUBLE I64 "pd",
    }
    Pure [128 256 512: AVX512BW "avx512.vpermi2var.$.#"] (A, A.tied(), A) -> (A) { Vpermi2w I16 "hi", }
    Pure [128 256 512: AVX512VBMI "avx512.vpermi2var.$.#"] (A, A.tied(), A) -> (A) { Vpermi2b I8 "qi", }
    Pure [128 256 512: AVX512 "avx512.mask.compress.v$"] (A.register(), A.merge(), BOOLS_MASK) -> (A) {
        Vpcompressd I32 "4i32 8i32 16i32", Vcompressps FLOAT "4f32 8f32 16f32",
        Vpcompressq I64 "2i64 4i64 8i64", Vcompresspd DOUBLE "2f64 4f64 8f64",
    }
    Pure [128 256 512: AVX512VBMI2 "avx512.mask.compress.v$"] (A.register(), A.merge(), BOOLS_MASK) -> (A) {
        Vpcompressb I8 "16i8 32i8 64i8", Vpcompressw I16 "8i16 16i16 32i16",
    }
    Pure [128 256 512: AVX512 "avx512.mask.expand.v$"] (A, A.merge(), BOOLS_MASK) -> (A) {
        Vpexpandd I32 "4i32 8i32 16i32", Vexpandps FLOAT "4f32 8f32 16f32",
        Vpexpandq I64 "2i64 4i64 8i64", Vexpandpd DOUBLE "2f64 4f64 8f64",
    }
    Pure [128 256 512: AVX512VBMI2 "avx512.mask.expand.v$"] (A, A.merge(), BOOLS_MASK) -> (A) {
        Vpexpandb I8 "16i8 32i8 64i8", Vpexpandw I16 "8i16 16i16 32i16",
    }

    // Signs and tests, also of floats
    Pure [128: "sse2.$.128", 256: AVX2 "avx2.$"] (A.register()) -> (INT) { Pmovmskb I8 "pmovmskb", }
    Pure [128: "$", 256: AVX "avx.$.256"] (A.register()) -> (INT) {
        Movmskps FLOAT "sse.movmsk.ps movmsk.ps", Movmskpd DOUBLE "sse2.movmsk.pd movmsk.pd",
    }
    Pure [128: SSE41 "sse41.$", 256: AVX "avx.$.256"] (A, A) -> (flag(Equal)) { Ptest I64 "ptestz", }
    Pure [128: SSE41 "sse41.$", 256: AVX "avx.$.256"] (A, A) -> (flag(Below)) { Ptest I64 "ptestc", }
    Pure [128: SSE41 "sse41.$", 256: AVX "avx.$.256"] (A, A) -> (flag(Above)) { Ptest I64 "ptestnzc", }
    Pure [128: AVX "avx.vtestz.$", 256: AVX "avx.vtestz.$.256"] (A, A) -> (flag(Equal)) {
        Vtestps FLOAT "ps", Vtestpd DOUBLE "pd",
    }
    Pure [128: AVX "avx.vtestc.$", 256: AVX "avx.vtestc.$.256"] (A, A) -> (flag(Below)) {
        Vtestps FLOAT "ps", Vtestpd DOUBLE "pd",
    }
    Pure [128: AVX "avx.vtestnzc.$", 256: AVX "avx.vtestnzc.$.256"] (A, A) -> (flag(Above)) {
        Vtestps FLOAT "ps", Vtestpd DOUBLE "pd",
    }

    // Masks
    Pure [0: AVX512DQ "avx512.kadd.$"] (K, K) -> (K) { Kaddb I8 "b", Kaddw I16 "w", }
    Pure [0: AVX512BW "avx512.kadd.$"] (K, K) -> (K) { Kaddd I32 "d", Kaddq I64 "q", }
    Pure [0: AVX512DQ "avx512.ktestz.$"] (K, K) -> (flag(Equal)) { Ktestb I8 "b", Ktestw I16 "w", }
    Pure [0: AVX512BW "avx512.ktestz.$"] (K, K) -> (flag(Equal)) { Ktestd I32 "d", Ktestq I64 "q", }
    Pure [0: AVX512DQ "avx512.ktestc.$"] (K, K) -> (flag(Below)) { Ktestb I8 "b", Ktestw I16 "w", }
    Pure [0: AVX512BW "avx512.ktestc.$"] (K, K) -> (flag(Below)) { Ktestd I32 "d", Ktestq I64 "q", }
    Pure [128 256 512: AVX512BITALG "avx512.$.#"] (A, A) -> (BOOLS) { Vpshufbitqmb I8 "vpshufbitqmb", }
    Pure [128 256 512: AVX512VP2INTERSECT "avx512.vp2intersect.$.#"] (A, A) -> (BOOLS, BOOLS) {
        Vp2intersectd I32 "d", Vp2intersectq I64 "q",
    }

    // Strings
    Pure [128: SSE42 "sse42.pcmpistr$128"] (A, A, IMM8) -> (ECX) { Pcmpistri I8 "i", }
    Pure [128: SSE42 "sse42.pcmpistr$128"] (A, A, IMM8) -> (A.at(xmm(0))) { Pcmpistrm I8 "m", }
    Pure [128: SSE42 "sse42.pcmpistr$128"] (A, A, IMM8) -> (flag(Above), NO_INDEX) { Pcmpistri I8 "ia", }
    Pure [128: SSE42 "sse42.pcmpistr$128"] (A, A, IMM8) -> (flag(Below), NO_INDEX) { Pcmpistri I8 "ic", }
    Pure [128: SSE42 "sse42.pcmpistr$128"] (A, A, IMM8) -> (flag(Overflow), NO_INDEX) { Pcmpistri I8 "io", }
    Pure [128: SSE42 "sse42.pcmpistr$128"] (A, A, IMM8) -> (flag(Sign), NO_INDEX) { Pcmpistri I8 "is", }
    Pure [128: SSE42 "sse42.pcmpistr$128"] (A, A, IMM8) -> (flag(Equal), NO_INDEX) { Pcmpistri I8 "iz", }
    Pure [128: SSE42 "sse42.pcmpestr$128"] (A, EAX, A, EDX, IMM8) -> (ECX) { Pcmpestri I8 "i", }
    Pure [128: SSE42 "sse42.pcmpestr$128"] (A, EAX, A, EDX, IMM8) -> (A.at(xmm(0))) { Pcmpestrm I8 "m", }
    Pure [128: SSE42 "sse42.pcmpestr$128"] (A, EAX, A, EDX, IMM8) -> (flag(Above), NO_INDEX) { Pcmpestri I8 "ia", }
    Pure [128: SSE42 "sse42.pcmpestr$128"] (A, EAX, A, EDX, IMM8) -> (flag(Below), NO_INDEX) { Pcmpestri I8 "ic", }
    Pure [128: SSE42 "sse42.pcmpestr$128"] (A, EAX, A, EDX, IMM8) -> (flag(Overflow), NO_INDEX) { Pcmpestri I8 "io", }
    Pure [128: SSE42 "sse42.pcmpestr$128"] (A, EAX, A, EDX, IMM8) -> (flag(Sign), NO_INDEX) { Pcmpestri I8 "is", }
    Pure [128: SSE42 "sse42.pcmpestr$128"] (A, EAX, A, EDX, IMM8) -> (flag(Equal), NO_INDEX) { Pcmpestri I8 "iz", }
}
