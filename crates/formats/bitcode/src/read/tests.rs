//! Forms that LLVM reads and never writes. Zig has a writer of its own, which uses them.

use crate::codes::{MODULE_VERSION, attribute, block, function, info, metadata, module, types};
use crate::write::stream::{ARRAY, FIXED, Stream};

fn read(fill: impl FnOnce(&mut Stream)) -> Result<String, String> {
    let mut file = Stream::outermost();
    file.fill_block(block::MODULE, |contents| {
        contents.record(module::VERSION, &[MODULE_VERSION]);
        fill(contents);
    });
    file.fill_block(block::STRING_TABLE, |strings| strings.blob(1, &[], b"f"));
    let module = super::read(&file.into_bytes(), &super::ReadOptions::default());
    module.map(|module| bezoar_text::to_string(&module)).map_err(|error| error.message.clone())
}

#[test]
fn an_abbreviation_is_judged_where_it_is_used() {
    let define = |module: &mut Stream| module.abbreviate(&[(ARRAY, None), (FIXED, Some(8)), (FIXED, Some(8))]);
    assert!(read(|module| _ = define(module)).is_ok());
    let used = read(|module| {
        let id = define(module);
        module.variable(id.into(), 4);
    });
    assert!(used.unwrap_err().contains("abbreviation is malformed"));
}

#[test]
fn a_block_inherits_no_later_abbreviation() {
    let text = read(|module| {
        module.fill_block(block::METADATA, |nodes| {
            nodes.text(metadata::NAME, b"early");
            nodes.record(metadata::NAMED, &[]);
        });
        module.fill_block(block::INFO, |later| {
            later.record(info::SET_BLOCK, &[block::METADATA.into()]);
            later.abbreviate(&[(FIXED, Some(8))]);
        });
    });
    assert!(text.unwrap().contains("!early = !{}"));
}

#[test]
fn an_older_subrange_has_a_number_as_its_lower_bound() {
    let text = read(|module| {
        module.fill_block(block::METADATA, |nodes| {
            let (code, version, minus_two) = (13, 1 << 1, 5);
            nodes.record(code, &[version, 0, minus_two, 0, 0]);
            nodes.text(metadata::NAME, b"range");
            nodes.record(metadata::NAMED, &[0]);
        });
    });
    assert!(text.unwrap().contains("!DISubrange(lowerBound: -2)"));
}

#[test]
fn an_alignment_of_zero_is_none_and_older_linkages_are_known() {
    let text = read(|module| {
        module.fill_block(block::TYPES, |table| {
            table.record(types::COUNT, &[3]);
            table.record(types::INTEGER, &[32]);
            table.record(types::POINTER, &[0]);
            table.record(types::FUNCTION, &[0, 0, 1]);
        });
        let (align, weak_odr) = (1, 10);
        let group = [1, 1, attribute::NUMBER.into(), align, 0];
        module.fill_block(block::ATTRIBUTE_GROUPS, |groups| groups.record(attribute::GROUP, &group));
        module.fill_block(block::ATTRIBUTE_LISTS, |lists| lists.record(attribute::LIST, &[1]));
        module.record(module::FUNCTION, &[0, 1, 2, 0, 0, weak_odr, 1, 0, 0, 0, 0, 0, 0, 0, 0]);
        module.fill_block(block::FUNCTION, |body| {
            body.record(function::BLOCK_COUNT, &[1]);
            body.record(function::LOAD, &[1, 0, 0, 0]);
            body.record(function::RETURN, &[1]);
        });
    });
    assert!(text.unwrap().contains("define weak_odr i32 @f(ptr %0) {\n  %2 = load i32, ptr %0, align 4\n"));
}
