//! `dot-cfg`: draws each function's control-flow graph as a Graphviz file. It changes nothing.

use std::fmt::Write;

use bezoar_ir::{Block, Body, Op};
use bezoar_text::Excerpts;

use crate::context::ModulePassContext;

/// Keeps a file's name within what file systems take.
const MAX_NAME_BYTES: usize = 200;

pub fn run(pass: &mut ModulePassContext<'_>) -> bool {
    let context = &pass.module.context;
    for (index, (function, body)) in pass.module.definitions().into_iter().enumerate() {
        let data = &context.globals[function];
        let graph = graph(&data.display_name(), body, &Excerpts::new(context, function, body));
        pass.files.push((file_name(data.name(), index), graph));
    }
    false
}

/// `.main.dot`, as in LLVM. A name that is empty or has to be cut gets the function's index, and so stays unique.
fn file_name(name: &[u8], index: usize) -> String {
    let spell = |&byte: &u8| match byte.is_ascii_alphanumeric() || b"_.$-".contains(&byte) {
        true => char::from(byte).into(),
        false => format!("%{byte:02X}"),
    };
    let spelled: String = name.iter().map(spell).collect();
    match spelled.len() {
        1..=MAX_NAME_BYTES => format!(".{spelled}.dot"),
        length => format!(".{}~{index}.dot", &spelled[..length.min(MAX_NAME_BYTES)]),
    }
}

fn graph(name: &str, body: &Body, excerpts: &Excerpts<'_>) -> String {
    let node = |block: Block| quoted(&excerpts.value(block));
    let mut out = format!("digraph {{\n  label=\"{}\"\n  node [shape=box, fontname=monospace]\n", quoted(name));
    for block in body.blocks() {
        let code: String = body.insts(block).map(|inst| quoted(&excerpts.inst(inst)) + "\\l").collect();
        _ = writeln!(out, "  \"{0}\" [label=\"{0}:\\l{code}\"]", node(block));
        for (index, target) in body.successors(block).enumerate() {
            let reason = quoted(&reason(body, block, index, excerpts));
            _ = writeln!(out, "  \"{}\" -> \"{}\" [label=\"{reason}\"]", node(block), node(target));
        }
    }
    out + "}\n"
}

/// Why control leaves `block` for the successor with that index.
fn reason(body: &Body, block: Block, index: usize, excerpts: &Excerpts<'_>) -> String {
    let end = body.terminator(block).expect("the function is valid");
    match (body.op(end), index) {
        (Op::CondBr, _) => ["true", "false"][index].into(),
        (Op::Invoke(_), 1) => "unwind".into(),
        (Op::Switch, 0) => "default".into(),
        (Op::Switch, _) => excerpts.value(body.operands(end)[2 * index]),
        _ => String::new(),
    }
}

/// For between double quotes, where Graphviz also reads HTML's entities.
fn quoted(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\l")
}
