//! Loads and stores of vectors. A gather or scatter has data of the first lane type, and indices of the second.

use super::notation::*;

/// Memory that holds a whole vector, as many lanes as another operand, or one lane.
const VECTOR: Slot = MEMORY.holding(A);
const NARROWED: Slot = MEMORY.holding(NB);
const LANE: Slot = MEMORY.holding(A.scalar());
const INDICES: Slot = NB.is(Role::Indices);
const SCALE: Slot = INT.is(Role::Scale);

intrinsics! {
    Reads [128: SSE3 "sse3.$", 256: AVX "avx.$.256"] (VECTOR) -> (A) { Lddqu I8 "ldu.dq", }
    Reads [128 256: AVXNECONVERT "$2ps#"] (VECTOR) -> (A) {
        Vcvtneebf162ps FLOAT "vcvtneebf16", Vcvtneobf162ps FLOAT "vcvtneobf16",
        Vcvtneeph2ps FLOAT "vcvtneeph", Vcvtneoph2ps FLOAT "vcvtneoph",
    }
    Reads [128 256: AVXNECONVERT "$2ps#"] (LANE) -> (B) {
        Vbcstnebf162ps BFLOAT FLOAT "vbcstnebf16", Vbcstnesh2ps HALF FLOAT "vbcstnesh",
    }

    // Under a mask in the signs of a vector
    Reads [128: AVX "avx.maskload.$", 256: AVX "avx.maskload.$.256"] (VECTOR, B.leading()) -> (A) {
        Vmaskmovps FLOAT I32 "ps", Vmaskmovpd DOUBLE I64 "pd",
    }
    Reads [128: AVX2 "avx2.maskload.$", 256: AVX2 "avx2.maskload.$.256"] (VECTOR, A.leading()) -> (A) {
        Vpmaskmovd I32 "d", Vpmaskmovq I64 "q",
    }
    Writes [128: AVX "avx.maskstore.$", 256: AVX "avx.maskstore.$.256"] (VECTOR, B, A) -> () {
        Vmaskmovps FLOAT I32 "ps", Vmaskmovpd DOUBLE I64 "pd",
    }
    Writes [128: AVX2 "avx2.maskstore.$", 256: AVX2 "avx2.maskstore.$.256"] (VECTOR, A, A) -> () {
        Vpmaskmovd I32 "d", Vpmaskmovq I64 "q",
    }
    Writes [128: "sse2.$"] (A.register(), A.register(), POINTER.at(RDI)) -> () { Maskmovdqu I8 "maskmov.dqu", }
    Reads [128: AVX2 "avx2.gather.$", 256: AVX2 "avx2.gather.$.256"]
    (NA.tied(), LANE, INDICES, NA.is(Role::Consumed), BYTE.is(Role::Scale)) -> (NA) {
        Vpgatherdd I32 I32 "d.d", Vpgatherdq I64 I32 "d.q", Vgatherdps FLOAT I32 "d.ps", Vgatherdpd DOUBLE I32 "d.pd",
        Vpgatherqd I32 I64 "q.d", Vpgatherqq I64 I64 "q.q", Vgatherqps FLOAT I64 "q.ps", Vgatherqpd DOUBLE I64 "q.pd",
    }

    // Narrowing stores
    Writes [128 256 512: AVX512 "avx512.mask.$.mem.#"] (NARROWED, NA, MASK) -> () {
        Vpmovdb I32 I8 "pmov.db", Vpmovsdb I32 I8 "pmovs.db", Vpmovusdb I32 I8 "pmovus.db",
        Vpmovdw I32 I16 "pmov.dw", Vpmovsdw I32 I16 "pmovs.dw", Vpmovusdw I32 I16 "pmovus.dw",
        Vpmovqb I64 I8 "pmov.qb", Vpmovsqb I64 I8 "pmovs.qb", Vpmovusqb I64 I8 "pmovus.qb",
        Vpmovqw I64 I16 "pmov.qw", Vpmovsqw I64 I16 "pmovs.qw", Vpmovusqw I64 I16 "pmovus.qw",
        Vpmovqd I64 I32 "pmov.qd", Vpmovsqd I64 I32 "pmovs.qd", Vpmovusqd I64 I32 "pmovus.qd",
    }
    Writes [128 256 512: AVX512BW "avx512.mask.$.mem.#"] (NARROWED, NA, MASK) -> () {
        Vpmovwb I16 I8 "pmov.wb", Vpmovswb I16 I8 "pmovs.wb", Vpmovuswb I16 I8 "pmovus.wb",
    }

    // The gathers and scatters of AVX-512. Without `mask.` in the name, the mask is an integer.
    Reads [128 256 512: AVX512 "avx512.mask.gather$", 128 256 512: AVX512 "avx512.gather$"]
    (NA.tied(), LANE, INDICES, EITHER_MASK, SCALE) -> (NA) {
        Vpgatherdd I32 I32 "3siv4.si 3siv8.si .dpi.512", Vgatherdps FLOAT I32 "3siv4.sf 3siv8.sf .dps.512",
        Vpgatherdq I64 I32 "3siv2.di 3siv4.di .dpq.512", Vgatherdpd DOUBLE I32 "3siv2.df 3siv4.df .dpd.512",
        Vpgatherqd I32 I64 "3div4.si 3div8.si .qpi.512", Vgatherqps FLOAT I64 "3div4.sf 3div8.sf .qps.512",
        Vpgatherqq I64 I64 "3div2.di 3div4.di .qpq.512", Vgatherqpd DOUBLE I64 "3div2.df 3div4.df .qpd.512",
    }
    Writes [128 256 512: AVX512 "avx512.mask.scatter$", 128 256 512: AVX512 "avx512.scatter$"]
    (LANE, EITHER_MASK, INDICES, NA, SCALE) -> () {
        Vpscatterdd I32 I32 "siv4.si siv8.si .dpi.512", Vscatterdps FLOAT I32 "siv4.sf siv8.sf .dps.512",
        Vpscatterdq I64 I32 "siv2.di siv4.di .dpq.512", Vscatterdpd DOUBLE I32 "siv2.df siv4.df .dpd.512",
        Vpscatterqd I32 I64 "div4.si div8.si .qpi.512", Vscatterqps FLOAT I64 "div4.sf div8.sf .qps.512",
        Vpscatterqq I64 I64 "div2.di div4.di .qpq.512", Vscatterqpd DOUBLE I64 "div2.df div4.df .qpd.512",
    }
}
