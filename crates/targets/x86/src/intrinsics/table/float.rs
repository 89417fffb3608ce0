//! Arithmetic and comparisons on floats. A scalar instruction takes its upper lanes from the first source.

use super::notation::*;

const PREDICATE: Slot = BYTE.is(Role::Immediate(Immediate::Predicate));
const ORDERED_AND_EQUAL: Slot = INT.is(Role::Flags(Test::Both(Equal, NotParity)));
const UNORDERED_OR_UNEQUAL: Slot = INT.is(Role::Flags(Test::Either(NotEqual, Parity)));
/// A factor of a complex product.
const FACTOR: Slot = A.is(Role::Distinct);

intrinsics! {
    // SSE and AVX, on all lanes
    Pure [128: "sse.$", 256: AVX "avx.$.256"] (A.tied(), A) -> (A) { Minps FLOAT "min.ps", Maxps FLOAT "max.ps", }
    Pure [128: "sse2.$", 256: AVX "avx.$.256"] (A.tied(), A) -> (A) { Minpd DOUBLE "min.pd", Maxpd DOUBLE "max.pd", }
    Pure [128: SSE3 "sse3.$", 256: AVX "avx.$.256"] (A.tied(), A) -> (A) {
        Addsubps FLOAT "addsub.ps", Haddps FLOAT "hadd.ps", Hsubps FLOAT "hsub.ps",
        Addsubpd DOUBLE "addsub.pd", Haddpd DOUBLE "hadd.pd", Hsubpd DOUBLE "hsub.pd",
    }
    Pure [128: "sse.$", 256: AVX "avx.$.256"] (A) -> (A) { Rcpps FLOAT "rcp.ps", Rsqrtps FLOAT "rsqrt.ps", }
    Pure [128: SSE41 "sse41.$", 256: AVX "avx.$.256"] (A, IMM32) -> (A) {
        Roundps FLOAT "round.ps", Roundpd DOUBLE "round.pd",
    }
    Pure [128: SSE41 "sse41.$", 256: AVX "avx.$.256"] (A.tied(), A, IMM8) -> (A) { Dpps FLOAT "dpps dp.ps", }
    Pure [128: SSE41 "sse41.$"] (A.tied(), A, IMM8) -> (A) { Dppd DOUBLE "dppd", }
    Pure [128: SSE41 "sse41.$"] (A.tied(), A.register(), IMM8) -> (A) { Insertps FLOAT "insertps", }
    Pure [128: "$", 256: AVX "avx.$.256"] (A.tied(), A, PREDICATE) -> (A) {
        Cmpps FLOAT "sse.cmp.ps cmp.ps", Cmppd DOUBLE "sse2.cmp.pd cmp.pd",
    }
    Pure [128: FMA "fma.vfmaddsub.$", 256: FMA "fma.vfmaddsub.$.256"] (A.tied(), A, A) -> (A) {
        Vfmaddsub213ps FLOAT "ps", Vfmaddsub213pd DOUBLE "pd",
    }
    Pure [128: FMA4 "fma.vfmaddsub.$", 256: FMA4 "fma.vfmaddsub.$.256"] (A, A, A) -> (A) {
        Vfmaddsubps FLOAT "ps", Vfmaddsubpd DOUBLE "pd",
    }

    // SSE, on the lowest lane
    Pure [0: "$"] (A.tied(), A.low()) -> (A) {
        Minss FLOAT "sse.min.ss", Maxss FLOAT "sse.max.ss", Minsd DOUBLE "sse2.min.sd", Maxsd DOUBLE "sse2.max.sd",
    }
    Pure [0: "sse.$"] (A.is(Role::InPlace)) -> (A) { Rcpss FLOAT "rcp.ss", Rsqrtss FLOAT "rsqrt.ss", }
    Pure [0: SSE41 "sse41.round.$"] (A.tied(), A.low(), IMM32) -> (A) { Roundss FLOAT "ss", Roundsd DOUBLE "sd", }
    Pure [0: "$"] (A.tied(), A.low(), PREDICATE) -> (A) { Cmpss FLOAT "sse.cmp.ss", Cmpsd DOUBLE "sse2.cmp.sd", }
    Pure [0: "$"] (A, A.low()) -> (ORDERED_AND_EQUAL) {
        Comiss FLOAT "sse.comieq.ss", Ucomiss FLOAT "sse.ucomieq.ss",
        Comisd DOUBLE "sse2.comieq.sd", Ucomisd DOUBLE "sse2.ucomieq.sd",
    }
    Pure [0: "$"] (A, A.low()) -> (UNORDERED_OR_UNEQUAL) {
        Comiss FLOAT "sse.comineq.ss", Ucomiss FLOAT "sse.ucomineq.ss",
        Comisd DOUBLE "sse2.comineq.sd", Ucomisd DOUBLE "sse2.ucomineq.sd",
    }
    Pure [0: "$"] (A, A.low()) -> (flag(Above)) {
        Comiss FLOAT "sse.comigt.ss", Ucomiss FLOAT "sse.ucomigt.ss",
        Comisd DOUBLE "sse2.comigt.sd", Ucomisd DOUBLE "sse2.ucomigt.sd",
    }
    Pure [0: "$"] (A, A.low()) -> (flag(AboveOrEqual)) {
        Comiss FLOAT "sse.comige.ss", Ucomiss FLOAT "sse.ucomige.ss",
        Comisd DOUBLE "sse2.comige.sd", Ucomisd DOUBLE "sse2.ucomige.sd",
    }
    Pure [0: "$"] (A.low(), A.leading()) -> (flag(Above)) {
        Comiss FLOAT "sse.comilt.ss", Ucomiss FLOAT "sse.ucomilt.ss",
        Comisd DOUBLE "sse2.comilt.sd", Ucomisd DOUBLE "sse2.ucomilt.sd",
    }
    Pure [0: "$"] (A.low(), A.leading()) -> (flag(AboveOrEqual)) {
        Comiss FLOAT "sse.comile.ss", Ucomiss FLOAT "sse.ucomile.ss",
        Comisd DOUBLE "sse2.comile.sd", Ucomisd DOUBLE "sse2.ucomile.sd",
    }

    // AVX-512, on all lanes
    Pure [512: AVX512 "avx512.$.512"] (A, A, ER) -> (A) {
        Vaddps FLOAT "add.ps", Vsubps FLOAT "sub.ps", Vmulps FLOAT "mul.ps", Vdivps FLOAT "div.ps",
        Vaddpd DOUBLE "add.pd", Vsubpd DOUBLE "sub.pd", Vmulpd DOUBLE "mul.pd", Vdivpd DOUBLE "div.pd",
    }
    Pure [512: AVX512 "avx512.$.512"] (A, A, SAE) -> (A) {
        Vminps FLOAT "min.ps", Vmaxps FLOAT "max.ps", Vminpd DOUBLE "min.pd", Vmaxpd DOUBLE "max.pd",
    }
    Pure [512: AVX512 "avx512.sqrt.$.512"] (A, ER) -> (A) { Vsqrtps FLOAT "ps", Vsqrtpd DOUBLE "pd", }
    Pure [512: AVX512 "avx512.$.512"] (A.tied(), A, A, ER) -> (A) {
        Vfmadd213ps FLOAT "vfmadd.ps", Vfmaddsub213ps FLOAT "vfmaddsub.ps",
        Vfmadd213pd DOUBLE "vfmadd.pd", Vfmaddsub213pd DOUBLE "vfmaddsub.pd",
    }
    Pure [128 256 512: AVX512 "avx512.$.#"] (A, A.merge(), MASK) -> (A) {
        Vrcp14ps FLOAT "rcp14.ps", Vrsqrt14ps FLOAT "rsqrt14.ps",
        Vrcp14pd DOUBLE "rcp14.pd", Vrsqrt14pd DOUBLE "rsqrt14.pd",
    }
    Pure [128 256 512: AVX512 "avx512.mask.getexp.$.#"] (A, A.merge(), MASK, SAE_512) -> (A) {
        Vgetexpps FLOAT "ps", Vgetexppd DOUBLE "pd",
    }
    Pure [128 256 512: AVX512 "avx512.mask.$.#"] (A, IMM32, A.merge(), MASK, SAE_512) -> (A) {
        Vgetmantps FLOAT "getmant.ps", Vrndscaleps FLOAT "rndscale.ps",
        Vgetmantpd DOUBLE "getmant.pd", Vrndscalepd DOUBLE "rndscale.pd",
    }
    Pure [128 256 512: AVX512DQ "avx512.mask.reduce.$.#"] (A, IMM32, A.merge(), MASK, SAE_512) -> (A) {
        Vreduceps FLOAT "ps", Vreducepd DOUBLE "pd",
    }
    Pure [128 256 512: AVX512DQ "avx512.mask.range.$.#"] (A, A, IMM32, A.merge(), MASK, SAE_512) -> (A) {
        Vrangeps FLOAT "ps", Vrangepd DOUBLE "pd",
    }
    Pure [128 256 512: AVX512 "avx512.mask.scalef.$.#"] (A, A, A.merge(), MASK, ER_512) -> (A) {
        Vscalefps FLOAT "ps", Vscalefpd DOUBLE "pd",
    }
    Pure [128 256 512: AVX512 "avx512.mask.fixupimm.$.#"] (A.tied(), A, B, IMM32, MASK, SAE_512) -> (A) {
        Vfixupimmps FLOAT I32 "ps", Vfixupimmpd DOUBLE I64 "pd",
    }
    Pure [128 256 512: AVX512 "avx512.maskz.fixupimm.$.#"] (A.tied(), A, B, IMM32, ZEROING_MASK, SAE_512) -> (A) {
        Vfixupimmps FLOAT I32 "ps", Vfixupimmpd DOUBLE I64 "pd",
    }
    Pure [128 256 512: AVX512 "avx512.mask.cmp.$.#"] (A, A, IMM32, BOOLS_MASK, SAE_512) -> (BOOLS) {
        Vcmpps FLOAT "ps", Vcmppd DOUBLE "pd",
    }
    Pure [128 256 512: AVX512DQ "avx512.fpclass.$.#"] (A, IMM32) -> (BOOLS) {
        Vfpclassps FLOAT "ps", Vfpclasspd DOUBLE "pd",
    }
    Pure [128 256 512: AVX512BF16 "avx512bf16.$.#"] (A.tied(), B.retyped(), B.retyped()) -> (A) {
        Vdpbf16ps FLOAT BFLOAT "dpbf16ps",
    }

    // AVX-512, on the lowest lane
    Pure [0: AVX512 "avx512.mask.$"] (A, A.low(), A.merge(), MASK, ER) -> (A) {
        Vaddss FLOAT "add.ss.round", Vsubss FLOAT "sub.ss.round", Vsqrtss FLOAT "sqrt.ss",
        Vmulss FLOAT "mul.ss.round", Vdivss FLOAT "div.ss.round", Vscalefss FLOAT "scalef.ss",
        Vaddsd DOUBLE "add.sd.round", Vsubsd DOUBLE "sub.sd.round", Vsqrtsd DOUBLE "sqrt.sd",
        Vmulsd DOUBLE "mul.sd.round", Vdivsd DOUBLE "div.sd.round", Vscalefsd DOUBLE "scalef.sd",
    }
    Pure [0: AVX512 "avx512.mask.$"] (A, A.low(), A.merge(), MASK, SAE) -> (A) {
        Vminss FLOAT "min.ss.round", Vmaxss FLOAT "max.ss.round", Vgetexpss FLOAT "getexp.ss",
        Vminsd DOUBLE "min.sd.round", Vmaxsd DOUBLE "max.sd.round", Vgetexpsd DOUBLE "getexp.sd",
    }
    Pure [0: AVX512 "avx512.vfmadd.$"] (A.scalar().tied(), A.scalar(), A.scalar(), ER) -> (A.scalar()) {
        Vfmadd213ss FLOAT "f32", Vfmadd213sd DOUBLE "f64",
    }
    Pure [0: AVX512 "avx512.$"] (A, A.low(), A.merge(), MASK) -> (A) {
        Vrcp14ss FLOAT "rcp14.ss", Vrsqrt14ss FLOAT "rsqrt14.ss",
        Vrcp14sd DOUBLE "rcp14.sd", Vrsqrt14sd DOUBLE "rsqrt14.sd",
    }
    Pure [0: AVX512 "avx512.mask.getmant.$"] (A, A.low(), IMM32, A.merge(), MASK, SAE) -> (A) {
        Vgetmantss FLOAT "ss", Vgetmantsd DOUBLE "sd",
    }
    Pure [0: AVX512 "avx512.mask.rndscale.$"] (A, A.low(), A.merge(), MASK, IMM32, SAE) -> (A) {
        Vrndscaless FLOAT "ss", Vrndscalesd DOUBLE "sd",
    }
    Pure [0: AVX512DQ "avx512.mask.$"] (A, A.low(), A.merge(), MASK, IMM32, SAE) -> (A) {
        Vrangess FLOAT "range.ss", Vreducess FLOAT "reduce.ss",
        Vrangesd DOUBLE "range.sd", Vreducesd DOUBLE "reduce.sd",
    }
    Pure [0: AVX512 "avx512.mask.fixupimm.$"] (A.tied(), A, B.low(), IMM32, MASK, SAE) -> (A) {
        Vfixupimmss FLOAT I32 "ss", Vfixupimmsd DOUBLE I64 "sd",
    }
    Pure [0: AVX512 "avx512.maskz.fixupimm.$"] (A.tied(), A, B.low(), IMM32, ZEROING_MASK, SAE) -> (A) {
        Vfixupimmss FLOAT I32 "ss", Vfixupimmsd DOUBLE I64 "sd",
    }
    Pure [0: AVX512 "avx512.mask.cmp.$"] (A, A.low(), IMM32, MASK, SAE) -> (BITS) {
        Vcmpss FLOAT "ss", Vcmpsd DOUBLE "sd",
    }
    Pure [0: AVX512 "avx512.vcomi.$"] (A, A.low(), IMM32, SAE) -> (INT.is(Role::Bit)) {
        Vcmpss FLOAT "ss", Vcmpsd DOUBLE "sd",
    }
    Pure [0: AVX512DQ "avx512.mask.fpclass.$"] (A.low(), IMM32, MASK) -> (BITS) {
        Vfpclassss FLOAT "ss", Vfpclasssd DOUBLE "sd",
    }

    // Half precision, on all lanes
    Pure [512: AVX512FP16 "avx512fp16.$.ph.512"] (A, A, ER) -> (A) {
        Vaddph HALF "add", Vsubph HALF "sub", Vmulph HALF "mul", Vdivph HALF "div",
    }
    Pure [512: AVX512FP16 "avx512fp16.$.ph.512"] (A, ER) -> (A) { Vsqrtph HALF "sqrt", }
    Pure [512: AVX512FP16 "avx512fp16.$.ph.512"] (A.tied(), A, A, ER) -> (A) { Vfmadd213ph HALF "vfmadd", }
    Pure [128 256 512: AVX512FP16 "avx512fp16.$.ph.#"] (A.tied(), A, A, ER_512) -> (A) {
        Vfmaddsub213ph HALF "vfmaddsub",
    }
    Pure [128 256 512: AVX512FP16 "avx512fp16.$.ph.#"] (A, A, SAE_512) -> (A) { Vminph HALF "min", Vmaxph HALF "max", }
    Pure [128 256 512: AVX512FP16 "avx512fp16.$.ph.#"] (A, IMM32) -> (BOOLS) { Vfpclassph HALF "fpclass", }
    Pure [128 256 512: AVX512FP16 "avx512fp16.mask.$.ph.#"] (A, A.merge(), MASK) -> (A) {
        Vrcpph HALF "rcp", Vrsqrtph HALF "rsqrt",
    }
    Pure [128 256 512: AVX512FP16 "avx512fp16.mask.$.ph.#"] (A, A.merge(), MASK, SAE_512) -> (A) {
        Vgetexpph HALF "getexp",
    }
    Pure [128 256 512: AVX512FP16 "avx512fp16.mask.$.ph.#"] (A, IMM32, A.merge(), MASK, SAE_512) -> (A) {
        Vgetmantph HALF "getmant", Vrndscaleph HALF "rndscale", Vreduceph HALF "reduce",
    }
    Pure [128 256 512: AVX512FP16 "avx512fp16.mask.$.ph.#"] (A, A, A.merge(), MASK, ER_512) -> (A) {
        Vscalefph HALF "scalef",
    }
    Pure [128 256 512: AVX512FP16 "avx512fp16.mask.$.ph.#"] (A, A, IMM32, BOOLS_MASK, SAE_512) -> (BOOLS) {
        Vcmpph HALF "cmp",
    }

    // Half precision, on the lowest lane
    Pure [0: AVX512FP16 "avx512fp16.mask.$"] (A, A.low(), A.merge(), MASK, ER) -> (A) {
        Vaddsh HALF "add.sh.round", Vsubsh HALF "sub.sh.round", Vsqrtsh HALF "sqrt.sh",
        Vmulsh HALF "mul.sh.round", Vdivsh HALF "div.sh.round", Vscalefsh HALF "scalef.sh",
    }
    Pure [0: AVX512FP16 "avx512fp16.mask.$"] (A, A.low(), A.merge(), MASK, SAE) -> (A) {
        Vminsh HALF "min.sh.round", Vmaxsh HALF "max.sh.round", Vgetexpsh HALF "getexp.sh",
    }
    Pure [0: AVX512FP16 "avx512fp16.$"] (A.scalar().tied(), A.scalar(), A.scalar(), ER) -> (A.scalar()) {
        Vfmadd213sh HALF "vfmadd.f16",
    }
    Pure [0: AVX512FP16 "avx512fp16.mask.$.sh"] (A, A.low(), A.merge(), MASK) -> (A) {
        Vrcpsh HALF "rcp", Vrsqrtsh HALF "rsqrt",
    }
    Pure [0: AVX512FP16 "avx512fp16.mask.$.sh"] (A, A.low(), IMM32, A.merge(), MASK, SAE) -> (A) {
        Vgetmantsh HALF "getmant",
    }
    Pure [0: AVX512FP16 "avx512fp16.mask.$.sh"] (A, A.low(), A.merge(), MASK, IMM32, SAE) -> (A) {
        Vrndscalesh HALF "rndscale", Vreducesh HALF "reduce",
    }
    Pure [0: AVX512FP16 "avx512fp16.mask.$.sh"] (A, A.low(), IMM32, MASK, SAE) -> (BITS) { Vcmpsh HALF "cmp", }
    Pure [0: AVX512FP16 "avx512fp16.$.sh"] (A, A.low(), IMM32, SAE) -> (INT.is(Role::Bit)) { Vcmpsh HALF "vcomi", }
    Pure [0: AVX512FP16 "avx512fp16.mask.$.sh"] (A.low(), IMM32, MASK) -> (BITS) { Vfpclasssh HALF "fpclass", }

    // Complex numbers, each two halves in a lane of 32 bits
    Pure [128 256 512: AVX512FP16 "avx512fp16.mask.$.cph.#"] (FACTOR, FACTOR, A.merge(), MASK, ER_512) -> (A) {
        Vfmulcph FLOAT "vfmul", Vfcmulcph FLOAT "vfcmul",
    }
    Pure [128 256 512: AVX512FP16 "avx512fp16.mask.$.cph.#"] (FACTOR, FACTOR, A.tied(), MASK, ER_512) -> (A) {
        Vfmaddcph FLOAT "vfmadd", Vfcmaddcph FLOAT "vfcmadd",
    }
    Pure [128 256 512: AVX512FP16 "avx512fp16.maskz.$.cph.#"] (FACTOR, FACTOR, A.tied(), ZEROING_MASK, ER_512) -> (A) {
        Vfmaddcph FLOAT "vfmadd", Vfcmaddcph FLOAT "vfcmadd",
    }
    Pure [0: AVX512FP16 "avx512fp16.mask.$.csh"] (FACTOR, FACTOR, A.merge(), MASK, ER) -> (A) {
        Vfmulcsh FLOAT "vfmul", Vfcmulcsh FLOAT "vfcmul",
    }
    Pure [0: AVX512FP16 "avx512fp16.mask.$.csh"] (FACTOR, FACTOR, A.tied(), MASK, ER) -> (A) {
        Vfmaddcsh FLOAT "vfmadd", Vfcmaddcsh FLOAT "vfcmadd",
    }
    Pure [0: AVX512FP16 "avx512fp16.maskz.$.csh"] (FACTOR, FACTOR, A.tied(), ZEROING_MASK, ER) -> (A) {
        Vfmaddcsh FLOAT "vfmadd", Vfcmaddcsh FLOAT "vfcmadd",
    }
}
