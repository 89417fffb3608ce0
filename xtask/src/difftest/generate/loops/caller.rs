//! The entry of a part, which calls its kernel on fresh memory, and the functions that make and sum up that memory.

use super::super::types::{Value, list};
use super::super::{Random, string_constant};
use super::body::restricted_copies;
use super::kernel::{CALLS, Kernel};
use super::layout::{Object, place};
use super::traced::Point;

/// An object is filled with repeats of this many bytes of the pool, which is four times as long.
const PIECE: u32 = 1024;

impl Kernel<'_> {
    /// It is not optimised, which saves time and keeps the arguments opaque.
    pub fn caller(&self, name: &str) -> String {
        let calls: String = (0..CALLS).map(|call| self.call(call)).collect();
        format!(
            "\ndefine i64 {name}(ptr %memory) noinline optnone #0 personality ptr @__gxx_personality_v0 {{
  %sum = alloca i64, align 8
  store i64 0, ptr %sum, align 8
{calls}  %checksum = load i64, ptr %sum, align 8
  ret i64 %checksum
}}
"
        )
    }

    fn call(&self, call: usize) -> String {
        let objects = place(self.random, &self.arrays, call, self.is_packed);
        let mut text: String = objects.iter().enumerate().map(|(index, it)| self.allocate(call, index, it)).collect();
        let arrays = (0..self.arrays.len()).map(|array| format!("ptr %a{call}.{array}"));
        let numbers = self.parameters.iter().map(|it| Value::number(it.ty(), it.at(Point::start_of(call))).to_string());
        let callee = format!("i64 {}({})", self.builder.signature.name, list(arrays.chain(numbers)));
        text += &if self.may_throw { catching(call, &callee) } else { format!("  %result{call} = call {callee}\n") };
        text += &format!("  call void @mix(ptr %sum, i64 %result{call})\n");
        for (index, Object { bytes, .. }) in objects.iter().enumerate() {
            text += &format!("  call void @release(ptr %sum, ptr %o{call}.{index}, i32 {})\n", bytes.end - bytes.start);
        }
        text
    }

    fn allocate(&self, call: usize, index: usize, Object { members, bytes }: &Object) -> String {
        let (object, size) = (format!("%o{call}.{index}"), bytes.end - bytes.start);
        let mut text = format!("  {object} = call ptr @allocate(i32 {size}, i32 {})\n", self.random.below(3 * PIECE));
        for &(number, base) in members {
            let (name, array) = (format!("%a{call}.{number}"), &self.arrays[number]);
            text += &format!("  {name} = getelementptr i8, ptr {object}, i64 {}\n", base - bytes.start);
            for (index, (_, subscript, value)) in array.sentinels.iter().filter(|it| it.0 == call).enumerate() {
                text += &format!("  {name}.{index} = getelementptr {}, ptr {name}, i64 {subscript}\n", array.element);
                text += &format!("  store {value}, ptr {name}.{index}, align 1\n");
            }
        }
        text
    }
}

/// What is thrown stands in for the result.
fn catching(call: usize, callee: &str) -> String {
    format!(
        "  br label %try{call}
try{call}:
  %returned{call} = invoke {callee} to label %done{call} unwind label %catch{call}
catch{call}:
  %pad{call} = landingpad {{ ptr, i32 }} catch ptr null
  %exception{call} = extractvalue {{ ptr, i32 }} %pad{call}, 0
  %thrown{call} = call i64 @payload(ptr %exception{call})
  br label %done{call}
done{call}:
  %result{call} = phi i64 [ %returned{call}, %try{call} ], [ %thrown{call}, %catch{call} ]
"
    )
}

/// Random bytes, and then those that make ties, limits and small numbers.
fn pool() -> Vec<u8> {
    let random = Random::new(1);
    let special = (0..2 * PIECE).map(|_| random.pick(&[0, 0, 0, 0, 0xff, 0xff, 0x80, 0x7f, 1, 0x3f, 0x40]));
    random.bytes(2 * PIECE as usize).into_iter().chain(special).collect()
}

/// Needs the runtime of exceptions.
pub fn runtime(size_type: &str) -> String {
    let (pool, copies) = (string_constant(&pool()), restricted_copies());
    // `size_t` may be `i32`, and a cast has to change the width. So sizes go by way of `i24`.
    format!(
        "@pool = constant {pool}
declare ptr @malloc({size_type}) nounwind
declare ptr @calloc({size_type}, {size_type}) nounwind
declare void @free(ptr) nounwind
{copies}
define internal ptr @allocate(i32 %size, i32 %start) noinline optnone #0 {{
entry:
  %positive = call i32 @llvm.umax(i32 %size, i32 1)
  %short = trunc i32 %positive to i24
  %bytes = zext i24 %short to {size_type}
  %object = call ptr @malloc({size_type} %bytes)
  %from = getelementptr i8, ptr @pool, i32 %start
  br label %piece
piece:
  %done = phi i32 [ 0, %entry ], [ %next, %piece ]
  %left = sub i32 %size, %done
  %length = call i32 @llvm.umin(i32 %left, i32 {PIECE})
  %to = getelementptr i8, ptr %object, i32 %done
  call void @llvm.memcpy(ptr %to, ptr %from, i32 %length, i1 false)
  %next = add i32 %done, %length
  %more = icmp ult i32 %next, %size
  br i1 %more, label %piece, label %exit
exit:
  ret ptr %object
}}

define internal void @mix(ptr %sum, i64 %word) noinline optnone #0 {{
  %old = load i64, ptr %sum, align 8
  %turned = call i64 @llvm.fshl(i64 %old, i64 %old, i64 13)
  %new = add i64 %turned, %word
  store i64 %new, ptr %sum, align 8
  ret void
}}

define internal void @release(ptr %sum, ptr %object, i32 %size) noinline optnone #0 {{
entry:
  %padded = add i32 %size, 8
  %short = trunc i32 %padded to i24
  %bytes = zext i24 %short to {size_type}
  %copy = call ptr @calloc({size_type} %bytes, {size_type} 1)
  call void @llvm.memcpy(ptr %copy, ptr %object, i32 %size, i1 false)
  br label %word
word:
  %offset = phi i32 [ 0, %entry ], [ %next, %word ]
  %old = phi i64 [ 0, %entry ], [ %new, %word ]
  %place = getelementptr i8, ptr %copy, i32 %offset
  %bits = load i64, ptr %place, align 8
  %turned = call i64 @llvm.fshl(i64 %old, i64 %old, i64 7)
  %new = add i64 %turned, %bits
  %next = add i32 %offset, 8
  %more = icmp ult i32 %next, %size
  br i1 %more, label %word, label %exit
exit:
  call void @mix(ptr %sum, i64 %new)
  call void @free(ptr %copy)
  call void @free(ptr %object)
  ret void
}}

define internal i64 @payload(ptr %exception) noinline optnone #0 {{
  %thrown = call ptr @__cxa_begin_catch(ptr %exception)
  %narrow = load i32, ptr %thrown, align 4
  call void @__cxa_end_catch()
  %wide = zext i32 %narrow to i64
  ret i64 %wide
}}
"
    )
}
