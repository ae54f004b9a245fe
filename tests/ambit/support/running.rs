//! Watching a server while it works.

use super::Fixture;
use serde_json::{Value, json};
use std::time::{Duration, Instant};

const AUDIT_LOG: &str = "../home/.local/state/ambit/audit.jsonl";

pub fn audit_log(fixture: &Fixture) -> Vec<Value> {
    let text = std::fs::read_to_string(fixture.path(AUDIT_LOG)).unwrap_or_default();
    text.split_inclusive('\n')
        .filter(|line| line.ends_with('\n'))
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A call that outlasts any test unless it is stopped: word boundaries beside accents take the slowest regex engine.
pub fn endless_search(fixture: &Fixture) -> Value {
    fixture.configure("index_megabytes = 0\ncall_timeout = '1h'");
    fixture.write("slow/0.txt", "é é é é é é é é é é é é é é é é\n".repeat(1000));
    for number in 1..3000 {
        std::fs::hard_link(fixture.path("slow/0.txt"), fixture.path(format!("slow/{number}.txt"))).unwrap();
    }
    json!({ "name": "search_text", "arguments": { "pattern": r"(\b\w*\b\W*){30}\W\W\W" }, "_meta": { "progressToken": "p" } })
}
