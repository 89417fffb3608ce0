//! Conversions, from a row's first lane type to its second.

use super::notation::*;

const HALF_ROUNDING: Slot = INT.is(Role::Immediate(Immediate::HalfRounding));

intrinsics! {
    // To narrower integers
    Pure [128: "sse2.$.128", 256: AVX2 "avx2.$", 512: AVX512BW "avx512.$.512"] (A.tied(), A) -> (B) {
        Packsswb I16 I8 "packsswb", Packuswb I16 I8 "packuswb", Packssdw I32 I16 "packssdw",
    }
    Pure [128: SSE41 "sse41.$", 256: AVX2 "avx2.$", 512: AVX512BW "avx512.$.512"] (A.tied(), A) -> (B) {
        Packusdw I32 I16 "packusdw",
    }
    Pure [128 256 512: AVX512 "avx512.mask.$.#"] (NA.register(), NB.merge(), MASK) -> (NB) {
        Vpmovdb I32 I8 "pmov.db", Vpmovsdb I32 I8 "pmovs.db", Vpmovusdb I32 I8 "pmovus.db",
        Vpmovdw I32 I16 "pmov.dw", Vpmovsdw I32 I16 "pmovs.dw", Vpmovusdw I32 I16 "pmovus.dw",
        Vpmovqb I64 I8 "pmov.qb", Vpmovsqb I64 I8 "pmovs.qb", Vpmovusqb I64 I8 "pmovus.qb",
        Vpmovqw I64 I16 "pmov.qw", Vpmovsqw I64 I16 "pmovs.qw", Vpmovusqw I64 I16 "pmovus.qw",
        Vpmovqd I64 I32 "pmov.qd", Vpmovsqd I64 I32 "pmovs.qd", Vpmovusqd I64 I32 "pmovus.qd",
    }
    Pure [128 256 512: AVX512BW "avx512.mask.$.#"] (NA.register(), NB.merge(), MASK) -> (NB) {
        Vpmovwb I16 I8 "pmov.wb", Vpmovswb I16 I8 "pmovs.wb", Vpmovuswb I16 I8 "pmovus.wb",
    }

    // SSE and AVX
    Pure [128: "sse2.$", 256: AVX "avx.$.256"] (NA) -> (NB) {
        Cvtps2dq FLOAT I32 "cvtps2dq cvt.ps2dq", Cvttps2dq FLOAT I32 "cvttps2dq cvtt.ps2dq",
        Cvtpd2dq DOUBLE I32 "cvtpd2dq cvt.pd2dq", Cvttpd2dq DOUBLE I32 "cvttpd2dq cvtt.pd2dq",
        Cvtpd2ps DOUBLE FLOAT "cvtpd2ps cvt.pd2.ps",
    }
    Pure [0: "$"] (A.low()) -> (B.scalar()) {
        Cvtss2si FLOAT I32 "sse.cvtss2si", Cvttss2si FLOAT I32 "sse.cvttss2si",
        Cvtss2si FLOAT I64 "sse.cvtss2si64", Cvttss2si FLOAT I64 "sse.cvttss2si64",
        Cvtsd2si DOUBLE I32 "sse2.cvtsd2si", Cvttsd2si DOUBLE I32 "sse2.cvttsd2si",
        Cvtsd2si DOUBLE I64 "sse2.cvtsd2si64", Cvttsd2si DOUBLE I64 "sse2.cvttsd2si64",
    }
    Pure [0: "sse2.$"] (B.tied(), A.low()) -> (B) { Cvtsd2ss DOUBLE FLOAT "cvtsd2ss", }

    // AVX-512, on all lanes
    Pure [128 256 512: AVX512 "avx512.mask.$.#"] (NA, NB.merge(), MASK, ER_512) -> (NB) {
        Vcvtps2udq FLOAT I32 "cvtps2udq", Vcvtpd2udq DOUBLE I32 "cvtpd2udq",
    }
    Pure [128 256 512: AVX512 "avx512.mask.$.#"] (NA, NB.merge(), MASK, SAE_512) -> (NB) {
        Vcvttps2udq FLOAT I32 "cvttps2udq", Vcvttpd2udq DOUBLE I32 "cvttpd2udq",
    }
    Pure [128 512: AVX512 "avx512.mask.$"] (NA, NB.merge(), MASK, ER_512) -> (NB) {
        Vcvtpd2dq DOUBLE I32 "cvtpd2dq.128 cvtpd2dq.512", Vcvtpd2ps DOUBLE FLOAT "cvtpd2ps cvtpd2ps.512",
    }
    Pure [128 512: AVX512 "avx512.mask.$.#"] (NA, NB.merge(), MASK, SAE_512) -> (NB) {
        Vcvttpd2dq DOUBLE I32 "cvttpd2dq",
    }
    Pure [512: AVX512 "avx512.mask.$.512"] (NA, NB.merge(), MASK, ER) -> (NB) { Vcvtps2dq FLOAT I32 "cvtps2dq", }
    Pure [512: AVX512 "avx512.mask.$.512"] (NA, NB.merge(), MASK, SAE) -> (NB) {
        Vcvttps2dq FLOAT I32 "cvttps2dq", Vcvtps2pd FLOAT DOUBLE "cvtps2pd", Vcvtph2ps I16 FLOAT "vcvtph2ps",
    }
    Pure [128 256 512: AVX512DQ "avx512.mask.$.#"] (NA, NB.merge(), MASK, ER_512) -> (NB) {
        Vcvtps2qq FLOAT I64 "cvtps2qq", Vcvtps2uqq FLOAT I64 "cvtps2uqq",
        Vcvtpd2qq DOUBLE I64 "cvtpd2qq", Vcvtpd2uqq DOUBLE I64 "cvtpd2uqq",
    }
    Pure [128 256 512: AVX512DQ "avx512.mask.$.#"] (NA, NB.merge(), MASK, SAE_512) -> (NB) {
        Vcvttps2qq FLOAT I64 "cvttps2qq", Vcvttps2uqq FLOAT I64 "cvttps2uqq",
        Vcvttpd2qq DOUBLE I64 "cvttpd2qq", Vcvttpd2uqq DOUBLE I64 "cvttpd2uqq",
    }
    Pure [128: AVX512DQ "avx512.mask.$.128"] (NA, NB.merge(), MASK) -> (NB) {
        Vcvtqq2ps I64 FLOAT "cvtqq2ps", Vcvtuqq2ps I64 FLOAT "cvtuqq2ps",
    }
    Pure [128 256 512: AVX512 "avx512.sitofp.round.$"] (NA, ER) -> (NB) {
        Vcvtdq2ps I32 FLOAT "v4f32.v4i32 v8f32.v8i32 v16f32.v16i32",
    }
    Pure [128 256 512: AVX512 "avx512.uitofp.round.$"] (NA, ER) -> (NB) {
        Vcvtudq2ps I32 FLOAT "v4f32.v4i32 v8f32.v8i32 v16f32.v16i32",
    }
    Pure [128 256 512: AVX512DQ "avx512.sitofp.round.$"] (NA, ER) -> (NB) {
        Vcvtqq2pd I64 DOUBLE "v2f64.v2i64 v4f64.v4i64 v8f64.v8i64", Vcvtqq2ps I64 FLOAT "- v4f32.v4i64 v8f32.v8i64",
    }
    Pure [128 256 512: AVX512DQ "avx512.uitofp.round.$"] (NA, ER) -> (NB) {
        Vcvtuqq2pd I64 DOUBLE "v2f64.v2i64 v4f64.v4i64 v8f64.v8i64", Vcvtuqq2ps I64 FLOAT "- v4f32.v4i64 v8f32.v8i64",
    }

    // AVX-512, on the lowest lane
    Pure [0: AVX512 "avx512.$"] (A.low(), ER) -> (B.scalar()) {
        Vcvtss2si FLOAT I32 "vcvtss2si32", Vcvtss2usi FLOAT I32 "vcvtss2usi32",
        Vcvtss2si FLOAT I64 "vcvtss2si64", Vcvtss2usi FLOAT I64 "vcvtss2usi64",
        Vcvtsd2si DOUBLE I32 "vcvtsd2si32", Vcvtsd2usi DOUBLE I32 "vcvtsd2usi32",
        Vcvtsd2si DOUBLE I64 "vcvtsd2si64", Vcvtsd2usi DOUBLE I64 "vcvtsd2usi64",
    }
    Pure [0: AVX512 "avx512.$"] (A.low(), SAE) -> (B.scalar()) {
        Vcvttss2si FLOAT I32 "cvttss2si", Vcvttss2usi FLOAT I32 "cvttss2usi",
        Vcvttss2si FLOAT I64 "cvttss2si64", Vcvttss2usi FLOAT I64 "cvttss2usi64",
        Vcvttsd2si DOUBLE I32 "cvttsd2si", Vcvttsd2usi DOUBLE I32 "cvttsd2usi",
        Vcvttsd2si DOUBLE I64 "cvttsd2si64", Vcvttsd2usi DOUBLE I64 "cvttsd2usi64",
    }
    Pure [0: AVX512 "avx512.$"] (B, A.scalar(), ER) -> (B) {
        Vcvtsi2ss I32 FLOAT "cvtsi2ss32", Vcvtusi2ss I32 FLOAT "cvtusi2ss",
        Vcvtsi2ss I64 FLOAT "cvtsi2ss64", Vcvtusi2ss I64 FLOAT "cvtusi642ss",
        Vcvtsi2sd I64 DOUBLE "cvtsi2sd64", Vcvtusi2sd I64 DOUBLE "cvtusi642sd",
    }
    Pure [0: AVX512 "avx512.mask.$.round"] (B, A.low(), B.merge(), MASK, ER) -> (B) {
        Vcvtsd2ss DOUBLE FLOAT "cvtsd2ss",
    }
    Pure [0: AVX512 "avx512.mask.$.round"] (B, A.low(), B.merge(), MASK, SAE) -> (B) {
        Vcvtss2sd FLOAT DOUBLE "cvtss2sd",
    }

    // To the bits of halves, and to bfloat
    Pure [128 256: F16C "$.#"] (NA.register(), IMM32) -> (NB) { Vcvtps2ph FLOAT I16 "vcvtps2ph", }
    Pure [128 256: AVX512 "avx512.mask.$.#"] (NA.register(), IMM32, NB.merge(), MASK) -> (NB) {
        Vcvtps2ph FLOAT I16 "vcvtps2ph",
    }
    Pure [512: AVX512 "avx512.mask.$.512"] (NA.register(), HALF_ROUNDING, NB.merge(), MASK) -> (NB) {
        Vcvtps2ph FLOAT I16 "vcvtps2ph",
    }
    Pure [128 256 512: AVX512BF16 "avx512bf16.$.#"] (A, A) -> (B.retyped()) {
        Vcvtne2ps2bf16 FLOAT BFLOAT "cvtne2ps2bf16",
    }
    Pure [256 512: AVX512BF16 "avx512bf16.$.#"] (NA) -> (NB.retyped()) { Vcvtneps2bf16 FLOAT BFLOAT "cvtneps2bf16", }
    Pure [128: AVX512BF16 "avx512bf16.mask.$.128"] (NA, NB.merge().retyped(), BOOLS_MASK) -> (NB.retyped()) {
        Vcvtneps2bf16 FLOAT BFLOAT "cvtneps2bf16",
    }
    Pure [128 256: AVXNECONVERT "$#", 128 256: AVX512BF16 "$#"] (NA) -> (NB) {
        Vcvtneps2bf16 FLOAT BFLOAT "vcvtneps2bf16",
    }

    // Half precision, on all lanes
    Pure [128 256 512: AVX512FP16 "avx512fp16.mask.vcvt$.#"] (NA, NB.merge(), MASK, ER_512) -> (NB) {
        Vcvtph2w HALF I16 "ph2w", Vcvtph2dq HALF I32 "ph2dq", Vcvtph2qq HALF I64 "ph2qq",
        Vcvtph2uw HALF I16 "ph2uw", Vcvtph2udq HALF I32 "ph2udq", Vcvtph2uqq HALF I64 "ph2uqq",
        Vcvtps2phx FLOAT HALF "ps2phx", Vcvtpd2ph DOUBLE HALF "pd2ph",
    }
    Pure [128 256 512: AVX512FP16 "avx512fp16.mask.vcvt$.#"] (NA, NB.merge(), MASK, SAE_512) -> (NB) {
        Vcvttph2w HALF I16 "tph2w", Vcvttph2dq HALF I32 "tph2dq", Vcvttph2qq HALF I64 "tph2qq",
        Vcvttph2uw HALF I16 "tph2uw", Vcvttph2udq HALF I32 "tph2udq", Vcvttph2uqq HALF I64 "tph2uqq",
        Vcvtph2psx HALF FLOAT "ph2psx", Vcvtph2pd HALF DOUBLE "ph2pd",
    }
    Pure [128 256: AVX512FP16 "avx512fp16.mask.vcvt$.#"] (NA, NB.merge(), MASK) -> (NB) {
        Vcvtdq2ph I32 HALF "dq2ph -", Vcvtudq2ph I32 HALF "udq2ph -",
        Vcvtqq2ph I64 HALF "qq2ph", Vcvtuqq2ph I64 HALF "uqq2ph",
    }
    Pure [128 256 512: AVX512FP16 "avx512.sitofp.round.$"] (NA, ER) -> (NB) {
        Vcvtw2ph I16 HALF "v8f16.v8i16 v16f16.v16i16 v32f16.v32i16",
        Vcvtdq2ph I32 HALF "- v8f16.v8i32 v16f16.v16i32", Vcvtqq2ph I64 HALF "- - v8f16.v8i64",
    }
    Pure [128 256 512: AVX512FP16 "avx512.uitofp.round.$"] (NA, ER) -> (NB) {
        Vcvtuw2ph I16 HALF "v8f16.v8i16 v16f16.v16i16 v32f16.v32i16",
        Vcvtudq2ph I32 HALF "- v8f16.v8i32 v16f16.v16i32", Vcvtuqq2ph I64 HALF "- - v8f16.v8i64",
    }

    // Half precision, on the lowest lane
    Pure [0: AVX512FP16 "avx512fp16.vcvt$"] (A.low(), ER) -> (B.scalar()) {
        Vcvtsh2si HALF I32 "sh2si32", Vcvtsh2usi HALF I32 "sh2usi32",
        Vcvtsh2si HALF I64 "sh2si64", Vcvtsh2usi HALF I64 "sh2usi64",
    }
    Pure [0: AVX512FP16 "avx512fp16.vcvtt$"] (A.low(), SAE) -> (B.scalar()) {
        Vcvttsh2si HALF I32 "sh2si32", Vcvttsh2usi HALF I32 "sh2usi32",
        Vcvttsh2si HALF I64 "sh2si64", Vcvttsh2usi HALF I64 "sh2usi64",
    }
    Pure [0: AVX512FP16 "avx512fp16.vcvt$"] (B, A.scalar(), ER) -> (B) {
        Vcvtsi2sh I32 HALF "si2sh", Vcvtusi2sh I32 HALF "usi2sh",
        Vcvtsi2sh I64 HALF "si642sh", Vcvtusi2sh I64 HALF "usi642sh",
    }
    Pure [0: AVX512FP16 "avx512fp16.mask.vcvt$.round"] (B, A.low(), B.merge(), MASK, ER) -> (B) {
        Vcvtss2sh FLOAT HALF "ss2sh", Vcvtsd2sh DOUBLE HALF "sd2sh",
    }
    Pure [0: AVX512FP16 "avx512fp16.mask.vcvt$.round"] (B, A.low(), B.merge(), MASK, SAE) -> (B) {
        Vcvtsh2ss HALF FLOAT "sh2ss", Vcvtsh2sd HALF DOUBLE "sh2sd",
    }
}
