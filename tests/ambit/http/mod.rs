//! `ambit serve --http` and `ambit token`, on loopback.

mod changes;
mod limits;
mod tokens;
mod wire;

use crate::support::{Era, Fixture, Reply, assert_contains, assert_lacks, audit_log, endless_search, eventually};
use serde_json::json;
use std::io::Write;
use std::sync::Arc;
use tokio_rustls::rustls::pki_types::{CertificateDer, pem::PemObject};
use tokio_rustls::rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use wire::{BOTH_ERAS, Response, Service, add_token};

#[test]
fn both_eras_reach_tools_resources_and_prompts() {
    let fixture = Fixture::new(&[("a.md", "alpha\n")]);
    let token = add_token(&fixture, &["ann"]);
    let service = Service::start(&fixture, &[]);
    assert_eq!(service.send("GET /health", &[], "").result(), json!({ "status": "ok" }));
    assert_eq!(service.send("GET /sse", &[], "").status, 404);
    for era in BOTH_ERAS {
        let client = service.client(&token, era);
        assert_eq!(client.ok("read_file", json!({ "path": "a.md" })), "alpha\n");
        let read = client.request("resources/read", json!({ "uri": "file:///a.md" }));
        assert_eq!(read["result"]["contents"][0]["text"], "alpha\n");
        let prompt = client.request("prompts/get", json!({ "name": "review_file", "arguments": { "path": "a.md" } }));
        assert_contains(&prompt.to_string(), "alpha");
    }
}

#[test]
fn a_foreign_origin_is_refused_with_or_without_a_token() {
    let fixture = Fixture::new(&[]);
    let token = add_token(&fixture, &["ann"]);
    for flags in [&[][..], &["--no-auth"]] {
        let service = Service::start(&fixture, &[flags, &["--allow-origin", "https://App.example"]].concat());
        for era in BOTH_ERAS {
            let client = service.client(&token, era);
            for origin in [
                "https://evil.example",
                "null",
                "http://127.0.0.1:1",
                "http://app.example",
                "https://app.example:444",
                "https://app.example.evil.example",
            ] {
                assert_eq!(client.status(&[("origin", origin)]), 403, "{origin}");
                assert_eq!(client.status(&[("origin", origin), ("authorization", "")]), 403, "{origin}");
                assert_eq!(client.send("OPTIONS /mcp", &[("origin", origin)], "").status, 403, "{origin}");
            }
            assert_eq!(client.status(&[("origin", &format!("http://{}", service.address))]), 200);
            let allowed = client.post(&client.message("tools/list", json!({})), &[("origin", "https://app.example")]);
            assert_eq!((allowed.status, allowed.header("access-control-allow-origin")), (200, "https://app.example"));
        }
        let asking = [("origin", "https://app.example"), ("access-control-request-headers", "authorization")];
        let preflight = service.send("OPTIONS /mcp", &asking, "");
        assert_eq!((preflight.status, preflight.header("access-control-allow-headers")), (204, "authorization"));
    }
}

#[test]
fn only_known_hosts_are_answered() {
    let fixture = Fixture::new(&[]);
    fixture.configure("[http]\nallowed_hosts = ['Ambit.example']");
    let token = add_token(&fixture, &["ann"]);
    let service = Service::start(&fixture, &[]);
    let client = service.client(&token, Era::New);
    for (host, status) in [
        ("localhost:1", 200),
        ("[::1]", 200),
        ("ambit.example:443", 200),
        ("evil.example", 403),
        ("localhost.evil.example", 403),
        ("", 400),
    ] {
        assert_eq!(client.status(&[("host", host)]), status, "{host}");
    }
    let open = Service::start(&fixture, &["--no-auth"]);
    assert_eq!(open.client("", Era::New).status(&[]), 200);
    assert_eq!(open.client("", Era::New).status(&[("host", "ambit.example")]), 403);
}

