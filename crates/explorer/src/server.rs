//! What is served: the page's files, the lesson, and one path that answers questions about the VM.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use inspect::views::{self, Refusal};
use os::clock::CpuClock;
use parking_lot::Mutex;

use crate::guard::Token;
use crate::http::{self, Request, Response, Site};
use crate::{lesson, page};

const OK: &str = "200 OK";
const JSON: &str = "application/json";

/// The browser loads nothing from elsewhere, and refuses to parse any string as HTML.
const HEADERS: [(&str, &str); 5] = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("Cache-Control", "no-store"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
];

static SERVER: Mutex<Option<Arc<Server>>> = Mutex::new(None);

struct Server {
    address: SocketAddr,
    token: Token,
    is_closed: AtomicBool,
}

/// Serves the page, unless that has begun already, and gives its address. Port 0 takes any.
pub fn start(port: u16) -> Result<String, String> {
    let mut running = SERVER.lock();
    let server = match &*running {
        Some(server) => server,
        None => running.insert(
            listen(port).map_err(|error| format!("cannot serve the explorer on port {port}: {error}"))?,
        ),
    };
    if port != 0 && port != server.address.port() {
        return Err(format!(
            "the explorer is on port {} already; Explorer.stop ends that",
            server.address.port()
        ));
    }
    views::start_recording();
    Ok(format!("http://{}/{}/", server.address, server.token.0))
}

/// Closes the port and voids the token. Says whether there was one.
pub fn stop() -> bool {
    let Some(server) = SERVER.lock().take() else { return false };
    server.is_closed.store(true, Relaxed);
    // This wakes the listener. If it fails, the next connection does.
    let _ = TcpStream::connect(server.address);
    true
}

fn listen(port: u16) -> io::Result<Arc<Server>> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    let token = Token::new().map_err(|error| io::Error::other(error.to_string()))?;
    let server =
        Arc::new(Server { address: listener.local_addr()?, token, is_closed: AtomicBool::new(false) });
    http::serve(listener, Arc::clone(&server)).map(|()| server)
}

impl Site for Server {
    fn respond(&self, request: &Request<'_>) -> Response {
        let path = self.token.admit(request.host, request.path).filter(|_| !self.is_closed());
        let mut response = match (request.method, path) {
            (_, None) => Response::text("403 Forbidden", "Use the whole address that Tenure printed.").last(),
            ("POST", Some("ask")) => ask(request.body),
            ("GET", Some("lesson")) => Response::new(OK, JSON, lesson::as_json()),
            ("GET", Some(path)) if let Some((media_type, text)) = page::file(path) => {
                Response::new(OK, media_type, text)
            }
            _ => Response::text("404 Not Found", "The explorer has no such path.").last(),
        };
        response.headers.extend(HEADERS.map(|(name, value)| (name, value.into())));
        response
    }

    fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }
}

fn ask(body: &[u8]) -> Response {
    let question = match serde_json::from_slice(body) {
        Ok(question) => question,
        Err(error) => return Response::text("400 Bad Request", error.to_string()),
    };
    let cpu_time = || CpuClock::current().total().unwrap_or_default();
    let before = cpu_time();
    let mut answer = match views::answer(question) {
        Ok(answer) => Response::new(OK, JSON, answer.to_string()),
        Err(gone @ Refusal::Gone(_)) => Response::text("410 Gone", gone.to_string()),
        Err(other) => Response::text("409 Conflict", other.to_string()),
    };
    // The page spaces its questions by what they cost. The time spent waiting for a collection is no cost.
    answer
        .headers
        .push(("Server-Timing", format!("cpu;dur={:.3}", (cpu_time() - before).as_secs_f64() * 1e3)));
    answer
}
