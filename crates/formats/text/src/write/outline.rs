//! What comes before the globals, and between them and the metadata nodes.

use bezoar_ir::Comdat;

use super::numbering::Sequence;
use super::printer::Printer;

impl Printer<'_> {
    pub fn head(&mut self) {
        let context = self.context;
        if !context.identifier.is_empty() && !context.identifier.iter().any(|byte| b"\r\n".contains(byte)) {
            self.put("; ModuleID = '");
            self.out.extend_from_slice(&context.identifier);
            self.put("'\n");
        }
        let settings = [
            ("source_filename = ", &*context.source_filename),
            ("target datalayout = ", context.data_layout().text().as_bytes()),
            ("target triple = ", context.triple.as_bytes()),
        ];
        for (words, value) in settings.into_iter().filter(|(_, value)| !value.is_empty()) {
            self.string_line(words, value);
        }
        self.paragraph(context.assembly.split_inclusive(|&byte| byte == b'\n'), |printer, line| {
            printer.string_line("module asm ", line.strip_suffix(b"\n").unwrap_or(line));
        });
        let structs = self.numbering.unnamed_structs.items.iter().chain(&self.numbering.named_structs);
        self.paragraph(structs, |printer, &ty| printer.struct_definition(ty));
        self.comdats();
    }

    fn string_line(&mut self, words: &str, value: &[u8]) {
        self.put(words);
        self.string(value);
        self.put("\n");
    }

    /// Lines with an empty one before them, unless there are none.
    fn paragraph<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            self.put_if(index == 0, "\n");
            print(self, item);
        }
    }

    fn comdats(&mut self) {
        let (context, globals) = (self.context, &self.numbering.globals);
        let members = globals.functions.iter().chain(&globals.variables);
        let used: Sequence<Comdat> = members.filter_map(|&global| context.globals[global].comdat).collect();
        for comdat in used.items {
            self.put("\n$");
            self.name(&context.comdats[comdat].name);
            self.put(" = comdat ");
            self.put(context.comdats[comdat].selection.keyword());
            self.put("\n");
        }
    }

    pub fn groups_and_named_metadata(&mut self) {
        let (context, numbering) = (self.context, self.numbering);
        self.paragraph((0u32..).zip(&numbering.groups.items), |printer, (number, &set)| {
            printer.put("attributes #");
            printer.number(number);
            printer.put(" = {");
            printer.group_contents(context.attributes(set));
            printer.put(" }\n");
        });
        self.paragraph(&context.metadata.named, |printer, named| {
            printer.metadata_name(&named.name);
            printer.put(" = !{");
            printer.list(&named.operands, |printer, &node| printer.metadata(node));
            printer.put("}\n");
        });
        self.put_if(!numbering.nodes.is_empty(), "\n");
    }
}
