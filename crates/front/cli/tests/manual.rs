//! The commands in the manual print what it says, and each command's help has an example.

mod support;

use libtest_mimic::Trial;
use support::{bezoar, in_project, printed, run, shell, trial, workplace};

fn main() {
    let pages = std::fs::read_dir(in_project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut trials = Vec::new();
    for page in pages.filter(|path| path.extension().is_some_and(|it| it == "md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        let blocks = text.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        let name = |number| format!("console block {number} of {}", page.file_name().unwrap().display());
        trials.extend((1..).zip(blocks).map(|(number, block)| block_is_true(&name(number), block)));
    }
    assert!(!trials.is_empty());
    trials.push(trial("each_command_has_an_example", &[], each_command_has_an_example));
    run(trials)
}

fn commands(block: &str) -> impl Iterator<Item = &str> {
    block.lines().filter_map(|line| line.strip_prefix("$ "))
}

fn block_is_true(name: &str, block: &str) -> Trial {
    let tools = commands(block).filter_map(|line| line.split(' ').next()).filter(|&tool| tool != "bezoar");
    let (tools, block) = (tools.collect::<Vec<_>>(), block.to_owned());
    trial(name, &tools, move || {
        let folder = workplace();
        let record = |line| format!("$ {line}\n{}", shell(line, folder.path()).0);
        similar_asserts::assert_eq!(block, commands(&block).map(record).collect::<String>());
    })
}

fn each_command_has_an_example() {
    let help = printed(&mut bezoar("--help"));
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().map_while(|line| line.split_whitespace().next());
    for command in listed.filter(|&command| command != "help") {
        assert!(printed(&mut bezoar(&format!("help {command}"))).contains("Example"), "{command}");
    }
}
