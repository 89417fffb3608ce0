//! One operation, with operands for it and what it must give.

use std::collections::HashMap;

use bezoar_driver::{Options, Session};
use bezoar_ir::{Constant, Context, FloatKind, Inst, Int, Module, Op, Type, Value, ValueKind};
use bezoar_semantics::float::Float;
use bezoar_semantics::{Bits, Concrete, Lane, Lanes, Operand, lane_count};

pub const CELL: usize = 128;
pub const MEMORY: usize = 4 * CELL;

/// Three operands and room for the result, one after another.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Memory(pub [u8; MEMORY]);

pub struct Sample {
    pub operands: [Vec<Int>; 3],
    wanted: Lanes<Concrete>,
}

pub struct Case {
    pub operand: String,
    pub result: String,
    pub instruction: String,
    pub samples: Vec<Sample>,
    float_kind: Option<FloatKind>,
}

impl Case {
    pub fn new((operand, result, instruction): crate::Operation, sample_count: usize) -> Self {
        let mut case = Self { operand, result, instruction, samples: Vec::new(), float_kind: None };
        let (module, mut random) =
            (read(&case.subject("subject")), fastrand::Rng::with_seed(case.instruction.len() as u64));
        let (context, body) = (&module.context, module.definitions()[0].1);
        let draw = |_| {
            let operands = [(); 3].map(|()| sample(context, body.parameters[0], &mut random));
            Some(Sample { wanted: meaning(&module, &operands)?, operands })
        };
        case.samples = (0..sample_count).filter_map(draw).collect();
        case.float_kind =
            context.lane_type(context.signature(context.globals[module.definitions()[0].0].ty).result).float_kind();
        case
    }

    pub fn mentions(&self, types: &[&str]) -> bool {
        types.iter().any(|ty| self.instruction.contains(ty))
    }

    /// A function from the operands to the result.
    pub fn subject(&self, name: &str) -> String {
        let (Self { operand, result, .. }, code) = (self, self.code());
        format!("define {result} @{name}({operand} %a, {operand} %b, {operand} %c) {{\n{code}ret {result} %r\n}}\n")
    }

    /// The lines that compute `%r`.
    fn code(&self) -> String {
        let (steps, last) = self.instruction.rsplit_once(';').unwrap_or(("", &self.instruction));
        format!("{}\n%r = {last}\n", steps.replace(';', "\n"))
    }

    /// A function that works on a [`Memory`], by itself or by calling a subject.
    pub fn driver(&self, name: &str, subject: Option<&str>) -> String {
        let Self { operand, result, .. } = self;
        let mut text = format!("define i32 @{name}(ptr %memory) {{\n");
        for (index, value) in ["a", "b", "c", "r"].into_iter().enumerate() {
            text += &format!("%{value}.cell = getelementptr i8, ptr %memory, i32 {}\n", index * CELL);
            if value != "r" {
                text += &format!("%{value} = load {operand}, ptr %{value}.cell\n");
            }
        }
        let call = |subject| format!("%r = call {result} @{subject}({operand} %a, {operand} %b, {operand} %c)\n");
        text += &subject.map_or_else(|| self.code(), call);
        // The fields of a pair are put side by side, as lanes are.
        text += &match self.operand.strip_prefix('i') {
            Some(width) if result.starts_with('{') => format!(
                "%value = extractvalue {result} %r, 0\n%flag = extractvalue {result} %r, 1\n%low = zext {operand} %value to i256
                %high = select i1 %flag, i256 shl (i256 1, i256 {width}), i256 0\n%both = or i256 %low, %high\nstore i256 %both, ptr %r.cell\n"
            ),
            _ => format!("store {result} %r, ptr %r.cell\n"),
        };
        text + "ret i32 0\n}\n"
    }

    /// Gives `run` the memory of each sample, and judges what that leaves there.
    pub fn hold(&self, machine: &str, mut run: impl FnMut(&mut Memory)) {
        for sample @ Sample { operands, wanted } in &self.samples {
            let mut memory = sample.memory();
            run(&mut memory);
            let mut rest = Int::from_le_bytes(8 * CELL as u32, &memory.0[3 * CELL..]);
            for lane in wanted {
                let found = rest.extract(0, lane.bits.width());
                let is_nan = |bits: &Int| self.float_kind.is_some_and(|kind| Float { kind, bits }.is_nan().bit(0));
                let is_right = lane.poison.is_some() || found == lane.bits || (is_nan(&found) && is_nan(&lane.bits));
                assert!(is_right, "{machine}: {} of {operands:x?}: {found:x?}, not {:x?}", self.instruction, lane.bits);
                rest = rest.lshr(lane.bits.width());
            }
        }
    }
}

