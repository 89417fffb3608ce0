//! The directives for data, alignment and symbols.

use super::{Parser, Syntax, unsupported};
use crate::contents::SymbolProperty;
use crate::{Binding, Error, Field, MAX_FILLED_SIZE, Modifier, Section, Symbol, SymbolKind, Visibility};

impl<I: Syntax> Parser<'_, '_, I> {
    /// Reads the rest of the statement that starts with `name`.
    pub(super) fn directive(&mut self, name: &str) -> Result<(), Error> {
        match name {
            ".byte" => self.data(1),
            ".short" | ".hword" | ".2byte" => self.data(2),
            ".long" | ".int" | ".4byte" => self.data(4),
            ".quad" | ".8byte" => self.data(8),
            ".octa" => self.each(Self::sixteen_bytes),
            ".float" | ".single" => self.floats(4, |text| Some(text.parse::<f32>().ok()?.to_bits().into())),
            ".double" => self.floats(8, |text| Some(text.parse::<f64>().ok()?.to_bits())),
            ".ascii" => self.strings(None),
            ".asciz" | ".string" => self.strings(Some(0)),
            ".uleb128" => self.each(Self::unsigned_leb128),
            ".sleb128" => self.each(|parser| parser.constant().map(|value| parser.unit.sleb128(value))),
            ".zero" | ".skip" | ".space" => self.fill(false),
            ".fill" => self.fill(true),
            ".p2align" => self.alignment(true),
            ".balign" => self.alignment(false),

            ".globl" | ".global" => self.set_property_of_each(SymbolProperty::Binding(Binding::Global)),
            ".weak" => self.set_property_of_each(SymbolProperty::Binding(Binding::Weak)),
            ".local" => self.each(Self::local),
            ".hidden" => self.set_property_of_each(SymbolProperty::Visibility(Visibility::Hidden)),
            ".internal" => self.set_property_of_each(SymbolProperty::Visibility(Visibility::Internal)),
            ".protected" => self.set_property_of_each(SymbolProperty::Visibility(Visibility::Protected)),
            ".extern" => self.each(|parser| parser.symbol().map(drop)),
            ".type" => self.symbol_type(),
            ".size" => self.symbol_size(),
            ".comm" => self.zeroed_block(true),
            ".lcomm" => self.zeroed_block(false),
            ".symver" => self.symbol_version(),
            ".set" | ".equ" | ".equiv" => {
                let name = self.cursor.name()?;
                self.cursor.expect(",")?;
                self.assign(&name)
            }

            ".text" | ".data" | ".bss" | ".rodata" | ".tdata" | ".tbss" | ".section" | ".pushsection"
            | ".popsection" | ".previous" | ".subsection" => self.section_directive(name),

            // These only name the source and the tool.
            ".file" | ".ident" if self.cursor.peek() == Some(b'"') => self.cursor.string().map(drop),
            ".error" => Err(Error::new(String::from_utf8_lossy(&self.cursor.string()?))),
            _ => I::statement(name, self),
        }
    }

    /// Reads a list of values of `size` bytes each.
    pub fn data(&mut self, size: u8) -> Result<(), Error> {
        self.each(|parser| {
            let value = parser.expression()?;
            match value.constant() {
                Some(value) => parser.unit.integer(size, fitted(value, size)?),
                None => parser.unit.address(size, value),
            }
            Ok(())
        })
    }

    fn sixteen_bytes(&mut self) -> Result<(), Error> {
        let text = String::from_utf8_lossy(self.cursor.take_while(|byte| byte.is_ascii_alphanumeric()));
        let value = match text.strip_prefix("0x") {
            Some(digits) => u128::from_str_radix(digits, 16).ok(),
            None => text.parse().ok().filter(|&value| value == 0 || !text.starts_with('0')),
        };
        self.unit.bytes(&value.ok_or_else(|| Error::new("expected a decimal or hexadecimal number"))?.to_le_bytes());
        Ok(())
    }

    fn floats(&mut self, size: u8, bits_of: fn(&str) -> Option<u64>) -> Result<(), Error> {
        self.each(|parser| {
            let text = parser.cursor.take_while(|byte| byte != b',').trim_ascii_end();
            let bits = str::from_utf8(text).ok().and_then(bits_of).ok_or_else(|| unsupported("number", text))?;
            parser.unit.integer(size, bits);
            Ok(())
        })
    }

    fn strings(&mut self, terminator: Option<u8>) -> Result<(), Error> {
        self.each(|parser| {
            let mut bytes = parser.cursor.string()?;
            while parser.cursor.peek() == Some(b'"') {
                bytes.extend(parser.cursor.string()?);
            }
            bytes.extend(terminator);
            parser.unit.bytes(&bytes);
            Ok(())
        })
    }

    fn unsigned_leb128(&mut self) -> Result<(), Error> {
        let value = self.expression()?;
        match (value.reference, value.base, value.addend) {
            (None, None, value) => self.unit.uleb128(value as u64),
            (Some(end), Some(start), 0) if end.modifier == Modifier::None => {
                self.unit.uleb128_distance(start, end.target)
            }
            _ => return Err(Error::new("expected a constant, or the distance between two labels")),
        }
        Ok(())
    }

    /// Reads a constant after a comma, unless the comma or the constant is left out.
    fn option<T: TryFrom<i64>>(&mut self) -> Result<Option<T>, Error> {
        let is_given = self.cursor.eat(",") && !matches!(self.cursor.peek(), None | Some(b','));
        is_given.then(|| self.constant()).transpose()
    }

