//! What a token can do, and what it cannot.

use super::wire::{BOTH_ERAS, Service, add_token};
use crate::support::{Era, Fixture, assert_contains, assert_lacks, audit_log};
use serde_json::json;
use std::os::unix::fs::PermissionsExt;

const TOKEN_FILE: &str = "../home/.local/state/ambit/tokens.json";

#[test]
fn a_token_is_printed_once_and_stored_as_a_private_hash() {
    let fixture = Fixture::new(&[("docs/", "")]);
    let token = add_token(&fixture, &["ann", "--write", "--folder", "docs"]);
    let digits = token.strip_prefix("ambit_").unwrap();
    assert!(digits.len() == 64 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()), "{token}");
    let stored = std::fs::read_to_string(fixture.path(TOKEN_FILE)).unwrap();
    assert_lacks(&stored, digits);
    assert_contains(&stored, "\"version\": 1");
    assert_eq!(fixture.path(TOKEN_FILE).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let listed = fixture.run(&["token", "list"]).stdout;
    assert!(listed.starts_with("ann  read-write") && listed.trim_end().ends_with("/proj/docs"), "{listed}");
    for (arguments, cause) in [
        (&["token", "add", "ANN"][..], "already"),
        (&["token", "add", "two\nlines"], "name is"),
        (&["token", "add", "bob", "--folder", "absent"], "absent does not exist"),
        (&["token", "revoke", "bob"], "no token bob"),
    ] {
        let ran = fixture.run(arguments);
        assert_eq!((ran.code, ran.stdout.as_str()), (2, ""));
        assert_contains(&ran.stderr, cause);
    }
}

#[test]
fn tokens_added_at_once_are_all_kept() {
    let fixture = Fixture::new(&[]);
    std::thread::scope(|scope| {
        for name in ["a", "b", "c", "d", "e", "f"] {
            let fixture = &fixture;
            scope.spawn(move || add_token(fixture, &[name]));
        }
    });
    assert_eq!(fixture.run(&["token", "list"]).stdout.lines().count(), 6);
}

#[test]
fn a_token_works_from_when_it_is_added_until_it_is_revoked() {
    let fixture = Fixture::new(&[("a.md", "alpha\n")]);
    let service = Service::start(&fixture, &[]);
    let missing = service.client("", Era::New).begin("tools/list", json!({}));
    assert_eq!((missing.status, missing.header("www-authenticate")), (401, "Bearer realm=\"ambit\""));
    let other = service.client(&add_token(&fixture, &["bob"]), Era::Old);
    for era in BOTH_ERAS {
        let client = service.client(&add_token(&fixture, &["ann"]), era);
        assert_eq!(client.status(&[("authorization", &format!("bearer {}", client.token))]), 200);
        assert_eq!(client.status(&[("authorization", &format!("Bearer {}0", client.token))]), 401);
        let (mut stream, _) = client.subscribe(&["file:///a.md"]);
        assert_eq!(fixture.run(&["token", "revoke", "ann"]).code, 0);
        assert_eq!(stream.message(), None);
        let refused = client.begin("tools/list", json!({}));
        assert_eq!(refused.status, 401);
        assert_contains(refused.header("www-authenticate"), "invalid_token");
    }
    assert_eq!(other.status(&[]), 200);
}

#[test]
fn a_token_file_that_cannot_be_understood_admits_nobody_and_is_left_alone() {
    let fixture = Fixture::new(&[]);
    let token = add_token(&fixture, &["ann"]);
    let service = Service::start(&fixture, &[]);
    let client = service.client(&token, Era::New);
    let good = std::fs::read_to_string(fixture.path(TOKEN_FILE)).unwrap();
    for (bad, cause) in [
        (good.replace("\"version\": 1", "\"version\": 2"), "version 2"),
        (good.replace("folders", "folder"), "damaged"),
    ] {
        fixture.write(TOKEN_FILE, &bad);
        assert_eq!(client.status(&[]), 503);
        assert_contains(&fixture.run(&["token", "add", "bob"]).stderr, cause);
        assert_eq!(std::fs::read_to_string(fixture.path(TOKEN_FILE)).unwrap(), bad);
    }
    fixture.write(TOKEN_FILE, format!("\u{FEFF}{}", good.replace('\n', "\r\n")));
    assert_eq!(client.status(&[]), 200);
}

