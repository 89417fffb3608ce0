//! Blocks of constants. One that is made of others may come before them, so it is built once the block is read.

use bezoar_ir::limits::MAX_NESTING;
use bezoar_ir::{
    Constant, ConstantKind, Error, Expression, Flags, FloatKind, Global, InlineAssembly, Op, Result, Type, TypeKind,
};
use bezoar_semantics::fold;
use smallvec::SmallVec;

use super::reader::{Reader, mismatch, wrong_type};
use super::record::{self, Record, Records, unknown};
use super::stream::Span;
use crate::codes::{self, constant};

#[derive(Clone, Copy)]
enum Progress {
    /// Holds how deep the constant nests.
    Built(usize),
    /// Holds the index of the record.
    Waiting(usize),
}

/// The constants of one block that are made of others.
struct Compounds<'a> {
    records: &'a Records,
    /// For each constant of the block.
    progress: Vec<Progress>,
    /// The number of the block's first constant, and its index among the reader's own values.
    first: (u64, usize),
    /// How many constants wait for the one being built.
    around: usize,
    /// How deep the operands of the one being built nest.
    deepest: usize,
}

impl Reader<'_> {
    pub fn constants(&mut self, span: &Span) -> Result<()> {
        let first = (self.values.count().into(), self.values.own.len());
        let (mut ty, mut records, mut progress) = (Type::I32, Records::default(), Vec::new());
        self.stream.records(span, |mut record| {
            if record.code == constant::SET_TYPE {
                ty = self.value_type(&mut record)?;
                return Ok(());
            }
            let simple = self.simple_constant(ty, record)?;
            progress.push(simple.map_or_else(|| Progress::Waiting(records.push(record)), |_| Progress::Built(0)));
            self.values.own.push((simple.unwrap_or(Constant::NULL).into(), ty));
            Ok(())
        })?;
        let mut compounds = Compounds { records: &records, progress, first, around: 0, deepest: 0 };
        (0..compounds.progress.len()).try_for_each(|index| self.build(&mut compounds, index).map(drop))
    }

    /// `None` for a constant that is made of others.
    #[inline]
    fn simple_constant(&self, ty: Type, mut record: Record<'_>) -> Result<Option<Constant>> {
        let (context, lane) = (self.context, self.context.lane_type(ty));
        let constant = match (record.code, lane.int_width(), lane.float_kind()) {
            (constant::ZERO, ..) => context.zero(ty),
            (constant::UNDEF, ..) => context.undef(ty),
            (constant::POISON, ..) => context.poison(ty),
            (constant::INTEGER, Some(_), _) => context.int(ty, record::signed(record.next()?)),
            (constant::WIDE_INTEGER, Some(width), _) => {
                context.splat(ty, context.big_int(record::wide_integer(width, record.fields)))
            }
            (constant::FLOAT, _, Some(kind)) => {
                let (first, second) = (u128::from(record.next()?), u128::from(record.or_zero()));
                let bits =
                    if kind == FloatKind::X86Fp80 { first << 16 | second & 0xffff } else { second << 64 | first };
                context.splat(ty, context.float(lane, bits & (u128::MAX >> (128 - kind.width()))))
            }
            (constant::STRING | constant::TERMINATED_STRING, ..) => {
                let mut bytes = record::bytes(record.fields);
                if record.code == constant::TERMINATED_STRING {
                    bytes.push(0);
                }
                self.of_type(context.bytes(&bytes), ty)?
            }
            (constant::DATA, ..) => self.data(ty, record.fields)?,
            (constant::INLINE_ASSEMBLY | constant::OLD_INLINE_ASSEMBLY, ..) => self.inline_assembly(record, ty)?,
            (constant::INTEGER | constant::WIDE_INTEGER | constant::FLOAT, ..) => {
                return Err(wrong_type(context, "this number", ty));
            }
            _ => return Ok(None),
        };
        Ok(Some(constant))
    }

    fn of_type(&self, constant: Constant, wanted: Type) -> Result<Constant> {
        let found = self.context.constant_type(constant);
        if found == wanted { Ok(constant) } else { Err(mismatch(self.context, found, wanted)) }
    }

    /// An array or vector of plain numbers.
    fn data(&self, ty: Type, fields: &[u64]) -> Result<Constant> {
        let context = self.context;
        let element = context.element_type(ty, 0).unwrap_or(Type::VOID);
        let elements: Vec<_> = match element.float_kind().map(FloatKind::width) {
            Some(width @ ..=64) => {
                fields.iter().map(|&bits| context.float(element, (bits & (u64::MAX >> (64 - width))).into())).collect()
            }
            _ if element.is_int() => fields.iter().map(|&bits| context.int(element, bits as i64)).collect(),
            _ => return Err(wrong_type(context, "a list of numbers", ty)),
        };
        self.aggregate(ty, &elements)
    }

    fn aggregate(&self, ty: Type, elements: &[Constant]) -> Result<Constant> {
        let context = self.context;
        let has_elements = match context.type_kind(ty) {
            TypeKind::Vector(vector) => !vector.scalable,
            kind => matches!(kind, TypeKind::Array { .. } | TypeKind::Struct(_)),
        };
        let fits = |(index, &element)| context.element_type(ty, index) == Some(context.constant_type(element));
        if !has_elements || context.element_count(ty) != elements.len() as u64 || !(0..).zip(elements).all(fits) {
            return Err(wrong_type(context, "a constant with these elements", ty));
        }
        Ok(context.aggregate(ty, elements))
    }

    fn inline_assembly(&self, mut record: Record<'_>, ty: Type) -> Result<Constant> {
        if record.code == constant::INLINE_ASSEMBLY {
            self.tables.function_type(self.context, &mut record)?;
        }
        let bits = record.next()?;
        let [side_effects, align_stack, intel_dialect, may_unwind] = [0, 1, 2, 3].map(|bit| bits >> bit & 1 != 0);
        let [template, constraints] = [record.counted()?, record.counted()?].map(|text| record::bytes(text).into());
        let assembly = InlineAssembly { template, constraints, side_effects, align_stack, intel_dialect, may_unwind };
        self.of_type(self.context.constant(Type::PTR, ConstantKind::InlineAssembly(&assembly)), ty)
    }

    /// Builds a constant of the block if it still waits. Returns how deep it nests.
    fn build(&mut self, compounds: &mut Compounds<'_>, index: usize) -> Result<usize> {
        let record = match compounds.progress[index] {
            Progress::Built(depth) => return Ok(depth),
            Progress::Waiting(record) => compounds.records.get(record),
        };
        let too_deep = || {
            Error::unsupported(format!("a constant is nested deeper than {MAX_NESTING} levels")).or_at(record.position)
        };
        if compounds.around >= MAX_NESTING {
            return Err(too_deep());
        }
        let own_index = compounds.first.1 + index;
        let outer_deepest = std::mem::take(&mut compounds.deepest);
        let ty = self.values.own[own_index].1;
        compounds.around += 1;
        let built = self.compound(compounds, ty, record).and_then(|constant| self.of_type(constant, ty));
        compounds.around -= 1;
        self.values.own[own_index].0 = built.map_err(|error| error.or_at(record.position))?.into();
        let depth = 1 + std::mem::replace(&mut compounds.deepest, outer_deepest);
        compounds.progress[index] = Progress::Built(depth);
        if depth <= MAX_NESTING { Ok(depth) } else { Err(too_deep()) }
    }

    /// The constant with this number, as an operand of another.
    fn part(&mut self, compounds: &mut Compounds<'_>, number: u64) -> Result<Constant> {
        if let Some(index) =
            number.checked_sub(compounds.first.0).filter(|&index| index < compounds.progress.len() as u64)
        {
            compounds.deepest = self.build(compounds, index as usize)?.max(compounds.deepest);
        }
        self.constant(number)
    }

    pub fn constant(&self, number: u64) -> Result<Constant> {
        self.values.get(number).and_then(|(value, _)| value.as_constant()).ok_or_else(|| unknown("constant", number))
    }

    fn parts(&mut self, compounds: &mut Compounds<'_>, numbers: &[u64]) -> Result<Vec<Constant>> {
        numbers.iter().map(|&number| self.part(compounds, number)).collect()
    }

    /// A type, which says nothing new, and a global.
    fn typed_global(&mut self, compounds: &mut Compounds<'_>, record: &mut Record<'_>) -> Result<Global> {
        let number = record.take(2)?[1];
        self.part(compounds, number)?.as_global().ok_or_else(|| unknown("global", number))
    }

    fn compound(&mut self, compounds: &mut Compounds<'_>, ty: Type, mut record: Record<'_>) -> Result<Constant> {
        let kind = match record.code {
            constant::AGGREGATE => {
                let elements = self.parts(compounds, record.fields)?;
                return self.aggregate(ty, &elements);
            }
            constant::BLOCK_ADDRESS => {
                let (function, number) = (self.typed_global(compounds, &mut record)?, record.next()?);
                let label = bezoar_upgrade::numbered_label(self.context, number);
                self.findings.block_addresses.push((function, number, label, record.position));
                ConstantKind::BlockAddress { function, label }
            }
            constant::DSO_LOCAL_EQUIVALENT => {
                ConstantKind::DsoLocalEquivalent(self.typed_global(compounds, &mut record)?)
            }
            constant::NO_CFI => ConstantKind::NoCfi(self.typed_global(compounds, &mut record)?),
            constant::SIGNED_POINTER | constant::OLD_SIGNED_POINTER => {
                let parts = self.parts(compounds, record.fields)?;
                return bezoar_upgrade::checked_signed_pointer(self.context, &parts).map_err(Error::unplaced);
            }
            _ => return self.expression(compounds, ty, record),
        };
        if ty.is_pointer() {
            Ok(self.context.constant(ty, kind))
        } else {
            Err(wrong_type(self.context, "an address", ty))
        }
    }

    fn expression(&mut self, compounds: &mut Compounds<'_>, ty: Type, mut record: Record<'_>) -> Result<Constant> {
        let mut expression =
            Expression { op: Op::FNeg, flags: Flags::empty(), operands: Box::default(), in_range: None };
        // Types among the operands say nothing new.
        let numbers: SmallVec<[u64; 4]>;
        (expression.op, numbers) = match (record.code, record.fields) {
            (constant::UNARY, &[0, operand]) => (Op::FNeg, [operand][..].into()),
            (constant::BINARY, &[_, left, right, ref flags @ ..]) => {
                let op = record.binary(self.context, ty)?;
                expression.flags = record::flags(op, flags.first().copied().unwrap_or(0));
                (op, [left, right][..].into())
            }
            (constant::CAST, &[_, _, operand]) => (Op::Cast(record.coded(&codes::CASTS)?), [operand][..].into()),
            (constant::COMPARE, &[_, left, right, _]) => {
                record.take(3)?;
                (record.comparison()?, [left, right][..].into())
            }
            (constant::SELECT, operands) => (Op::Select, operands.into()),
            (constant::EXTRACT_ELEMENT, &[_, vector, _, index]) => (Op::ExtractElement, [vector, index][..].into()),
            (constant::INSERT_ELEMENT, &[vector, lane, _, index]) => {
                (Op::InsertElement, [vector, lane, index][..].into())
            }
            (constant::SHUFFLE, operands) | (constant::RESIZING_SHUFFLE, [_, operands @ ..]) => {
                (Op::ShuffleVector, operands.into())
            }
            _ => {
                let op = self.element_pointer_head(&mut record, &mut expression)?;
                (op, record.fields.iter().skip(1).step_by(2).copied().collect())
            }
        };
        expression.operands = self.parts(compounds, &numbers)?.into();
        self.findings.has_removed_expressions |= !fold::is_expression(expression.op);
        let cast_type = matches!(expression.op, Op::Cast(_)).then_some(ty);
        bezoar_upgrade::checked_expression(self.context, expression, cast_type).map_err(Error::unplaced)
    }

    /// Reads a `getelementptr` up to its operands.
    fn element_pointer_head(&self, record: &mut Record<'_>, expression: &mut Expression) -> Result<Op> {
        let code = record.code;
        let flags: fn(&mut Record<'_>) -> u64 = match code {
            constant::OLD_ELEMENT_POINTER => |_| 0,
            constant::OLD_INBOUNDS_ELEMENT_POINTER => |_| 1,
            // The other bits mark an index with `inrange`, which allowed more than leaving it out does.
            constant::OLD_RANGED_ELEMENT_POINTER => |record| record.or_zero() & 1,
            constant::ELEMENT_POINTER | constant::RANGED_ELEMENT_POINTER => |record| record.or_zero(),
            _ => return Err(unknown("well-formed kind of constant", code)),
        };
        let op = Op::GetElementPtr { source: self.tables.ty(record)? };
        expression.flags = record::flags(op, flags(record));
        if code == constant::RANGED_ELEMENT_POINTER {
            let width = record::integer_width(record.next()?)?;
            expression.in_range = Some(record.offsets(width)?);
        }
        Ok(op)
    }
}
