//! Threads and the jobserver.

use std::fs;
use std::num::NonZeroUsize;
use std::sync::Barrier;

use bezoar_build::Jobs;
use bezoar_driver::{Error, ErrorKind};
use jobserver::Client;
use rayon::prelude::*;

use crate::project::{ALL_KINDS, Project};

fn with_tokens(count: usize) -> (Jobs, Client) {
    let server = Client::new(count).unwrap();
    (Jobs { server: Some(server.clone()), limit: NonZeroUsize::new(4) }, server)
}

#[test]
fn without_a_token_one_thread_does_all() {
    let (jobs, _) = with_tokens(0);
    let threads = jobs.run(|| Ok((0..1000).into_par_iter().map(|_| std::thread::current().id()).collect::<Vec<_>>()));
    assert!(threads.unwrap().windows(2).all(|pair| pair[0] == pair[1]));
}

#[test]
fn a_token_starts_a_thread_and_comes_back_even_after_an_error() {
    let (jobs, server) = with_tokens(0);
    let outcome = jobs.run(|| {
        server.release_raw().unwrap();
        // Neither half ends unless a second thread takes the other.
        let barrier = Barrier::new(2);
        rayon::join(|| barrier.wait(), || barrier.wait());
        assert_eq!(server.available().unwrap(), 0);
        Err::<(), _>(Error::new(ErrorKind::Io, "on purpose"))
    });
    assert!(outcome.is_err());
    assert_eq!(server.available().unwrap(), 1);
}

#[test]
fn the_output_depends_on_neither_threads_nor_folders() {
    let module = |number: usize| {
        format!(
            r#"@exported{number} = constant [70000 x i8] c"{}"
            @count = internal global i32 0
            declare i32 @step{}()
            define i32 @step{number}() {{ %old = atomicrmw add ptr @count, i32 {number} monotonic ret i32 %old }}
            define i32 @exported_call{number}() {{ %value = call i32 @step{1}() ret i32 %value }}"#,
            "é".repeat(35000),
            (number + 1) % 4,
        )
    };
    for lto in ALL_KINDS {
        let [alone, together] = [0, 3].map(|tokens| {
            let mut project = Project::new();
            let server;
            (project.jobs, server) = with_tokens(tokens);
            let inputs = [0, 1, 2, 3].map(|number| project.module(&format!("{number}.o"), &module(number)));
            let files = project.prepare(lto, &inputs.each_ref()).unwrap().concat();
            assert_eq!(server.available().unwrap(), tokens);
            files.iter().map(|file| fs::read(file).unwrap()).collect::<Vec<_>>()
        });
        assert!(alone == together, "{lto:?}");
    }
}
