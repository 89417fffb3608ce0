//! Builds a Boolean circuit, and hands each gate to CaDiCaL as clauses (the Tseitin transformation).
//!
//! Gates are hashed by structure, as in an and-inverter graph, but there are gates for xor, selection and majority too.

use std::time::Instant;

use rustc_hash::FxHashMap;

pub type Literal = i32;
pub const TRUE: Literal = 1;
pub const FALSE: Literal = -1;

struct Deadline(Instant);

impl cadical::Callbacks for Deadline {
    fn terminate(&mut self) -> bool {
        Instant::now() >= self.0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    And(Literal, Literal),
    Xor(Literal, Literal),
    Select(Literal, Literal, Literal),
    Majority([Literal; 3]),
}

pub struct Circuit {
    solver: cadical::Solver<Deadline>,
    gates: FxHashMap<Gate, Literal>,
    last: Literal,
}

impl Circuit {
    pub fn new() -> Self {
        let mut solver = cadical::Solver::new();
        solver.add_clause([TRUE]);
        Self { solver, gates: FxHashMap::default(), last: TRUE }
    }

    pub fn size(&self) -> usize {
        self.last as usize
    }

    pub fn input(&mut self) -> Literal {
        self.last += 1;
        self.last
    }

    pub fn require(&mut self, literal: Literal) {
        self.solver.add_clause([literal]);
    }

    /// Whether `goal` can hold; `None` past the deadline.
    pub fn solve(&mut self, goal: Literal, deadline: Instant) -> Option<bool> {
        self.solver.reserve(self.last);
        self.solver.set_callbacks(Some(Deadline(deadline)));
        self.solver.solve_with([goal])
    }

    /// After [`Self::solve`] has found a way, and before anything is added.
    pub fn value(&self, literal: Literal) -> bool {
        self.solver.value(literal.abs()).unwrap_or(false) == (literal > 0)
    }

    /// Each of `cases` is a conjunction that decides the output, and how.
    fn gate(&mut self, gate: Gate, cases: &[(&[Literal], bool)]) -> Literal {
        *self.gates.entry(gate).or_insert_with(|| {
            self.last += 1;
            for &(inputs, output) in cases {
                self.solver.add_clause(inputs.iter().map(|input| -input).chain([if output {
                    self.last
                } else {
                    -self.last
                }]));
            }
            self.last
        })
    }

    pub fn and(&mut self, a: Literal, b: Literal) -> Literal {
        match (a, b) {
            (TRUE, other) | (other, TRUE) => other,
            _ if a == FALSE || b == FALSE || a == -b => FALSE,
            _ if a == b => a,
            _ => self.gate(Gate::And(a.min(b), a.max(b)), &[(&[a, b], true), (&[-a], false), (&[-b], false)]),
        }
    }

    pub fn or(&mut self, a: Literal, b: Literal) -> Literal {
        -self.and(-a, -b)
    }

    pub fn xor(&mut self, a: Literal, b: Literal) -> Literal {
        let (sign, a, b) = (a.signum() * b.signum(), a.abs().min(b.abs()), a.abs().max(b.abs()));
        sign * match a {
            _ if a == b => FALSE,
            TRUE => -b,
            _ => {
                self.gate(Gate::Xor(a, b), &[(&[a, b], false), (&[-a, -b], false), (&[a, -b], true), (&[-a, b], true)])
            }
        }
    }

    pub fn select(&mut self, condition: Literal, a: Literal, b: Literal) -> Literal {
        match (condition, a, b) {
            _ if condition < 0 => self.select(-condition, b, a),
            _ if condition == TRUE || a == b => a,
            (_, TRUE, _) => self.or(condition, b),
            (_, FALSE, _) => self.and(-condition, b),
            (.., TRUE) => self.or(-condition, a),
            (.., FALSE) => self.and(condition, a),
            _ if a < 0 => -self.select(condition, -a, -b),
            _ => self.gate(
                Gate::Select(condition, a, b),
                &[
                    (&[condition, a], true),
                    (&[condition, -a], false),
                    (&[-condition, b], true),
                    (&[-condition, -b], false),
                    (&[a, b], true),
                    (&[-a, -b], false),
                ],
            ),
        }
    }

    pub fn majority(&mut self, mut inputs: [Literal; 3]) -> Literal {
        inputs.sort_unstable_by_key(|input| input.abs());
        match inputs {
            [TRUE, b, c] => self.or(b, c),
            [FALSE, b, c] => self.and(b, c),
            [a, b, c] | [c, a, b] if a.abs() == b.abs() => {
                if a == b {
                    a
                } else {
                    c
                }
            }
            [a, b, c] if a < 0 => -self.majority([-a, -b, -c]),
            [a, b, c] => self.gate(
                Gate::Majority(inputs),
                &[
                    (&[a, b], true),
                    (&[a, c], true),
                    (&[b, c], true),
                    (&[-a, -b], false),
                    (&[-a, -c], false),
                    (&[-b, -c], false),
                ],
            ),
        }
    }
}
