//! The `llvm.x86.*` intrinsics, as inline assembly. An AVX intrinsic that treats both halves of its vectors alike becomes
//! two of SSE.

use bezoar_ir::{ConstraintKind, InlineAssembly, Type};
use bezoar_legalise::{Expander, Operation, Term};

use super::assembly;
use super::vector::shift_by_scalar;

/// What follows the mnemonic, and the constraints.
#[derive(Clone, Copy, PartialEq)]
struct Form(&'static str, &'static str);

const BARE: Form = Form("", "");
const UNARY: Form = Form("$0, $1", "=x,x");
const IN_PLACE: Form = Form("$0, $0", "=x,0");
const UNARY_BY: Form = Form("$0, $1, $2", "=x,x,n");
const BINARY: Form = Form("$0, $2", "=x,0,x");
const BINARY_BY: Form = Form("$0, $2, $3", "=x,0,x,n");
const TERNARY: Form = Form("$0, $2", "=x,0,x,{xmm0}");
const TO_GENERAL: Form = Form("$0, $1", "=r,x");
const GENERAL: Form = Form("$0, $1, $2", "=r,r,r");
const ACCUMULATE: Form = Form("$0, $2", "=r,0,r");
const MEMORY: Form = Form("[$0]", "r");
/// The count is an `i32`, which need not be a constant.
const SHIFT: Form = Form("$0, $2", "=x,0,r");

