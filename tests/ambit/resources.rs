//! Resources, and what they share with prompts and completion, over stdio.

mod prompts;
mod secrets;
mod subscriptions;

use crate::support::{Client, Era, Fixture, assert_contains};
use serde_json::{Value, json};

fn start(fixture: &Fixture, era: Era) -> Client {
    Client::start(fixture.command(&["serve"]), era)
}

fn read(client: &mut Client, uri: &str) -> Value {
    let mut response = client.request("resources/read", json!({ "uri": uri }));
    assert!(response.get("error").is_none(), "{response}");
    response["result"]["contents"][0].take()
}

fn text(client: &mut Client, uri: &str) -> String {
    read(client, uri)["text"].as_str().unwrap().to_owned()
}

fn items(client: &mut Client, method: &str, field: &str) -> Vec<Value> {
    client.request(method, json!({}))["result"][field].as_array().unwrap().clone()
}

fn complete(client: &mut Client, of: &str, argument: &str, typed: &str) -> Value {
    let reference = if of.contains(':') {
        json!({ "type": "ref/resource", "uri": of })
    } else {
        json!({ "type": "ref/prompt", "name": of })
    };
    let params = json!({ "ref": reference, "argument": { "name": argument, "value": typed } });
    client.request("completion/complete", params)["result"]["completion"].take()
}

fn commit_everything(fixture: &Fixture) {
    let script =
        "git init -q && git add -Af && git -c user.name=A -c user.email=a@example.com commit -qm 'First words'";
    assert!(fixture.command_of("sh".as_ref(), &["-c", script]).status().unwrap().success());
}

