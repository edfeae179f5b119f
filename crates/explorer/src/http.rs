//! Connections: as much of HTTP/1.1 as a browser needs for the page, with `httparse` reading the requests.
//!
//! The server crates were turned down because their accept loops print, and spin when descriptors run out. This
//! server lives in somebody's failing program, and must do neither.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

const CONNECTION_LIMIT: usize = 32;
const HEAD_SIZE_LIMIT: u64 = 32 << 10;
const BODY_SIZE_LIMIT: usize = 64 << 10;
const HEADER_LIMIT: usize = 64;
/// How long a connection may be silent before its first answer, and after it.
const PATIENCE: [Duration; 2] = [Duration::from_secs(3), Duration::from_secs(30)];
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(200);

pub struct Request<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub host: &'a str,
    pub body: &'a [u8],
}

pub struct Response {
    /// The code and its phrase.
    pub status: &'static str,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
    /// Whether the connection ends after it.
    pub is_last: bool,
}

impl Response {
    pub fn new(status: &'static str, media_type: &str, body: impl Into<String>) -> Self {
        Self { status, headers: vec![("Content-Type", media_type.into())], body: body.into(), is_last: false }
    }

    pub fn text(status: &'static str, text: impl Into<String>) -> Self {
        Self::new(status, "text/plain; charset=utf-8", text)
    }

    pub fn last(self) -> Self {
        Self { is_last: true, ..self }
    }

    fn write(&self, mut connection: &TcpStream) -> io::Result<()> {
        let Self { status, headers, body, is_last } = self;
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let (length, fate) = (body.len(), if *is_last { "close" } else { "keep-alive" });
        let head =
            format!("HTTP/1.1 {status}\r\n{headers}Content-Length: {length}\r\nConnection: {fate}\r\n\r\n");
        connection.write_all((head + body).as_bytes())
    }
}

/// What a listener serves.
pub trait Site: Send + Sync + 'static {
    fn respond(&self, request: &Request<'_>) -> Response;

    /// Once it is, the next connection makes the listener close.
    fn is_closed(&self) -> bool;
}

/// Serves each connection on a thread of its own. Those beyond the limit are closed at once.
pub fn serve(listener: TcpListener, site: Arc<impl Site>) -> io::Result<()> {
    let accept = move || {
        // Each connection holds a count.
        let counter = Arc::new(());
        for connection in listener.incoming().take_while(|_| !site.is_closed()) {
            match connection {
                Ok(connection) if Arc::strong_count(&counter) <= CONNECTION_LIMIT => {
                    let (site, count) = (Arc::clone(&site), Arc::clone(&counter));
                    // A connection that fails is the browser's to report.
                    let _ = spawn(move || drop((converse(&connection, &*site), count)));
                }
                Ok(_) => {}
                Err(_) => thread::sleep(PAUSE_AFTER_ERROR),
            }
        }
    };
    spawn(accept)
}

fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().name("Explorer".into()).spawn(work).map(drop)
}

fn converse(connection: &TcpStream, site: &impl Site) -> io::Result<()> {
    connection.set_nodelay(true)?;
    connection.set_write_timeout(Some(PATIENCE[1]))?;
    connection.set_read_timeout(Some(PATIENCE[0]))?;
    let mut input = BufReader::new(connection);
    loop {
        let response = exchange(&mut input, site)?;
        response.write(connection)?;
        if response.is_last {
            return Ok(());
        }
        connection.set_read_timeout(Some(PATIENCE[1]))?;
    }
}

/// Reads one request, and gives the response to it.
fn exchange(input: &mut impl BufRead, site: &impl Site) -> io::Result<Response> {
    let (mut head, mut limited) = (Vec::new(), input.take(HEAD_SIZE_LIMIT));
    while !head.ends_with(b"\r\n\r\n") && limited.read_until(b'\n', &mut head)? > 0 {}
    if head.is_empty() {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    let mut headers = [httparse::EMPTY_HEADER; HEADER_LIMIT];
    let mut parsed = httparse::Request::new(&mut headers);
    let (Ok(httparse::Status::Complete(_)), Some(method), Some(path)) =
        (parsed.parse(&head), parsed.method, parsed.path)
    else {
        return Ok(
            Response::text("400 Bad Request", "The request is malformed, or its head too long.").last()
        );
    };
    let header = |name: &str| {
        let found = parsed.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?;
        str::from_utf8(found.value).ok()
    };
    let length = header("Content-Length").map_or(Some(0), |length| length.parse().ok());
    let Some(length @ ..=BODY_SIZE_LIMIT) = length.filter(|_| header("Transfer-Encoding").is_none()) else {
        return Ok(Response::text("413 Content Too Large", "A body needs a length of at most 64 KiB.").last());
    };
    let mut body = vec![0; length];
    input.read_exact(&mut body)?;
    Ok(site.respond(&Request { method, path, host: header("Host").unwrap_or_default(), body: &body }))
}
