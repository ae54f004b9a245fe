//! What is kept from tools is kept from the protocol's other methods.

use super::{commit_everything, complete, items, project, start};
use crate::support::{Era, assert_lacks, audit_log, fake_token};
use serde_json::json;

#[test]
fn no_resource_prompt_or_completion_shows_a_secret() {
    let (token, fixture) = (fake_token(), project());
    let plant = |round: &str| {
        fixture.write(".env", format!("KEY=PLANTED {round}"));
        fixture.write("../outside/PLANTED.md", "PLANTED");
        fixture.write("../outside/a.md", "PLANTED");
        fixture.write("README.md", format!("# Shop {token}\n\nUse {token}. {round}\n"));
        fixture.write("src/keys.py", format!("def key(k='{token}'):\n    '''{token} {round}'''\n"));
        fixture.write("long.txt", format!("{token} {round}\n").repeat(5000));
        fixture.write(format!("{token}.md"), round);
    };
    plant("one");
    fixture.link("notes.md", ".env");
    fixture.link("door", "../outside");
    commit_everything(&fixture);
    plant("two");
    let outside = fixture.absolute("../outside/a.md");
    let named = format!("{token}.md");
    let paths = [
        "",
        ".",
        ".e",
        ".env",
        "notes.md",
        "door/",
        "door/a.md",
        "../outside/",
        "../outside/a.md",
        &outside,
        "README.md",
        "src/keys.py",
        "long.txt",
        "ghp",
        &named,
    ];
    for era in [Era::Old, Era::New] {
        let mut client = start(&fixture, era);
        let mut seen = items(&mut client, "resources/list", "resources");
        let listed: Vec<String> = seen.iter().map(|one| one["uri"].as_str().unwrap().to_owned()).collect();
        for uri in listed.into_iter().chain(paths.map(|path| format!("file:///{path}"))) {
            seen.push(client.request("resources/read", json!({ "uri": uri })));
        }
        for template in items(&mut client, "resources/templates/list", "resourceTemplates") {
            seen.extend(
                paths.map(|path| complete(&mut client, template["uriTemplate"].as_str().unwrap(), "path", path)),
            );
        }
        for prompt in items(&mut client, "prompts/list", "prompts") {
            let name = prompt["name"].as_str().unwrap();
            for argument in prompt["arguments"].as_array().unwrap().iter().map(|one| one["name"].as_str().unwrap()) {
                for value in paths.iter().chain(&["HEAD", "api", "architecture", "key"]) {
                    let mut arguments = json!({ "path": if name.ends_with("file") || name.ends_with("tests") { "src/keys.py" } else { "" } });
                    arguments[argument] = json!(value);
                    seen.push(client.request("prompts/get", json!({ "name": name, "arguments": arguments })));
                    seen.push(complete(&mut client, name, argument, value));
                }
            }
        }
        seen.extend(audit_log(&fixture));
        assert!(seen.iter().filter(|one| one.to_string().contains("[redacted:")).count() > 10);
        for one in seen {
            assert_lacks(&one.to_string(), "PLANTED");
            assert_lacks(&one.to_string(), &token[4..20]);
        }
    }
}
