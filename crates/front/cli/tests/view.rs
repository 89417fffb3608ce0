//! The page in headless Chromium, and the graphs in Graphviz, where those are installed.

mod support;

use std::path::Path;
use std::process::Command;

use support::{bezoar, case, in_project, printed, run, shell, trial};

fn main() {
    run([
        trial(
            "a_step_shows_its_differences_and_its_verdict",
            &["chromium"],
            a_step_shows_its_differences_and_its_verdict,
        ),
        trial("a_clicked_value_is_lit_everywhere", &["chromium"], a_clicked_value_is_lit_everywhere),
        trial("the_last_step_is_what_the_optimiser_gives", &["chromium"], the_last_step_is_what_the_optimiser_gives),
        trial("each_function_gets_a_graph", &[], each_function_gets_a_graph),
        trial("names_stay_text_in_graphs", &["dot"], names_stay_text_in_graphs),
        trial("names_stay_text_in_listings", &[], names_stay_text_in_listings),
    ])
}

/// What `script` evaluates to once the page has loaded.
fn in_browser(arguments: &str, module: &Path, script: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let helpers = "const texts = query => [...document.querySelectorAll(query)].map(it => it.textContent).join('|');
        const choose = (id, value) => { part(id).value = value; part(id).dispatchEvent(new Event('change')); };";
    let page = printed(bezoar(&format!("view {arguments} -o -")).arg(module));
    let probe = format!("<script>{helpers} document.documentElement.textContent = (() => {{ {script} }})();</script>");
    std::fs::write(folder.path().join("page.html"), page + &probe).unwrap();
    let flags = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--user-data-dir=profile",
        "--dump-dom",
        "page.html",
    ];
    let dumped = printed(Command::new("chromium").args(flags).current_dir(&folder));
    let shown = dumped.split_once("<html lang=\"en\">").unwrap().1.trim_end().trim_end_matches("</html>");
    shown.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

fn a_step_shows_its_differences_and_its_verdict() {
    let script = "choose('steps', 1); return [texts('#steps option'), texts('.removed'), texts('.inserted'), texts('svg text')].join('\\n')";
    let wanted = r#"0  input|1  instcombine (proved)
  %"sum }" = add i32 %"label %x", 0|  ret i32 %"sum }"
  ret i32 %"label %x"
"first: <i>"|"last\\l""#;
    assert_eq!(in_browser("-passes=instcombine --check --check-timeout=60", &case("names/markup.ll"), script), wanted);
}

fn a_clicked_value_is_lit_everywhere() {
    let script = "choose('functions', 1); document.querySelector('[data-name=\"%cell\"]').click(); return texts('.lit') + document.images.length";
    assert_eq!(in_browser("-O0", &case("names/markup.ll"), script), "%cell|%cell0");
}

fn the_last_step_is_what_the_optimiser_gives() {
    let (module, count) = (in_project("examples/primes.ll"), "querySelectorAll('#listing div:not(.removed)').length");
    let script = format!(
        "choose('functions', index.names.indexOf('@main')); choose('steps', steps.length - 1); return document.{count}"
    );
    let optimised = printed(bezoar("opt -S -O2").arg(&module));
    let lines = optimised.split_once("@main(").unwrap().1.split_inclusive("\n}").next().unwrap().lines();
    assert_eq!(in_browser("-O2", &module, &script), lines.filter(|line| !line.is_empty()).count().to_string());
}

fn each_function_gets_a_graph() {
    assert_eq!(std::fs::read_dir(graphs().path()).unwrap().count(), 2);
}

fn graphs() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    printed(bezoar("opt -passes=dot-cfg -disable-output").arg(case("names/markup.ll")).current_dir(&folder));
    folder
}

fn names_stay_text_in_graphs() {
    let folder = graphs();
    let (drawn, status) = shell("dot -Tsvg .%3C*.dot", folder.path());
    assert!(status == Some(0) && drawn.contains("../&amp;amp;") && drawn.contains(r"%&quot;last\\l&quot;:"), "{drawn}");
}

fn names_stay_text_in_listings() {
    let folder = tempfile::tempdir().unwrap();
    let text = std::fs::read_to_string(case("names/markup.ll")).unwrap();
    std::fs::write(folder.path().join("whole.ll"), &text).unwrap();
    assert!(shell("bezoar llc whole.ll", folder.path()).0.contains("cannot be written in assembly"));
    std::fs::write(
        folder.path().join("listed.ll"),
        ["\\0A", "\\22", "\\\\"].iter().fold(text, |text, escape| text.replace(escape, "")),
    )
    .unwrap();
    printed(bezoar("llc -relocation-model=pic listed.ll").current_dir(&folder));
    assert_eq!(shell("cc listed.s -o listed && ./listed", folder.path()), (String::new(), Some(7)));
}
