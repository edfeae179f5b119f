//! The HTTP server: the page's files, the lesson, and one path that answers questions about the VM.

use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

use inspect::views::{self, Refusal};
use os::clock::CpuClock;
use oxhttp::Server;
use oxhttp::model::header::{CONTENT_TYPE, HOST};
use oxhttp::model::{Body, Method, Request, Response, StatusCode};
use parking_lot::Mutex;

use crate::guard::Token;
use crate::{lesson, page};

const CONNECTION_LIMIT: usize = 32;
const IDLE_LIMIT: Duration = Duration::from_secs(30);
const QUESTION_SIZE_LIMIT: u64 = 64 << 10;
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

/// The page's address, once it is served.
static ADDRESS: Mutex<Option<String>> = Mutex::new(None);

/// Serves the page until the process ends, unless that has begun already, and gives its address.
pub fn start(port: u16) -> Result<String, String> {
    let mut address = ADDRESS.lock();
    if address.is_none() {
        let failure = |error| format!("cannot serve the explorer on port {port}: {error}");
        *address = Some(listen(port).map_err(failure)?);
        views::start_recording();
    }
    Ok(address.clone().unwrap_or_default())
}

fn listen(port: u16) -> io::Result<String> {
    // The server cannot say which port it was given, so a free one is found first.
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?.local_addr()?;
    let token = Token::new().map_err(|error| io::Error::other(error.to_string()))?;
    let page = format!("http://{address}/{}/", token.0);
    Server::new(move |request| respond(&token, request))
        .bind(address)
        .with_global_timeout(IDLE_LIMIT)
        .with_max_concurrent_connections(CONNECTION_LIMIT)
        .spawn()?;
    Ok(page)
}

fn respond(token: &Token, request: &mut Request<Body>) -> Response<Body> {
    let host = request.headers().get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let Some(path) = token.admit(host, request.uri().path()) else {
        return refusal(StatusCode::FORBIDDEN, "Use the whole address that Tenure printed.");
    };
    match (request.method(), path) {
        (&Method::POST, "ask") => ask(request.body_mut()),
        (&Method::GET, "lesson") => response(StatusCode::OK, JSON, lesson::as_json()),
        (&Method::GET, _) if let Some((media_type, text)) = page::file(path) => {
            response(StatusCode::OK, media_type, text)
        }
        _ => refusal(StatusCode::NOT_FOUND, "The explorer has no such path."),
    }
}

fn ask(body: impl Read) -> Response<Body> {
    let question = match serde_json::from_reader(io::BufReader::new(body.take(QUESTION_SIZE_LIMIT))) {
        Ok(question) => question,
        Err(error) => return refusal(StatusCode::BAD_REQUEST, &error.to_string()),
    };
    let cpu_time = || CpuClock::current().total().unwrap_or_default();
    let before = cpu_time();
    let mut answer = match views::answer(question) {
        Ok(answer) => response(StatusCode::OK, JSON, answer.to_string()),
        Err(gone @ Refusal::Gone(_)) => refusal(StatusCode::GONE, &gone.to_string()),
        Err(other) => refusal(StatusCode::CONFLICT, &other.to_string()),
    };
    // The page spaces its questions by what they cost. The time spent waiting for a collection is no cost.
    let timing = format!("cpu;dur={:.3}", (cpu_time() - before).as_secs_f64() * 1e3);
    answer.headers_mut().insert("Server-Timing", timing.parse().expect("the text is ASCII"));
    answer
}

fn refusal(status: StatusCode, reason: &str) -> Response<Body> {
    response(status, "text/plain; charset=utf-8", reason.to_owned())
}

fn response(status: StatusCode, media_type: &str, body: impl Into<Body>) -> Response<Body> {
    let builder = Response::builder().status(status).header(CONTENT_TYPE, media_type);
    let builder = HEADERS.iter().fold(builder, |builder, &(name, value)| builder.header(name, value));
    builder.body(body.into()).expect("the headers are well formed")
}
