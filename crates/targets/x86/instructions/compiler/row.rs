//! Turns a row without alternatives into its forms.

use crate::form::{Flags, Form, Role, shape};
use crate::operands::{Operand, Widths};

/// One of the ways in which a row is encoded.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scheme {
    Plain,
    Mmx,
    Sse,
    /// With a vector length.
    Vex(u8),
    Evex(u8),
}

struct Row<'t> {
    operands: Vec<&'t str>,
    /// What all of the row's forms have in common.
    template: Form,
    has_digit: bool,
    is_in_opcode: bool,
    schemes: Vec<Scheme>,
    /// AT&T's letters for the operand sizes.
    sizes: &'t str,
    has_size_suffix: bool,
    /// A letter for the field of each register or memory operand, if they are not the usual ones.
    fields: Option<&'t str>,
    evex_flags: Flags,
    is_explicit: bool,
}

/// The forms, each with the name of its mnemonic.
pub fn forms(text: &str) -> Result<Vec<(String, Form)>, String> {
    let words: Vec<_> = text.split_whitespace().collect();
    let [name, operands, encoding, ref attributes @ ..] = words[..] else {
        return Err("a row needs a name, operands and an encoding".to_owned());
    };
    let mut row = Row::new(operands, encoding).ok_or(format!("the encoding `{encoding}` is malformed"))?;
    for attribute in attributes {
        row.add(attribute).ok_or(format!("the attribute `{attribute}` is unknown"))?;
    }
    if row.schemes.is_empty() {
        row.schemes.push(Scheme::Plain);
    }
    // The larger sizes are the more frequent.
    let mut sizes: Vec<_> = row.sizes.bytes().rev().map(Some).collect();
    if sizes.is_empty() {
        sizes.push(None);
    }
    let mut forms = Vec::new();
    for &scheme in &row.schemes {
        let name = if matches!(scheme, Scheme::Mmx | Scheme::Sse) { &name[1..] } else { name };
        for &size in &sizes {
            forms.push((name.to_owned(), row.form(scheme, size)?));
        }
    }
    Ok(forms)
}

impl<'t> Row<'t> {
    fn new(operands: &'t str, encoding: &str) -> Option<Self> {
        let (bytes, digit) = match encoding.split_once('/') {
            Some((bytes, digit)) => (bytes, Some(digit.parse::<u8>().ok()?)),
            None => (encoding.trim_end_matches("+r"), None),
        };
        let mut template = template(bytes)?;
        template.modrm |= digit.unwrap_or(0) << 3;
        Some(Self {
            operands: operands.split(',').filter(|&operand| operand != "-").collect(),
            template,
            has_digit: digit.is_some(),
            is_in_opcode: encoding.ends_with("+r"),
            schemes: Vec::new(),
            sizes: "",
            has_size_suffix: true,
            fields: None,
            evex_flags: Flags::EVEX | Flags::MASKABLE,
            is_explicit: false,
        })
    }

    fn add(&mut self, attribute: &'t str) -> Option<()> {
        use Scheme::*;
        match attribute {
            "mmx" => self.schemes.push(Mmx),
            "sse" => self.schemes.push(Sse),
            "vex" => self.schemes.extend([0, 1].map(Vex)),
            "vex128" => self.schemes.push(Vex(0)),
            "vex256" => self.schemes.push(Vex(1)),
            "evex" => self.schemes.extend([0, 1, 2].map(Evex)),
            "evex128" => self.schemes.push(Evex(0)),
            "evex256" => self.schemes.push(Evex(1)),
            "evex512" => self.schemes.push(Evex(2)),
            "w" => self.template.flags |= Flags::W,
            "lock" => self.template.flags |= Flags::LOCKABLE,
            "wait" => self.template.flags |= Flags::WAIT,
            "relaxable" => self.template.flags |= Flags::RELAXABLE,
            "distinct" => self.template.flags |= Flags::DISTINCT,
            "sib" => self.template.flags |= Flags::SIB,
            "bare" => self.has_size_suffix = false,
            "explicit" => self.is_explicit = true,
            "ew" => self.evex_flags |= Flags::W,
            "er" => self.evex_flags |= Flags::ROUNDS,
            "sae" => self.evex_flags |= Flags::SAE,
            "unmasked" => self.evex_flags -= Flags::MASKABLE,
            "b16" => self.template.broadcast_lane = 2,
            "b32" => self.template.broadcast_lane = 4,
            "b64" => (self.template.broadcast_lane, self.evex_flags) = (8, self.evex_flags | Flags::W),
            _ if attribute.starts_with(':') => self.sizes = &attribute[1..],
            _ => match attribute.split_once('=')? {
                ("", fields) => self.fields = Some(fields),
                ("att", suffix) => self.template.suffix.get_mut(..suffix.len())?.copy_from_slice(suffix.as_bytes()),
                ("disp", scale) => self.template.displacement_scale = scale.parse().ok()?,
                _ => return None,
            },
        }
        Some(())
    }

