//! Call sites: the function type, calling convention, attributes and bundle tags of a call.

use crate::{AttributeList, Text, Type};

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
    pub const GHC: Self = Self(10);
    pub const ANY_REGISTER: Self = Self(13);
    pub const PRESERVE_MOST: Self = Self(14);
    pub const PRESERVE_ALL: Self = Self(15);
    pub const SWIFT: Self = Self(16);
    pub const CXX_FAST_TLS: Self = Self(17);
    pub const TAIL: Self = Self(18);
    pub const SWIFT_TAIL: Self = Self(20);
    pub const PRESERVE_NONE: Self = Self(21);
    pub const X86_64_SYSV: Self = Self(78);
    pub const WIN64: Self = Self(79);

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

    /// Whether a `tail` call in tail position, between two functions with this convention, always reuses the frame.
    pub fn guarantees_tail_calls(self) -> bool {
        matches!(self, Self::TAIL | Self::SWIFT_TAIL | Self::GHC)
    }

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
