//! Random programs for `copying.c`, in which references are ordinary values in address space 1.
//!
//! Variables are stack slots, so promoting them gives phis of base pointers, derived pointers, vectors and structs.

use std::fmt::Write;

use fastrand::Rng;

const FUNCTIONS: usize = 3;
const STATEMENTS: usize = 14;
const MAX_DEPTH: u32 = 3;
/// More than there are registers for, so that some are passed on the stack.
const PARAMETERS: usize = 8;
/// A derived pointer lies this far past the number that it stands for, and so outside its object.
const BIAS: i64 = 1000;

const PRELUDE: &str = r#"target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"
module asm ".globl __LLVM_StackMaps"
declare REF @allocate(i64)
declare {i64, REF} @allocate_pair(i64)
declare void @collect()
declare i64 @inspect()
declare void @throw_if_odd(i64)
declare void @observe(i64) "gc-leaf-function"
declare i32 @__gcc_personality_v0(...)
define void @gc.safepoint_poll() {
  call void @collect()
  ret void
}
"#;

/// A sort of variable: its name, its type, and how many of them each function has.
#[derive(Clone, Copy)]
struct Sort(&'static str, &'static str, usize);

const NUMBER: Sort = Sort("number", "i64", 8);
const OBJECT: Sort = Sort("object", "REF", PARAMETERS);
const DERIVED: Sort = Sort("derived", "REF", 5);
const OBJECTS: Sort = Sort("objects", "<2 x REF>", 1);
const DERIVEDS: Sort = Sort("deriveds", "<4 x REF>", 2);
const PAIR: Sort = Sort("pair", "{i64, REF}", 2);
/// Holds a derived pointer, beside one that is never set.
const SLICE: Sort = Sort("slice", "[2 x REF]", 2);

struct Generator {
    rng: Rng,
    text: String,
    names: usize,
    function: usize,
    /// The landing pad of the enclosing `try`.
    pad: Option<String>,
}

pub fn program(seed: u64) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed), text: PRELUDE.into(), names: 0, function: 0, pad: None };
    for function in 0..FUNCTIONS {
        generator.function = function;
        generator.function();
    }
    generator.line(r#"define void @start() gc "statepoint-example" {"#);
    let arguments: Vec<_> =
        (0..PARAMETERS).map(|it| generator.typed("REF", &format!("call REF @allocate(i64 {it})"))).collect();
    generator.line(&format!("call REF @f{}({})\nret void\n}}", FUNCTIONS - 1, arguments.join(", ")));
    generator.text.replace("REF", "ptr addrspace(1)")
}

impl Generator {
    fn line(&mut self, line: &str) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn value(&mut self, instruction: &str) -> String {
        let name = self.name();
        self.line(&format!("%{name} = {instruction}"));
        format!("%{name}")
    }

    fn typed(&mut self, ty: &str, instruction: &str) -> String {
        format!("{ty} {}", self.value(instruction))
    }

    /// Any variable of the sort, with its type.
    fn get(&mut self, Sort(name, ty, count): Sort) -> String {
        let index = self.rng.usize(..count);
        self.typed(ty, &format!("load {ty}, ptr %{name}{index}"))
    }

    fn set(&mut self, Sort(name, ty, count): Sort, value: &str) {
        let index = self.rng.usize(..count);
        self.line(&format!("store {ty} {value}, ptr %{name}{index}"));
    }

    fn assign(&mut self, sort: Sort, instruction: &str) {
        let value = self.value(instruction);
        self.set(sort, &value);
    }

    fn index(&mut self, count: u64) -> String {
        let number = self.get(NUMBER);
        self.typed("i64", &format!("urem {number}, {count}"))
    }

    fn condition(&mut self) -> String {
        let index = self.index(3);
        self.typed("i1", &format!("icmp ne {index}, 0"))
    }

