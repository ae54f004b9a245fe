//! Streamable HTTP, for a team.
//!
//! A connection is accepted in `listener`. Each request on it passes `gate` (`Host` and `Origin`), finds its token's
//! tenant and limits in `tenants`, and is handed by `endpoint` to that tenant's own rmcp service.

mod endpoint;
mod gate;
mod listener;
mod rate;
mod tenants;
pub mod tokens;
mod write_timeout;

use crate::config::Http;
use crate::mcp;
use anyhow::{Context, Result, anyhow, bail};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;
use tenants::Tenants;
use tokio_util::sync::CancellationToken;

pub use tenants::Served;

/// For calls under way when the server is told to end.
const TIME_TO_FINISH: Duration = Duration::from_secs(10);

/// Names are not looked up, since that would be an outbound connection.
pub fn parse_address(text: &str) -> Result<SocketAddr> {
    let port = text.strip_prefix("localhost:").or(text.strip_prefix(':')).unwrap_or(text);
    let on_loopback = port.parse::<u16>().map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
    on_loopback.or_else(|_| text.parse()).map_err(|_| anyhow!("use a port, or an IP address and port: 127.0.0.1:8080"))
}

fn check_exposure(address: SocketAddr, no_auth: bool, settings: &Http) -> Result<()> {
    let is_loopback = address.ip().to_canonical().is_loopback();
    if no_auth && (!is_loopback || settings.behind_tls_proxy) {
        bail!("--no-auth is only for a loopback address with no proxy before it; make a token: ambit token add NAME");
    }
    if settings.tls_certificate.is_some() != settings.tls_key.is_some() {
        bail!("TLS takes both --tls-cert and --tls-key");
    }
    if !is_loopback && settings.tls_key.is_none() && !settings.behind_tls_proxy {
        bail!(
            "on {address}, tokens and files would cross the network unencrypted; pass --tls-cert and --tls-key, or \
            --behind-tls-proxy if a proxy provides TLS"
        );
    }
    Ok(())
}

/// Serves until the process is told to end.
pub fn serve(address: SocketAddr, no_auth: bool, mut settings: Http, served: Served) -> Result<()> {
    check_exposure(address, no_auth, &settings)?;
    if no_auth {
        // The config's names are those of a proxy or a network, which must not reach a server without tokens.
        settings.allowed_hosts.clear();
    }
    let gate = gate::Gate::new(address, &settings)?;
    let tls = settings.tls_certificate.as_deref().zip(settings.tls_key.as_deref());
    let tls = tls.map(|(certificate, key)| listener::tls(certificate, key)).transpose()?;
    let closing = CancellationToken::new();
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let tenants = Arc::new(Tenants::new(served, no_auth, settings.clone(), closing.clone())?);
    runtime.block_on(async {
        let socket =
            tokio::net::TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
        let (asks_to_end, mut requests_to_end) = tokio::sync::mpsc::unbounded_channel();
        ambit_sandbox::on_request_to_end(move || _ = asks_to_end.send(()))?;
        tracing::info!("serving {}://{}/mcp", if tls.is_some() { "https" } else { "http" }, socket.local_addr()?);
        let router = endpoint::router(gate, tenants.clone(), &settings);
        let serving = tokio::spawn(listener::serve(socket, tls, router, settings, closing.clone()));
        tokio::select! {
            _ = requests_to_end.recv() => {}
            () = tenants.follow_revocations() => {}
        }
        tracing::info!("ending; calls under way have {} s to finish", TIME_TO_FINISH.as_secs());
        closing.cancel();
        tokio::select! {
            _ = tokio::time::timeout(TIME_TO_FINISH, serving) => {}
            _ = requests_to_end.recv() => {}
        }
        anyhow::Ok(())
    })?;
    mcp::wait_for_cancelled_calls(&tenants.servers());
    runtime.shutdown_background();
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_goes_without_tokens_or_tls() {
        let plain = Http::default();
        let proxied = Http { behind_tls_proxy: true, ..Http::default() };
        let tls = Http { tls_certificate: Some("c".into()), tls_key: Some("k".into()), ..Http::default() };
        let allows =
            |address, no_auth, settings| check_exposure(parse_address(address).unwrap(), no_auth, settings).is_ok();
        for loopback in ["80", ":80", "localhost:80", "127.0.0.1:80", "[::1]:80"] {
            assert!(allows(loopback, true, &plain) && allows(loopback, false, &plain), "{loopback}");
            assert!(!allows(loopback, true, &proxied), "{loopback}");
        }
        for other in ["0.0.0.0:80", "[::]:80", "192.0.2.1:80"] {
            assert!(allows(other, false, &tls) && allows(other, false, &proxied), "{other}");
            assert!(!allows(other, false, &plain), "{other}");
            assert!([&plain, &proxied, &tls].into_iter().all(|settings| !allows(other, true, settings)), "{other}");
        }
        let half = Http { tls_key: Some("k".into()), ..Http::default() };
        assert!(!allows("80", false, &half));
        assert!(parse_address("example.com:80").is_err());
    }
}
