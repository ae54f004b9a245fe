//! `run_task`.

use crate::support::{Client, Era, Fixture, assert_contains, assert_lacks, fake_token};
use serde_json::json;
use std::time::{Duration, Instant};

/// Leaves a child, and an orphan in a session of its own. Each writes its process id to a file.
const SPRAWL: &str = r#"trap '' TERM; sleep 100 & echo $! > child
    (perl -MPOSIX -e 'setsid; open F, ">orphan"; print F "$$\n"; close F; sleep 20' &); echo begun; wait"#;

fn with_task(script: &str, settings: &str) -> Fixture {
    let fixture = Fixture::new(&[("task.sh", script)]);
    fixture.configure(&format!("[tasks.test]\ncommand = [\"sh\", \"task.sh\"]\n{settings}"));
    fixture
}

#[track_caller]
fn eventually(is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(10), "it never came to be");
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn process_id(fixture: &Fixture, name: &str) -> Option<u32> {
    std::fs::read_to_string(fixture.path(name)).ok()?.trim().parse().ok()
}

fn has_ended(fixture: &Fixture, name: &str) -> bool {
    let id = process_id(fixture, name).unwrap().to_string();
    let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", &id]).output().unwrap().stdout;
    matches!(state.trim_ascii().first(), None | Some(b'Z'))
}

#[test]
fn it_is_listed_only_with_tasks_and_names_them() {
    let listed = |mut client: Client| client.tools().into_iter().find(|tool| tool["name"] == "run_task");
    assert_eq!(listed(Fixture::new(&[]).serve()), None);
    let fixture = with_task("", "allow_args = true\n[tasks.lint]\ncommand = [\"no-such-program\"]");
    assert_contains(listed(fixture.serve()).unwrap()["description"].as_str().unwrap(), "lint, test (takes args)");
    assert_eq!(listed(fixture.serve_with(&["--read-only", "."])), None);
    let mut client = fixture.serve();
    assert_contains(&client.error("run_task", json!({ "name": "tests" })), "did you mean test?");
    assert_contains(&client.error("run_task", json!({ "name": "lint", "args": ["x"] })), "takes no args");
    assert_contains(&client.error("run_task", json!({ "name": "lint" })), "cannot start: no-such-program");
}

#[test]
fn output_is_plain_and_redacted_and_no_shell_input_or_token_reaches_the_task() {
    let token = fake_token();
    let (start, end) = token.split_at(10);
    let script = format!(
        r#"printf '\033[31m{start}\033[0m{end}\n'; echo "$1" >&2; read -r line || echo "no input, token=$AMBIT_TOKEN."; exit 3"#
    );
    let fixture = with_task(&script, "allow_args = true");
    let mut command = fixture.command(&["serve", "."]);
    command.env("AMBIT_TOKEN", "ours");
    let reply = Client::start(command, Era::Old).error("run_task", json!({ "name": "test", "args": ["$HOME; *"] }));
    assert!(reply.starts_with("test exited with status 3 after "), "{reply}");
    assert_contains(&reply, " s\n[redacted:");
    assert_contains(&reply, "]\n$HOME; *\nno input, token=.");
}

#[test]
fn a_flood_keeps_the_failure_and_the_end() {
    let flood = "yes 'this line of the output says nothing at all' | head -n 50000";
    let script = format!(
        "{flood}; echo 'FAILED sum'; echo '1 != 2'; {flood}; head -c 900000 /dev/zero | tr '\\0' x; echo; echo done"
    );
    let reply = with_task(&script, "").serve().ok("run_task", json!({ "name": "test" }));
    assert_contains(&reply, "\nFAILED sum\n1 != 2\n");
    assert_contains(&reply, "lines left out]");
    assert!(reply.ends_with("x…\ndone") && reply.len() < 17_000, "{reply}");
}

#[test]
fn a_timeout_ends_the_whole_tree() {
    let fixture = with_task(SPRAWL, "timeout = \"2s\"");
    let reply = fixture.serve().error("run_task", json!({ "name": "test" }));
    assert!(reply.starts_with("test timed out") && reply.ends_with("begun"), "{reply}");
    eventually(|| has_ended(&fixture, "child") && has_ended(&fixture, "orphan"));
}

#[test]
fn cancelling_or_ending_the_server_ends_the_tree() {
    for way in ["cancel", "close", "-TERM", "-INT", "kill"] {
        let fixture = with_task(SPRAWL, "");
        let mut client = fixture.serve();
        let id = client.begin_call("run_task", json!({ "name": "test" }));
        eventually(|| process_id(&fixture, "child").and(process_id(&fixture, "orphan")).is_some());
        assert!(!has_ended(&fixture, "child"));
        match way {
            "cancel" => client
                .send(&json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } })),
            "close" => client.close_input(),
            "kill" => client.process.kill().unwrap(),
            signal => assert!(
                fixture
                    .command_of("kill".as_ref(), &[signal, &client.process.id().to_string()])
                    .status()
                    .unwrap()
                    .success()
            ),
        }
        // After SIGKILL only the guard is left, which knows only the process group.
        eventually(|| has_ended(&fixture, "child") && (way == "kill" || has_ended(&fixture, "orphan")));
    }
}

#[test]
fn it_counts_as_a_change_and_stays_in_the_allowed_folders() {
    let fixture = with_task("touch ran", "[tasks.away]\ncommand = [\"pwd\"]\nfolder = \"~\"");
    assert_contains(
        &fixture.serve_with(&["--confirm", "."]).error("run_task", json!({ "name": "test" })),
        "cannot ask",
    );
    assert_contains(
        &fixture.serve_with(&["--read-only-dir", "."]).error("run_task", json!({ "name": "test" })),
        "read-only",
    );
    let away = fixture.serve().error("run_task", json!({ "name": "away" }));
    assert_contains(&away, "not among the allowed ones");
    assert_lacks(&away, fixture.home.to_str().unwrap());
    assert!(!fixture.path("ran").exists());
    fixture.configure("[tasks.test]\ncommand = \"cargo test\"");
    assert_contains(&fixture.run(&["run-task", "test"]).stderr, "config.toml:2: no shell splits a command");
}
