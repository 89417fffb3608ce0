//! Branch relaxation: finds the sizes of a unit's branches, padding and variable-length distances.
//!
//! This is the usual iteration for span-dependent instructions (Szymanski, 1978): branches start short and only ever
//! grow, so the rounds end. Each round is linear. Ours stops after [`EXACT_ROUNDS`] and makes the branches that are
//! still in doubt long at once, so that a chain of them cannot make the whole quadratic.
//!
//! Padding whose size is an expression is worked out anew in each round. It may also shrink, so it need not settle.

use rustc_hash::FxHashMap;

use crate::contents::{Code, Contents, GapKind, LabelState, Position, SymbolProperty};
use crate::deferred::Shape;
use crate::formula::{Equation, Meaning, Origin, Value};
use crate::{Binding, Error, Expression, Modifier, Symbol, Target, leb128};

const EXACT_ROUNDS: usize = 12;
/// After this many rounds, no deferred gap may change any more.
const MAX_DEFERRED_ROUNDS: usize = 40;
/// Far past any section's limit, and far from overflow.
const CEILING: u64 = 1 << 60;

/// A position plus a constant.
#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub position: Position,
    pub addend: i64,
}

/// A gap whose size depends on the distance between two addresses of one piece.
pub(crate) struct Span {
    pub piece: u32,
    pub gap: u32,
    start: Address,
    end: Address,
}

impl Span {
    pub fn distance(&self, pieces: &[Code]) -> i64 {
        let piece = &pieces[self.start.position.piece as usize];
        let offset = |address: Address| {
            address.addend.wrapping_add(piece.offset(address.position.bytes, address.position.gaps) as i64)
        };
        offset(self.end).wrapping_sub(offset(self.start))
    }
}

/// Settles `unit`, whose pieces each have their start as the only shift. Returns the gaps whose value is known from
/// the unit alone, in order.
pub(crate) fn relax(unit: &mut Contents) -> Result<Vec<Span>, Error> {
    let spans = find_spans(unit)?;
    let symbols = if unit.deferred.is_empty() { FxHashMap::default() } else { definitions(unit) };
    for round in 0.. {
        if round == EXACT_ROUNDS {
            let unsettled = unit.pieces.iter_mut().filter(|piece| piece.settled.is_none());
            unsettled.for_each(|piece| measure(piece, largest_size));
            grow(&mut unit.pieces, &spans);
        }
        unit.pieces.iter_mut().for_each(|piece| measure(piece, size));
        let has_changed = !unit.deferred.is_empty() && resize_deferred(unit, &symbols)?;
        if has_changed && round >= MAX_DEFERRED_ROUNDS {
            return Err(Error::new("the size of some padding depends on itself"));
        }
        let has_grown = grow(&mut unit.pieces, &spans);
        if !has_changed && !has_grown {
            break;
        }
    }
    unit.deferred.iter().try_for_each(|deferred| deferred.shape.check(deferred.number))?;
    Ok(spans)
}

/// The property that defines each of the unit's own symbols.
fn definitions(unit: &Contents) -> FxHashMap<Symbol, SymbolProperty> {
    let defines = |entry: &&(_, _)| matches!(entry.1, SymbolProperty::Defined(_) | SymbolProperty::Alias(_));
    unit.properties.iter().filter(defines).copied().collect()
}

/// Measures all pieces once more, and gives each deferred gap the size that the places before it now call for. Says
/// whether any has changed.
fn resize_deferred(unit: &mut Contents, symbols: &FxHashMap<Symbol, SymbolProperty>) -> Result<bool, Error> {
    let mut has_changed = false;
    for piece in 0..unit.pieces.len() {
        for gap in 0..unit.pieces[piece].gaps.len() {
            let code = &unit.pieces[piece];
            let offset = code.offset(code.gaps[gap].bytes, gap as u32);
            if let GapKind::Deferred { index, size: old } = code.gaps[gap].kind {
                let here = Value { origin: Origin::Section(code.section), offset: offset as i64 };
                let size = deferred_size(unit, index as usize, here, symbols)?;
                // As a branch does, a number only grows.
                let is_number = matches!(unit.deferred[index as usize].shape, Shape::Leb128 { .. });
                let size = if is_number { size.max(old) } else { size };
                has_changed |= size != old;
                unit.pieces[piece].gaps[gap].kind = GapKind::Deferred { index, size };
            }
            let code = &mut unit.pieces[piece];
            code.shifts[gap + 1] = (code.shifts[gap] + size(&code.gaps[gap].kind, offset)).min(CEILING);
        }
    }
    Ok(has_changed)
}

fn deferred_size(
    unit: &mut Contents,
    index: usize,
    here: Value,
    symbols: &FxHashMap<Symbol, SymbolProperty>,
) -> Result<u64, Error> {
    let value = unit.evaluate_placed(unit.deferred[index].value, |symbol| match symbols.get(&symbol) {
        Some(&SymbolProperty::Defined(position)) => Ok(Meaning::Value(unit.address(position))),
        Some(&SymbolProperty::Alias(value)) => Ok(Meaning::Alias(value)),
        _ => Err(Error::unsupported("a size or a LEB128 number can use only the labels of its own function or text")),
    })?;
    let deferred = &mut unit.deferred[index];
    deferred.number = deferred.shape.number(value, here)?;
    Ok(deferred.shape.size(deferred.number).min(CEILING))
}