#[test]
fn bad_messages_get_the_answers_that_the_specification_names() {
    let fixture = Fixture::new(&[]);
    let service = Service::start(&fixture, &["--no-auth"]);
    for era in BOTH_ERAS {
        let client = service.client("", era);
        for (body, code) in
            [("{\"jsonrpc\":", -32700), ("", -32700), (&"[".repeat(100_000), -32700), ("{\"id\":1}", -32600)]
        {
            let mut response = client.send("POST /mcp", &[], body);
            assert_eq!((response.status, &response.result()["error"]["code"]), (400, &json!(code)), "{body:.20}");
        }
        assert_eq!(client.status(&[("mcp-protocol-version", "1999-01-01")]), 400);
        assert_eq!(client.status(&[("accept", "text/html")]), 406);
        assert_eq!(client.status(&[("content-type", "text/plain")]), 415);
        assert_eq!(client.send("PUT /mcp", &[], "").status, 405);
        let with_mark = format!("\u{FEFF}{}", client.message("tools/list", json!({})));
        assert_eq!(client.send("POST /mcp", &[("mcp-method", "tools/list")], &with_mark).status, 200);
    }
    assert_eq!(service.client("", Era::New).status(&[("mcp-method", "prompts/list")]), 400);
    let old = service.client("", Era::Old);
    assert_eq!(old.status(&[("mcp-session-id", "")]), 400);
    assert_eq!(old.send("DELETE /mcp", &[], "").status, 202);
    assert_eq!(old.status(&[]), 404);
}

#[test]
fn a_long_call_reports_progress_blocks_nobody_and_stops_when_cancelled() {
    for era in BOTH_ERAS {
        let fixture = Fixture::new(&[("a.md", "alpha\n")]);
        let search = endless_search(&fixture);
        let service = Service::start(&fixture, &["--no-auth"]);
        let client = service.client("", era);
        let message = client.message("tools/call", search);
        let mut call = client.post(&message, &[]);
        assert_eq!(call.message().unwrap()["method"], "notifications/progress");
        assert_eq!(client.ok("read_file", json!({ "path": "a.md" })), "alpha\n");
        // In the old era, hanging up does not mean cancelling.
        drop(call);
        if era == Era::Old {
            let params = json!({ "requestId": message["id"] });
            client.post(&json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params }), &[]);
        }
        let log = eventually(|| Some(audit_log(&fixture)).filter(|log| log.len() == 2));
        assert_eq!((&log[0]["name"], &log[1]["cancelled"]), (&json!("read_file"), &json!(true)));
        assert_eq!(client.status(&[]), 200);
    }
}

#[test]
fn shutting_down_ends_streams_in_order_and_lets_a_call_finish() {
    let fixture = Fixture::new(&[("a.md", "alpha\n")]);
    let search = endless_search(&fixture);
    fixture.configure("index_megabytes = 0\ncall_timeout = '2s'");
    let service = Service::start(&fixture, &["--no-auth"]);
    let [(mut old, _), (mut new, _)] = BOTH_ERAS.map(|era| service.client("", era).subscribe(&["file:///a.md"]));
    let mut call = service.client("", Era::New).begin("tools/call", search);
    let _idle = service.connect();
    service.terminate();
    assert_eq!(old.message(), None);
    assert_eq!(new.result()["result"]["resultType"], "complete");
    assert_contains(&Reply::from(call.result()).text, "time");
    service.ended();
}

#[test]
#[allow(deprecated, reason = "the server uses ring too")]
fn tls_is_served_and_its_key_is_withheld() {
    let fixture = Fixture::new(&[]);
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout private.txt -out \
        public.txt -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    let made = fixture.command_of("openssl".as_ref(), &request.split(' ').collect::<Vec<_>>()).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    let service = Service::start(&fixture, &["--no-auth", "--tls-cert", "public.txt", "--tls-key", "private.txt"]);
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(fixture.path("public.txt")).unwrap()).unwrap();
    let provider = Arc::new(tokio_rustls::rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let config = Arc::new(builder.with_root_certificates(roots).with_no_client_auth());
    let connection = ClientConnection::new(config, "127.0.0.1".try_into().unwrap()).unwrap();
    let mut stream = StreamOwned::new(connection, service.connect());
    let params = json!({ "name": "read_file", "arguments": { "path": "private.txt" } });
    let body = service.client("", Era::New).message("tools/call", params).to_string();
    let headers = [("mcp-protocol-version", "2026-07-28"), ("mcp-method", "tools/call"), ("mcp-name", "read_file")];
    stream.write_all((service.head("POST /mcp", &headers, body.len()) + &body).as_bytes()).unwrap();
    assert_contains(&Reply::from(Response::read(stream).result()).text, "withheld");

    let swapped =
        fixture.run(&["serve", "--http", "127.0.0.1:0", "--tls-cert", "private.txt", "--tls-key", "public.txt"]);
    assert_eq!(swapped.code, 2);
    assert_contains(&swapped.stderr, "private.txt holds no certificate");
    assert_lacks(&swapped.stderr, "PRIVATE KEY");
}