    fn function(&mut self) {
        let parameters: Vec<_> = (0..PARAMETERS).map(|index| format!("REF %p{index}")).collect();
        let (number, parameters) = (self.function, parameters.join(", "));
        self.line(&format!(
            r#"define REF @f{number}({parameters}) gc "statepoint-example" personality ptr @__gcc_personality_v0 {{"#
        ));
        self.line(&format!("%first = getelementptr i8, REF %p0, i64 {}", 40 + BIAS));
        self.line("%two = getelementptr i8, REF %p1, <2 x i64> zeroinitializer");
        self.line("%four = getelementptr i64, REF %first, <4 x i64> <i64 0, i64 1, i64 2, i64 3>");
        self.line("%both = insertvalue {i64, REF} zeroinitializer, REF %p2, 1");
        self.line("%half = insertvalue [2 x REF] poison, REF %first, 0");
        let initial = [
            (NUMBER, "1#7"),
            (OBJECT, "%p#"),
            (DERIVED, "%first"),
            (OBJECTS, "%two"),
            (DERIVEDS, "%four"),
            (PAIR, "%both"),
            (SLICE, "%half"),
        ];
        for (Sort(name, ty, count), value) in initial {
            for index in 0..count {
                let value = value.replace('#', &index.to_string());
                self.line(&format!("%{name}{index} = alloca {ty}\nstore {ty} {value}, ptr %{name}{index}"));
            }
        }
        (0..STATEMENTS).for_each(|_| self.statement(0));
        (0..STATEMENTS / 2).for_each(|_| self.observation());
        let result = self.get(OBJECT);
        self.line(&format!("ret {result}\n}}"));
    }

    fn statement(&mut self, depth: u32) {
        match self.rng.u8(..if depth < MAX_DEPTH { 14 } else { 11 }) {
            0..3 => self.safepoint(depth),
            3..6 => self.scalar_operation(),
            6..9 => self.composite_operation(),
            9..11 => self.observation(),
            11 => self.choice(depth + 1),
            12 => self.repetition(depth + 1),
            _ => self.attempt(depth + 1),
        }
    }

    fn statements(&mut self, depth: u32) {
        (0..self.rng.u8(1..6)).for_each(|_| self.statement(depth));
    }

    fn choice(&mut self, depth: u32) {
        let (condition, name) = (self.condition(), self.name());
        self.line(&format!("br {condition}, label %{name}.then, label %{name}.else\n{name}.then:"));
        self.statements(depth);
        self.line(&format!("br label %{name}.end\n{name}.else:"));
        self.statements(depth);
        self.line(&format!("br label %{name}.end\n{name}.end:"));
    }

    fn repetition(&mut self, depth: u32) {
        let (bound, name) = (self.index(4), self.name());
        self.line(&format!("br label %{name}.start\n{name}.start:\nbr label %{name}.body\n{name}.body:"));
        self.line(&format!("%{name} = phi i64 [0, %{name}.start], [%{name}.next, %{name}.latch]"));
        self.statements(depth);
        self.line(&format!("br label %{name}.latch\n{name}.latch:\n%{name}.next = add i64 %{name}, 1"));
        let goes_on = self.value(&format!("icmp ugt {bound}, %{name}"));
        self.line(&format!("br i1 {goes_on}, label %{name}.body, label %{name}.end\n{name}.end:"));
    }

    fn attempt(&mut self, depth: u32) {
        let name = self.name();
        let outer = self.pad.replace(format!("{name}.pad"));
        self.statements(depth);
        let number = self.get(NUMBER);
        self.line(&format!("invoke void @throw_if_odd({number}) to label %{name}.end unwind label %{name}.pad"));
        self.pad = outer;
        self.line(&format!("{name}.pad:\n%{name} = landingpad token cleanup"));
        self.statements(depth);
        self.line(&format!("br label %{name}.end\n{name}.end:"));
    }

