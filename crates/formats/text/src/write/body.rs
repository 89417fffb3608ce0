//! Blocks, local values and debug records.

use bezoar_ir::{Block, Lists, Record, Type, Value, ValueKind};

use super::printer::{Printer, Scope};

/// The column of the comment that lists a block's predecessors.
const COMMENT_COLUMN: usize = 50;

impl Printer<'_> {
    pub fn blocks(&mut self, scope: Scope<'_>) {
        let body = scope.body;
        let edges: Vec<_> = body.blocks().flat_map(|from| body.successors(from).map(move |to| (to, from))).collect();
        let predecessors = Lists::group(body.block_id_count(), &edges);
        let with_records = body.has_records() && !self.is_excerpt();
        for (index, block) in body.blocks().enumerate() {
            if index > 0 || !body.name(block).is_empty() {
                self.label(scope, block, (index > 0).then(|| &predecessors[block]));
            }
            self.put("\n");
            for inst in body.insts(block) {
                if with_records {
                    body.records(inst).for_each(|record| self.record(scope, record));
                }
                self.put("  ");
                self.inst(scope, inst);
                self.put("\n");
            }
        }
    }

    fn label(&mut self, scope: Scope<'_>, block: Block, predecessors: Option<&[Block]>) {
        self.put("\n");
        let column = self.out.len() + COMMENT_COLUMN;
        self.local_name(scope, block.into());
        self.put(":");
        let Some(predecessors) = predecessors else { return };
        self.out.resize(column.max(self.out.len() + 1), b' ');
        self.put(if predecessors.is_empty() { "; No predecessors!" } else { "; preds = " });
        self.list(predecessors.iter().rev(), |printer, &block| printer.value(scope, block.into()));
    }

    /// The name or number of a local value, without its `%`.
    #[inline(always)]
    pub fn local_name(&mut self, scope: Scope<'_>, value: Value) {
        if scope.body.name(value).is_empty() {
            self.number(scope.numbers.get(value));
        } else {
            self.unique_name(scope, value);
        }
    }

    fn unique_name(&mut self, scope: Scope<'_>, value: Value) {
        self.name(&scope.numbers.unique_name(scope.body, value));
    }

    pub fn value(&mut self, scope: Scope<'_>, value: Value) {
        match value.kind() {
            ValueKind::Constant(constant) => self.constant(constant),
            ValueKind::Metadata(metadata) => self.metadata(metadata),
            // Only a faulty pass leaves such a use behind, and its number would be another value's.
            ValueKind::Inst(inst) if scope.body.parent(inst).is_none() => self.put("<badref>"),
            _ => {
                self.put("%");
                self.local_name(scope, value);
            }
        }
    }

    pub fn typed_value(&mut self, scope: Scope<'_>, value: Value) {
        match scope.body.type_of(self.context, value) {
            Type::PTR => self.put("ptr "),
            Type::LABEL => self.put("label "),
            ty => {
                self.ty(ty);
                self.put(" ");
            }
        }
        self.value(scope, value);
    }

    pub fn typed_values(&mut self, scope: Scope<'_>, values: &[Value]) {
        self.list(values, |printer, &value| printer.typed_value(scope, value));
    }

    /// A value where metadata is expected.
    pub fn wrapped_value(&mut self, scope: Scope<'_>, value: Value) {
        match value.as_metadata() {
            Some(metadata) => self.metadata(metadata),
            None => self.typed_value(scope, value),
        }
    }

    fn record(&mut self, scope: Scope<'_>, record: Record) {
        let (data, operands) = (scope.body.record(record), scope.body.record_operands(record));
        let (values, address) = operands.split_at(operands.len() - usize::from(data.assignment.is_some()));
        self.put("    #");
        self.put(data.kind.keyword());
        self.put("(");
        if data.expression.is_some() {
            self.put_if(data.is_list, "!DIArgList(");
            self.list(values, |printer, &value| printer.wrapped_value(scope, value));
            self.put_if(data.is_list, ")");
            self.put(", ");
        }
        self.metadata(data.subject);
        if let Some(expression) = data.expression {
            self.put(", ");
            self.metadata(expression);
        }
        if let Some((id, expression)) = data.assignment {
            for operand in [id.into(), address[0], expression.into()] {
                self.put(", ");
                self.wrapped_value(scope, operand);
            }
        }
        self.put(", ");
        self.metadata(data.location);
        self.put(")\n");
    }
}