fn project() -> Fixture {
    Fixture::new(&[
        ("package.json", r#"{"name": "shop", "dependencies": {"left-pad": "1.0.0"}}"#),
        ("src/cart.ts", "export function total(a: number) {\n  // ```\n  return a ? 1 : 2;\n}\n"),
        ("src/cart.test.ts", "test('total', () => {});\n"),
    ])
}

#[test]
fn the_views_hold_the_tools_answers() {
    let fixture = project();
    for era in [Era::Old, Era::New] {
        let mut client = start(&fixture, era);
        for (uri, wanted) in [
            ("config://project-tree", "cart.ts"),
            ("ambit://project", "shop"),
            ("ambit://dependencies", "left-pad"),
            ("ambit://stats", "TypeScript"),
        ] {
            assert_contains(&text(&mut client, uri), wanted);
        }
    }
    fixture.write("../other/elsewhere.md", "");
    let tree = text(&mut fixture.serve_with(&[".", "../other"]), "config://project-tree");
    assert!(tree.contains("cart.ts") && tree.contains("elsewhere.md"), "{tree}");
}

#[test]
fn what_is_turned_off_as_a_tool_is_off_as_a_resource_and_a_prompt() {
    let fixture = project();
    let mut client = fixture.serve_with(&["--tools", "basics"]);
    assert!(items(&mut client, "resources/list", "resources").is_empty());
    assert!(items(&mut client, "prompts/list", "prompts").is_empty());
    for uri in ["ambit://stats", "file:///package.json"] {
        assert_eq!(client.request("resources/read", json!({ "uri": uri }))["error"]["code"], -32002);
    }
    assert!(complete(&mut client, "file:///{path}", "path", "").is_null());
}

#[test]
fn pages_list_each_file_once_while_files_come_and_go() {
    let fixture = Fixture::new(&[(".ignore", "ignored.txt\n"), ("ignored.txt", "")]);
    let mut wanted: Vec<String> = (0..450).map(|number| format!("{}f{number}.txt", "d/".repeat(number % 3))).collect();
    wanted.iter().for_each(|path| fixture.write(path, "x"));
    let mut client = start(&fixture, Era::New);
    let (mut names, mut params, mut pages) = (Vec::new(), json!({}), 0);
    loop {
        let page = client.request("resources/list", params)["result"].take();
        let files = page["resources"].as_array().unwrap().iter().filter(|one| one["size"] == 1);
        names.extend(files.map(|one| one["name"].as_str().unwrap().to_owned()));
        pages += 1;
        fixture.write(format!("a-new-file-{pages}"), "");
        let Some(cursor) = page.get("nextCursor") else { break };
        params = json!({ "cursor": cursor });
    }
    names.sort();
    wanted.sort();
    assert_eq!((names, pages), (wanted, 3));
    assert_eq!(client.request("resources/list", json!({ "cursor": "made up" }))["error"]["code"], -32602);
}

#[test]
fn a_listed_file_reads_back_with_its_listed_type() {
    let fixture = Fixture::new(&[
        ("50% é #1?.ts", "typed\n"),
        ("empty.md", ""),
        ("line\nbreak.txt", "x"),
        ("letter.rtf", r"{\rtf1 Dear reader\par}"),
    ]);
    image::RgbImage::new(2, 2).save(fixture.path("dot.png")).unwrap();
    let mut client = start(&fixture, Era::Old);
    let listed = items(&mut client, "resources/list", "resources");
    let files: Vec<Value> = listed
        .iter()
        .filter(|one| one.get("size").is_some())
        .map(|one| {
            let content = read(&mut client, one["uri"].as_str().unwrap());
            assert_eq!((&content["uri"], &content["mimeType"]), (&one["uri"], &one["mimeType"]));
            content
        })
        .collect();
    assert_eq!((&files[0]["text"], &files[0]["mimeType"]), (&json!("typed\n"), &json!("text/x-typescript")));
    assert!(files[1]["blob"].as_str().unwrap().starts_with("iVBOR"));
    assert_eq!(files[2]["text"], "");
    assert_contains(files[3]["text"].as_str().unwrap(), "Dear reader");
    assert_eq!(files[4]["text"], "x");
}

#[test]
fn the_template_takes_any_spelling_of_a_path_and_any_encoding() {
    let fixture = Fixture::new(&[]);
    fixture.write("my docs/a.txt", b"\xFF\xFEh\0\xE9\0");
    let mut client = start(&fixture, Era::Old);
    assert_eq!(items(&mut client, "resources/templates/list", "resourceTemplates")[0]["uriTemplate"], "file:///{path}");
    let absolute = fixture.absolute("my docs/a.txt");
    for path in ["my docs/a.txt", "my%20docs%2Fa.txt", &absolute, &absolute[1..], &absolute.replace('/', "%2F")] {
        assert_eq!(text(&mut client, &format!("file:///{path}")), "hé", "{path}");
    }
}

#[test]
fn a_file_comes_whole_up_to_a_bound_and_then_says_how_to_go_on() {
    let fixture = Fixture::new(&[]);
    let line = "a line of exactly 25 byte\n";
    fixture.write("medium.txt", line.repeat(10_000));
    fixture.write("large.txt", line.repeat(100_000));
    let mut client = start(&fixture, Era::New);
    assert!(text(&mut client, "file:///medium.txt") == line.repeat(10_000));
    let large = text(&mut client, "file:///large.txt");
    assert!(large.len() < 1_000_200);
    assert_eq!(large.lines().last().unwrap(), "[Lines 1-38461 of 100000. read_file continues with startLine=38462.]");
}

#[test]
fn a_resource_that_cannot_be_read_fails_with_its_eras_code() {
    let fixture = project();
    fixture.write("data.bin", [0, 1, 2, 0, 3]);
    for (era, code) in [(Era::Old, -32002), (Era::New, -32602)] {
        let mut client = start(&fixture, era);
        for (uri, cause) in [
            ("ambit://stat", "did you mean ambit://stats"),
            ("file:///src/crat.ts", "src/cart.ts"),
            ("file:///src", "folder"),
            ("file:///data.bin", "binary"),
        ] {
            let error = client.request("resources/read", json!({ "uri": uri }))["error"].take();
            assert_eq!((&error["code"], &error["data"]["uri"]), (&json!(code), &json!(uri)));
            assert_contains(error["message"].as_str().unwrap(), cause);
        }
    }
}
