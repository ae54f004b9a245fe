//! Prompts and completion.

use super::{commit_everything, complete, project, start};
use crate::support::{Client, Era, assert_contains};
use serde_json::{Value, json};

fn prompt(client: &mut Client, name: &str, arguments: Value) -> String {
    let response = client.request("prompts/get", json!({ "name": name, "arguments": arguments }));
    response["result"]["messages"][0]["content"]["text"].as_str().unwrap_or_else(|| panic!("{response}")).to_owned()
}

#[test]
fn prompts_carry_their_facts() {
    let fixture = project();
    commit_everything(&fixture);
    fixture.write("package.json", r#"{"name": "shop", "dependencies": {"right-pad": "1.0.0"}}"#);
    let mut client = start(&fixture, Era::New);
    for (name, arguments, wanted) in [
        ("onboard", json!({ "path": "" }), &["shop", "TypeScript", "First words"][..]),
        ("review_changes", json!({}), &["git_status", "+{\"name\": \"shop\"", "right-pad"]),
        ("review_changes", json!({ "revision": "HEAD", "path": "src" }), &["First words", "+export function"]),
        (
            "review_file",
            json!({ "filePath": "src/cart.ts", "focus": "Security" }),
            &["at security", "````\n1\texport function", "complexity"],
        ),
        ("write_docs", json!({ "docType": "api" }), &["an API reference", "total"]),
        (
            "write_tests",
            json!({ "path": "src/cart.ts", "symbol": "total" }),
            &["total in src/cart.ts", "src/cart.test.ts", "right-pad"],
        ),
    ] {
        let text = prompt(&mut client, name, arguments);
        wanted.iter().for_each(|wanted| assert_contains(&text, wanted));
    }
    for (name, arguments, cause) in [
        ("onbord", json!({}), "did you mean onboard"),
        ("review_file", json!({}), "path is required"),
        ("review_file", json!({ "path": "src/crat.ts" }), "src/cart.ts"),
        ("write_docs", json!({ "docType": "poem" }), "readme"),
    ] {
        let error = client.request("prompts/get", json!({ "name": name, "arguments": arguments }))["error"].take();
        assert_eq!(error["code"], -32602);
        assert_contains(error["message"].as_str().unwrap(), cause);
    }
}

#[test]
fn paths_and_choices_complete() {
    let fixture = project();
    (0..120).for_each(|number| fixture.write(format!("many/{number}.txt"), ""));
    fixture.write(".hidden", "");
    let mut client = start(&fixture, Era::Old);
    for (of, argument, typed, wanted) in [
        ("file:///{path}", "path", "", json!(["many/", "package.json", "src/"])),
        ("file:///{path}", "path", ".h", json!([".hidden"])),
        ("review_file", "path", "src/CART.te", json!(["src/cart.test.ts"])),
        ("review_file", "path", "cart.test", json!(["src/cart.test.ts"])),
        ("onboard", "path", "", json!(["many/", "src/"])),
        ("write_docs", "docType", "a", json!(["api", "architecture"])),
        ("write_tests", "symbol", "", json!([])),
    ] {
        assert_eq!(complete(&mut client, of, argument, typed)["values"], wanted, "{of} {typed}");
    }
    let many = complete(&mut client, "review_file", "path", "many/");
    assert_eq!(
        (many["values"].as_array().unwrap().len(), &many["total"], &many["hasMore"]),
        (100, &json!(120), &json!(true))
    );
}
