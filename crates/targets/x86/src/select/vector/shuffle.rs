//! Shuffles: tells the planner what one does, merges it with those before it where that is cheaper, and writes the plan.

use bezoar_legalise::mask_index;
use smallvec::SmallVec;

use super::planner::{self, BLOCK, Mask, Pick, Plan, Step};
use crate::Features;
use crate::select::prelude::*;

/// How many earlier shuffles may be merged into one.
const MAX_MERGES: usize = 4;

/// One byte of a shuffle's result.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Any,
    Zero,
    Of(Value, usize),
}

/// A mask, and the values that are its sources.
pub(super) struct Request {
    pub sources: SmallVec<[Value; 2]>,
    pub mask: Mask,
}

impl Request {
    /// `None` if there are more than two sources.
    fn of(contents: &[Content]) -> Option<Self> {
        let mut sources = SmallVec::<[Value; 2]>::new();
        let mask = Mask::from_fn(contents.len().max(BLOCK), |to| match contents.get(to) {
            None | Some(Content::Any) => Pick::Any,
            Some(Content::Zero) => Pick::Zero,
            Some(&Content::Of(value, from)) => {
                if !sources.contains(&value) {
                    sources.push(value);
                }
                Pick::of(usize::from(sources[0] != value), from)
            }
        });
        (sources.len() <= 2).then_some(Self { sources, mask })
    }
}

pub(super) fn size_of_bytes(bytes: usize) -> Size {
    Size::of_bytes(bytes as u32).expect("an operand has such a size")
}

