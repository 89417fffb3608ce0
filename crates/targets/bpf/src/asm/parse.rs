//! Parses instructions in LLVM's syntax for BPF, which [`super::print`] writes.

use bezoar_asm::{Cursor, Error, Parser, Syntax};

use super::*;

impl<const BIG_ENDIAN: bool> Syntax for Bpf<BIG_ENDIAN> {
    fn statement(name: &str, parser: &mut Parser<Self>) -> Result<(), Error> {
        let instruction = match name {
            "" => Reader { parser }.instruction()?,
            ".align" => return parser.alignment(false),
            _ => return Err(Error::unsupported(format!("the directive `{name}` is not supported"))),
        };
        parser.unit.instruction(&instruction);
        Ok(())
    }

    fn frame_register(cursor: &mut Cursor) -> Option<u16> {
        register(cursor).map(|register| register.number.into())
    }
}

#[derive(Clone, Copy)]
struct Register {
    number: u8,
    is_half: bool,
}

fn register(cursor: &mut Cursor) -> Option<Register> {
    cursor.attempt(|cursor| {
        let is_half = cursor.eat("w") || !cursor.eat("r").then_some(true)?;
        Some(Register { number: cursor.digits().filter(|&number| number <= 11)? as u8, is_half })
    })
}

fn last_register(cursor: &mut Cursor) -> Option<Register> {
    let found = register(cursor)?;
    cursor.is_at_end().then_some(found)
}

fn negated_register(cursor: &mut Cursor) -> Option<Register> {
    cursor.expect("-").ok()?;
    register(cursor)
}

struct Reader<'r, 'p, 'a, I> {
    parser: &'r mut Parser<'p, 'a, I>,
}

type Read<T = Instruction> = Result<T, Error>;

