//! Bounds on rate, size, number and slowness.

use super::wire::{Response, Service, add_token};
use crate::support::{Era, Fixture, eventually};
use serde_json::json;
use std::io::{Read, Write};

fn configured(http: &str) -> Fixture {
    let fixture = Fixture::new(&[("a.md", "alpha\n")]);
    fixture.configure(&format!("[http]\n{http}"));
    fixture
}

#[test]
fn each_token_has_its_own_rate() {
    let fixture = configured("requests_per_minute = 2");
    let tokens = ["ann", "bob"].map(|name| add_token(&fixture, &[name]));
    let service = Service::start(&fixture, &[]);
    for token in &tokens {
        let client = service.client(token, Era::New);
        assert_eq!([client.status(&[]), client.status(&[])], [200, 200]);
        let refused = client.begin("tools/list", json!({}));
        assert_eq!(refused.status, 429);
        assert!((1..=30).contains(&refused.header("retry-after").parse::<u32>().unwrap()));
    }
}

#[test]
fn open_streams_count_until_their_client_leaves() {
    let fixture = configured("open_requests = 1");
    let [ann, bob] = ["ann", "bob"].map(|name| add_token(&fixture, &[name]));
    let service = Service::start(&fixture, &[]);
    let client = service.client(&ann, Era::New);
    let stream = client.subscribe(&["file:///a.md"]);
    assert_eq!((client.status(&[]), service.client(&bob, Era::New).status(&[])), (429, 200));
    drop(stream);
    eventually(|| (client.status(&[]) == 200).then_some(()));
}

#[test]
fn an_oversized_body_is_refused_however_it_is_sent() {
    let fixture = configured("body_megabytes = 1");
    let service = Service::start(&fixture, &["--no-auth"]);
    let client = service.client("", Era::New);
    let large = " ".repeat(8_000_000);
    assert_eq!(client.send("POST /mcp", &[], &large).status, 413);
    assert_eq!(client.send("POST /mcp", &[("content-length", "99000000000")], "").status, 413);
    let chunked = [("content-length", ""), ("transfer-encoding", "chunked")];
    assert_eq!(client.send("POST /mcp", &chunked, &format!("{:x}\r\n{large}\r\n0\r\n\r\n", large.len())).status, 413);
    let fitting = client.message("tools/list", json!({})).to_string() + &large[..990_000];
    assert_eq!(client.send("POST /mcp", &[("mcp-method", "tools/list")], &fitting).status, 200);
}

#[test]
fn slow_clients_are_dropped() {
    let fixture = configured("client_timeout = '500ms'\nconnections = 1");
    fixture.write("large.txt", "a line of text\n".repeat(60_000));
    let service = Service::start(&fixture, &["--no-auth"]);
    let mut half_a_head = service.connect();
    half_a_head.write_all(b"POST /mcp HTTP/1.1\r\n").unwrap();
    half_a_head.read_to_end(&mut Vec::new()).unwrap();
    let client = service.client("", Era::New);
    assert_eq!(client.send("POST /mcp", &[("content-length", "100")], "{").status, 408);

    // It asks for more than the system buffers, reads only the first head, and holds the only connection.
    let body = client.message("resources/read", json!({ "uri": "file:///large.txt" })).to_string();
    let headers =
        [("mcp-protocol-version", "2026-07-28"), ("mcp-method", "resources/read"), ("mcp-name", "file:///large.txt")];
    let mut deaf = service.connect();
    deaf.write_all((service.head("POST /mcp", &headers, body.len()) + &body).repeat(40).as_bytes()).unwrap();
    let unread = Response::read(deaf);
    assert_eq!((unread.status, client.status(&[])), (200, 200));
}

#[test]
fn silent_connections_give_way_to_clients() {
    let fixture = configured("connections = 4\nclient_timeout = '10m'");
    let token = add_token(&fixture, &["ann"]);
    let service = Service::start(&fixture, &[]);
    let client = service.client(&token, Era::New);
    let (mut stream, _) = client.subscribe(&["file:///a.md"]);
    let _silent: Vec<_> = (0..10).map(|_| service.connect()).collect();
    assert_eq!(client.status(&[]), 200);
    fixture.write("a.md", "changed\n");
    assert_eq!(stream.message().unwrap()["params"]["uri"], "file:///a.md");
}

#[test]
fn the_longest_unused_session_makes_room() {
    let fixture = configured("");
    let service = Service::start(&fixture, &["--no-auth"]);
    let [used, abandoned] = [Era::Old; 2].map(|era| service.client("", era));
    assert_eq!(used.status(&[]), 200);
    (0..255).for_each(|_| drop(service.client("", Era::Old)));
    assert_eq!((used.status(&[]), abandoned.status(&[])), (200, 404));
}

#[test]
fn a_limit_of_zero_stops_the_server_with_its_line() {
    let ran = configured("requests_per_minute = 0").run(&["serve", "--http", "127.0.0.1:0"]);
    assert_eq!(ran.code, 2);
    crate::support::assert_contains(&ran.stderr, "config.toml:2");
}