#[test]
fn a_session_belongs_to_its_token() {
    let fixture = Fixture::new(&[]);
    let service = Service::start(&fixture, &[]);
    let [ann, bob] = ["ann", "bob"].map(|name| service.client(&add_token(&fixture, &[name]), Era::Old));
    let hers = [("mcp-session-id", ann.session.as_str())];
    assert_eq!(
        [bob.status(&hers), bob.send("GET /mcp", &hers, "").status, bob.send("DELETE /mcp", &hers, "").status],
        [404; 3]
    );
    assert_eq!(ann.status(&[]), 200);
}

#[test]
fn a_token_sees_nothing_past_its_folders_also_after_another_has_filled_the_caches() {
    let fixture = Fixture::new(&[
        ("open/a.py", "def shared():\n    return 'needle'\n"),
        ("closed/hush_hush.py", "def shared():\n    return 'needle HUSH_HUSH'\n"),
        ("package.json", r#"{"name": "hush_hush", "dependencies": {"hush_hush": "1"}}"#),
    ]);
    fixture.link("open/door", "../closed");
    let (all, limited) = (add_token(&fixture, &["ann"]), add_token(&fixture, &["bob", "--folder", "open"]));
    let service = Service::start(&fixture, &[]);
    let closed = format!("file://{}", fixture.absolute("closed/hush_hush.py"));
    let everything = |token: &str, era| {
        let client = service.client(token, era);
        let mut seen = vec![client.request("resources/list", json!({}))];
        for uri in ["config://project-tree", "ambit://project", "ambit://dependencies", "ambit://stats", &closed] {
            seen.push(client.request("resources/read", json!({ "uri": uri }))["result"].take());
        }
        for typed in ["hush", "../closed/", "door/"] {
            let params = json!({ "ref": { "type": "ref/prompt", "name": "review_file" }, "argument": { "name": "path", "value": typed } });
            seen.push(client.request("completion/complete", params));
        }
        seen.push(client.request("prompts/get", json!({ "name": "onboard" })));
        seen.push(client.ok("search_text", json!({ "pattern": "needle" })).into());
        seen.push(client.ok("find_symbol", json!({ "name": "shared" })).into());
        json!(seen).to_string().to_lowercase()
    };
    for era in BOTH_ERAS {
        assert_contains(&everything(&all, era), "hush_hush");
        let seen = everything(&limited, era);
        assert_contains(&seen, "a.py");
        assert_lacks(&seen, "hush_hush");

        let bob = service.client(&limited, era);
        let (mut stream, accepted) = bob.subscribe(&[&closed, "file:///door/hush_hush.py", "file:///a.py"]);
        assert_eq!(accepted, json!(["file:///a.py"]));
        fixture.write("closed/hush_hush.py", format!("# HUSH_HUSH needle {era:?}\n"));
        fixture.write("open/a.py", format!("def shared(): pass # needle {era:?}\n"));
        assert_eq!(stream.message().unwrap()["params"]["uri"], "file:///a.py");
    }
}

#[test]
fn the_logs_name_the_token_and_never_hold_it() {
    let fixture = Fixture::new(&[("a.md", "the file's content\n")]);
    let token = add_token(&fixture, &["ann"]);
    let service = Service::start(&fixture, &["--log-level", "debug"]);
    let client = service.client(&token, Era::New);
    client.ok("read_file", json!({ "path": "a.md" }));
    assert!(client.call("read_file", json!({ "path": token })).is_error);
    assert!(client.call(&token, json!({})).is_error);
    assert_eq!(client.status(&[("authorization", &format!("Bearer {token}x"))]), 401);
    let audit = audit_log(&fixture);
    assert_eq!((&audit[0]["who"], &audit[0]["paths"], audit.len()), (&json!("ann"), &json!(["a.md"]), 3));
    service.terminate();
    let log = service.ended();
    assert_contains(&log, "status=401");
    assert_contains(&log, "who=\"ann\"");
    for text in [log, json!(audit).to_string()] {
        assert_lacks(&text, &token[6..40]);
        assert_lacks(&text, "content");
    }
}