    fn fill(&mut self, has_size: bool) -> Result<(), Error> {
        let count: u64 = self.constant()?;
        let size = if has_size { self.option::<u8>()?.unwrap_or(1).min(8) } else { 1 };
        // Only the low four bytes of a longer item come from the value.
        let value = self.option::<i64>()?.unwrap_or(0) as u32;
        let total = count.saturating_mul(size.into());
        if value == 0 || total == 0 {
            self.unit.zeros(total);
        } else if total > MAX_FILLED_SIZE {
            self.unit.fail_as_too_large();
        } else {
            self.unit.bytes(&u64::from(value).to_le_bytes()[..size.into()].repeat(count as usize));
        }
        Ok(())
    }

    /// Reads an alignment, or its logarithm, and then any fill and most bytes to skip.
    pub fn alignment(&mut self, is_logarithm: bool) -> Result<(), Error> {
        let alignment = match self.constant::<u32>()? {
            log2 if is_logarithm => 1 << log2.min(63),
            bytes => bytes.max(1).into(),
        };
        let fill = self.option()?.map(|fill| fitted(fill, 1)).transpose()?;
        let max_skip = self.option()?.filter(|&most| most != 0);
        self.unit.align_with(alignment, fill.map(|fill| fill as u8), max_skip);
        Ok(())
    }

    fn set_property_of_each(&mut self, property: SymbolProperty) -> Result<(), Error> {
        self.each(|parser| parser.symbol().map(|symbol| parser.unit.set_property(symbol, property)))
    }

    fn local(&mut self) -> Result<(), Error> {
        let symbol = self.symbol()?;
        self.unit.set_property(symbol, SymbolProperty::Binding(Binding::Local));
        self.text_state.local.insert(symbol);
        Ok(())
    }

    fn symbol_and_comma(&mut self) -> Result<Symbol, Error> {
        let symbol = self.symbol()?;
        self.cursor.expect(",")?;
        Ok(symbol)
    }

    fn symbol_type(&mut self) -> Result<(), Error> {
        let symbol = self.symbol()?;
        self.cursor.eat(",");
        let _ = self.cursor.eat("@") || self.cursor.eat("%");
        let kind = match &*self.cursor.name()? {
            b"function" | b"STT_FUNC" => SymbolKind::Function,
            b"object" | b"STT_OBJECT" => SymbolKind::Object,
            b"tls_object" | b"STT_TLS" => SymbolKind::ThreadLocal,
            b"gnu_indirect_function" | b"STT_GNU_IFUNC" => SymbolKind::IndirectFunction,
            b"notype" | b"STT_NOTYPE" => SymbolKind::Unknown,
            other => return Err(unsupported("symbol type", other)),
        };
        self.unit.set_property(symbol, SymbolProperty::Kind(kind));
        Ok(())
    }

    fn symbol_size(&mut self) -> Result<(), Error> {
        let (symbol, size) = (self.symbol_and_comma()?, self.expression()?);
        self.unit.set_size(symbol, size);
        Ok(())
    }

    fn symbol_version(&mut self) -> Result<(), Error> {
        let symbol = self.symbol_and_comma()?;
        let name = self.cursor.take_while(|byte| byte == b'@' || byte == b'-' || super::cursor::is_word_byte(byte));
        if !name.contains(&b'@') {
            return Err(Error::new("expected a name of the form `name@version`"));
        }
        self.unit.version(symbol, self.unit.symbols().intern(name));
        Ok(())
    }

    /// `.comm` and `.lcomm`. After `.local`, the first means the second.
    fn zeroed_block(&mut self, is_common: bool) -> Result<(), Error> {
        let (symbol, size) = (self.symbol_and_comma()?, self.constant::<u64>()?);
        let alignment = self.option::<u64>()?.unwrap_or(size.next_power_of_two().min(16)).max(1);
        if is_common && !self.text_state.local.contains(&symbol) {
            self.unit.common(symbol, size, alignment);
            return Ok(());
        }
        let section = self.unit.current;
        self.unit.section(&Section::BSS);
        self.unit.align(alignment);
        self.unit.set_property(symbol, SymbolProperty::Kind(SymbolKind::Object));
        self.unit.define(symbol);
        self.unit.zeros(size);
        self.unit.end(symbol);
        self.unit.switch_to(section);
        Ok(())
    }

    /// Reads the value of `name`. Unless it is a public name for an address, later lines may give it another.
    pub(super) fn assign(&mut self, name: &[u8]) -> Result<(), Error> {
        if name == b"." {
            return Err(Error::unsupported("moving `.` is not supported; use `.skip` or `.balign`"));
        }
        let (symbol, value) = (self.unit.symbols().intern(name), self.expression()?);
        if value.reference.is_some() && value.base.is_none() && !self.unit.symbols().is_private(symbol) {
            self.unit.scope().definitions.values.remove(&symbol);
            self.unit.scope().defined.insert(symbol);
            self.unit.alias(symbol, value);
            return Ok(());
        }
        if !self.unit.has_value(symbol) {
            self.text_state.assigned.push(symbol);
        }
        self.unit.scope().definitions.values.insert(symbol, value);
        Ok(())
    }
}

/// `value`, if it fits in `size` bytes as a signed or an unsigned number.
fn fitted(value: i64, size: u8) -> Result<u64, Error> {
    if !Field::data(size, false).range().contains(&value) {
        return Err(Error::new(format!("the value {value} does not fit in {} bits", 8 * size)));
    }
    Ok(value as u64)
}