    fn safepoint(&mut self, depth: u32) {
        let number = self.get(NUMBER);
        let (sort, call) = match self.rng.u8(..6) {
            0 => (Some(PAIR), format!("{{i64, REF}} @allocate_pair({number})")),
            1 => {
                (Some(NUMBER), format!(r#"i64 @inspect() ["deopt"({}, {number}, i64 -5000000000)]"#, self.get(OBJECT)))
            }
            2 if self.function > 0 && depth < 2 => {
                let arguments: Vec<_> = (0..PARAMETERS).map(|_| self.get(OBJECT)).collect();
                (Some(OBJECT), format!("REF @f{}({})", self.rng.usize(..self.function), arguments.join(", ")))
            }
            3 if self.pad.is_some() => (None, format!("void @throw_if_odd({number})")),
            3 => (None, "void @collect()".into()),
            _ => (Some(OBJECT), format!("REF @allocate({number})")),
        };
        let next = self.name();
        let instruction = match &self.pad {
            Some(pad) => format!("invoke {call} to label %{next} unwind label %{pad}\n{next}:"),
            None => format!("call {call}"),
        };
        match sort {
            Some(sort) => self.assign(sort, &instruction),
            None => self.line(&instruction),
        }
    }

    /// The address of one of four words, which start `offset` bytes into any object.
    fn field(&mut self, offset: i64) -> String {
        let (object, index) = (self.get(OBJECT), self.index(4));
        let first = self.value(&format!("getelementptr i8, {object}, i64 {offset}"));
        self.value(&format!("getelementptr i64, REF {first}, {index}"))
    }

    fn scalar_operation(&mut self) {
        match self.rng.u8(..6) {
            0 => {
                let field = self.field(8);
                self.assign(OBJECT, &format!("load REF, REF {field}"));
            }
            1 => {
                let (field, object) = (self.field(8), self.get(OBJECT));
                self.line(&format!("store {object}, REF {field}"));
            }
            2 => {
                let sort = self.rng.choice([OBJECT, DERIVED, OBJECTS, DERIVEDS, PAIR, SLICE]).unwrap();
                let (condition, first, second) = (self.condition(), self.get(sort), self.get(sort));
                self.assign(sort, &format!("select {condition}, {first}, {second}"));
            }
            3 => {
                let (first, second) = (self.get(OBJECT), self.get(OBJECT));
                let is_same = self.value(&format!("icmp eq {first}, {}", &second["REF ".len()..]));
                self.assign(NUMBER, &format!("zext i1 {is_same} to i64"));
            }
            _ => {
                let field = self.field(40 + BIAS);
                self.set(DERIVED, &field);
            }
        }
    }

    fn composite_operation(&mut self) {
        let (sort, instruction) = match self.rng.u8(..10) {
            0 => (OBJECTS, format!("insertelement {}, {}, {}", self.get(OBJECTS), self.get(OBJECT), self.index(2))),
            1 => (OBJECT, format!("extractelement {}, {}", self.get(OBJECTS), self.index(2))),
            2 => (DERIVEDS, format!("insertelement {}, {}, {}", self.get(DERIVEDS), self.get(DERIVED), self.index(4))),
            3 => (DERIVED, format!("extractelement {}, {}", self.get(DERIVEDS), self.index(4))),
            4 => {
                let mask = "<4 x i32> <i32 5, i32 0, i32 3, i32 6>";
                (DERIVEDS, format!("shufflevector {}, {}, {mask}", self.get(DERIVEDS), self.get(DERIVEDS)))
            }
            5 => {
                let (objects, mask) = (self.get(OBJECTS), "<4 x i32> <i32 1, i32 0, i32 0, i32 1>");
                let wide = self.typed("<4 x REF>", &format!("shufflevector {objects}, <2 x REF> poison, {mask}"));
                (DERIVEDS, format!("getelementptr i8, {wide}, i64 {}", 48 + BIAS))
            }
            6 => (PAIR, format!("insertvalue {}, {}, 1", self.get(PAIR), self.get(OBJECT))),
            7 => (SLICE, format!("insertvalue {}, {}, 0", self.get(SLICE), self.get(DERIVED))),
            8 => (DERIVED, format!("extractvalue {}, 0", self.get(SLICE))),
            _ => (OBJECT, format!("extractvalue {}, 1", self.get(PAIR))),
        };
        self.assign(sort, &instruction);
    }

    /// Reads and changes a number in an object, through a derived pointer.
    fn observation(&mut self) {
        let (derived, number) = (self.get(DERIVED), self.get(NUMBER));
        let field = self.value(&format!("getelementptr i8, {derived}, i64 -{BIAS}"));
        let old = self.value(&format!("load i64, REF {field}"));
        let scaled = self.value(&format!("mul i64 {old}, 31"));
        let new = self.value(&format!("add {number}, {scaled}"));
        self.line(&format!("store i64 {new}, REF {field}\ncall void @observe(i64 {new})"));
        self.set(NUMBER, &new);
    }
}
