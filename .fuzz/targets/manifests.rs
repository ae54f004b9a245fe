//! A survey stays in its project and in proportion to it. An input is files, each under a line `=== path`.
#![no_main]

use ambit_fuzz::{Growth, hash, heading_and_body};
use ambit_manifests::{Package, Survey, commands, frameworks, survey};
use bstr::ByteSlice;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};

type Project<'a> = BTreeMap<&'a str, String>;

/// A line of two bytes is a dependency, with all its fields.
const ANSWER_BYTES_A_BYTE: usize = 500;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let growth = Growth::of(input, 200_000);
    let files = input.split_str("=== ").map(heading_and_body).filter_map(|(path, text)| {
        let path = path.to_str().ok().filter(|path| is_inside(path))?;
        Some((path, growth.apply(text).to_str_lossy().into_owned()))
    });
    let project: Project = files.collect();
    let found = survey_of(&project);

    for problem in &found.problems {
        let lines = project[problem.path.as_str()].split(['\n', '\r']).count();
        assert!(problem.line.is_none_or(|line| (1..=lines).contains(&line)), "there is no such line: {problem}");
    }
    let answer = serde_json::to_string(&found).unwrap();
    let size: usize = project.iter().map(|(path, text)| path.len() + text.len()).sum();
    assert!(answer.len() <= (size + 1) * ANSWER_BYTES_A_BYTE, "{size} bytes give an answer of {}", answer.len());
    if hash(input) % 4 == 1 && !input.contains(&b'\r') {
        let with_crlf = project.iter().map(|(path, text)| (*path, text.replace('\n', "\r\n"))).collect();
        assert!(serde_json::to_string(&survey_of(&with_crlf)).unwrap() == answer, "CRLF changes the answer");
    }

    let packages: Vec<&Package> = found.packages.iter().collect();
    let paths: Vec<&str> = project.keys().copied().collect();
    commands("", &paths, &packages, packages.first().copied(), &|path| Ok(project.get(path).cloned()));
    frameworks(&packages);
});

fn is_inside(path: &str) -> bool {
    path.split(['/', '\\']).all(|name| !matches!(name, "" | "." | ".."))
}

fn survey_of(project: &Project) -> Survey {
    let asked = RefCell::new(HashSet::new());
    survey("", project.keys().copied(), &|path| {
        assert!(is_inside(path), "{path:?} is no file of the project");
        assert!(asked.borrow_mut().insert(path.to_owned()), "{path:?} is read twice");
        Ok(project.get(path).cloned())
    })
}