impl<I: Syntax> Reader<'_, '_, '_, I> {
    fn eat(&mut self, mark: &str) -> bool {
        self.parser.cursor.eat(mark)
    }

    fn expect(&mut self, marks: &str) -> Read<()> {
        marks.split(' ').try_for_each(|mark| self.parser.cursor.expect(mark))
    }

    /// The longest of the spellings that comes next.
    fn one_of<T>(&mut self, entries: impl Iterator<Item = (&'static str, T)>) -> Option<T> {
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.0.len()));
        entries.into_iter().find(|entry| self.eat(entry.0)).map(|entry| entry.1)
    }

    fn register(&mut self) -> Read<Register> {
        register(&mut self.parser.cursor).ok_or_else(|| self.parser.cursor.expected("a register"))
    }

    /// A number of 32 bits, of either sign.
    fn immediate(&mut self) -> Read<i64> {
        let number = self.parser.constant()?;
        (i32::MIN.into()..=u32::MAX.into())
            .contains(&number)
            .then_some(number)
            .ok_or_else(|| Error::new(format!("{number} does not fit in 32 bits")))
    }

    /// Completes an operation with a register or an immediate.
    fn with_source(&mut self, opcode: u8, destination: Register) -> Read {
        Ok(match register(&mut self.parser.cursor) {
            Some(source) => Instruction::new(opcode | FROM_REGISTER, destination.number, source.number),
            None => Instruction::with_immediate(opcode, destination.number, self.immediate()?),
        })
    }

    /// `r1 + 8`, perhaps in parentheses.
    fn address(&mut self) -> Read<(u8, i16)> {
        let is_enclosed = self.eat("(");
        let base = self.register()?.number;
        let offset = if matches!(self.parser.cursor.peek(), Some(b'+' | b'-')) { self.parser.constant()? } else { 0 };
        if is_enclosed { self.expect(")").map(|()| (base, offset)) } else { Ok((base, offset)) }
    }

    /// `(u32 *)`: the size's code, and whether it is signed.
    fn cast(&mut self) -> Read<(u8, bool)> {
        self.expect("(")?;
        let is_signed = self.eat("s") || self.expect("u").map(|()| false)?;
        let bits = self.parser.cursor.digits().filter(|bits| [8, 16, 32, 64].contains(bits));
        let bits = bits.ok_or_else(|| self.parser.cursor.expected("8, 16, 32 or 64"))?;
        self.expect("* )").map(|()| (size_code(bits as u32), is_signed))
    }

    /// `(u32 *)(r1 + 8)`, as the memory that an instruction of this mode stores to.
    fn memory_operand(&mut self, mode: u8) -> Read {
        let (size, (base, offset)) = (self.cast()?.0, self.address()?);
        Ok(Instruction { offset, ..Instruction::new(STORE_REGISTER | mode | size, base, 0) })
    }

    /// `, r2)`, which ends an atomic operation.
    fn last_argument(&mut self, access: Instruction, immediate: i64) -> Read {
        let source = self.expect(",").and_then(|()| self.register())?.number;
        self.expect(")").map(|()| Instruction { source, immediate, ..access })
    }

    fn target(&mut self, mut jump: Instruction) -> Read {
        let target = self.parser.expression()?;
        let out_of_range = |_| Error::new("the jump is too long");
        match target.constant() {
            Some(number) if jump.is_long() => jump.immediate = i32::try_from(number).map_err(out_of_range)?.into(),
            Some(number) => jump.offset = number.try_into().map_err(out_of_range)?,
            None if jump.operation() == CALL => (jump.source, jump.target) = (1, Some(target)),
            None => jump.target = Some(target),
        }
        Ok(jump)
    }

    fn instruction(&mut self) -> Read {
        let jumps =
            [("goto", JUMP | ALWAYS), ("gotol", JUMP32 | ALWAYS), ("may_goto", JUMP | MAY_JUMP), ("call", JUMP | CALL)];
        if let Some(opcode) = self.one_of(jumps.into_iter()) {
            self.target(Instruction::new(opcode, 0, 0))
        } else if self.eat("exit") {
            Ok(Instruction::new(JUMP | EXIT, 0, 0))
        } else if self.eat("if") {
            let left = self.register()?;
            let condition =
                self.one_of(CONDITIONS.into_iter()).ok_or_else(|| self.parser.cursor.expected("a comparison"))?;
            let jump = self.with_source(condition | if left.is_half { JUMP32 } else { JUMP }, left)?;
            self.expect("goto").and_then(|()| self.target(jump))
        } else if self.eat("ld_pseudo") {
            let (destination, _, source, _) =
                (self.register()?, self.expect(",")?, self.parser.constant::<u8>()?, self.expect(",")?);
            Ok(Instruction {
                source: source & 0xf,
                ..Instruction::with_immediate(LOAD_WIDE, destination.number, self.parser.constant()?)
            })
        } else if let Some(destination) = register(&mut self.parser.cursor) {
            self.operation(destination)
        } else {
            self.store()
        }
    }

    fn store(&mut self) -> Read {
        if self.eat("store_release") {
            let access = self.expect("(").and_then(|()| self.memory_operand(ATOMIC))?;
            return self.last_argument(access, STORE_RELEASE);
        }
        let is_locked = self.eat("lock");
        if !self.eat("*") {
            return Err(self.parser.cursor.expected("an instruction"));
        }
        let access = self.memory_operand(if is_locked { ATOMIC } else { MEMORY })?;
        if is_locked {
            let marks = ARITHMETIC.into_iter().filter(|entry| ATOMICS.iter().any(|atomic| atomic.1 == entry.1));
            let operation = self
                .one_of(marks.map(|entry| (entry.0, entry.1)))
                .ok_or_else(|| self.parser.cursor.expected("`+=`, `|=`, `&=` or `^=`"))?;
            return Ok(Instruction { source: self.register()?.number, immediate: operation.into(), ..access });
        }
        self.expect("=")?;
        Ok(match register(&mut self.parser.cursor) {
            Some(source) => Instruction { source: source.number, ..access },
            None => {
                Instruction { opcode: access.opcode - STORE_REGISTER + STORE, immediate: self.immediate()?, ..access }
            }
        })
    }

    fn operation(&mut self, destination: Register) -> Read {
        let class = if destination.is_half { ALU32 } else { ALU64 };
        if let Some((operation, offset)) =
            self.one_of(ARITHMETIC.into_iter().map(|entry| (entry.0, (entry.1, entry.2))))
        {
            return Ok(Instruction { offset, ..self.with_source(class | operation, destination)? });
        }
        self.expect("=")?;
        let (cursor, number) = (&mut self.parser.cursor, destination.number);
        let swap = |cursor: &mut Cursor| {
            let kind = [("le", ALU32), ("be", ALU32 | FROM_REGISTER), ("bswap", ALU64)]
                .into_iter()
                .find(|kind| cursor.eat(kind.0))?;
            Some((kind.1, cursor.digits().filter(|bits| [16, 32, 64].contains(bits))?, register(cursor)?))
        };
        let extension = |cursor: &mut Cursor| {
            Some((
                (cursor.eat("(") && cursor.eat("s")).then(|| cursor.digits())??,
                cursor.eat(")").then(|| register(cursor))??,
            ))
        };
        let same = |source: Register, made| {
            (source.number == number).then_some(made).ok_or_else(|| Error::new("the two registers must be the same"))
        };
        if let Some(source) = cursor.attempt(negated_register) {
            same(source, Instruction::new(class | NEGATE, number, 0))
        } else if let Some((kind, bits, source)) = cursor.attempt(swap) {
            same(source, Instruction::with_immediate(kind | SWAP, number, bits as i64))
        } else if let Some((bits @ (8 | 16 | 32), source)) = cursor.attempt(extension) {
            Ok(Instruction {
                offset: bits as i16,
                ..Instruction::new(class | MOVE | FROM_REGISTER, number, source.number)
            })
        } else if let Some(source) = cursor.attempt(last_register) {
            Ok(Instruction::new(class | MOVE | FROM_REGISTER, number, source.number))
        } else if cursor.eat("*") {
            self.load(number)
        } else if let Some(call) = self.function(number) {
            call
        } else {
            self.value(class, number)
        }
    }

    fn load(&mut self, destination: u8) -> Read {
        let (size, is_signed) = self.cast()?;
        if self.eat("skb") {
            self.expect("[")?;
            let load = match register(&mut self.parser.cursor) {
                Some(index) => Instruction::new(LOAD | INDIRECT | size, 0, index.number),
                None => Instruction::with_immediate(LOAD | ABSOLUTE | size, 0, self.immediate()?),
            };
            return self.expect("]").map(|()| load);
        }
        let ((base, offset), mode) = (self.address()?, if is_signed { MEMORY_SIGNED } else { MEMORY });
        Ok(Instruction { offset, ..Instruction::new(LOAD_REGISTER | mode | size, destination, base) })
    }

    /// An operation that is written as a call, if one comes next.
    fn function(&mut self, destination: u8) -> Option<Read> {
        let name = self.parser.cursor.attempt(|cursor| {
            let name = cursor.keyword()?;
            cursor.expect("(").ok()?;
            Some(name)
        })?;
        let fetched = ATOMICS.iter().find(|atomic| name.strip_prefix("atomic_fetch_") == Some(atomic.0));
        let mut read = || match (&*name, fetched) {
            (_, Some(atomic)) => {
                self.memory_operand(ATOMIC).and_then(|access| self.last_argument(access, i64::from(atomic.1) | FETCH))
            }
            ("load_acquire", _) => {
                let access = self.memory_operand(ATOMIC)?;
                self.expect(")").map(|()| Instruction {
                    destination,
                    source: access.destination,
                    immediate: LOAD_ACQUIRE,
                    ..access
                })
            }
            ("xchg_64" | "xchg32_32" | "cmpxchg_64" | "cmpxchg32_32", _) => {
                let ((base, offset), size) = (self.address()?, size_code(if name.ends_with("64") { 64 } else { 32 }));
                let access = Instruction { offset, ..Instruction::new(STORE_REGISTER | ATOMIC | size, base, 0) };
                if name.starts_with("xchg") {
                    return self.last_argument(access, EXCHANGE);
                }
                self.expect(",")
                    .and_then(|()| self.register())
                    .and_then(|_| self.last_argument(access, COMPARE_EXCHANGE))
            }
            ("addr_space_cast", _) => {
                let (source, _, to, _) =
                    (self.register()?.number, self.expect(",")?, self.parser.constant::<u16>()?, self.expect(",")?);
                let immediate = i64::from(to) << 16 | i64::from(self.parser.constant::<u16>()?);
                self.expect(")").map(|()| Instruction {
                    offset: 1,
                    immediate,
                    ..Instruction::new(ALU64 | MOVE | FROM_REGISTER, destination, source)
                })
            }
            _ => Err(Error::new(format!("there is no operation `{name}`"))),
        };
        Some(read())
    }

    fn value(&mut self, class: u8, destination: u8) -> Read {
        let value = self.parser.expression()?;
        match (self.eat("ll"), value.constant()) {
            (false, Some(number))
                if i32::try_from(number).is_ok() || (class == ALU32 && u32::try_from(number).is_ok()) =>
            {
                Ok(Instruction::with_immediate(class | MOVE, destination, number))
            }
            (_, Some(number)) if class == ALU64 => Ok(Instruction::with_immediate(LOAD_WIDE, destination, number)),
            (true, None) => Ok(Instruction::new(LOAD_WIDE, destination, 0).to(value)),
            _ => Err(Error::new("this value needs a whole register, and `ll` after it")),
        }
    }
}
