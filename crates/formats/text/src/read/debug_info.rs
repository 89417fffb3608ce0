//! The specialised nodes of debug information, read by their schema.

use bezoar_ir::dwarf::{self, Names};
use bezoar_ir::{DebugBuilder, DebugKind, Error, Field, FieldSchema, FieldType, FieldValue, Int, Metadata, Result};
use memchr::memchr;
use smallvec::SmallVec;

use super::parser::Parser;

const LOCAL_TO_UNIT: u64 = dwarf::SUBPROGRAM_FLAGS.value(b"DISPFlagLocalToUnit").unwrap();
const DEFINITION: u64 = dwarf::SUBPROGRAM_FLAGS.value(b"DISPFlagDefinition").unwrap();
const OPTIMIZED: u64 = dwarf::SUBPROGRAM_FLAGS.value(b"DISPFlagOptimized").unwrap();
const SIGNED_CONSTANT: u64 = dwarf::OPERATIONS.value(b"DW_OP_consts").unwrap();

impl Parser<'_> {
    /// `(name: value, ...)`
    pub fn fields(&mut self, kind: DebugKind, node: &mut DebugBuilder<'_>) -> Result<()> {
        let (start, fields) = (self.at, kind.fields());
        let (mut seen, mut next) = (0u32, 0);
        let mut separate_flags = DEFINITION;
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let (at, word) = (parser.at, parser.peek_word());
            parser.pass(word);
            // Fields nearly always come in the schema's order.
            let is_named = |schema: &FieldSchema| schema.field.keyword().as_bytes() == word;
            let found = fields[next..].iter().position(is_named).map(|skipped| next + skipped);
            let Some(index) = found.or_else(|| fields.iter().position(is_named)) else {
                return parser.older_field(kind, at, word, node, &mut separate_flags);
            };
            if seen >> index & 1 != 0 {
                return Err(parser.error(at, format_args!("`{}` is given twice", fields[index].field)));
            }
            (seen, next) = (seen | 1 << index, index + 1);
            parser.expect(b':')?;
            node.set_at(index, parser.field_value(&fields[index])?);
            Ok(())
        })?;
        if let Some(missing) = fields.get((kind.required_fields() & !seen).trailing_zeros() as usize) {
            return Err(self.error(start, format_args!("`!{kind}` needs the field `{}`", missing.field)));
        }
        if kind.index_of(Field::SubprogramFlags).is_some_and(|index| seen >> index & 1 == 0) {
            node.set(Field::SubprogramFlags, separate_flags);
        }
        Ok(())
    }

    /// A field that `!DISubprogram` once had. Most have become bits of `spFlags`.
    #[cold]
    fn older_field(
        &mut self,
        kind: DebugKind,
        at: usize,
        word: &[u8],
        node: &mut DebugBuilder<'_>,
        flags: &mut u64,
    ) -> Result<()> {
        if kind != DebugKind::Subprogram || !self.eat(b':') {
            return Err(self.unknown_field(kind, at));
        }
        let bit = match word {
            b"isLocal" => LOCAL_TO_UNIT,
            b"isDefinition" => DEFINITION,
            b"isOptimized" => OPTIMIZED,
            b"virtuality" => return self.named_number(&dwarf::VIRTUALITIES, 2).map(|bits| *flags |= bits),
            b"variables" => return self.metadata_or_null().map(|list| _ = node.set(Field::RetainedNodes, list)),
            _ => return Err(self.unknown_field(kind, at)),
        };
        *flags = if self.boolean()? != 0 { *flags | bit } else { *flags & !bit };
        Ok(())
    }

    fn unknown_field(&mut self, kind: DebugKind, at: usize) -> Error {
        self.at = at;
        self.expected(&format!("a field of `!{kind}`"))
    }

    #[inline(always)]
    fn field_value(&mut self, schema: &FieldSchema) -> Result<FieldValue> {
        match schema.ty {
            FieldType::Unsigned(limit) => self.unsigned_up_to(limit).map(FieldValue::Number),
            FieldType::Metadata if schema.non_null => self.metadata().map(FieldValue::Metadata),
            FieldType::Metadata => self.metadata_or_null().map(FieldValue::from),
            other => self.rarer_field_value(other),
        }
    }

    fn rarer_field_value(&mut self, ty: FieldType) -> Result<FieldValue> {
        let table = &self.context.metadata;
        Ok(match ty {
            FieldType::String | FieldType::OptionalString => table.string(&self.string()?).into(),
            FieldType::Boolean => self.boolean()?.into(),
            FieldType::Named(names, limit) => self.named_number(names, limit)?.into(),
            FieldType::Flags(names) => {
                let mut bits = self.named_number(names, u32::MAX.into())?;
                while self.eat(b'|') {
                    bits |= self.named_number(names, u32::MAX.into())?;
                }
                bits.into()
            }
            FieldType::Signed(32) => (self.signed::<i32>()? as u64).into(),
            FieldType::Signed(_) => (self.signed::<i64>()? as u64).into(),
            FieldType::Size if self.is_at_number() => self.unsigned::<u64>()?.into(),
            FieldType::Bound if self.is_at_number() => (self.signed::<i64>()? as u64).into(),
            FieldType::ExpressionBound if self.is_at_number() => {
                table.expression(&[SIGNED_CONSTANT, self.signed::<i64>()? as u64]).into()
            }
            FieldType::Integer => {
                let value = self.big_integer()?;
                let width = if i64::try_from(&value).is_ok() { 64 } else { (value.bits() + 1).next_multiple_of(64) };
                table.constant(self.context.big_int(Int::from_big(width as u32, value))).into()
            }
            FieldType::Operands => {
                let operands = self.tuple_operands()?;
                (!operands.is_empty()).then(|| table.tuple(&operands)).into()
            }
            _ => self.metadata_or_null()?.into(),
        })
    }

    fn boolean(&mut self) -> Result<u64> {
        self.expect_keyword("`true` or `false`", |word| match word {
            b"true" => Some(1),
            b"false" => Some(0),
            _ => None,
        })
    }

    fn named_number(&mut self, names: &Names, limit: u64) -> Result<u64> {
        if self.is_at_number() {
            return self.unsigned_up_to(limit);
        }
        let example = || format!("a known name such as `{}{}`", names.prefix, names.entries[1].1);
        self.keyword(|word| names.value(word)).ok_or_else(|| self.expected(&example()))
    }

    /// The operations of a `!DIExpression`, in their parentheses.
    pub fn expression_elements(&mut self) -> Result<SmallVec<[u64; 8]>> {
        let mut elements = SmallVec::new();
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let names =
                if parser.starts_with(dwarf::ENCODINGS.prefix) { &dwarf::ENCODINGS } else { &dwarf::OPERATIONS };
            parser.named_number(names, u64::MAX).map(|element| elements.push(element))
        })?;
        Ok(elements)
    }

    /// A `!DIExpression(...)` in place. A few of them recur throughout a module.
    pub fn shared_expression(&mut self) -> Result<Metadata> {
        self.at += "!DIExpression".len();
        let rest = &self.source[self.at..];
        let text = memchr(b')', rest).map_or(rest, |end| &rest[..=end]);
        if let Some(&known) = self.memo.expressions.get(text) {
            self.pass(text);
            return Ok(known);
        }
        let expression = self.context.metadata.expression(&self.expression_elements()?);
        // The parenthesis may have been in a comment.
        if !text.contains(&b';') && !text.contains(&b'/') {
            self.memo.expressions.insert(text, expression);
        }
        Ok(expression)
    }
}
