//! Does for a BPF object what `main` does elsewhere. It is a process of its own, as wrong code may never end.

use std::path::Path;

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol};
use rbpf::ebpf::{self, Insn};

use super::generate::{PART_PREFIX, initial_memory};

pub fn run(path: &Path) -> Result<()> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read `{}`", path.display()))?;
    let object = object::File::parse(&*bytes)?;
    let text = object.section_by_name(".text").context("there is no code")?;
    let mut symbols: Vec<_> = object.symbols().collect();
    symbols.sort_by_key(ObjectSymbol::address);
    for symbol in symbols {
        let Some(number) = symbol.name()?.strip_prefix(PART_PREFIX) else { continue };
        let code = text.data_range(symbol.address(), symbol.size())?.context("a part lies outside the code")?;
        let checksum = rbpf::EbpfVmRaw::new(Some(&adapted(code)?))?.execute_program(&mut initial_memory())?;
        println!("part {number}: {checksum:016x}");
    }
    Ok(())
}

/// The same code, without the instructions that `rbpf` gets wrong. Its negation overflows, and its unsigned 64-bit
/// comparisons extend the immediate with zeros, where RFC 9669 has the sign.
fn adapted(code: &[u8]) -> Result<Vec<u8>> {
    let count = code.len() / ebpf::INSN_SIZE;
    let mut all: Vec<Insn> = (0..count).map(|index| ebpf::get_insn(code, index)).collect();
    for index in 0..count {
        let Insn { opc, dst, off, imm, .. } = all[index];
        let jumps_if = match opc {
            ebpf::NEG64 => {
                all[index] = Insn { opc: ebpf::MUL64_IMM, dst, src: 0, off: 0, imm: -1 };
                continue;
            }
            _ if imm >= 0 => continue,
            ebpf::JEQ_IMM => [false, true, false],
            ebpf::JNE_IMM => [true, false, true],
            ebpf::JGT_IMM => [false, false, true],
            ebpf::JGE_IMM => [false, true, true],
            ebpf::JLT_IMM => [true, false, false],
            ebpf::JLE_IMM => [true, true, false],
            _ => continue,
        };
        let target = |is_taken| index as isize + 1 + if is_taken { off.into() } else { 0 };
        let [below, equal, above] = jumps_if.map(target);
        let jump = |from: usize, opc, imm, to: isize| -> Result<Insn> {
            Ok(Insn { opc, dst, src: 0, off: (to - from as isize - 1).try_into().context("a part is too long")?, imm })
        };
        // Among negative numbers, the signed and the unsigned order agree.
        all[index] = jump(index, ebpf::JA, 0, all.len() as isize)?;
        let steps = [
            (ebpf::JSGE_IMM, 0, below),
            (ebpf::JSLT_IMM, imm, below),
            (ebpf::JSGT_IMM, imm, above),
            (ebpf::JA, 0, equal),
        ];
        for (opc, imm, to) in steps {
            all.push(jump(all.len(), opc, imm, to)?);
        }
    }
    // `rbpf` also wants the last instruction to be this one.
    all.push(Insn { opc: ebpf::EXIT, dst: 0, src: 0, off: 0, imm: 0 });
    Ok(all.iter().flat_map(Insn::to_array).collect())
}
