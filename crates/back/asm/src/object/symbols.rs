//! Merges the properties that the units give each symbol, and evaluates expressions over symbols and labels.

use crate::contents::{Contents, LabelState, SymbolProperty};
use crate::{Binding, Error, Expression, Modifier, Symbol, SymbolKind, Symbols, Target, Visibility};

/// Where a value lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Absolute,
    Section(u32),
    /// At a symbol that the linker places.
    External(Symbol),
}

#[derive(Clone, Copy)]
pub(super) struct Value {
    pub origin: Origin,
    pub offset: i64,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Definition {
    #[default]
    Undefined,
    Known(Value),
    Common {
        alignment: u64,
    },
    /// An alias whose value is not worked out yet: the index of its unit and of its property there.
    Pending(u32, u32),
    /// An alias whose value is being worked out.
    Active(u32, u32),
}

#[derive(Clone, Copy, Default)]
pub(super) struct State {
    pub definition: Definition,
    pub binding: Option<Binding>,
    pub visibility: Visibility,
    pub kind: SymbolKind,
    pub size: Option<u64>,
    /// Whether a relocation or a group names the symbol.
    pub is_needed: bool,
    is_listed: bool,
}

impl State {
    pub fn binding(&self) -> Binding {
        match (self.definition, self.binding) {
            (Definition::Known(_), binding) => binding.unwrap_or(Binding::Local),
            (_, Some(Binding::Weak)) => Binding::Weak,
            _ => Binding::Global,
        }
    }
}

#[derive(Default)]
pub(super) struct SymbolStates {
    states: Vec<State>,
    /// The symbols in the order of their first mention, which unlike their numbers is the same in every run.
    pub order: Vec<Symbol>,
}

impl SymbolStates {
    pub fn gather(names: &Symbols, units: &[Contents]) -> Result<Self, Error> {
        let mut symbols = Self { states: vec![State::default(); names.count()], order: Vec::new() };
        let mut later = Vec::new();
        for (unit, unit_index) in units.iter().zip(0..) {
            for (entry, index) in unit.properties.iter().zip(0..) {
                let recorded = symbols.record(names, unit, entry, Definition::Pending(unit_index, index));
                recorded.map_err(|error| error.in_unit(unit.number))?;
                if matches!(entry.1, SymbolProperty::Alias(_) | SymbolProperty::Size(_) | SymbolProperty::Version(_)) {
                    later.push((unit, entry));
                }
            }
        }
        // Sizes may use aliases, aliases inherit sizes, and versions copy everything.
        let mut aliases = Vec::new();
        for &(unit, &(symbol, _)) in &later {
            symbols.resolve_alias(names, units, symbol, &mut aliases).map_err(|error| error.in_unit(unit.number))?;
        }
        for &(unit, &(symbol, property)) in &later {
            if let SymbolProperty::Size(size) = property {
                symbols.set_size(names, unit, symbol, size).map_err(|error| error.in_unit(unit.number))?;
            }
        }
        aliases.into_iter().for_each(|(alias, original)| symbols.inherit(alias, original));
        for &(_, &(symbol, property)) in &later {
            if let SymbolProperty::Version(versioned) = property {
                symbols.add_version(names, symbol, versioned);
            }
        }
        Ok(symbols)
    }

    pub fn get(&self, symbol: Symbol) -> &State {
        &self.states[symbol.index()]
    }

    pub fn mention(&mut self, symbol: Symbol) -> &mut State {
        let state = &mut self.states[symbol.index()];
        if !std::mem::replace(&mut state.is_listed, true) {
            self.order.push(symbol);
        }
        state
    }

    fn record(
        &mut self,
        names: &Symbols,
        unit: &Contents,
        &(symbol, property): &(Symbol, SymbolProperty),
        pending: Definition,
    ) -> Result<(), Error> {
        let state = self.mention(symbol);
        let mut definition = None;
        match property {
            // As in GNU as, `.globl` does not undo `.weak`.
            SymbolProperty::Binding(Binding::Global) if state.binding == Some(Binding::Weak) => {}
            SymbolProperty::Binding(binding) => state.binding = Some(binding),
            SymbolProperty::WeakReference => state.binding = Some(Binding::Weak),
            SymbolProperty::Visibility(visibility) => state.visibility = visibility,
            SymbolProperty::Kind(kind) => state.kind = kind,
            SymbolProperty::Defined(position) => {
                let origin = Origin::Section(unit.pieces[position.piece as usize].section);
                definition = Some(Definition::Known(Value { origin, offset: unit.offset(position) as i64 }));
            }
            SymbolProperty::Alias(_) => definition = Some(pending),
            SymbolProperty::Common { size, alignment } => {
                state.size = Some(size);
                definition = Some(Definition::Common { alignment });
            }
            SymbolProperty::Size(_) | SymbolProperty::Version(_) => {}
        }
        match (definition, state.definition) {
            (None, _) => {}
            (Some(definition), Definition::Undefined) => state.definition = definition,
            // Inline assembly that sets a constant may be there any number of times.
            (_, Definition::Pending(..)) if matches!(property, SymbolProperty::Alias(value) if value.constant().is_some()) =>
            {
                state.definition = pending;
            }
            _ => return Err(Error::new(format!("the symbol {} is defined twice", names.quoted(symbol)))),
        }
        Ok(())
    }

