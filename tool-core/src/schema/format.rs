//! The string formats that are enforced.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Format {
    pub(crate) name: &'static str,
    /// Completes "expected ..".
    pub(crate) wording: &'static str,
    pub(crate) check: fn(&str) -> bool,
}

const fn format(name: &'static str, wording: &'static str, check: fn(&str) -> bool) -> Format {
    Format {
        name,
        wording,
        check,
    }
}

const FORMATS: &[Format] = &[
    format(
        "date-time",
        "a date and time with an offset, such as 2030-01-31T09:30:00Z",
        |s| date_and(s, time),
    ),
    format("date", "a date such as 2030-01-31", date),
    format("time", "a time with an offset, such as 09:30:00Z", time),
    format("duration", "an ISO 8601 duration such as P1DT12H", duration),
    format("email", "an email address", email),
    format("hostname", "a host name", hostname),
    format("ipv4", "an IPv4 address", |s| s.parse::<Ipv4Addr>().is_ok()),
    format("ipv6", "an IPv6 address", |s| s.parse::<Ipv6Addr>().is_ok()),
    format("uuid", "a UUID with hyphens", uuid),
    format("uri", "an absolute URI, percent-encoded", uri),
    format(
        "uri-reference",
        "a URI or a relative reference, percent-encoded",
        |s| uri(s) || relative_reference(s),
    ),
    // Names that OpenAPI and pydantic use.
    format("url", "an absolute URL, percent-encoded", uri),
    format("uuid4", "a version 4 UUID with hyphens", |s| {
        uuid(s) && &s[14..15] == "4"
    }),
    format("ipvanyaddress", "an IP address", ip),
    format("byte", "bytes in base64", base64),
    format("base64", "bytes in base64", base64),
    // These three are schemars' own, for `IpAddr` and chrono's naive types.
    format("ip", "an IP address", ip),
    format(
        "partial-date-time",
        "a date and time without an offset, such as 2030-01-31T09:30:00",
        |s| date_and(s, partial_time),
    ),
    format(
        "partial-time",
        "a time without an offset, such as 09:30:00",
        partial_time,
    ),
];

/// Hints for a user interface. Every string has these formats.
pub(super) const HINTS: &[&str] = &[
    "binary",
    "directory-path",
    "file-path",
    "password",
    "path",
    "textarea",
];

impl Format {
    /// Whether a Rust type may parse a text that fails the check, as `Uuid` parses one without hyphens.
    pub(crate) fn may_be_tolerated(&self, text: &str) -> bool {
        match self.name {
            "ip" | "ipv4" | "ipv6" => false,
            "uuid" => text.len() >= 32,
            _ => text.contains(|c: char| c.is_ascii_digit() || c == ':' || c == '@'),
        }
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        FORMATS.iter().find(|format| format.name == name).copied()
    }

    pub(super) fn all_names() -> String {
        FORMATS
            .iter()
            .map(|format| format.name)
            .collect::<Vec<_>>()
            .join(", ")
    }
}

/// Numbers of fixed widths between separators, such as `2030-01-31`.
fn numbers<const N: usize>(text: &str, separator: char, widths: [usize; N]) -> Option<[i32; N]> {
    let mut parts = text.split(separator);
    let mut values = [0; N];
    for (value, width) in values.iter_mut().zip(widths) {
        let part = parts.next()?;
        if part.len() != width || !digits(part) {
            return None;
        }
        *value = part.parse().ok()?;
    }
    parts.next().is_none().then_some(values)
}

fn digits(text: &str) -> bool {
    text.bytes().all(|b| b.is_ascii_digit())
}

fn date(text: &str) -> bool {
    let Some([year, month, day]) = numbers(text, '-', [4, 2, 2]) else {
        return false;
    };
    let is_leap_year = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let days = match month {
        2 if is_leap_year => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => return false,
    };
    (1..=days).contains(&day)
}

fn date_and(text: &str, time: fn(&str) -> bool) -> bool {
    text.split_once(['T', 't'])
        .is_some_and(|(day, clock)| date(day) && time(clock))
}

/// Reads `09:30:00` or `09:30:00.5` as the minute of the day, and the second.
fn clock(text: &str) -> Option<(i32, i32)> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let [hour, minute, second] = numbers(whole, ':', [2, 2, 2])?;
    let valid =
        hour < 24 && minute < 60 && second <= 60 && !fraction.is_empty() && digits(fraction);
    valid.then_some((hour * 60 + minute, second))
}

fn partial_time(text: &str) -> bool {
    clock(text).is_some()
}

fn time(text: &str) -> bool {
    const DAY: i32 = 24 * 60;
    let Some(zone_start) = text.find(['Z', 'z', '+', '-']) else {
        return false;
    };
    let (local, zone) = text.split_at(zone_start);
    let offset = match (&zone[..1], numbers(&zone[1..], ':', [2, 2])) {
        ("Z" | "z", _) if zone.len() == 1 => 0,
        ("+", Some([hours @ ..24, minutes @ ..60])) => hours * 60 + minutes,
        ("-", Some([hours @ ..24, minutes @ ..60])) => -(hours * 60 + minutes),
        _ => return false,
    };
    let Some((minute, second)) = clock(local) else {
        return false;
    };
    // A leap second falls only in the last minute of the UTC day.
    second < 60 || (minute - offset).rem_euclid(DAY) == DAY - 1
}

