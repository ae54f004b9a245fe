//! One JSON message a line on stdin and stdout.
//!
//! rmcp's own stdio transport leaves a line that does not parse unanswered, so that its sender hangs, and waits
//! seconds for calls at the end of input.

use super::Server;
use anyhow::Result;
use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequest, ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcMessage, JsonRpcRequest,
    RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::mpsc;

const LONGEST_MESSAGE: u64 = 64 << 20;
/// After the end of input, for requests that were piped in by hand.
const TIME_TO_FINISH: Duration = Duration::from_millis(700);
/// After cancelling, for calls to end their child processes.
const TIME_TO_STOP: Duration = Duration::from_millis(1000);

type Unanswered = Mutex<HashSet<RequestId>>;

struct Stdio {
    incoming: mpsc::UnboundedReceiver<ClientJsonRpcMessage>,
    unanswered: Arc<Unanswered>,
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let written = write_line(&message);
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        if let Some(id) = answered {
            self.unanswered.lock().remove(id);
        }
        std::future::ready(written)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        match self.incoming.recv().await {
            Some(message) => Some(message),
            // `serve_stdio` decides when to end.
            None => std::future::pending().await,
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_line(message: &impl serde::Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    let mut stdout = io::stdout().lock();
    stdout.write_all(&line).and_then(|()| stdout.flush())
}

/// Serves until the client closes stdin or the process is told to end.
pub fn serve_stdio(server: Server) -> Result<()> {
    let (sender, incoming) = mpsc::unbounded_channel();
    let (input_ended, end) = std::sync::mpsc::channel();
    let was_asked_to_end = input_ended.clone();
    ambit_sandbox::on_request_to_end(move || _ = was_asked_to_end.send(()))?;
    let unanswered = Arc::new(Unanswered::default());
    let closing = server.closing.clone();
    let transport = Stdio { incoming, unanswered: unanswered.clone() };
    std::thread::spawn(move || {
        read_messages(&sender, &unanswered);
        closing.cancel();
        wait_until(TIME_TO_FINISH, || unanswered.lock().is_empty());
        let _ = input_ended.send(());
    });
    // The service has a thread of its own, since it blocks on a client that has stopped reading.
    let (serving, handler) = (tokio::runtime::Builder::new_current_thread().enable_all().build()?, server.clone());
    std::thread::spawn(move || {
        // Served directly, a request needs no handshake before it.
        serving.block_on(async { rmcp::service::serve_directly(handler, transport, None).waiting().await })
    });
    let _ = end.recv();
    wait_for_cancelled_calls(&[server]);
    Ok(())
}

pub fn wait_for_cancelled_calls(servers: &[Server]) {
    wait_until(TIME_TO_STOP, || servers.iter().map(Server::cancel_calls).sum::<usize>() == 0);
}

fn wait_until(limit: Duration, is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < limit {
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn read_messages(sender: &mpsc::UnboundedSender<ClientJsonRpcMessage>, unanswered: &Unanswered) {
    let mut stdin = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        if !matches!((&mut stdin).take(LONGEST_MESSAGE).read_until(b'\n', &mut line), Ok(1..)) {
            return;
        }
        let parsed = if line.len() as u64 == LONGEST_MESSAGE && !line.ends_with(b"\n") {
            let _ = stdin.skip_until(b'\n');
            Err((-32600, format!("the message is larger than the limit of {} MiB", LONGEST_MESSAGE >> 20)))
        } else {
            parse(&line)
        };
        match parsed {
            Ok(None) => {}
            Ok(Some(message)) => {
                note_unanswered(&message, unanswered);
                let _ = sender.send(message);
            }
            Err((code, message)) => {
                let _ = write_line(
                    &json!({ "jsonrpc": "2.0", "id": id_of(&line), "error": { "code": code, "message": message } }),
                );
            }
        }
    }
}

fn note_unanswered(message: &ClientJsonRpcMessage, unanswered: &Unanswered) {
    match message {
        JsonRpcMessage::Request(request) => {
            unanswered.lock().insert(request.id.clone());
        }
        // A cancelled request gets no answer.
        JsonRpcMessage::Notification(message) => {
            if let ClientNotification::CancelledNotification(cancelled) = &message.notification
                && let Some(id) = &cancelled.params.request_id
            {
                unanswered.lock().remove(id);
            }
        }
        _ => {}
    }
}

/// `None` for a line that calls for no answer.
fn parse(line: &[u8]) -> Result<Option<ClientJsonRpcMessage>, (i32, String)> {
    // PowerShell starts what it pipes with a byte order mark.
    let line = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line).trim_ascii();
    if line.is_empty() {
        return Ok(None);
    }
    // rmcp finds a message's kind by trying each in turn, which takes longer than a small read does.
    if let Ok(JsonRpcRequest::<CallToolRequest> { id, request, .. }) = serde_json::from_slice(line) {
        return Ok(Some(JsonRpcMessage::request(ClientRequest::CallToolRequest(request), id)));
    }
    serde_json::from_slice(line).map(Some).or_else(|_| match serde_json::from_slice::<Value>(line) {
        Err(error) => Err((-32700, format!("the message is not valid JSON: {error}"))),
        Ok(message) if message.get("method").is_some() != message.get("id").is_some() => Ok(None),
        Ok(_) => Err((-32600, "the message is not a valid JSON-RPC 2.0 request".to_owned())),
    })
}

/// The id of a message that does not parse, if it comes before the fault or the fault is only a lone surrogate.
fn id_of(line: &[u8]) -> Value {
    struct Finder<'a>(&'a mut Value);
    impl<'de> serde::de::Visitor<'de> for Finder<'_> {
        type Value = ();

        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: serde::de::MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
            while let Some(name) = fields.next_key::<String>()? {
                if name == "id" {
                    *self.0 = fields.next_value()?;
                } else {
                    fields.next_value::<serde::de::IgnoredAny>()?;
                }
            }
            Ok(())
        }
    }
    let mut id = Value::Null;
    let _ = serde::Deserializer::deserialize_map(&mut serde_json::Deserializer::from_slice(line), Finder(&mut id));
    if id.is_string() || id.is_number() { id } else { Value::Null }
}