/// For each form, intrinsics with their mnemonics. A name alone has the mnemonic that its later parts spell.
const TABLE: &[(Form, &str)] = &[
    (BARE, "sse2.pause sse2.lfence sse2.mfence sse.sfence avx.vzeroupper=nop serialize=serialize"),
    (MEMORY, "sse2.clflush clflushopt=clflushopt clwb=clwb sse.ldmxcsr sse.stmxcsr fxsave=fxsave fxrstor=fxrstor"),
    (UNARY, "sse.rcp.ps sse.rsqrt.ps sse2.cvtps2dq sse2.cvttps2dq sse2.cvtpd2dq sse2.cvttpd2dq sse2.cvtpd2ps"),
    (UNARY, "sse41.phminposuw aesni.aesimc"),
    (IN_PLACE, "sse.rcp.ss sse.rsqrt.ss"),
    (UNARY_BY, "sse41.round.ps sse41.round.pd aesni.aeskeygenassist vcvtps2ph.128=vcvtps2ph"),
    (
        BINARY,
        "sse.min.ps sse.max.ps sse.min.ss sse.max.ss sse2.min.pd sse2.max.pd sse2.min.sd sse2.max.sd sse2.cvtsd2ss",
    ),
    (BINARY, "sse2.packsswb.128 sse2.packssdw.128 sse2.packuswb.128 sse41.packusdw sse2.pavg.b sse2.pavg.w"),
    (BINARY, "sse2.pmadd.wd sse2.pmulh.w sse2.pmulhu.w sse2.psad.bw ssse3.pmadd.ub.sw.128 ssse3.pmul.hr.sw.128"),
    (BINARY, "sse2.psll.w sse2.psll.d sse2.psll.q sse2.psrl.w sse2.psrl.d sse2.psrl.q sse2.psra.w sse2.psra.d"),
    (BINARY, "sse3.hadd.ps sse3.hadd.pd sse3.hsub.ps sse3.hsub.pd sse3.addsub.ps sse3.addsub.pd"),
    (BINARY, "ssse3.pshuf.b.128 ssse3.psign.b.128 ssse3.psign.w.128 ssse3.psign.d.128 ssse3.phadd.w.128"),
    (BINARY, "ssse3.phadd.d.128 ssse3.phadd.sw.128 ssse3.phsub.w.128 ssse3.phsub.d.128 ssse3.phsub.sw.128"),
    (BINARY, "aesni.aesenc aesni.aesenclast aesni.aesdec aesni.aesdeclast"),
    (BINARY, "sha1nexte=sha1nexte sha1msg1=sha1msg1 sha1msg2=sha1msg2 sha256msg1=sha256msg1 sha256msg2=sha256msg2"),
    (BINARY_BY, "sse.cmp.ps sse.cmp.ss sse2.cmp.pd sse2.cmp.sd sse41.round.ss sse41.round.sd sse41.insertps"),
    (BINARY_BY, "sse41.dpps sse41.dppd sse41.mpsadbw pclmulqdq=pclmulqdq sha1rnds4=sha1rnds4"),
    (TERNARY, "sse41.pblendvb sse41.blendvps sse41.blendvpd sha256rnds2=sha256rnds2"),
    (SHIFT, "sse2.pslli.w=psllw sse2.pslli.d=pslld sse2.pslli.q=psllq sse2.psrai.w=psraw sse2.psrai.d=psrad"),
    (SHIFT, "sse2.psrli.w=psrlw sse2.psrli.d=psrld sse2.psrli.q=psrlq"),
    (
        TO_GENERAL,
        "sse2.pmovmskb.128 sse.movmsk.ps sse2.movmsk.pd sse.cvtss2si sse.cvttss2si sse2.cvtsd2si sse2.cvttsd2si",
    ),
    (
        TO_GENERAL,
        "sse.cvtss2si64=cvtss2si sse.cvttss2si64=cvttss2si sse2.cvtsd2si64=cvtsd2si sse2.cvttsd2si64=cvttsd2si",
    ),
    (GENERAL, "bmi.pdep.32 bmi.pdep.64 bmi.pext.32 bmi.pext.64 bmi.bzhi.32 bmi.bzhi.64 bmi.bextr.32 bmi.bextr.64"),
    (ACCUMULATE, "sse42.crc32.32.8 sse42.crc32.32.16 sse42.crc32.32.32 sse42.crc32.64.64"),
    (
        Form("$0, $1, $2", "=x,x,x"),
        "avx2.psllv.d=vpsllvd avx2.psllv.q=vpsllvq avx2.psrlv.d=vpsrlvd avx2.psrlv.q=vpsrlvq",
    ),
    (Form("$0, $1, $2", "=x,x,x"), "avx2.psrav.d=vpsravd avx.vpermilvar.ps=vpermilps avx.vpermilvar.pd=vpermilpd"),
    (Form("$0, [$1]", "=x,r"), "sse3.ldu.dq=lddqu"),
    (Form("$1, $2", "={@ccz},x,x"), "sse41.ptestz=ptest"),
    (Form("$1, $2", "={@ccc},x,x"), "sse41.ptestc=ptest"),
    (Form("$1, $2", "={@cca},x,x"), "sse41.ptestnzc=ptest sse.comigt.ss=comiss sse2.comigt.sd=comisd"),
    (Form("$1, $2", "={@ccae},x,x"), "sse.comige.ss=comiss sse2.comige.sd=comisd"),
    (Form("$2, $1", "={@cca},x,x"), "sse.comilt.ss=comiss sse2.comilt.sd=comisd"),
    (Form("$2, $1", "={@ccae},x,x"), "sse.comile.ss=comiss sse2.comile.sd=comisd"),
    (Form("$1, $2, $3", "={cx},x,x,n"), "sse42.pcmpistri128=pcmpistri"),
    (Form("$1, $2, $3", "={xmm0},x,x,n"), "sse42.pcmpistrm128=pcmpistrm"),
    (Form("$1, $3, $5", "={cx},x,{ax},x,{dx},n"), "sse42.pcmpestri128=pcmpestri"),
    (Form("$1, $3, $5", "={xmm0},x,{ax},x,{dx},n"), "sse42.pcmpestrm128=pcmpestrm"),
    (Form("$0", "=r,={@ccc}"), "rdrand.16=rdrand rdrand.32=rdrand rdrand.64=rdrand"),
    (Form("$0", "=r,={@ccc}"), "rdseed.16=rdseed rdseed.32=rdseed rdseed.64=rdseed"),
    (Form("; shl rdx, 32; or rax, rdx", "={ax},~{dx}"), "rdtsc=rdtsc"),
    (Form("; shl rdx, 32; or rax, rdx", "={ax},={cx},~{dx}"), "rdtscp=rdtscp"),
    (Form("; shl rdx, 32; or rax, rdx", "={ax},{cx},~{dx}"), "xgetbv=xgetbv"),
];

fn find(is_wanted: impl Fn(&str) -> bool) -> Option<(Form, String)> {
    let mut entries = TABLE.iter().flat_map(|&(form, names)| names.split(' ').map(move |entry| (form, entry)));
    let (form, entry) = entries.find(|(_, entry)| entry.split('=').next().is_some_and(&is_wanted))?;
    let spelled = || entry.split('.').skip(1).filter(|part| part.parse::<u32>().is_err()).collect();
    Some((form, entry.split_once('=').map_or_else(spelled, |(_, mnemonic)| mnemonic.into())))
}

