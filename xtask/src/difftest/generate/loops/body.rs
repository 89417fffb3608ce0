//! What a kernel does: its choice of loops, and the statements in them.

use super::super::builder::Builder;
use super::super::types::{I8, I16, I32, I64, Type, Value};
use super::counter::{Length, awkward_count};
use super::kernel::{CALLS, ELEMENTS, Kernel, Place};
use super::layout::Sharing;
use super::traced::{Point, Traced};

impl Kernel<'_> {
    pub fn write_body(&mut self) {
        self.add_inputs();
        let inputs = self.builder.values.len();
        match self.random.below(20) {
            0..=2 => self.group(self.random.pick(&[2, 3, 4, 4, 4, 6, 8, 8, 16])),
            3..=5 => self.nest(Length::Short, Length::Awkward),
            6 | 7 => self.nest(Length::Awkward, Length::Fixed),
            8 => (0..2).for_each(|_| self.write_loop(Length::Awkward, Self::innermost_body)),
            9 => self.write_loop(Length::Fixed, Self::innermost_body),
            _ => self.write_loop(Length::Awkward, Self::innermost_body),
        }
        for known in self.builder.values.split_off(inputs) {
            self.builder.observe(&known.value);
        }
        let checksum = self.builder.checksum();
        self.builder.emit(format!("ret {checksum}"));
    }

    fn add_inputs(&mut self) {
        let (random, is_restricted) = (self.random, self.random.one_in(4));
        for _ in 0..random.within(2..=4) {
            let class = Sharing::Class(random.pick(&[0, 0, 0, 0, 0, 1]));
            let sharing = if is_restricted && !random.one_in(4) { Sharing::NoAlias } else { class };
            self.add_array(self.builder.any_type(), sharing);
        }
        for ty in self.builder.palette.clone() {
            let number = self.random_parameter(I32, &[0, 1, 3, -1, -7, 100, 255, random.bits() as i64]);
            let value = self.builder.convert(&number.value, ty);
            self.offer(&value);
        }
    }

    fn nest(&mut self, outer: Length, inner: Length) {
        self.write_loop(outer, |kernel, _| {
            if kernel.random.one_in(2) {
                kernel.read();
            }
            kernel.write_loop(inner, Self::innermost_body);
            if kernel.builder.values.iter().any(|known| !known.is_used) {
                kernel.write();
            }
        });
    }

    fn innermost_body(&mut self, has_variables: bool) {
        let random = self.random;
        for _ in 0..random.pick(&[0, 0, 0, 0, 0, 0, 0, 1, 1, 2]) {
            self.early_exit();
        }
        match random.below(24) {
            0..=3 => return self.group(random.pick(&[2, 2, 3, 4, 4, 8])),
            4 | 5 => return (0..random.pick(&[1, 1, 1, 2])).for_each(|_| self.fill_or_copy()),
            // The variables may then have closed forms.
            6 | 7 if has_variables => return (0..random.below(3)).for_each(|_| self.builder.arithmetic()),
            _ => {}
        }
        (0..random.within(1..=3)).for_each(|_| self.read());
        for _ in 0..random.within(0..=3) {
            match random.below(32) {
                0..=5 => self.conditional(),
                6 => self.early_exit(),
                7 => self.update_in_place(),
                8 => self.restricted_copy(),
                9 | 10 => self.write(),
                11 | 12 => self.read(),
                _ => self.computation(),
            }
        }
        if !has_variables || random.one_in(2) {
            self.write();
        }
        if random.one_in(24) {
            self.early_exit();
        }
    }

    /// What `write` writes runs only at `points`, and what it brings into scope leaves it afterwards.
    pub fn within<T>(&mut self, points: Vec<Point>, write: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, values) = (std::mem::replace(&mut self.points, points), self.builder.values.len());
        let result = write(self);
        self.points = outer;
        self.builder.values.truncate(values);
        result
    }

    /// A value that depends on all that are still unused.
    pub fn result(&mut self, ty: Type) -> Value {
        let mut result = self.builder.value(ty);
        for index in 0..self.builder.values.len() {
            if !std::mem::replace(&mut self.builder.values[index].is_used, true) {
                let term = self.builder.convert(&self.builder.values[index].value.clone(), ty);
                let op = self.random.word(if ty.is_float() { "fadd fsub fmul" } else { "add add sub xor" });
                result = self.builder.binary(op, &result, &term);
            }
        }
        result
    }

    fn read(&mut self) {
        let place = self.element(self.choose_array(false));
        let value = self.load(&place);
        self.builder.keep(value);
    }

    fn write(&mut self) {
        let place = self.element(self.choose_array(true));
        self.write_to(&place);
    }

    fn write_to(&mut self, place: &Place) {
        let value = self.result(self.arrays[place.array].element);
        self.store(place, &value);
    }

    /// What may become a call of `memset`, `memcpy` or `memmove`.
    fn fill_or_copy(&mut self) {
        let to = self.element(self.choose_array(true));
        let ty = self.arrays[to.array].element;
        let sources = (0..self.arrays.len()).filter(|&array| self.arrays[array].element == ty);
        let source = self.random.pick_any(sources).expect("the array itself is one");
        match self.random.below(4) {
            0 => self.store(&to, &Value::zero(ty)),
            1 => {
                let value = self.builder.operand(ty);
                self.store(&to, &value);
            }
            _ => {
                let from = self.element(source);
                self.copy(&to, &from);
            }
        }
    }

    /// Often on one element, which makes it a reduction in memory.
    fn update_in_place(&mut self) {
        let array = self.choose_array(true);
        let place = if self.random.one_in(2) { self.fixed_element(array) } else { self.element(array) };
        let (old, term) = (self.load(&place), self.result(self.arrays[array].element));
        let new = self.builder.binary(if old.ty.is_float() { "fadd" } else { "add" }, &old, &term);
        self.store(&place, &new);
    }

    /// Calls a function with `noalias` parameters. Once it is inlined, that promise holds only within one iteration.
    fn restricted_copy(&mut self) {
        let array = self.choose_array(true);
        let to = self.subscripted(array, &self.arrays[array].scale.clone());
        let distance = self.random_parameter(I64, &[-1, -1, -2, -3, -8, 1, 4]);
        let from = self.advance(&to, &distance);
        [&to, &from].into_iter().for_each(|place| self.reserve(place, 1));
        let bits = 8 * self.arrays[array].element_size();
        self.builder.emit(format!("call void @copy.i{bits}({}, {})", to.pointer, from.pointer));
    }

    fn computation(&mut self) {
        let has_integers = self.builder.palette.iter().any(|ty| !ty.is_float());
        let has_floats = self.builder.palette.iter().any(|ty| ty.is_float());
        let write = match self.random.below(16) {
            0 | 1 => Builder::selection,
            2 => Builder::conversion,
            3..=7 if has_floats => Builder::float_arithmetic,
            _ if !has_integers => Builder::float_arithmetic,
            3 | 8 => Builder::shift,
            4 | 9 => Builder::integer_intrinsic,
            10 => Builder::division,
            11 => Builder::flagged_arithmetic,
            12 | 13 => return self.narrow_idiom(),
            _ => Builder::arithmetic,
        };
        write(&mut self.builder);
    }

    /// Computes on narrow integers in a wider type: an average, a high half, a distance or a saturating sum.
    fn narrow_idiom(&mut self) {
        let (random, builder) = (self.random, &mut self.builder);
        let (ty, extension) = (builder.type_where(|ty| ty == I8 || ty == I16, I16), random.word("zext sext"));
        let [left, right] = [(); 2].map(|()| {
            let narrow = builder.value(ty);
            builder.cast(extension, &narrow, I32)
        });
        let op = random.word("add sub mul");
        let exact = builder.binary(op, &left, &right);
        let wide = match (op, random.one_in(2)) {
            ("add", true) => {
                let rounded = builder.with_number("add", &exact, random.below(2));
                builder.with_number(random.word("lshr ashr"), &rounded, 1)
            }
            ("sub", true) => builder.intrinsic(I32, "abs", &[&exact, &Value::number(I32.with_width(1), 1)]),
            ("mul", true) => builder.with_number(random.word("lshr ashr"), &exact, ty.width() - random.below(2)),
            _ => {
                let low = random.pick(&[0, -1 << (ty.width() - 1)]);
                let raised = builder.intrinsic(I32, "smax", &[&exact, &Value::number(I32, low)]);
                builder.intrinsic(I32, "smin", &[&raised, &Value::number(I32, low + (1 << ty.width()) - 1)])
            }
        };
        let result = if random.one_in(4) { wide } else { builder.cast("trunc", &wide, ty) };
        builder.keep(result);
    }

    /// A condition, with the points where it may hold and those where it may not.
    fn condition(&mut self) -> (Value, [Vec<Point>; 2]) {
        let traced = match (self.random.below(4), self.loops.last()) {
            (0, _) => {
                let mode = self.random_parameter(I32, &[0, 1]);
                self.compare("ne", &mode, &Traced::constant(I32, 0))
            }
            (1, Some(current)) => {
                let index = current.index.clone();
                let limit = self.parameter(index.ty(), (0..CALLS).map(|_| awkward_count(self.random)).collect());
                let limit = if self.random.one_in(4) { Traced::constant(index.ty(), 0) } else { limit };
                self.compare(self.random.word("slt ult sge ne eq"), &index, &limit)
            }
            _ => return (self.builder.condition(), [self.points.clone(), self.points.clone()]),
        };
        let (yes, no) = self.points.iter().partition(|&&point| traced.at(point) != 0);
        (traced.value, [yes, no])
    }

    /// What `write` gives if a condition holds, and `otherwise` if not.
    pub fn conditionally(&mut self, otherwise: &Value, write: impl FnOnce(&mut Self) -> Value) -> Value {
        let (condition, [points, _]) = self.condition();
        let (arm, join) = (self.builder.new_block(&[]), self.builder.new_block(&[otherwise.ty]));
        self.builder.branch(&condition, (arm, &[]), (join, std::slice::from_ref(otherwise)));
        self.builder.enter(arm);
        let result = self.within(points, write);
        self.builder.jump(join, &[result]);
        self.builder.enter(join).remove(0)
    }

    fn conditional(&mut self) {
        let (ty, (condition, points)) = (self.builder.any_type(), self.condition());
        let common = self.element(self.choose_array(true));
        let ([yes, no], join) = ([(); 2].map(|()| self.builder.new_block(&[])), self.builder.new_block(&[ty]));
        self.builder.branch(&condition, (yes, &[]), (no, &[]));
        for (block, points) in [yes, no].into_iter().zip(points) {
            self.builder.enter(block);
            let result = self.within(points, |kernel| kernel.arm(ty, &common));
            self.builder.jump(join, &[result]);
        }
        let results = self.builder.enter(join);
        self.builder.keep_all(results);
    }

    /// Both arms of a branch may store to `common`.
    fn arm(&mut self, ty: Type, common: &Place) -> Value {
        for _ in 0..self.random.within(0..=2) {
            match self.random.below(12) {
                0..=2 => self.read(),
                3 => self.write(),
                4 | 5 => self.write_to(common),
                6 => self.conditional(),
                _ => self.computation(),
            }
        }
        self.builder.operand(ty)
    }

    /// Does the same to `size` neighbouring elements, as on the fields of a struct. Some members may be left out.
    fn group(&mut self, size: i64) {
        let (random, scale) = (self.random, Traced::constant(I64, size * self.random.pick(&[1, 1, 1, 1, -1])));
        let arrays = [self.choose_array(true), self.choose_array(false), self.choose_array(false)];
        let [to, sources @ ..] = arrays.map(|array| self.subscripted(array, &scale));
        let mut members: Vec<i64> = (0..size).collect();
        if random.one_in(4) {
            members.remove(random.pick(&[0, members.len() - 1, members.len() / 2]));
        }
        if random.one_in(6) {
            members.reverse();
        }
        let (seed, turn) = (random.bits() as u64, random.pick(&[0, 0, 0, 1, size - 1]));
        let (loads_first, is_reduced) = (!random.one_in(3), random.one_in(5));
        let mut results = Vec::new();
        for member in members {
            let places = [(&sources[0], member), (&sources[1], (member + turn) % size)];
            let places = places.map(|(start, offset)| self.advance(start, &Traced::constant(I64, offset)));
            results.push((member, self.lane(&places, self.arrays[to.array].element, seed)));
            if !loads_first && !is_reduced {
                self.store_members(&to, results.drain(..));
            }
        }
        if is_reduced {
            let op = random.word(if self.arrays[to.array].element.is_float() { "fadd" } else { "add add xor or mul" });
            let values = results.into_iter().map(|(_, value)| value);
            let total = values.reduce(|total, value| self.builder.binary(op, &total, &value));
            self.builder.keep_all(total);
            self.write();
        } else {
            self.store_members(&to, results);
        }
    }

    fn store_members(&mut self, start: &Place, members: impl IntoIterator<Item = (i64, Value)>) {
        for (offset, value) in members {
            let place = self.advance(start, &Traced::constant(I64, offset));
            self.store(&place, &value);
        }
    }

    /// Lanes with the same seed compute alike, up to a last step with a constant of their own.
    fn lane(&mut self, sources: &[Place], ty: Type, seed: u64) -> Value {
        let random = self.random;
        let (own, is_odd_one) = (self.builder.constant(ty), random.one_in(3));
        let inputs: Vec<Value> = sources.iter().map(|place| self.load(place)).collect();
        self.builder.values.iter_mut().for_each(|known| known.is_used = true);
        random.replaying(seed, || {
            self.within(self.points.clone(), |kernel| {
                kernel.builder.keep_all(inputs.into_iter().take(random.pick(&[1, 2, 2])));
                (0..random.below(3)).for_each(|_| kernel.computation());
                let result = kernel.result(ty);
                let ops = if ty.is_float() { ["fadd", "fsub", "fmul"] } else { ["add", "sub", "mul"] };
                match random.below(4) {
                    0 => kernel.builder.binary(ops[usize::from(is_odd_one)], &result, &own),
                    1 => kernel.builder.binary(random.pick(&ops), &result, &own),
                    _ => result,
                }
            })
        })
    }
}

/// The functions that [`Kernel::restricted_copy`] calls.
pub fn restricted_copies() -> String {
    let definition = |ty: &Type| {
        format!(
            "define internal void @copy.{ty}(ptr noalias %to, ptr noalias %from) alwaysinline #0 {{
  %old = load {ty}, ptr %from, align 1
  %new = add {ty} %old, 1
  store {ty} %new, ptr %to, align 1
  ret void
}}
"
        )
    };
    ELEMENTS.iter().filter(|ty| !ty.is_float()).map(definition).collect()
}
