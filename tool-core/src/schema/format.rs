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
        *value = parts
            .next()
            .filter(|part| part.len() == width && digits(part))?
            .parse()
            .ok()?;
    }
    parts.next().is_none().then_some(values)
}

fn digits(text: &str) -> bool {
    text.bytes().all(|b| b.is_ascii_digit())
}

fn date(text: &str) -> bool {
    numbers(text, '-', [4, 2, 2]).is_some_and(|[year, month, day]| {
        let days = match month {
            2 => 28 + i32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
            4 | 6 | 9 | 11 => 30,
            1..=12 => 31,
            _ => 0,
        };
        (1..=days).contains(&day)
    })
}

fn date_and(text: &str, time: fn(&str) -> bool) -> bool {
    text.split_once(['T', 't'])
        .is_some_and(|(day, clock)| date(day) && time(clock))
}

/// The minute of the day, and the second.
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
    let Some((local, zone)) = text.find(['Z', 'z', '+', '-']).map(|at| text.split_at(at)) else {
        return false;
    };
    let offset = match (&zone[..1], numbers(&zone[1..], ':', [2, 2])) {
        ("Z" | "z", _) if zone.len() == 1 => 0,
        ("+", Some([hours @ ..24, minutes @ ..60])) => hours * 60 + minutes,
        ("-", Some([hours @ ..24, minutes @ ..60])) => -(hours * 60 + minutes),
        _ => return false,
    };
    // A leap second falls only in the last minute of the UTC day.
    clock(local)
        .is_some_and(|(minute, second)| second < 60 || (minute - offset).rem_euclid(DAY) == DAY - 1)
}

/// RFC 3339, appendix A: whole numbers, with no unit skipped between two that are given.
fn duration(text: &str) -> bool {
    fn run_of(text: &str, order: &str) -> bool {
        let units: Option<String> = text
            .split_inclusive(|c: char| !c.is_ascii_digit())
            .map(|part| {
                part.chars()
                    .last()
                    .filter(|unit| unit.is_ascii_uppercase() && part.len() > 1)
            })
            .collect();
        units.is_some_and(|units| !units.is_empty() && order.contains(&units))
    }
    text.strip_prefix('P')
        .is_some_and(|rest| match rest.split_once('T') {
            Some((days, clock)) => (days.is_empty() || run_of(days, "YMD")) && run_of(clock, "HMS"),
            None => run_of(rest, "YMD") || run_of(rest, "W"),
        })
}

/// RFC 1123. Punycode labels are not decoded.
fn hostname(text: &str) -> bool {
    text.len() <= 253
        && text.split('.').all(|label| {
            (1..=63).contains(&label.len())
                && label.trim_matches('-') == label
                && label
                    .bytes()
                    .all(|b| b.is_ascii_alphanumeric() || b == b'-')
        })
}

/// A mailbox of RFC 5321.
fn email(text: &str) -> bool {
    let Some((local, domain)) = text.rsplit_once('@') else {
        return false;
    };
    let local_fits = match local
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    {
        Some(quoted) => {
            let escaped_at_end = quoted.bytes().try_fold(false, |escaped, b| {
                ((b' '..=b'~').contains(&b) && (escaped || b != b'"'))
                    .then_some(!escaped && b == b'\\')
            });
            escaped_at_end == Some(false)
        }
        None => local.split('.').all(|atom| {
            !atom.is_empty()
                && atom
                    .bytes()
                    .all(|b| b.is_ascii_alphanumeric() || b"!#$%&'*+-/=?^_`{|}~".contains(&b))
        }),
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
    text.split_once(':').is_some_and(|(scheme, rest)| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b"+-.".contains(&b))
            && after_scheme(rest)
    })
}

fn relative_reference(text: &str) -> bool {
    text.split(['/', '?', '#'])
        .next()
        .is_some_and(|first| !first.contains(':'))
        && after_scheme(text)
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
    let host_fits =
        bracketed(host).map_or_else(|| uri_text(host, b""), |v6| v6.parse::<Ipv6Addr>().is_ok());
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
