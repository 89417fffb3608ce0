//! The table of instructions, flattened at compile time into one array of forms.

mod families;
pub(crate) mod form;
mod notation;
mod rows;

use form::{Form, shape, shape_of};
pub use rows::Mnemonic;
use rows::{NAMES, ROWS};

use crate::asm::Operand;

/// Defines [`Mnemonic`], `ROWS` and `NAMES` from rows of the form `Name = forms;`.
///
/// `Name / Twin = forms, derive;` adds a second mnemonic whose forms are `forms.derive()`.
macro_rules! instructions {
    (
        conditional { $($conditional:ident $stem:literal = $conditional_forms:expr;)* }
        $($name:ident $(/ $twin:ident)? = $forms:expr $(, $derive:ident)?;)*
    ) => {
        /// An instruction's name in Intel's manuals.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Mnemonic {
            $($conditional(Condition),)*
            $($name, $($twin,)?)*
        }

        pub(super) static ROWS: &[Forms] = &[
            $($conditional_forms,)*
            $(const { $forms }, $(const { $forms.$derive() },)?)*
        ];

        /// The names of the rows, each ending in a space.
        pub(super) const NAMES: &str = concat!($($stem, " ",)* $(stringify!($name), " ", $(stringify!($twin), " ",)?)*);

        impl Mnemonic {
            /// All that test no condition.
            pub const PLAIN: &[Self] = &[$(Self::$name, $(Self::$twin,)?)*];

            #[inline]
            pub(super) fn row(self) -> usize {
                enum Row {
                    $($conditional,)*
                    $($name, $($twin,)?)*
                }
                (match self {
                    $(Self::$conditional(_) => Row::$conditional,)*
                    $(Self::$name => Row::$name, $(Self::$twin => Row::$twin,)?)*
                }) as usize
            }

            #[inline]
            pub fn condition(self) -> Option<Condition> {
                match self {
                    $(Self::$conditional(condition))|* => Some(condition),
                    _ => None,
                }
            }

            /// All that test `condition`.
            pub fn testing(condition: Condition) -> impl Iterator<Item = Self> {
                [$(Self::$conditional(condition)),*].into_iter()
            }
        }
    };
}
use instructions;

/// Where each row's forms start in [`FORMS`], and its name in [`LOWER_CASE_NAMES`]; one more entry ends the last.
static STARTS: [(u16, u16); ROWS.len() + 1] = {
    let mut starts = [(0, 0); ROWS.len() + 1];
    let mut row = 0;
    while row < ROWS.len() {
        let (forms, mut name) = starts[row];
        while NAMES.as_bytes()[name as usize] != b' ' {
            name += 1;
        }
        starts[row + 1] = (forms + ROWS[row].as_slice().len() as u16, name + 1);
        row += 1;
    }
    starts
};

static FORMS: [Form; STARTS[ROWS.len()].0 as usize] = {
    let mut forms = [notation::BLANK; _];
    let mut row = 0;
    while row < ROWS.len() {
        let rest = forms.split_at_mut(STARTS[row].0 as usize).1;
        rest.split_at_mut(ROWS[row].as_slice().len()).0.copy_from_slice(ROWS[row].as_slice());
        row += 1;
    }
    forms
};

static LOWER_CASE_NAMES: [u8; NAMES.len()] = {
    let mut names = *NAMES.as_bytes().first_chunk().unwrap();
    names.make_ascii_lowercase();
    names
};

impl Mnemonic {
    #[inline]
    pub(crate) fn forms(self) -> &'static [Form] {
        let row = self.row();
        &FORMS[STARTS[row].0.into()..STARTS[row + 1].0.into()]
    }

    /// The name in Intel syntax, without any condition.
    pub(crate) fn stem(self) -> &'static str {
        let row = self.row();
        let name = &LOWER_CASE_NAMES[STARTS[row].1.into()..usize::from(STARTS[row + 1].1) - 1];
        str::from_utf8(name).expect("names are ASCII")
    }
}

impl Form {
    /// The first, and so the shortest, of the mnemonic's forms that fits the shapes of the operands.
    #[inline]
    pub fn of(mnemonic: Mnemonic, operands: &[Operand]) -> Option<&'static Form> {
        let shape = |index| operands.get(index).map_or(shape::ABSENT, |operand| shape_of(operand, &operands[0]));
        let pair = |index| u64::from(shape(index)) | u64::from(shape(index + 1)) << 32;
        let shapes = u128::from(pair(0)) | u128::from(pair(2)) << 64;
        mnemonic.forms().iter().find(|form| shapes & !form.accepts == 0)
    }
}

impl std::fmt::Display for Mnemonic {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}{}", self.stem(), self.condition().map_or("", crate::asm::Condition::name))
    }
}
