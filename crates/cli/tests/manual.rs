//! The commands in the manual print what it says, and each command's help has an example.

mod support;

use support::{are_installed, bezoar, in_project, printed, shell, workplace};

#[test]
fn console_blocks_are_true() {
    let pages = std::fs::read_dir(in_project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let text: String = pages.map(|page| std::fs::read_to_string(page).unwrap()).collect();
    let blocks: Vec<&str> = text.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        let (folder, commands) = (workplace(), block.lines().filter_map(|line| line.strip_prefix("$ ")));
        if are_installed(commands.clone().filter_map(|line| line.split(' ').next()).filter(|&tool| tool != "bezoar")) {
            let transcript: String =
                commands.map(|line| format!("$ {line}\n{}", shell(line, folder.path()).0)).collect();
            similar_asserts::assert_eq!(block, transcript);
        }
    }
}

#[test]
fn each_command_has_an_example() {
    let help = printed(&mut bezoar("--help"));
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().map_while(|line| line.split_whitespace().next());
    for command in listed.filter(|&command| command != "help") {
        assert!(printed(&mut bezoar(&format!("{command} --help"))).contains("Example"), "{command}");
    }
}