impl Sample {
    pub fn memory(&self) -> Memory {
        let cells = self.operands.each_ref().map(|lanes| joined(lanes).resize(8 * CELL as u32));
        Memory(joined(&cells).resize(8 * MEMORY as u32).to_le_bytes().try_into().unwrap())
    }
}

/// The object file for `text`.
pub fn compile(triple: &str, text: &str, options: Options) -> bezoar_driver::Result<Vec<u8>> {
    Session::new(options, drop).compile(&mut read(&format!("target triple = \"{triple}\"\n{text}")))
}

pub fn read(text: &str) -> Module {
    let module =
        bezoar_text::read(text.as_bytes(), &Default::default()).unwrap_or_else(|error| panic!("{text}: {error}"));
    assert!(bezoar_ir::verify(&module).is_empty(), "{text}");
    module
}

/// `None` where the behaviour is undefined.
fn meaning(module: &Module, values: &[Vec<Int>; 3]) -> Option<Lanes<Concrete>> {
    let (context, body, domain) = (&module.context, module.definitions()[0].1, Concrete::default());
    let clean = |bits: Vec<Int>| bits.into_iter().map(|bits| Lane::clean(&domain, bits)).collect::<Vec<_>>();
    let mut results = HashMap::<Inst, Lanes<Concrete>>::new();
    for inst in body.all_insts() {
        let (data, arguments) =
            (&body[inst], body.as_call(context, inst).map_or(body.operands(inst), |call| call.arguments));
        if data.op == Op::Ret {
            return results.remove(&arguments[0].as_inst().unwrap());
        }
        let lanes_of = |&value: &Value| match value.kind() {
            ValueKind::Parameter(index) => clean(values[index as usize].clone()),
            ValueKind::Inst(earlier) => results[&earlier].to_vec(),
            _ => clean(constant_lanes(context, value.as_constant().unwrap())),
        };
        let lanes: Vec<_> = arguments.iter().map(lanes_of).collect();
        let operand = |(&value, lanes)| Operand { ty: body.type_of(context, value), lanes };
        let operands: Vec<_> = arguments.iter().zip(lanes.iter().map(Vec::as_slice)).map(operand).collect();
        let result = match body.intrinsic(context, inst) {
            Some(intrinsic) => bezoar_semantics::intrinsic(&domain, context, intrinsic, data.flags, data.ty, &operands),
            None => bezoar_semantics::operation(&domain, context, data.op, data.flags, data.ty, &operands),
        };
        if domain.take_undefined().is_some() {
            break;
        }
        results.insert(inst, result.unwrap());
    }
    None
}

/// The constants in cases are integers, zero, or poison that is never chosen.
fn constant_lanes(context: &Context, constant: Constant) -> Vec<Int> {
    let ty = context.constant_type(constant);
    let zero = Int::new(context.bit_size(context.lane_type(ty)) as u32, 0);
    let lane = |index| if ty.is_composite() { context.element(constant, index).unwrap() } else { constant };
    (0..lane_count(context, ty) as u64).map(|index| context.as_int(lane(index)).unwrap_or(zero.clone())).collect()
}

/// Favours the ends of ranges, and small numbers.
fn sample(context: &Context, ty: Type, random: &mut fastrand::Rng) -> Vec<Int> {
    let (lane, count) = (context.lane_type(ty), lane_count(context, ty));
    let width = context.bit_size(lane) as u32;
    let mut draw = || {
        if let Some(kind) = lane.float_kind() {
            let special =
                [0.0, -0.0, 0.5, -2.5, 1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 2f64.powi(63), 1e-310];
            let number = if random.bool() {
                random.choice(special).unwrap()
            } else {
                (random.f64() - 0.5) * 2f64.powi(random.i32(-4..70))
            };
            return Bits::float(
                bezoar_semantics::FloatOp::Convert(kind),
                bezoar_ir::FloatKind::Double,
                &[&Int::new(64, number.to_bits().into())],
            );
        }
        let any = Int::from_le_bytes(width, &[(); 32].map(|()| random.u8(..)));
        match random.u8(..6) {
            0 => Int::from_signed(width, random.i128(-2..3)),
            1 => Int::signed_min(width).add(&Int::from_signed(width, random.i128(-1..2))),
            2 => Int::new(width, random.u32(..width).into()),
            3 => any.ashr(random.u32(..width)),
            _ => any,
        }
    };
    (0..count).map(|_| draw()).collect()
}

pub fn joined(lanes: &[Int]) -> Int {
    lanes.iter().cloned().reduce(|low, high| high.concat(&low)).unwrap()
}