    fn form(&self, scheme: Scheme, size: Option<u8>) -> Result<Form, String> {
        let mut form = self.in_scheme(scheme);
        let widths = Widths {
            general: size.map_or(8, |letter| self.apply_size(&mut form, letter)),
            vector: if scheme == Scheme::Mmx { 8 } else { 16 << form.length },
            has_32_registers: form.flags.contains(Flags::EVEX),
        };
        let mut operands: Vec<_> =
            self.operands.iter().map(|text| Operand::parse(text, widths)).collect::<Result<_, _>>()?;
        self.place(&mut operands);
        if matches!(scheme, Scheme::Mmx | Scheme::Sse) {
            operands.retain(|operand| operand.role != Some(Role::Vvvv));
        }
        for (index, operand) in operands.iter().enumerate() {
            form.accepts[index] = operand.shapes;
            form.roles[index] = operand.role.ok_or("an operand has no field")?;
            form.trailing_sizes[index] = operand.trailing_size;
            form.index_size |= operand.index_size;
            if form.displacement_scale == 0 {
                form.displacement_scale = operand.memory_size().unwrap_or(0);
            }
        }
        if form.roles.contains(&Role::Rm) {
            form.flags |= Flags::MODRM;
        }
        Ok(form)
    }

    fn in_scheme(&self, scheme: Scheme) -> Form {
        let mut form = Form { broadcast_lane: 0, ..self.template };
        match scheme {
            Scheme::Plain | Scheme::Sse => {}
            Scheme::Mmx => form.prefix = 0,
            Scheme::Vex(length) => {
                form.flags |= Flags::VEX;
                form.flags.set(Flags::EXPLICIT, self.is_explicit);
                form.length = length;
            }
            Scheme::Evex(length) => {
                form.flags |= self.evex_flags;
                (form.length, form.broadcast_lane) = (length, self.template.broadcast_lane);
                // The rounding mode takes the bits of the length, so only the longest form has one.
                if self.schemes.contains(&Scheme::Evex(length + 1)) {
                    form.flags -= Flags::ROUNDS | Flags::SAE;
                }
            }
        }
        form
    }

    /// Returns the bytes of the size called `letter`.
    fn apply_size(&self, form: &mut Form, letter: u8) -> u8 {
        let (bytes, flags) = match letter {
            b'b' => (1, Flags::empty()),
            b'w' => (2, Flags::WORD),
            b'l' => (4, Flags::empty()),
            _ => (8, Flags::W),
        };
        form.flags |= flags;
        if bytes == 1 {
            form.opcode &= !1;
        }
        if bytes < 4 {
            form.flags -= Flags::RELAXABLE;
        }
        if self.has_size_suffix {
            form.suffix[usize::from(form.suffix[0] != 0)] = letter;
        }
        bytes
    }

    /// Gives each register and memory operand its field.
    fn place(&self, operands: &mut [Operand]) {
        let mut open: Vec<_> = operands.iter_mut().filter(|operand| operand.role.is_none()).collect();
        let roles = match self.fields {
            _ if self.is_in_opcode => vec![Role::InOpcode],
            Some(fields) => fields.chars().map(field).collect(),
            None => {
                let memory = open.iter().position(|operand| operand.shapes & shape::MEMORY != 0);
                let mut roles = [Role::Reg, Role::Vvvv, Role::InImmediate][self.has_digit.into()..].to_vec();
                roles.insert(memory.unwrap_or(open.len().saturating_sub(1)), Role::Rm);
                roles
            }
        };
        open.iter_mut().zip(roles).for_each(|(operand, role)| operand.role = Some(role));
    }
}

fn field(letter: char) -> Role {
    match letter {
        'r' => Role::Reg,
        'v' => Role::Vvvv,
        _ => Role::Rm,
    }
}

/// A form without operands, from any prefix, any map, the opcode and any fixed ModRM byte.
fn template(bytes: &str) -> Option<Form> {
    let byte = |text: &str| u8::from_str_radix(text, 16).ok();
    let parts: Vec<_> = bytes.split('.').collect();
    let (prefix, parts) = match parts[..] {
        [prefix @ ("66" | "67" | "f2" | "f3"), ref rest @ ..] if !rest.is_empty() => (byte(prefix)?, rest),
        _ => (0, &parts[..]),
    };
    let (map, parts) = match *parts {
        ["0f", ref rest @ ..] => (1, rest),
        ["0f38", ref rest @ ..] => (2, rest),
        ["0f3a", ref rest @ ..] => (3, rest),
        [map, ref rest @ ..] if map.starts_with("map") => (map["map".len()..].parse().ok()?, rest),
        _ => (0, parts),
    };
    let (opcode, modrm, flags) = match *parts {
        [opcode] => (byte(opcode)?, 0, Flags::empty()),
        [opcode, modrm] => (byte(opcode)?, byte(modrm)?, Flags::MODRM),
        _ => return None,
    };
    Some(Form {
        accepts: [shape::ABSENT; _],
        flags,
        roles: [Role::Implied; _],
        trailing_sizes: [0; _],
        prefix,
        map,
        opcode,
        modrm,
        suffix: [0; _],
        length: 0,
        broadcast_lane: 0,
        displacement_scale: 0,
        index_size: 0,
        unused: [0; _],
    })
}
