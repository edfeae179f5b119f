//! Requests and replies as bytes.
//!
//! A request is five strings that each end in NUL: the version, the operation and three arguments. A reply is a
//! line with a status, and then text until the connection closes. Newer tools first ask for a later version, and
//! use this one when the question is refused.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};

use os::KIB;

const VERSION: &str = "1";
const LONGEST_REQUEST: usize = 64 * KIB;
const SUCCEEDED: &str = "0";
const FAILED: &str = "-1";

/// An operation's output, or why it failed.
pub(super) type Reply = Result<String, String>;

#[derive(Debug, PartialEq)]
pub(super) struct Request {
    pub operation: String,
    /// Those that are not given are empty.
    pub arguments: [String; 3],
}

impl Request {
    pub fn read(source: impl Read) -> io::Result<Self> {
        let mut source = BufReader::new(source.take(LONGEST_REQUEST as u64));
        let mut next = || {
            let mut bytes = Vec::new();
            source.read_until(0, &mut bytes)?;
            if bytes.pop() != Some(0) {
                return Err(invalid(format!("the request is cut short, or over {LONGEST_REQUEST} bytes")));
            }
            String::from_utf8(bytes).map_err(|_| invalid("the request is not UTF-8"))
        };
        if next()? != VERSION {
            return Err(invalid(format!("only version {VERSION} of the attach protocol is spoken")));
        }
        Ok(Self { operation: next()?, arguments: [next()?, next()?, next()?] })
    }

    pub fn write(&self, mut sink: impl Write) -> io::Result<()> {
        let Self { operation, arguments: [first, second, third] } = self;
        sink.write_all(format!("{VERSION}\0{operation}\0{first}\0{second}\0{third}\0").as_bytes())
    }
}

pub(super) fn write_reply(mut sink: impl Write, reply: &Reply) -> io::Result<()> {
    let (Ok(text) | Err(text)) = reply;
    writeln!(sink, "{}", if reply.is_ok() { SUCCEEDED } else { FAILED })?;
    sink.write_all(text.as_bytes())
}

pub(super) fn read_reply(source: impl Read) -> io::Result<Reply> {
    let reply = io::read_to_string(source)?;
    let (status, text) = reply.split_once('\n').ok_or_else(|| invalid("the VM hung up without a reply"))?;
    Ok(if status == SUCCEEDED { Ok(text.into()) } else { Err(text.trim_end().into()) })
}

fn invalid(problem: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, problem.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_reads_back() {
        let request = Request { operation: "jcmd".into(), arguments: ["help 堆", "", "x"].map(Into::into) };
        let mut bytes = Vec::new();
        request.write(&mut bytes).unwrap();
        assert_eq!(Request::read(&bytes[..]).unwrap(), request);
        for reply in [Ok("two\nlines\n".into()), Ok(String::new()), Err("no".into())] {
            bytes.clear();
            write_reply(&mut bytes, &reply).unwrap();
            assert_eq!(read_reply(&bytes[..]).unwrap(), reply);
        }
    }

    #[test]
    fn a_bad_request_is_refused_with_the_cause() {
        let problem = |source: &mut dyn Read| Request::read(source).unwrap_err().to_string();
        assert!(problem(&mut &b"2\0jcmd\0\0\0\0"[..]).contains("only version 1"));
        assert!(problem(&mut &b"1\0jcmd\0help"[..]).contains("cut short"));
        assert!(problem(&mut &b"1\0\xFF\0\0\0\0"[..]).contains("not UTF-8"));
        assert!(problem(&mut io::repeat(b'1')).contains("over 65536 bytes"));
    }
}
