//! Arrays, subscripts, loads and stores.

use super::super::region::aliasing_attachments;
use super::super::types::{I8, I64, POINTER, Type, Value};
use super::kernel::{CALLS, Kernel, Place};
use super::layout::{Array, Sharing};
use super::traced::{Trace, Traced};

impl Kernel<'_> {
    /// Returns its number.
    pub fn add_array(&mut self, element: Type, sharing: Sharing) -> usize {
        let scale = if self.random.one_in(12) {
            self.random_parameter(I64, &[1, 1, 1, 1, 0, 2, 3, -1])
        } else {
            Traced::constant(I64, if self.random.one_in(4) { self.random.pick(&[-1, -1, 2, 2, 3, 4, -2]) } else { 1 })
        };
        let base = Value { ty: POINTER, text: format!("%a{}", self.arrays.len()) };
        self.arrays.push(Array { base, element, sharing, scale, extents: vec![0..0; CALLS], sentinels: Vec::new() });
        self.arrays.len() - 1
    }

    /// The first array is the one that is mostly written.
    pub fn choose_array(&self, is_written: bool) -> usize {
        let shared = (0..self.arrays.len()).filter(|&array| self.arrays[array].sharing != Sharing::Alone);
        let preferred = shared.clone().filter(|&array| (array == 0) == is_written);
        let chosen = if self.random.one_in(6) { self.random.pick_any(shared) } else { self.random.pick_any(preferred) };
        chosen.unwrap_or(0)
    }

    pub fn base(&self, array: usize) -> Place {
        Place { array, pointer: self.arrays[array].base.clone(), subscript: Trace::new(|_| 0) }
    }

    /// Makes sure that `length` elements exist from `place` on, wherever the current block runs.
    pub fn reserve(&mut self, place: &Place, length: i64) {
        for &point in &self.points {
            let subscript = place.subscript.at(point);
            self.arrays[place.array].include(point.call, subscript..subscript + length);
        }
    }

    pub fn advance(&mut self, from: &Place, elements: &Traced) -> Place {
        let inbounds = self.flag_if(" inbounds", |_| true);
        let nuw = if inbounds.is_empty() { "" } else { self.flag_if(" nuw", |point| elements.at(point) >= 0) };
        let (element, pointer, index) = (self.arrays[from.array].element, &from.pointer, &elements.value);
        let pointer =
            self.builder.compute(POINTER, format!("getelementptr{inbounds}{nuw} {element}, {pointer}, {index}"));
        let to = Place { pointer, subscript: from.subscript.combine(&elements.trace, i64::wrapping_add), ..*from };
        if !inbounds.is_empty() {
            self.reserve(from, 0);
            self.reserve(&to, 0);
        }
        to
    }

    /// The element at the innermost counter times `scale`, in a row that the outer counter chooses.
    pub fn subscripted(&mut self, array: usize, scale: &Traced) -> Place {
        let mut place = self.base(array);
        if let [outer, _] = &self.loops[..] {
            let (row, pitch) = (outer.index.clone(), self.small_input(I64, &[0, 1, 1, 4, 16, 33]));
            let row = self.resize(&row, I64);
            let start = self.arithmetic("mul", &row, &pitch);
            place = self.advance(&place, &start);
        }
        let Some(mut index) = self.loops.last().map(|it| it.index.clone()) else { return place };
        if self.random.one_in(2) || (index.ty() == I8 && !self.random.one_in(3)) {
            index = self.resize(&index, I64);
        }
        if scale.value.text != "1" {
            let scale = self.resize(scale, index.ty());
            index = self.arithmetic("mul", &index, &scale);
        }
        if self.random.one_in(4) {
            let offset = self.small_input(index.ty(), &[1, 1, -1, -1, 2, -2, 3, -3, 4, -4, 7, 8, -8, -16, 17, -32]);
            index = self.arithmetic("add", &index, &offset);
        }
        let index = self.resize(&index, I64);
        self.advance(&place, &index)
    }

    /// One of the choices: mostly a constant.
    pub fn small_input(&mut self, ty: Type, choices: &[i64]) -> Traced {
        if self.random.one_in(4) {
            self.random_parameter(ty, choices)
        } else {
            Traced::constant(ty, self.random.pick(choices))
        }
    }

    /// An element that depends on data. Its subscript is not traced, so nothing may advance from it.
    fn looked_up(&mut self, array: usize) -> Place {
        let (base, length) = (self.base(array), self.random.pick(&[4, 16]));
        self.reserve(&base, length.into());
        let (element, index) = (self.arrays[array].element, self.builder.index_below(length));
        let address = format!("getelementptr inbounds {element}, {}, {index}", base.pointer);
        Place { pointer: self.builder.compute(POINTER, address), ..base }
    }

    /// The same element in every iteration.
    pub fn fixed_element(&mut self, array: usize) -> Place {
        let subscript = self.small_input(I64, &[0, 0, 1, 5, -1]);
        self.advance(&self.base(array), &subscript)
    }

    pub fn element(&mut self, array: usize) -> Place {
        let cursor = self.loops.last().and_then(|it| it.cursors.iter().find(|cursor| cursor.array == array)).cloned();
        match (self.random.below(32), cursor) {
            (0, _) => self.looked_up(array),
            (1 | 2, _) => self.fixed_element(array),
            (3, _) => self.subscripted(array, &Traced::constant(I64, self.random.pick(&[1, -1, 2]))),
            (4..=8, Some(cursor)) => self.advance(&cursor, &Traced::constant(I64, self.random.pick(&[-1, 1, 2]))),
            (_, Some(cursor)) => cursor,
            (_, None) => self.subscripted(array, &self.arrays[array].scale.clone()),
        }
    }

    /// What follows the type or the value in a load or a store.
    fn access(&mut self, place: &Place) -> String {
        self.reserve(place, 1);
        let array = &self.arrays[place.array];
        let class = if let Sharing::Class(class) = array.sharing { Some(class) } else { None };
        let align = if self.is_packed { 1 } else { array.element_size() };
        format!("{}, align {align}{}", place.pointer, aliasing_attachments(self.random, class, class))
    }

    pub fn load(&mut self, place: &Place) -> Value {
        let (element, access) = (self.arrays[place.array].element, self.access(place));
        let loaded = self.builder.compute(element, format!("load {element}, {access}"));
        self.builder.without_nan(&loaded)
    }

    /// Nothing is computed, so even a NaN keeps its bits.
    pub fn copy(&mut self, to: &Place, from: &Place) {
        let (element, source, target) = (self.arrays[from.array].element, self.access(from), self.access(to));
        let loaded = self.builder.compute(element, format!("load {element}, {source}"));
        self.builder.emit(format!("store {loaded}, {target}"));
    }

    pub fn store(&mut self, place: &Place, value: &Value) {
        let (value, access) = (self.builder.without_nan(value), self.access(place));
        self.builder.emit(format!("store {value}, {access}"));
    }
}
