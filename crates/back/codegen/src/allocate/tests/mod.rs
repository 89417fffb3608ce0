//! Both allocators on random functions, judged by the checker and by simulation; and the checker on broken allocations.

mod generate;
mod simulate;

use bezoar_ir::Id;
use fastrand::Rng;

use super::{Allocation, Location, Move, VerifyError, run, verify};
use crate::frame::Slot;
use crate::machine::{Constraint, Function};
use crate::registers::{Class, RegisterFile};

const SEEDS: u64 = 500;

struct Case {
    rng: Rng,
    file: RegisterFile,
    function: Function,
    allocation: Allocation,
}

impl Case {
    fn new(seed: u64, optimise: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let file = generate::register_file(&mut rng);
        let mut function = generate::function(&mut rng, &file);
        let allocation = run(&mut function, &file, optimise).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        function.frame.lay_out().unwrap();
        Self { rng, file, function, allocation }
    }

    fn simulate(&mut self) -> Result<(), usize> {
        (0..3).try_for_each(|_| simulate::run(&self.function, &self.file, &self.allocation, &mut self.rng))
    }

    /// Drops a move, swaps two, or changes a register to another of its class.
    fn mutate(&mut self) {
        let Self { rng, file, allocation: Allocation { locations, moves }, .. } = self;
        let location = match rng.u8(..5) {
            _ if moves.len() < 2 => rng.choice(locations).unwrap(),
            0 => {
                moves.remove(rng.usize(..moves.len()));
                return;
            }
            1 => {
                let index = rng.usize(1..moves.len());
                let (first, second) = (moves[index - 1], moves[index]);
                moves[index - 1] = Move { before: first.before, ..second };
                moves[index] = Move { before: second.before, ..first };
                return;
            }
            2 => &mut rng.choice(moves).unwrap().from,
            3 => &mut rng.choice(moves).unwrap().to,
            _ => rng.choice(locations).unwrap(),
        };
        if let Location::Register(register) = location {
            let others: Vec<_> = (file.of_class(register.class()) - *register).iter().collect();
            *register = rng.choice(others).unwrap();
        }
    }
}

fn check_allocator(optimise: bool) {
    for seed in 0..SEEDS {
        let mut case = Case::new(seed, optimise);
        assert_eq!(verify(&case.function, &case.allocation), Ok(()), "seed {seed}");
        assert_eq!(case.simulate(), Ok(()), "seed {seed}");
        assert!((case.allocation.written(&case.function) - case.file.allocatable).is_empty(), "seed {seed}");
    }
}

#[test]
fn the_fast_allocator_gives_each_read_its_value() {
    check_allocator(false);
}

#[test]
fn the_global_allocator_gives_each_read_its_value() {
    check_allocator(true);
}

#[test]
fn the_checker_rejects_each_broken_allocation_that_runs_wrongly() {
    let mut wrong = 0;
    for seed in 0..SEEDS {
        let mut case = Case::new(seed, seed % 2 == 0);
        case.mutate();
        if case.simulate().is_err() {
            wrong += 1;
            assert!(verify(&case.function, &case.allocation).is_err(), "seed {seed}");
        }
    }
    assert!(wrong > SEEDS / 4, "only {wrong} mutations did harm");
}

#[test]
fn the_checker_gives_the_reason() {
    let Case { file, function, allocation, .. } = Case::new(1, true);
    let broken = |change: &dyn Fn(&mut Allocation)| {
        let mut allocation = allocation.clone();
        change(&mut allocation);
        verify(&function, &allocation).unwrap_err()
    };
    let slot = Location::Slot(Slot::new(0));
    assert_eq!(broken(&|it| it.moves.reverse()), VerifyError::Malformed);
    assert_eq!(
        broken(&|it| it.moves.insert(0, Move { before: 0, from: slot, to: slot })),
        VerifyError::IllegalMove { before: 0, from: slot, to: slot }
    );
    assert_eq!(
        broken(&|it| it.locations[0] = slot),
        VerifyError::BrokenConstraint { instruction: 0, value: function.operands[0].register, location: slot }
    );

    // A reload from a slot that nothing has written.
    let is_plain_read = |position: usize| {
        let operand = function.operands[position];
        operand.is_read() && operand.constraint == Constraint::Register
    };
    let (reader, position) = (0..)
        .zip(&function.instructions)
        .find_map(|(index, it)| Some((index, it.operands.range().find(|&position| is_plain_read(position))?)))
        .unwrap();
    let unwritten = Location::Slot(Slot::new(function.frame.slots.len()));
    let reload = Move { before: reader, from: unwritten, to: allocation.locations[position] };
    let error = broken(&|it| it.moves.insert(it.moves.partition_point(|copy| copy.before <= reader), reload));
    assert!(matches!(error, VerifyError::Uninitialised { location, .. } if location == unwritten), "{error}");

    // An instruction that clobbers more than the allocator was told.
    let mut function = function;
    function.instructions.iter_mut().for_each(|it| it.clobbers |= file.of_class(Class::Integer));
    assert!(matches!(verify(&function, &allocation), Err(VerifyError::Overwritten { .. })));
}
