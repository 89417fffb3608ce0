//! Random functions with loops over bytes, which wrap often.

use std::fmt::Write;

const PREDICATES: [&str; 12] = ["ne", "ne", "ult", "ult", "slt", "slt", "ule", "sle", "ugt", "sgt", "uge", "sge"];
const NUMBERS: [i64; 16] = [0, 0, 0, 1, 1, 2, 3, 5, 8, 20, 100, 126, 127, -128, -2, -1];
const STEPS: [i64; 14] = [1, 1, 1, 1, 1, -1, -1, -1, 2, -2, 3, 4, -6, 64];

/// A module with the function `@f(i8, i8, i8, ptr)`, which may show values to `@see`.
pub fn generate(seed: u64) -> String {
    let random = fastrand::Rng::with_seed(seed);
    let values = [("i8", "%a"), ("i8", "%b"), ("i8", "%c"), ("ptr", "%p")].map(|(ty, name)| (ty, name.to_owned()));
    let mut writer =
        Writer { random, text: String::new(), values: values.into(), block: "entry".into(), names: 0, shows: false };
    writer.shows = writer.random.bool();
    let progress = if writer.random.u8(..4) == 0 { "mustprogress" } else { "" };
    writer.arithmetic(4);
    writer.loop_(1);
    if writer.random.u8(..4) == 0 {
        writer.loop_(0);
    }
    writer.finish();
    format!(
        "define i64 @f(i8 %a, i8 %b, i8 %c, ptr %p) {progress} {{\nentry:\n{}}}\ndeclare void @see(i64) nounwind willreturn\n{DECLARATIONS}",
        writer.text
    )
}

const DECLARATIONS: &str =
    "declare i8 @llvm.umin.i8(i8, i8)\ndeclare i8 @llvm.smax.i8(i8, i8)\ndeclare i8 @llvm.usub.sat.i8(i8, i8)\n";

struct Writer {
    random: fastrand::Rng,
    text: String,
    /// The types and names of those that are available.
    values: Vec<(&'static str, String)>,
    block: String,
    names: u32,
    shows: bool,
}

struct Counter {
    ty: &'static str,
    phi: String,
    next: String,
    start: String,
    step: String,
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn start_block(&mut self, label: &str) {
        writeln!(self.text, "{label}:").unwrap();
        self.block = label.into();
    }

    fn define(&mut self, ty: &'static str, operation: String) -> String {
        let name = format!("%{}", self.name());
        self.line(format!("{name} = {operation}"));
        self.values.push((ty, name.clone()));
        name
    }

    /// A value among the first `count`, most likely a late one.
    fn value_among(&mut self, ty: &str, count: usize) -> String {
        let names: Vec<&String> = self.values[..count].iter().filter(|it| it.0 == ty).map(|it| &it.1).collect();
        if names.is_empty() {
            return "7".into();
        }
        names[self.random.usize(..names.len()).max(self.random.usize(..names.len()))].clone()
    }

    fn value(&mut self, ty: &str) -> String {
        self.value_among(ty, self.values.len())
    }

    fn operand(&mut self, ty: &str, count: usize) -> String {
        if ty != "ptr" && self.random.u8(..3) == 0 {
            self.pick(&NUMBERS).to_string()
        } else {
            self.value_among(ty, count)
        }
    }

    fn flags(&mut self) -> &'static str {
        self.pick(&["", "", "", "nsw", "nsw", "nuw", "nuw nsw"])
    }

    fn arithmetic(&mut self, most: u8) {
        for _ in 0..self.random.u8(..=most) {
            let ty = self.pick(&["i8", "i8", "i64"]);
            let (left, right, flags) = (self.value(ty), self.operand(ty, self.values.len()), self.flags());
            let (byte, other, small) = (self.value("i8"), self.operand("i8", self.values.len()), self.random.u8(1..5));
            let (ty, operation) = match self.random.u8(..13) {
                0..4 => (ty, format!("{} {flags} {ty} {left}, {right}", self.pick(&["add", "add", "sub", "mul"]))),
                4 => (ty, format!("shl {flags} {ty} {left}, {small}")),
                5 => (
                    ty,
                    format!("{} {ty} {left}, {small}", self.pick(&["udiv", "sdiv", "urem", "srem", "lshr", "ashr"])),
                ),
                6 => (ty, format!("and {ty} {left}, {}", self.pick(&[-4, -2, 7, -1]))),
                7..10 => ("i64", format!("{} i8 {byte} to i64", self.pick(&["sext", "zext", "zext nneg"]))),
                10 => ("i8", format!("trunc {flags} i64 {} to i8", self.value("i64"))),
                11 => (
                    "i8",
                    format!("call i8 @llvm.{}.i8(i8 {byte}, i8 {other})", self.pick(&["umin", "smax", "usub.sat"])),
                ),
                _ => {
                    let condition = self.comparison(ty, &left, &right);
                    ("i8", format!("select i1 {condition}, i8 {byte}, i8 {other}"))
                }
            };
            self.define(ty, operation);
        }
    }

    fn comparison(&mut self, ty: &str, left: &str, right: &str) -> String {
        let predicate = if self.random.u8(..12) == 0 { "eq" } else { self.pick(&PREDICATES) };
        self.define("i1", format!("icmp {predicate} {ty} {left}, {right}"))
    }

