//! What a call says besides its operands.

use crate::{AttributeList, Block, Body, Context, Id, Inst, Intrinsic, Text, Type, Value};

id! {
    /// An interned [`CallSiteData`].
    pub struct CallSite;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CallSiteData {
    /// A function type.
    pub ty: Type,
    pub convention: Convention,
    pub attributes: AttributeList,
    pub bundles: Box<[Bundle]>,
}

impl CallSiteData {
    /// A call in the C convention, with no attributes or bundles.
    pub fn plain(ty: Type) -> Self {
        Self { ty, convention: Convention::C, attributes: AttributeList::EMPTY, bundles: Box::default() }
    }
}

/// An operand bundle's tag, and how many of the call's operands are its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bundle {
    pub tag: Text,
    pub operand_count: u32,
}

/// A calling convention, by the number that `cc N` and bitcode give it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Convention(pub u16);

impl Convention {
    pub const C: Self = Self(0);
    pub const FAST: Self = Self(8);
    pub const COLD: Self = Self(9);
    pub const PRESERVE_MOST: Self = Self(14);
    pub const PRESERVE_ALL: Self = Self(15);
    pub const TAIL: Self = Self(18);
    pub const PRESERVE_NONE: Self = Self(21);
    pub const X86_64_SYSV: Self = Self(78);

    const KEYWORDS: &[(u16, &str)] = &[
        (0, "ccc"),
        (8, "fastcc"),
        (9, "coldcc"),
        (10, "ghccc"),
        (13, "anyregcc"),
        (14, "preserve_mostcc"),
        (15, "preserve_allcc"),
        (16, "swiftcc"),
        (17, "cxx_fast_tlscc"),
        (18, "tailcc"),
        (19, "cfguard_checkcc"),
        (20, "swifttailcc"),
        (21, "preserve_nonecc"),
        (64, "x86_stdcallcc"),
        (65, "x86_fastcallcc"),
        (66, "arm_apcscc"),
        (67, "arm_aapcscc"),
        (68, "arm_aapcs_vfpcc"),
        (69, "msp430_intrcc"),
        (70, "x86_thiscallcc"),
        (71, "ptx_kernel"),
        (72, "ptx_device"),
        (75, "spir_func"),
        (76, "spir_kernel"),
        (77, "intel_ocl_bicc"),
        (78, "x86_64_sysvcc"),
        (79, "win64cc"),
        (80, "x86_vectorcallcc"),
        (81, "hhvmcc"),
        (82, "hhvm_ccc"),
        (83, "x86_intrcc"),
        (84, "avr_intrcc"),
        (85, "avr_signalcc"),
        (87, "amdgpu_vs"),
        (88, "amdgpu_gs"),
        (89, "amdgpu_ps"),
        (90, "amdgpu_cs"),
        (91, "amdgpu_kernel"),
        (92, "x86_regcallcc"),
        (93, "amdgpu_hs"),
        (95, "amdgpu_ls"),
        (96, "amdgpu_es"),
        (97, "aarch64_vector_pcs"),
        (98, "aarch64_sve_vector_pcs"),
        (100, "amdgpu_gfx"),
        (102, "aarch64_sme_preservemost_from_x0"),
        (103, "aarch64_sme_preservemost_from_x2"),
        (104, "amdgpu_cs_chain"),
        (105, "amdgpu_cs_chain_preserve"),
        (106, "m68k_rtdcc"),
        (107, "graalcc"),
        (110, "riscv_vector_cc"),
        (111, "aarch64_sme_preservemost_from_x1"),
    ];

    /// The conventions that are spelled `riscv_vls_cc(N)`, each with its N.
    pub fn riscv_vector_lengths() -> impl Iterator<Item = (Self, u32)> {
        (112..=123).map(Self).zip((5..).map(|power| 1 << power))
    }

    pub fn keyword(self) -> Option<&'static str> {
        Self::KEYWORDS.iter().find(|&&(number, _)| number == self.0).map(|&(_, word)| word)
    }

    pub fn from_keyword(word: &[u8]) -> Option<Self> {
        Self::KEYWORDS.iter().find(|(_, other)| other.as_bytes() == word).map(|&(number, _)| Self(number))
    }
}

/// A `call`, `invoke` or `callbr`, taken apart.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub site: &'a CallSiteData,
    pub callee: Value,
    pub arguments: &'a [Value],
    bundle_operands: &'a [Value],
    targets: &'a [Value],
}

impl<'a> Call<'a> {
    pub fn bundles(&self) -> impl Iterator<Item = (Text, &'a [Value])> + use<'a> {
        let mut rest = self.bundle_operands;
        self.site.bundles.iter().map(move |bundle| {
            let own;
            (own, rest) = rest.split_at(bundle.operand_count as usize);
            (bundle.tag, own)
        })
    }

    /// Where an `invoke` or `callbr` continues, the normal target first.
    pub fn targets(&self) -> impl Iterator<Item = Block> + use<'a> {
        self.targets.iter().filter_map(|target| target.as_block())
    }

    #[inline]
    pub fn intrinsic(&self, context: &Context) -> Option<Intrinsic> {
        context.globals[self.callee.as_global()?].as_function()?.intrinsic
    }

    /// The attributes on the callee's declaration, if it is called directly and by its own type.
    #[inline]
    pub fn callee_attributes(&self, context: &Context) -> AttributeList {
        let callee = self.callee.as_global().map(|callee| &context.globals[callee]);
        let function = callee.filter(|callee| callee.ty == self.site.ty).and_then(|callee| callee.as_function());
        function.map_or(AttributeList::EMPTY, |function| function.attributes)
    }

    /// Whether the call or its callee has this function attribute.
    pub fn has(&self, context: &Context, kind: crate::AttributeKind) -> bool {
        context.function_attributes(self.site.attributes).has(kind)
            || context.function_attributes(self.callee_attributes(context)).has(kind)
    }
}

impl Context {
    pub fn call_site(&self, data: CallSiteData) -> CallSite {
        CallSite::new(self.call_sites.intern(data))
    }

    #[inline]
    pub fn call_site_data(&self, site: CallSite) -> &CallSiteData {
        self.call_sites.get(site.index())
    }
}

impl Body {
    #[inline]
    pub fn as_call<'a>(&'a self, context: &'a Context, inst: Inst) -> Option<Call<'a>> {
        let op = self.op(inst);
        let site = context.call_site_data(op.call_site()?);
        let (&callee, rest) = self.operands(inst).split_first()?;
        let target_count = match op {
            crate::Op::Invoke(_) => 2,
            crate::Op::CallBr(_) => rest.iter().rev().take_while(|operand| operand.as_block().is_some()).count(),
            _ => 0,
        };
        let (rest, targets) = rest.split_at(rest.len() - target_count);
        let bundled: usize = site.bundles.iter().map(|bundle| bundle.operand_count as usize).sum();
        let (arguments, bundle_operands) = rest.split_at(rest.len() - bundled);
        Some(Call { site, callee, arguments, bundle_operands, targets })
    }

    /// The intrinsic that an instruction calls.
    #[inline]
    pub fn intrinsic(&self, context: &Context, inst: Inst) -> Option<Intrinsic> {
        self.op(inst).call_site()?;
        context.globals[self.operands(inst)[0].as_global()?].as_function()?.intrinsic
    }
}
