//! Notices of changed resources.

use super::start;
use crate::support::{Client, Era, Fixture};
use serde_json::{Value, json};

fn next_update(client: &mut Client) -> Value {
    let mut message = client.receive();
    assert_eq!(message["method"], "notifications/resources/updated", "{message}");
    message["params"]["uri"].take()
}

#[test]
fn a_subscription_fires_when_a_file_is_replaced_deleted_or_created() {
    for era in [Era::Old, Era::New] {
        let fixture = Fixture::new(&[("a.md", "one"), ("b.md", "one"), ("staged", "three")]);
        let mut client = start(&fixture, era);
        let subscribe = |client: &mut Client, uri: &str| {
            let id = match era {
                Era::New => {
                    client.begin("subscriptions/listen", json!({ "notifications": { "resourceSubscriptions": [uri] } }))
                }
                _ => client.begin("resources/subscribe", json!({ "uri": uri })),
            };
            assert!(client.receive().get("error").is_none());
            id
        };
        let first = subscribe(&mut client, "file:///a.md");
        subscribe(&mut client, "file:///b.md");
        std::fs::rename(fixture.path("staged"), fixture.path("a.md")).unwrap();
        assert_eq!(next_update(&mut client), "file:///a.md");
        std::fs::remove_file(fixture.path("a.md")).unwrap();
        assert_eq!(next_update(&mut client), "file:///a.md");

        if era == Era::New {
            client.send(
                &json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": first } }),
            );
            client.tools();
        } else {
            client.request("resources/unsubscribe", json!({ "uri": "file:///a.md" }));
        }
        fixture.write("a.md", "unheard");
        std::fs::remove_file(fixture.path("b.md")).unwrap();
        assert_eq!(next_update(&mut client), "file:///b.md");
        std::fs::hard_link(fixture.path("a.md"), fixture.path("b.md")).unwrap();
        assert_eq!(next_update(&mut client), "file:///b.md");

        subscribe(&mut client, "config://project-tree");
        assert_eq!(next_update(&mut client), "config://project-tree");
        fixture.write("c.md", "");
        assert_eq!(next_update(&mut client), "config://project-tree");
    }
}