pub fn call<'e>(expander: &'e Expander<'e>, operation: &Operation<'_>) -> Option<Term<'e>> {
    let callee = operation.operands[0].as_global()?;
    let name = str::from_utf8(expander.context().globals[callee].name()).ok()?.strip_prefix("llvm.x86.")?;
    let (ty, arguments) = (operation.ty, &expander.all_operands(operation)[1..]);
    if let (Some(("addcarry" | "subborrow", _)), &[carry, left, right]) = (name.split_once('.'), arguments) {
        return with_carry(name.starts_with("add"), ty, [carry, left, right]);
    }
    if let ("vcvtps2ph.256", &[floats, rounding]) = (name, arguments)
        && [ty, floats.ty].map(|it| expander.context().as_vector(it).map(|vector| (vector.element, vector.lanes)))
            == [Some((Type::I16, 8)), Some((Type::FLOAT, 8))]
    {
        let half = |index: usize| {
            apply(expander, UNARY_BY, "vcvtps2ph", ty, &[expander.registers_of(floats, 128)[index], rounding])
        };
        return Some(half(0)?.shuffle(half(1)?, (0..4).chain(8..12)));
    }
    match find(|own| own == name) {
        Some((form, mnemonic)) => apply(expander, form, &mnemonic, ty, arguments),
        None => super::across::call(expander, name, ty, arguments).or_else(|| by_halves(expander, name, ty, arguments)),
    }
}

/// `addcarry` or `subborrow`. Gives up on a declaration with other types than the intrinsic's.
fn with_carry(adds: bool, ty: Type, [carry, left, right]: [Term<'_>; 3]) -> Option<Term<'_>> {
    let expander = left.expander;
    let is_word = matches!(left.ty, Type::I32 | Type::I64) && right.ty == left.ty;
    if !is_word || carry.ty != Type::I8 || expander.context().as_struct(ty)?.fields() != [Type::I8, left.ty] {
        return None;
    }
    let width = left.width();
    let (wide, more) = (left.fit(2 * width), right.fit(2 * width) + carry.differs(0).fit(2 * width));
    let exact = if adds { wide + more } else { wide - more };
    Some(expander.whole(ty, &[(exact >> width).fit(8) & 1, exact.fit(width)]))
}

/// Gives up on a declaration that does not suit the form.
fn apply<'e>(
    expander: &'e Expander<'e>,
    form: Form,
    mnemonic: &str,
    ty: Type,
    arguments: &[Term<'e>],
) -> Option<Term<'e>> {
    let (context, Form(operands, constraints)) = (expander.context(), form);
    let source = InlineAssembly { constraints: constraints.as_bytes().into(), ..InlineAssembly::default() };
    let parsed = source.parse_constraints().ok()?;
    let count = |kind| parsed.iter().filter(|constraint| constraint.kind == kind).count();
    let results = context.as_struct(ty).map_or(usize::from(ty != Type::VOID), |results| results.fields().len());
    if (count(ConstraintKind::Input), count(ConstraintKind::Output)) != (arguments.len(), results) {
        None
    } else if form == SHIFT {
        (context.bit_size(ty) == 128 && arguments[0].ty == ty && arguments[1].ty.is_int())
            .then(|| shift_by_scalar(mnemonic, arguments[0], arguments[1]))
    } else if form == BINARY_BY
        && mnemonic.starts_with("cmp")
        && arguments[2].as_u64().is_none_or(|predicate| predicate >= 8)
    {
        // The older encoding has only eight predicates.
        Some(assembly(expander, &format!("v{mnemonic} $0, $1, $2, $3"), "=x,x,x,n", ty, arguments))
    } else {
        Some(assembly(expander, &format!("{mnemonic} {operands}"), constraints, ty, arguments))
    }
}

fn by_halves<'e>(expander: &'e Expander<'e>, name: &str, ty: Type, arguments: &[Term<'e>]) -> Option<Term<'e>> {
    if !name.starts_with("avx.") && !name.starts_with("avx2.") {
        return None;
    }
    let context = expander.context();
    let stem =
        |name: &str| Some(name.split_once('.')?.1.trim_end_matches(".128").trim_end_matches(".256").replace('.', ""));
    let is_wide = |ty| context.as_vector(ty).is_some() && context.bit_size(ty) == 256;
    let wanted = stem(name)?;
    let first = *arguments.first().filter(|first| is_wide(first.ty))?;
    let (form, mnemonic) = find(|own| stem(own).as_ref() == Some(&wanted))?;
    let half = |index: usize, ty| {
        let pick = |&argument: &Term<'e>| {
            if is_wide(argument.ty) { expander.registers_of(argument, 128)[index] } else { argument }
        };
        apply(expander, form, &mnemonic, ty, &arguments.iter().map(pick).collect::<Vec<_>>())
    };
    match wanted.as_str() {
        "pmovmskb" | "movmskps" | "movmskpd" => Some(half(0, ty)? | half(1, ty)? << (first.lane_count() / 2)),
        "ptestz" | "ptestc" => Some(half(0, ty)? & half(1, ty)?),
        // The upper half takes other bits of the immediate.
        "mpsadbw" => None,
        _ if is_wide(ty) => {
            let register = expander.registers_of(expander.zero(ty), 128)[0].ty;
            Some(expander.join_registers(ty, &[half(0, register)?, half(1, register)?]))
        }
        _ => None,
    }
}