    fn as_number(&mut self) -> String {
        match self.pick(&["i8", "i8", "i64"]) {
            "i64" => self.value("i64"),
            _ => {
                let (extend, byte) = (self.pick(&["sext", "zext"]), self.value("i8"));
                self.define("i64", format!("{extend} i8 {byte} to i64"))
            }
        }
    }

    fn finish(&mut self) {
        self.arithmetic(1);
        let result = self.as_number();
        self.line(format!("ret i64 {result}"));
    }

    fn counter(&mut self) -> Counter {
        let (ty, count) = (self.pick(&["i8", "i8", "i8", "i8", "i8", "i64", "ptr"]), self.values.len());
        let step = match self.random.u8(..6) {
            0 => self.value(if ty == "ptr" { "i64" } else { ty }),
            _ => self.pick(&STEPS).to_string(),
        };
        Counter {
            ty,
            phi: format!("%{}", self.name()),
            next: format!("%{}", self.name()),
            start: self.operand(ty, count),
            step,
        }
    }

    fn loop_(&mut self, inner_levels: u32) {
        let mut counters: Vec<Counter> = (0..self.random.u8(1..4)).map(|_| self.counter()).collect();
        let (ty, predicate) = (counters[0].ty, self.pick(&PREDICATES));
        if ty == "ptr" {
            let (length, element) = (self.as_number(), self.pick(&["i8", "i32"]));
            self.define(ty, format!("getelementptr {element}, ptr {}, i64 {length}", counters[0].start));
        }
        let bound = self.operand(ty, self.values.len());
        let [header, back, exit, skip] = [(); 4].map(|()| self.name());
        let (entering, invariants) = (self.block.clone(), self.values.len());
        if self.random.u8(..3) > 0 {
            let guard = self.define("i1", format!("icmp {predicate} {ty} {}, {bound}", counters[0].start));
            self.line(format!("br i1 {guard}, label %{header}, label %{skip}\n{skip}:\n  ret i64 -1"));
        } else {
            self.line(format!("br label %{header}"));
        }
        self.start_block(&header);
        for Counter { ty, phi, next, start, .. } in &counters {
            self.line(format!("{phi} = phi {ty} [ {start}, %{entering} ], [ {next}, %{back} ]"));
            self.values.push((ty, phi.clone()));
        }
        self.loop_body(inner_levels, invariants);
        self.line(format!("br label %{back}"));
        self.start_block(&back);
        // A sum of other counters is a polynomial.
        if let [_, .., last] = &mut counters[..]
            && last.ty != "ptr"
            && self.random.bool()
        {
            last.step = self.value(last.ty);
        }
        let bound = if self.random.u8(..8) == 0 { self.value(ty) } else { bound };
        let mut condition;
        if self.random.u8(..4) == 0 {
            condition = self.define("i1", format!("icmp {predicate} {ty} {}, {bound}", counters[0].phi));
            if ty != "ptr" && self.random.bool() {
                counters[0].step = self.define(ty, format!("zext i1 {condition} to {ty}"));
            }
            counters.iter().for_each(|counter| self.step(counter));
        } else {
            counters.iter().for_each(|counter| self.step(counter));
            let flag = if ty == "ptr" { "" } else { self.pick(&["", "", "", "samesign"]) };
            condition = self.define("i1", format!("icmp {flag} {predicate} {ty} {}, {bound}", counters[0].next));
        }
        if self.random.u8(..6) == 0 {
            let other = self.test(invariants);
            condition = self.define("i1", format!("select i1 {condition}, i1 {other}, i1 false"));
        }
        self.line(format!("br i1 {condition}, label %{header}, label %{exit}"));
        self.start_block(&exit);
    }

    fn step(&mut self, Counter { ty, phi, next, step, .. }: &Counter) {
        let operation = match *ty {
            "ptr" => format!("getelementptr {} i8, ptr {phi}, i64 {step}", self.pick(&["", "nusw", "nuw"])),
            _ => format!("{} {} {ty} {phi}, {step}", self.pick(&["add", "add", "add", "add", "sub"]), self.flags()),
        };
        self.line(format!("{next} = {operation}"));
        self.values.push((ty, next.clone()));
    }

    fn test(&mut self, invariants: usize) -> String {
        let ty = self.pick(&["i8", "i8", "i64"]);
        let (left, right) = (self.value(ty), self.operand(ty, invariants));
        self.comparison(ty, &left, &right)
    }

    fn loop_body(&mut self, inner_levels: u32, invariants: usize) {
        for _ in 0..self.random.u8(1..3) {
            self.arithmetic(3);
            match self.random.u8(..6) {
                0 | 1 => {
                    let (condition, [on, out]) = (self.test(invariants), [(); 2].map(|()| self.name()));
                    self.line(format!("br i1 {condition}, label %{on}, label %{out}"));
                    let available = self.values.len();
                    self.start_block(&out);
                    self.finish();
                    self.values.truncate(available);
                    self.start_block(&on);
                }
                2 if inner_levels > 0 => self.loop_(inner_levels - 1),
                _ if self.shows => {
                    let shown = self.as_number();
                    self.line(format!("call void @see(i64 {shown})"));
                }
                _ => {}
            }
        }
    }
}
