//! The cache: hits, damage, its bound, and sharing.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use bezoar_build::Lto;
use bezoar_driver::Level;

use crate::project::Project;

fn returning(value: usize) -> String {
    format!("define i32 @main() {{ ret i32 {value} }}")
}

fn inode(path: &Path) -> u64 {
    path.metadata().unwrap().ino()
}

fn age(path: &Path, hours: u64) {
    File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
}

#[test]
fn a_hit_is_linked_in_place_whatever_the_module_is_called() {
    let project = Project::new();
    let object = project.compile(&returning(7)).unwrap();
    let entry = project.entries().pop_first().unwrap();
    let before = inode(&entry);
    let files = project.prepare(Lto::Off, &[&project.module("other.o", &returning(7))]).unwrap().concat();
    assert_eq!(inode(&files[0]), before);
    assert_eq!(project.run_files("", &files), 7);
    assert_eq!(project.compile(&returning(7)).unwrap(), object);
    assert_eq!(project.entries().len(), 1);
}

#[test]
fn contents_and_options_are_part_of_the_key() {
    let mut project = Project::new();
    project.compile(&returning(1)).unwrap();
    project.compile(&returning(2)).unwrap();
    project.options.level = Level::O0;
    project.compile(&returning(2)).unwrap();
    assert_eq!(project.entries().len(), 3);
}

#[test]
fn a_damaged_entry_is_replaced() {
    let project = Project::new();
    project.compile(&returning(4)).unwrap();
    let other = project.entries().pop_first().unwrap();
    let object = project.compile(&returning(3)).unwrap();
    let entry = project.entries().into_iter().find(|entry| *entry != other).unwrap();
    let good = fs::read(&entry).unwrap();
    let flipped = |place: usize| [&good[..place], &[!good[place]], &good[place + 1..]].concat();
    let cut = [0, 10, good.len() - 1].map(|length| good[..length].to_vec());
    let changed = [70, good.len() - 20, good.len() - 1].map(flipped);
    for bad in cut.into_iter().chain(changed).chain([fs::read(other).unwrap()]) {
        fs::write(&entry, bad).unwrap();
        assert_eq!(project.compile(&returning(3)).unwrap(), object);
        assert_eq!(fs::read(&entry).unwrap(), good);
    }
}

#[test]
fn it_stays_within_its_limit() {
    let mut project = Project::new();
    project.cache_limit = 24 * 4096;
    for value in 0..60 {
        project.compile(&returning(value)).unwrap();
        assert!((1..=24).contains(&project.entries().len()));
    }
}

#[test]
fn a_trim_takes_the_least_recently_used_and_stale_temporaries() {
    let mut project = Project::new();
    project.compile(&returning(0)).unwrap();
    let oldest = project.entries();
    project.compile(&returning(1)).unwrap();
    project.entries().iter().for_each(|entry| age(entry, if oldest.contains(entry) { 3 } else { 2 }));
    project.compile(&returning(0)).unwrap();
    let [stale, fresh, foreign] =
        ["unfinished-a", "unfinished-b", "notes"].map(|name| project.file(&format!("cache/{name}"), "text"));
    [&stale, &foreign].into_iter().for_each(|file| age(file, 5));
    project.cache_limit = 2 * 4096;
    project.cache().trim();
    assert_eq!(project.entries(), oldest);
    assert_eq!([stale, fresh, foreign].map(|file| file.exists()), [false, true, true]);
}

#[test]
fn builds_that_evict_each_others_entries_stay_right() {
    let mut project = Project::new();
    let objects: Vec<_> = (0..6).map(|value| project.compile(&returning(value)).unwrap()).collect();
    let modules: Vec<_> = (0..6).map(|value| project.module(&format!("{value}.o"), &returning(value))).collect();
    project.cache_limit = 3 * 4096;
    project.cache().trim();
    let build = || {
        for _ in 0..5 {
            let files = project.prepare(Lto::Off, &modules.iter().collect::<Vec<_>>()).unwrap().concat();
            assert!(files.iter().zip(&objects).all(|(file, object)| fs::read(file).unwrap().starts_with(object)));
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(build)));
}

#[test]
fn a_cache_that_cannot_be_written_is_no_error() {
    let project = Project::new();
    project.file("cache", "this is no folder");
    assert_eq!(project.run(Lto::Thin, &[&project.module("main.o", &returning(9))]), 9);
}

#[test]
fn a_hit_repeats_the_warnings() {
    let project = Project::new();
    let text = r#"define void @f() "target-features"="+unheard-of" { ret void }"#;
    project.compile(text).unwrap();
    let before = inode(project.entries().first().unwrap());
    project.compile(text).unwrap();
    assert_eq!(inode(project.entries().first().unwrap()), before);
    let [first, second] = &project.warnings.lock().unwrap()[..] else { panic!("each build has one warning") };
    assert!(first == second && first.contains("unheard-of") && first.contains("the file `one.o`"), "{first}");
}

#[test]
fn what_assembly_takes_from_a_file_is_never_stale() {
    let project = Project::new();
    let text = format!(
        r#"module asm ".data; .globl byte; byte: .incbin \22{}\22"
        @byte = external global i8
        define i8 @main() {{
          %value = load i8, ptr @byte
          ret i8 %value
        }}"#,
        project.path("data").display()
    );
    let main = project.module("main.o", &text);
    for value in [5, 6] {
        project.file("data", [value]);
        assert_eq!(project.run(Lto::Off, &[&main]), value.into());
    }
}

#[test]
fn every_elf_object_names_us() {
    let mut project = Project::new();
    for triple in ["x86_64-unknown-linux-gnu", "thumbv7em-none-eabi", "bpfel"] {
        project.options.triple = Some(triple.into());
        project.options.relocation = bezoar_driver::Relocation::Static;
        let object = project.with_compiler(Lto::Off, |compiler| compiler.compile("one.ll", returning(0).into()));
        project.file("one.o", object.unwrap());
        assert!(project.tool("readelf -p .comment one.o").contains(concat!("bezoar ", env!("CARGO_PKG_VERSION"))));
    }
}
