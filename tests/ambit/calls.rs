//! What goes with every call: progress, cancellation, its lane and the audit log.

use crate::support::{Client, Era, Fixture, assert_lacks, audit_log, endless_search, eventually};
use serde_json::{Value, json};

#[test]
fn progress_grows_until_a_cancellation_stops_the_work() {
    for era in [Era::Old, Era::New] {
        let fixture = Fixture::new(&[]);
        let search = endless_search(&fixture);
        let mut client = Client::start(fixture.command(&["serve"]), era);
        let id = client.begin("tools/call", search);
        let [first, second] = [client.receive(), client.receive()].map(|mut message| message["params"].take());
        assert_eq!(first["progressToken"], "p");
        assert!(first["progress"].as_f64().unwrap() < second["progress"].as_f64().unwrap());
        client.send(&json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } }));
        assert_eq!(eventually(|| audit_log(&fixture).pop())["cancelled"], true);
    }
}

#[test]
fn more_searches_than_may_run_do_not_hold_up_a_read() {
    let fixture = Fixture::new(&[("a.md", "alpha\n")]);
    let mut search = endless_search(&fixture);
    search.as_object_mut().unwrap().remove("_meta");
    let mut client = Client::start(fixture.command(&["serve"]), Era::Old);
    for _ in 0..70 {
        client.begin("tools/call", search.clone());
    }
    assert_eq!(client.ok("read_file", json!({ "path": "a.md" })), "alpha\n");
    assert_eq!(audit_log(&fixture).len(), 1);
}

#[test]
fn the_audit_log_tells_what_was_asked_and_can_be_turned_off() {
    let fixture = Fixture::new(&[("a.md", "the file's words\n")]);
    let mut client = fixture.serve();
    client.ok("search_text", json!({ "pattern": "words", "path": "a.md" }));
    client.error("read_file", json!({ "path": "../outside/two\nlines" }));
    client.request("resources/read", json!({ "uri": "file:///a.md" }));
    let log = audit_log(&fixture);
    let rows: Vec<Value> =
        log.iter().map(|line| json!([line["method"], line["name"], line["paths"], line["outcome"]])).collect();
    let wanted = [
        json!(["tools/call", "search_text", ["a.md"], "ok"]),
        json!(["tools/call", "read_file", ["../outside/two lines"], "error"]),
        json!(["resources/read", null, ["a.md"], "ok"]),
    ];
    assert_eq!(rows, wanted);
    assert!(log[0]["ms"].as_f64().unwrap() > 0.0 && log[0]["folder"] == fixture.absolute(""));
    assert_lacks(&json!(log).to_string(), "words");
    fixture.configure("[audit]\nenabled = false");
    fixture.serve().ok("read_file", json!({ "path": "a.md" }));
    assert_eq!(audit_log(&fixture).len(), 3);
}
