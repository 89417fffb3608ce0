//! Every peephole rule is proved: at several widths, for each predicate, and with each combination of its flags.

use std::time::Duration;

use bezoar_check::{Function, Options, Verdict};
use libtest_mimic::{Arguments, Failed, Trial};

/// One bit, an odd width, and a power of two. A rule that has no instance at these is proved at the wider ones.
const WIDTHS: [&[u32]; 2] = [&[1, 3, 4], &[8, 16, 32]];

fn main() {
    let mut trials = Vec::new();
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../middle/opt/rules")).unwrap() {
        let rules = bezoar_rules::parse(&std::fs::read_to_string(entry.unwrap().path()).unwrap()).unwrap();
        trials.extend(rules.into_iter().map(|rule| Trial::test(rule.name.clone(), move || prove(&rule))));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn prove(rule: &bezoar_rules::Rule) -> Result<(), Failed> {
    let obligations =
        WIDTHS.iter().map(|widths| bezoar_rules::obligations(rule, widths)).find(|texts| !texts.is_empty());
    for text in obligations.ok_or("the rule has no instance")? {
        let module =
            bezoar_text::read(text.as_bytes(), &Default::default()).map_err(|error| format!("{error}\n{text}"))?;
        let [source, target] = [0, 1].map(|index| module.definitions()[index]).map(|(global, body)| Function {
            context: &module.context,
            global,
            body,
        });
        match bezoar_check::check(source, target, &Options { timeout: Duration::from_secs(300), ..Options::default() })
        {
            Verdict::Proved => {}
            Verdict::Unknown(reason) => return Err(format!("{text}unknown: {reason}").into()),
            Verdict::Counterexample(example) => {
                return Err(format!("{text}{}, for {:?}", example.problem, example.arguments).into());
            }
        }
    }
    Ok(())
}