    /// Works out `symbol` if it is an alias, after the aliases that it uses. Notes each beside its original.
    fn resolve_alias(
        &mut self,
        names: &Symbols,
        units: &[Contents],
        symbol: Symbol,
        resolved: &mut Vec<(Symbol, Symbol)>,
    ) -> Result<(), Error> {
        let mut next = Some(symbol);
        let mut waiting = Vec::new();
        while let Some(symbol) = next.take().or_else(|| waiting.pop()) {
            let definition = &mut self.states[symbol.index()].definition;
            let (Definition::Pending(unit, index) | Definition::Active(unit, index)) = *definition else { continue };
            *definition = Definition::Active(unit, index);
            let unit = &units[unit as usize];
            let SymbolProperty::Alias(value) = unit.properties[index as usize].1 else {
                unreachable!("only aliases are pending")
            };
            for target in value.targets() {
                let Target::Symbol(used) = target else { continue };
                match self.get(used).definition {
                    Definition::Pending(..) => next = Some(used),
                    Definition::Active(..) => {
                        return Err(Error::new(format!("the symbol {} is defined by itself", names.quoted(used))));
                    }
                    _ => {}
                }
            }
            if next.is_some() {
                waiting.push(symbol);
                continue;
            }
            self.states[symbol.index()].definition = Definition::Known(self.evaluate(names, unit, value)?);
            if let (Some(Target::Symbol(original)), None) = (value.targets().next(), value.base) {
                resolved.push((symbol, original));
            }
        }
        Ok(())
    }

    fn set_size(&mut self, names: &Symbols, unit: &Contents, symbol: Symbol, size: Expression) -> Result<(), Error> {
        let Value { origin: Origin::Absolute, offset } = self.evaluate(names, unit, size)? else {
            return Err(Error::new(format!("the size of {} is not a constant", names.quoted(symbol))));
        };
        self.states[symbol.index()].size = Some(offset as u64);
        Ok(())
    }

    fn inherit(&mut self, alias: Symbol, original: Symbol) {
        let original = *self.get(original);
        let alias = &mut self.states[alias.index()];
        alias.size = alias.size.or(original.size);
        if alias.kind == SymbolKind::Unknown || original.kind == SymbolKind::IndirectFunction {
            alias.kind = original.kind;
        }
    }

    /// A definition gains the versioned name; a reference goes by it instead. `@@@` is `@@` or `@` accordingly.
    fn add_version(&mut self, names: &Symbols, symbol: Symbol, mut versioned: Symbol) {
        let original = *self.get(symbol);
        let is_defined = !matches!(original.definition, Definition::Undefined);
        let name = names.name(versioned);
        if let Some(at) = name.windows(3).position(|window| window == b"@@@") {
            versioned = names.intern(&[&name[..at], &name[at + if is_defined { 1 } else { 2 }..]].concat());
            self.states.resize(names.count(), State::default());
        }
        *self.mention(versioned) = original;
        if !is_defined {
            let value = Value { origin: Origin::External(versioned), offset: 0 };
            self.states[symbol.index()].definition = Definition::Known(value);
        }
    }

    #[inline]
    pub fn locate(&self, names: &Symbols, unit: &Contents, target: Target) -> Result<Value, Error> {
        match target {
            Target::Symbol(symbol) => Ok(match self.get(symbol).definition {
                Definition::Known(value) => value,
                _ => Value { origin: Origin::External(symbol), offset: 0 },
            }),
            Target::Label(label) => match unit.labels[label.0 as usize] {
                LabelState::Bound(position) => {
                    let origin = Origin::Section(unit.pieces[position.piece as usize].section);
                    Ok(Value { origin, offset: unit.offset(position) as i64 })
                }
                LabelState::Equated(index) => self.evaluate(names, unit, unit.equations[index as usize]),
                LabelState::Unbound => Err(Error::new("a label is used but never defined")),
            },
        }
    }

    /// The value of an expression that needs no relocation of its own.
    fn evaluate(&self, names: &Symbols, unit: &Contents, expression: Expression) -> Result<Value, Error> {
        let mut value = match expression.reference {
            None => Value { origin: Origin::Absolute, offset: 0 },
            Some(reference) if reference.modifier == Modifier::None => self.locate(names, unit, reference.target)?,
            Some(_) => return Err(Error::new("a symbol cannot stand for an expression with `@`")),
        };
        value.offset = value.offset.wrapping_add(expression.addend);
        if let Some(base) = expression.base {
            let base = self.locate(names, unit, base)?;
            if base.origin == value.origin {
                value.origin = Origin::Absolute;
            } else if base.origin != Origin::Absolute {
                return Err(Error::new("the distance between two sections is not known before linking"));
            }
            value.offset = value.offset.wrapping_sub(base.offset);
        }
        Ok(value)
    }
}
