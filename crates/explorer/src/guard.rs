//! Who is answered.
//!
//! The page shows the program's data, and other users of the machine can reach loopback, so every path starts with
//! a random token. A cookie would not do: browsers send it to every port of a host. A site in the user's browser
//! can point its own name at loopback, so the `Host` must be loopback's too.

use constant_time_eq::constant_time_eq;

const LOOPBACK_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

/// 128 random bits, in hexadecimal.
pub struct Token(pub String);

impl Token {
    pub fn new() -> Result<Self, getrandom::Error> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)?;
        Ok(Self(format!("{:032x}", u128::from_ne_bytes(bytes))))
    }

    /// What follows `/token/` in the path of a request that may be answered.
    pub fn admit<'a>(&self, host: &str, path: &'a str) -> Option<&'a str> {
        let (token, rest) = path.strip_prefix('/')?.split_once('/')?;
        (is_loopback(host) && constant_time_eq(token.as_bytes(), self.0.as_bytes())).then_some(rest)
    }
}

/// Any port will do, since a tunnel may have changed it.
fn is_loopback(host: &str) -> bool {
    let name =
        host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    LOOPBACK_NAMES.contains(&name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_needs_the_token_and_a_loopback_host() {
        let token = Token("secret".into());
        for host in ["127.0.0.1:80", "localhost", "[::1]:9000"] {
            assert_eq!(token.admit(host, "/secret/style/base.css"), Some("style/base.css"));
        }
        for host in ["", "example.test", "localhost.example.test:80", "127.0.0.1:80@example.test"] {
            assert_eq!(token.admit(host, "/secret/"), None, "{host}");
        }
        for path in ["/", "//", "/secre/", "/secrets/", "/x/secret/"] {
            assert_eq!(token.admit("localhost", path), None, "{path}");
        }
    }

    #[test]
    fn tokens_differ() {
        let [first, second] = [(); 2].map(|()| Token::new().unwrap().0);
        assert!(first.len() == 32 && first != second);
    }
}
