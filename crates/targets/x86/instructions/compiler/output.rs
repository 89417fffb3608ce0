//! Writes what `src/asm/table/mod.rs` includes.

use std::collections::HashSet;

use crate::form::{Flags, Form};

pub struct Mnemonic {
    /// In lower case. One that ends in `cc` tests a condition.
    pub name: String,
    pub forms: Vec<Form>,
}

/// The forms as they lie in the target's memory.
pub fn forms(mnemonics: &[Mnemonic], is_big_endian: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    for form in mnemonics.iter().flat_map(|mnemonic| &mnemonic.forms) {
        for shapes in form.accepts {
            bytes.extend(if is_big_endian { shapes.to_be_bytes() } else { shapes.to_le_bytes() });
        }
        bytes.extend(if is_big_endian { form.flags.bits().to_be_bytes() } else { form.flags.bits().to_le_bytes() });
        bytes.extend(form.roles.map(|role| role as u8));
        bytes.extend(form.trailing_sizes);
        bytes.extend([form.prefix, form.map, form.opcode, form.modrm]);
        bytes.extend(form.suffix);
        bytes.extend([form.length, form.broadcast_lane, form.displacement_scale, form.index_size]);
        bytes.extend(form.unused);
    }
    bytes
}

pub fn source(mnemonics: &[Mnemonic]) -> String {
    let (mut variants, mut plain, mut names) = (String::new(), String::new(), String::new());
    let (mut starts, mut form_count) = (vec![(0, 0)], 0);
    for Mnemonic { name, forms } in mnemonics {
        let variant = capitalised(name);
        if name.ends_with("cc") {
            variants += &format!("{variant}(Condition),\n");
        } else {
            variants += &format!("{variant},\n");
            plain += &format!("Self::{variant},\n");
        }
        names += name.trim_end_matches("cc");
        form_count += forms.len();
        starts.push((form_count, names.len()));
    }
    let (twins, start_count) = (twins(mnemonics), starts.len());
    format!(
        "/// An instruction's name in Intel's manuals.
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(u16)]
        pub enum Mnemonic {{ {variants} }}

        impl Mnemonic {{
            /// All that test no condition.
            pub const PLAIN: &[Self] = &[{plain}];

            /// The twin of this SSE instruction that has the VEX encoding.
            pub fn with_vex(self) -> Option<Self> {{
                Some(match self {{ {twins} _ => return None }})
            }}
        }}

        const NAMES: &str = {names:?};
        const FORM_COUNT: usize = {form_count};

        /// Where each mnemonic's forms start in `FORMS`, and its name in `NAMES`. One more entry ends the last.
        static STARTS: [(u16, u16); {start_count}] = {starts:?};"
    )
}

/// The arms that match each mnemonic with its namesake that starts with `v`.
fn twins(mnemonics: &[Mnemonic]) -> String {
    let has_vex = |mnemonic: &&Mnemonic| mnemonic.forms[0].flags.contains(Flags::VEX);
    let stems: HashSet<_> = mnemonics.iter().filter(has_vex).filter_map(|twin| twin.name.strip_prefix('v')).collect();
    let names = mnemonics.iter().map(|mnemonic| &*mnemonic.name).filter(|name| stems.contains(name));
    names.map(|name| format!("Self::{} => Self::V{name},\n", capitalised(name))).collect()
}

fn capitalised(name: &str) -> String {
    name[..1].to_ascii_uppercase() + &name[1..]
}