/// RFC 3339, appendix A: whole numbers, with no unit skipped between two that are given.
fn duration(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('P') else {
        return false;
    };
    match rest.split_once('T') {
        Some(("", clock)) => has_units_in_order(clock, "HMS"),
        Some((days, clock)) => has_units_in_order(days, "YMD") && has_units_in_order(clock, "HMS"),
        None => has_units_in_order(rest, "YMD") || has_units_in_order(rest, "W"),
    }
}

/// Whether the text is numbers with units, such as `1Y2M`, whose units stand side by side in `order`.
fn has_units_in_order(text: &str, order: &str) -> bool {
    let mut units = String::new();
    for part in text.split_inclusive(|c: char| !c.is_ascii_digit()) {
        let unit = part.trim_start_matches(|c: char| c.is_ascii_digit());
        let has_number = unit.len() < part.len();
        if unit.is_empty() || !has_number {
            return false;
        }
        units.push_str(unit);
    }
    !units.is_empty() && order.contains(&units)
}

/// RFC 1123. Punycode labels are not decoded.
fn hostname(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_label)
}

fn is_label(label: &str) -> bool {
    (1..=63).contains(&label.len())
        && !label.starts_with('-')
        && !label.ends_with('-')
        && is_alphanumeric_or(label, b"-")
}

fn is_alphanumeric_or(text: &str, also: &[u8]) -> bool {
    text.bytes()
        .all(|b| b.is_ascii_alphanumeric() || also.contains(&b))
}

/// A mailbox of RFC 5321.
fn email(text: &str) -> bool {
    let Some((local, domain)) = text.rsplit_once('@') else {
        return false;
    };
    let quoted = local
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    let is_atom = |atom: &str| !atom.is_empty() && is_alphanumeric_or(atom, b"!#$%&'*+-/=?^_`{|}~");
    let local_fits = match quoted {
        Some(inside) => is_quoted_text(inside),
        None => local.split('.').all(is_atom),
    };
    let domain_fits = match bracketed(domain) {
        Some(address) => match address.strip_prefix("IPv6:") {
            Some(v6) => v6.parse::<Ipv6Addr>().is_ok(),
            None => address.parse::<Ipv4Addr>().is_ok(),
        },
        None => hostname(domain),
    };
    local.len() <= 64 && local_fits && domain_fits
}

/// Printable ASCII in which each quote is escaped, and no backslash is left over.
fn is_quoted_text(text: &str) -> bool {
    let mut is_escaped = false;
    for byte in text.bytes() {
        let is_printable = (b' '..=b'~').contains(&byte);
        if !is_printable || (byte == b'"' && !is_escaped) {
            return false;
        }
        is_escaped = !is_escaped && byte == b'\\';
    }
    !is_escaped
}

fn ip(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok()
}

fn base64(text: &str) -> bool {
    base64::Engine::decode(&base64::engine::general_purpose::STANDARD, text).is_ok()
}

fn bracketed(text: &str) -> Option<&str> {
    text.strip_prefix('[')?.strip_suffix(']')
}

fn uuid(text: &str) -> bool {
    text.len() == 36
        && text.bytes().enumerate().all(|(at, b)| match at {
            8 | 13 | 18 | 23 => b == b'-',
            _ => b.is_ascii_hexdigit(),
        })
}

/// RFC 3986.
fn uri(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once(':') else {
        return false;
    };
    scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && is_alphanumeric_or(scheme, b"+-.")
        && after_scheme(rest)
}

fn relative_reference(text: &str) -> bool {
    let first_segment = text.split(['/', '?', '#']).next().unwrap_or_default();
    !first_segment.contains(':') && after_scheme(text)
}

fn after_scheme(text: &str) -> bool {
    let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
    let (authority, path) = match text.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len())),
        None => ("", text),
    };
    let (user, address) = authority.split_once('@').unwrap_or(("", authority));
    let (host, port) = address
        .rsplit_once(':')
        .filter(|(_, port)| !port.ends_with(']'))
        .unwrap_or((address, ""));
    let host_fits = match bracketed(host) {
        Some(v6) => v6.parse::<Ipv6Addr>().is_ok(),
        None => uri_text(host, b""),
    };
    host_fits
        && digits(port)
        && uri_text(user, b":")
        && uri_text(path, b":@/?")
        && uri_text(fragment, b":@/?")
}

fn uri_text(text: &str, also: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.iter().enumerate().all(|(at, b)| match b {
        b'%' => bytes
            .get(at + 1..at + 3)
            .is_some_and(|hex| hex.iter().all(u8::is_ascii_hexdigit)),
        _ => b.is_ascii_alphanumeric() || b"-._~!$&'()*+,;=".contains(b) || also.contains(b),
    })
}
