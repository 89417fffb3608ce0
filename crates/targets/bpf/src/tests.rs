//! The shared pipeline, driven by a back end with a fault.

use bezoar_asm::Unit;
use bezoar_codegen::Options;
use bezoar_codegen::allocate::Allocation;
use bezoar_codegen::debug_info::DebugInfo;
use bezoar_codegen::inline_asm::ConstraintCodes;
use bezoar_codegen::pipeline::{self, Allocated, Backend, Job, Selected, TargetEntry};
use bezoar_codegen::prepare::Abilities;
use bezoar_codegen::registers::{Physical, RegisterFile};
use bezoar_ir::{Body, ErrorKind, Module, Result};

use crate::asm::Bpf;
use crate::constraints::Constraints;
use crate::cpu::Cpu;

struct Faulty;

impl Backend for Faulty {
    type Isa = Bpf<false>;
    type Cpu = Cpu;
    type MachineOp = ();
    type Needs = ();
    type Frame = ();

    const DATA_LAYOUT: &'static str = "e";

    fn for_module(_: &mut Module, _: &mut Options) -> Result<Self> {
        Ok(Self)
    }

    fn prepare(&self, _: &Job<Cpu>, _: &mut Body) -> Result<()> {
        Ok(())
    }

    fn constraints(_: Self::Cpu) -> impl ConstraintCodes {
        Constraints
    }

    fn abilities(_: Cpu) -> Abilities {
        Abilities::ALL
    }

    fn select(&self, _: &Job<Cpu>, _: &Body) -> Result<Selected<(), ()>> {
        panic!("out of order")
    }

    fn register_file(&self, _: &Job<Cpu>, _: &Body, _: &Selected<(), ()>) -> Result<RegisterFile> {
        unreachable!()
    }

    fn lay_out_frame(&self, _: &Job<Cpu>, _: &Body, _: &mut Selected<(), ()>, _: &Allocated) -> Result<()> {
        unreachable!()
    }

    fn emit(
        &self,
        _: &Job<Cpu>,
        _: &Body,
        _: &Selected<(), ()>,
        _: &Allocation,
        (): (),
        _: &mut Unit<Self::Isa>,
    ) -> Result<Option<DebugInfo>> {
        unreachable!()
    }

    fn dwarf_number(_: Physical) -> u16 {
        unreachable!()
    }
}

#[test]
fn a_panic_becomes_an_internal_error_that_names_the_step_and_the_function() {
    let text = b"target triple = \"bpfel\"\ndefine void @idle() {\n  ret void\n}\n";
    let mut module = bezoar_text::read(text, &Default::default()).unwrap();
    let faulty = TargetEntry { run_pipeline: pipeline::compile::<Faulty>, ..crate::TARGET };
    let error = faulty.compile(&mut module, &Options::default()).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Internal);
    assert_eq!(error.message, "`instruction-selection` failed on @idle: out of order");
}