impl Selector<'_> {
    pub(super) fn shuffle(&mut self, inst: Inst) -> Virtual {
        let of_floats = self.lane_type(inst.into()).is_float();
        let request = if self.optimise { self.merged(inst, of_floats) } else { self.request(inst) };
        (self.alternating(&request).or_else(|| self.broadcast(&request)))
            .unwrap_or_else(|| self.permute(&request, of_floats))
    }

    pub(super) fn request(&self, shuffle: Inst) -> Request {
        Request::of(&self.contents(shuffle)).expect("a shuffle has two sources")
    }

    fn contents(&self, shuffle: Inst) -> Vec<Content> {
        let ([first, second, mask], context) = (self.body.first_operands(shuffle), self.context);
        let [count, result_count] = [first, mask].map(|vector| context.element_count(self.type_of(vector)) as u32);
        let size = self.lane_bits(first) as usize / 8;
        let sources = [first, second].map(|source| self.unwrapped(source));
        let mut contents = Vec::with_capacity(result_count as usize * size);
        for lane in 0..result_count {
            let Some(index) = mask_index(context, mask, lane) else {
                contents.resize(contents.len() + size, Content::Any);
                continue;
            };
            let (own, from) = ((index / count) as usize, index % count);
            let known = [first, second][own].as_constant().and_then(|source| context.element(source, from.into()));
            contents.extend((0..size).map(|byte| match known {
                Some(lane) if context.is_undef_or_poison(lane) => Content::Any,
                Some(lane) if context.is_zero(lane) => Content::Zero,
                _ => Content::Of(sources[own], from as usize * size + byte),
            }));
        }
        contents
    }

    /// The request for `shuffle`, with the shuffles taken in that only it uses.
    fn merged(&self, shuffle: Inst, of_floats: bool) -> Request {
        let merges =
            std::iter::successors(Some(self.contents(shuffle)), |contents| self.merged_once(contents, of_floats));
        merges.take(MAX_MERGES + 1).last().and_then(|contents| Request::of(&contents)).expect("each has two sources")
    }

    fn merged_once(&self, contents: &[Content], of_floats: bool) -> Option<Vec<Content>> {
        let cost =
            |contents: &[Content]| Some(planner::plan(self.features, of_floats, Request::of(contents)?.mask).cost());
        Request::of(contents)?.sources.into_iter().find_map(|source| {
            let (earlier, Op::ShuffleVector) = self.exclusive(source)? else { return None };
            let inner = self.contents(earlier);
            let through = |&content: &Content| match content {
                // A byte that may be anything may have been frozen since, and then all its copies have to agree.
                Content::Of(value, from) if value == source => Some(inner[from]).filter(|&it| it != Content::Any),
                other => Some(other),
            };
            let merged: Vec<Content> = contents.iter().map(through).collect::<Option<_>>()?;
            (cost(&merged)? <= cost(contents)? + cost(&inner)?).then_some(merged)
        })
    }

    /// The broadcasts that take their lane from memory or from a general register.
    fn broadcast(&mut self, Request { sources, mask }: &Request) -> Option<Virtual> {
        use Mnemonic::*;
        let (&[source], width) = (&sources[..], size_of_bytes(mask.width())) else { return None };
        let bytes = [1, 2, 4, 8, 16, 32].into_iter().find(|size| mask.fits(|to| Some(to % size)))?;
        if mask.fits(Some) {
            return None;
        }
        let (size, has) = (size_of_bytes(bytes), |features| self.features.contains(features));
        let integers = [Vpbroadcastb, Vpbroadcastw, Vpbroadcastd, Vpbroadcastq].get(bytes.ilog2() as usize).copied();
        let from_memory = match (size, width) {
            (Byte | Word, _) if has(Features::AVX2) && self.features.has_integers(width, 8) => integers,
            (Dword, _) if has(Features::AVX) => Some(Vbroadcastss),
            (Qword, Xmmword) if has(Features::SSE3) => Some(Movddup),
            (Qword, Ymmword | Zmmword) => Some(Vbroadcastsd),
            (Xmmword, _) => Some(if width == Ymmword { Vbroadcastf128 } else { Vbroadcastf32x4 }),
            (Ymmword, _) => Some(Vbroadcastf64x4),
            _ => None,
        };
        if let Some(mnemonic) = from_memory
            && let Some(address) = self.start_in_memory(source, size)
        {
            return Some(self.produce(mnemonic, Class::Float, width, Memory(address, size)));
        }
        let lane = self.first_lane(source).filter(|&lane| self.size(lane) == size && !self.type_of(lane).is_float())?;
        self.features.has_evex(width, 8 * size.bytes()).then(|| {
            let lane = Read(self.register(lane), widened(size));
            self.produce(integers.expect("a lane has at most eight bytes"), Class::Float, width, lane)
        })
    }

    /// The scalar that was last put in the first lane of `vector`.
    fn first_lane(&self, vector: Value) -> Option<Value> {
        let (insertion, Op::InsertElement) = self.exclusive(vector)? else { return None };
        let [_, lane, index] = self.body.first_operands(insertion);
        self.context.is_zero(index).then_some(lane)
    }

    /// Where the current instruction can read the first `size` bytes of `vector` from memory.
    pub(super) fn start_in_memory(&mut self, vector: Value, size: Size) -> Option<Address> {
        let mut vector = self.unwrapped(vector);
        if let Some((shuffle, Op::ShuffleVector)) = self.exclusive(vector) {
            let contents = self.contents(shuffle);
            let &Content::Of(source, _) = contents.first()? else { return None };
            let is_start =
                (0..size.bytes() as usize).all(|byte| contents.get(byte) == Some(&Content::Of(source, byte)));
            vector = is_start.then_some(source)?;
        }
        match self.first_lane(vector) {
            Some(lane) if self.size(lane).bytes() < size.bytes() => None,
            lane => self.folded(lane.unwrap_or(vector), size),
        }
    }

    fn permute(&mut self, Request { sources, mask }: &Request, of_floats: bool) -> Virtual {
        let size = size_of_bytes(mask.width());
        let is_clear_from =
            |&start: &usize| start < mask.width() && mask.0[start..].iter().all(|&pick| pick == Pick::Zero);
        // Writing a register clears the rest of it.
        if let Some(kept) = [BLOCK, 2 * BLOCK].into_iter().find(is_clear_from)
            && mask.uses(0)
        {
            let start = Request { sources: sources.clone(), mask: Mask(mask.0[..kept].to_vec()) };
            let (start, kept) = (self.permute(&start, of_floats), size_of_bytes(kept));
            let cleared = self.produce(Mnemonic::Movaps, Class::Float, kept, Read(start, kept));
            self.note_size(cleared, size);
            return cleared;
        }
        let plan = planner::plan(self.features, of_floats, mask.clone());
        let sources: SmallVec<[_; 2]> = sources.iter().map(|&source| Source::Value(source)).collect();
        self.follow(&plan, &sources, size)
    }

    /// Shuffles two registers of sixteen bytes, by lanes of `size`.
    pub(super) fn permute_lanes(
        &mut self,
        sources: [Virtual; 2],
        lanes: &[Pick],
        size: Size,
        of_floats: bool,
    ) -> Virtual {
        let plan = planner::plan(self.features, of_floats, Mask::of_lanes(lanes, size.bytes() as usize));
        self.follow(&plan, &sources.map(Source::Register), Xmmword)
    }

    fn follow(&mut self, plan: &Plan, sources: &[Source], size: Size) -> Virtual {
        let mut progress = Progress { sources, steps: plan.steps(), results: Vec::new() };
        for index in 0..progress.steps.len() {
            let result = self.step(&progress, progress.steps[index]);
            progress.results.push(result);
        }
        self.input(&progress, plan, size)
    }

    fn input(&mut self, progress: &Progress, input: &Plan, size: Size) -> Virtual {
        match input {
            Plan::Source(index) => match progress.sources[*index] {
                Source::Value(value) => self.register(value),
                Source::Register(register) => register,
            },
            Plan::Zero => self.vector_number(0, size),
            Plan::Constant(bytes) => self.vector_of_bytes(bytes[..].into(), size),
            Plan::Step(step) => {
                progress.results[progress.steps.iter().position(|&own| *own == **step).expect("each step is listed")]
            }
        }
    }

    /// The last input of a step, which may be in memory.
    fn last_input(&mut self, progress: &Progress, step: &Step) -> Argument {
        let (input, size) = (step.inputs.last().expect("a step has an input"), size_of_bytes(step.last_width));
        let is_only_use =
            || progress.steps.iter().flat_map(|step| &step.inputs).filter(|&own| own == input).count() == 1;
        let address = match *input {
            _ if !step.may_read_memory() => return Read(self.input(progress, input, size), size),
            Plan::Constant(ref bytes) if !self.keeps_constants() => Some(self.literal_bytes(bytes)),
            Plan::Source(index)
                if let Source::Value(value) = progress.sources[index]
                    && is_only_use() =>
            {
                self.start_in_memory(value, size)
            }
            _ => None,
        };
        address.map_or_else(|| Anywhere(self.input(progress, input, size), size), |address| Memory(address, size))
    }

    fn step(&mut self, progress: &Progress, step: &Step) -> Virtual {
        let (size, result) = (size_of_bytes(step.width), self.temporary(Class::Float));
        let mut arguments = SmallVec::<[Argument; 4]>::new();
        let mut leading = &step.inputs[..step.inputs.len() - usize::from(!step.is_shift())];
        if step.overwrites_first() {
            arguments.push(Modify(result, self.input(progress, &leading[0], size), size));
            leading = &leading[1..];
        } else {
            arguments.push(Write(result, size));
        }
        arguments.extend(leading.iter().map(|input| Read(self.input(progress, input, size), size)));
        match &step.inputs[..] {
            _ if step.is_shift() => {}
            [first, second] if first == second && step.overwrites_first() => arguments.push(Again(size)),
            _ => arguments.push(self.last_input(progress, step)),
        }
        arguments.extend(step.immediate.map(|immediate| Immediate(immediate.into())));
        self.emit_with(None, step.mnemonic, &arguments);
        result
    }
}

#[derive(Clone, Copy)]
enum Source {
    Value(Value),
    Register(Virtual),
}

/// A plan that is being written.
struct Progress<'p> {
    sources: &'p [Source],
    steps: Vec<&'p Step>,
    /// Those of the steps that are written.
    results: Vec<Virtual>,
}