fn find_spans(unit: &mut Contents) -> Result<Vec<Span>, Error> {
    let Contents { pieces, labels, equations, properties, .. } = unit;
    let mut targets = LocalTargets { labels, equations, properties, symbols: None };
    let mut spans = Vec::with_capacity(pieces[0].gaps.len());
    for (code, piece) in pieces.iter_mut().zip(0..) {
        for (gap, index) in code.gaps.iter_mut().zip(0..) {
            match &mut gap.kind {
                GapKind::Branch { target, long, .. } => match targets.address(*target, true) {
                    Some(end) if end.position.piece == piece => {
                        let position = Position { piece, bytes: gap.bytes, gaps: index + 1 };
                        spans.push(Span { piece, gap: index, start: Address { position, addend: 0 }, end });
                    }
                    _ => *long = true,
                },
                GapKind::Distance { start, end, .. } => {
                    match (targets.address(*start, false), targets.address(*end, false)) {
                        (Some(start), Some(end)) if start.position.piece == end.position.piece => {
                            spans.push(Span { piece, gap: index, start, end });
                        }
                        _ => return Err(Error::new("a distance needs two labels of one section, defined nearby")),
                    }
                }
                GapKind::Align { .. } | GapKind::Zeros(_) | GapKind::Deferred { .. } => {}
            }
        }
    }
    Ok(spans)
}

/// Finds the targets that a unit defines itself.
struct LocalTargets<'a> {
    labels: &'a [LabelState],
    equations: &'a [Equation],
    properties: &'a [(Symbol, SymbolProperty)],
    /// Each symbol's position and whether another file may replace it. Compiled code seldom asks.
    symbols: Option<FxHashMap<Symbol, (Option<Position>, bool)>>,
}

impl LocalTargets<'_> {
    fn address(&mut self, target: Target, is_branch: bool) -> Option<Address> {
        let (target, addend) = self.without_equation(target)?;
        let position = match target {
            Target::Label(label) => match self.labels[label.0 as usize] {
                LabelState::Bound(position) => position,
                _ => return None,
            },
            Target::Symbol(symbol) => {
                let &(position, is_exported) = self.symbols().get(&symbol)?;
                if is_branch && is_exported {
                    return None; // the linker may choose another definition
                }
                position?
            }
        };
        Some(Address { position, addend })
    }

    fn without_equation(&self, target: Target) -> Option<(Target, i64)> {
        let Target::Label(label) = target else { return Some((target, 0)) };
        let LabelState::Equated(index) = self.labels[label.0 as usize] else { return Some((target, 0)) };
        match self.equations[index as usize] {
            Equation::Plain(Expression { reference: Some(reference), base: None, addend })
                if reference.modifier == Modifier::None =>
            {
                Some((reference.target, addend))
            }
            _ => None,
        }
    }

    fn symbols(&mut self) -> &FxHashMap<Symbol, (Option<Position>, bool)> {
        self.symbols.get_or_insert_with(|| {
            let mut symbols = FxHashMap::<_, (_, _)>::default();
            for &(symbol, property) in self.properties {
                match property {
                    SymbolProperty::Defined(position) => symbols.entry(symbol).or_default().0 = Some(position),
                    SymbolProperty::Binding(binding) => {
                        symbols.entry(symbol).or_default().1 = binding != Binding::Local
                    }
                    _ => {}
                }
            }
            symbols
        })
    }
}

fn size(gap: &GapKind, offset: u64) -> u64 {
    match *gap {
        GapKind::Branch { forms, long, .. } => forms[usize::from(long)].size(),
        GapKind::Align { log2, max_skip, .. } => {
            let padding = offset.wrapping_neg() & ((1 << log2) - 1);
            if padding <= max_skip.into() { padding } else { 0 }
        }
        GapKind::Zeros(size) | GapKind::Deferred { size, .. } => size,
        GapKind::Distance { size, .. } => size.into(),
    }
}

fn largest_size(gap: &GapKind, offset: u64) -> u64 {
    match *gap {
        GapKind::Branch { forms, .. } => forms[1].size(),
        GapKind::Align { log2, max_skip, .. } => ((1 << log2) - 1).min(max_skip.into()),
        GapKind::Zeros(_) | GapKind::Distance { .. } | GapKind::Deferred { .. } => size(gap, offset),
    }
}

fn measure(piece: &mut Code, size: impl Fn(&GapKind, u64) -> u64) {
    let mut shift = piece.shifts[0];
    piece.shifts.truncate(1);
    piece.shifts.extend(piece.gaps.iter().map(|gap| {
        shift = (shift + size(&gap.kind, shift + u64::from(gap.bytes))).min(CEILING);
        shift
    }));
}

/// Enlarges every gap that is too small for its distance, and says whether there was one.
fn grow(pieces: &mut [Code], spans: &[Span]) -> bool {
    let mut grew = false;
    for span in spans {
        let distance = span.distance(pieces);
        match &mut pieces[span.piece as usize].gaps[span.gap as usize].kind {
            GapKind::Branch { forms, long: long @ false, .. } => {
                *long = !forms[0].reaches(distance);
                grew |= *long;
            }
            GapKind::Distance { size, .. } => {
                let needed = leb128::unsigned_size(distance as u64) as u8;
                grew |= needed > *size;
                *size = needed.max(*size);
            }
            _ => {}
        }
    }
    grew
}
