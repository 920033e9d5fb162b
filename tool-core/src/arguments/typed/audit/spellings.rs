//! Keys and set items of well-known types that differ as text and are equal as values.
//!
//! The schema calls a path or a UUID key a plain string. So members are first compared as if they had each such type,
//! and a probe is run only on two that would then be equal, to learn which type they do have.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::net::{Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};

use crate::arguments::Problem;
use crate::arguments::cursor::Cursor;
use crate::arguments::normal::{Respell, Style, repeats};
use crate::arguments::typed::probe::Prober;

/// A type whose values can be written in several ways.
struct Spelling {
    /// The type's `Visitor::expecting` holds one of these.
    expects: &'static [&'static str],
    respell: Respell,
}

const SPELLINGS: [Spelling; 6] = [
    Spelling {
        expects: &["path string", "borrowed path"],
        respell: path,
    },
    Spelling {
        expects: &["UUID"],
        respell: uuid,
    },
    Spelling {
        expects: &["IP address", "IPv6 address", "socket address"],
        respell: address,
    },
    Spelling {
        expects: &["URL"],
        respell: url,
    },
    Spelling {
        expects: &["date", "time"],
        respell: date_time,
    },
    Spelling {
        expects: &["Decimal"],
        respell: decimal,
    },
];

/// The first of these keys or items that is another spelling of an earlier one.
pub(super) fn find_repeat<'v, 'a: 'v>(
    members: impl Iterator<Item = Cursor<'v, 'a>> + Clone,
    prober: &mut Prober,
) -> Result<Option<usize>, Problem> {
    let mut texts = members.clone().flat_map(strings).filter_map(Cursor::text);
    if !texts.any(may_have_other_spellings) {
        return Ok(None);
    }
    let members: Vec<Cursor> = members.collect();
    for spelling in &SPELLINGS {
        if let Some(repeat) = spelling.find_repeat(&members, prober)? {
            return Ok(Some(repeat));
        }
    }
    Ok(None)
}

/// A quick test that most keys fail. Any two spellings of one value include one that passes it.
fn may_have_other_spellings(text: &str) -> bool {
    text.len() >= 32
        || text.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '-')
        || text.bytes().any(|byte| matches!(byte, b'/' | b'\\' | b':'))
}

/// The strings in a value, without the names of fields.
fn strings<'v, 'a>(value: Cursor<'v, 'a>) -> impl Iterator<Item = Cursor<'v, 'a>> {
    let leaves = value.descendants();
    leaves.filter(|leaf| leaf.field().is_none() && leaf.text().is_some())
}

impl Spelling {
    fn find_repeat(
        &self,
        members: &[Cursor],
        prober: &mut Prober,
    ) -> Result<Option<usize>, Problem> {
        let leaves = members.iter().copied().flat_map(strings);
        let mut texts = leaves.filter_map(Cursor::text);
        if texts.all(|text| (self.respell)(text).is_none_or(|usual| usual == text)) {
            return Ok(None);
        }
        let style = Style {
            respell: Some(self.respell),
            ..Style::CANONICAL
        };
        let identities: Vec<String> = members.iter().map(|member| member.to_json(style)).collect();
        for (later, earlier) in repeats(&identities) {
            if self.covers_differences(members[later], members[earlier], prober)? {
                return Ok(Some(members[later].at));
            }
        }
        Ok(None)
    }

    /// Whether each string in which two members differ is read by this type.
    fn covers_differences(
        &self,
        one: Cursor,
        other: Cursor,
        prober: &mut Prober,
    ) -> Result<bool, Problem> {
        let shared: HashSet<&str> = strings(other).filter_map(Cursor::text).collect();
        let is_own = |leaf: &Cursor| leaf.text().is_some_and(|text| !shared.contains(text));
        let mut differs = false;
        for leaf in strings(one).filter(is_own) {
            let readers = prober.reading(leaf.at)?.readers;
            let is_this_type =
                |reader: &String| self.expects.iter().any(|word| reader.contains(word));
            if !readers.iter().any(is_this_type) {
                return Ok(false);
            }
            differs = true;
        }
        Ok(differs)
    }
}

fn path(text: &str) -> Option<String> {
    if !text.contains(['/', '\\']) {
        return None;
    }
    let components: PathBuf = Path::new(text).components().collect();
    components.into_os_string().into_string().ok()
}

fn uuid(text: &str) -> Option<String> {
    let bare = text
        .trim_start_matches("urn:uuid:")
        .trim_matches(['{', '}']);
    if !matches!(bare.len(), 32 | 36) {
        return None;
    }
    let digits = bare.replace('-', "").to_ascii_lowercase();
    if digits.len() != 32 || !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    Some(
        [0..8, 8..12, 12..16, 16..20, 20..32]
            .map(|part| &digits[part])
            .join("-"),
    )
}

fn address(text: &str) -> Option<String> {
    match text.parse::<Ipv6Addr>() {
        Ok(address) => Some(address.to_string()),
        Err(_) => Some(text.parse::<SocketAddr>().ok()?.to_string()),
    }
}

/// What parsing does to a URL, by the WHATWG URL Standard, short of international host names.
fn url(text: &str) -> Option<String> {
    let (scheme, rest) = text.trim().split_once(':')?;
    let scheme = scheme.to_ascii_lowercase();
    let Some(rest) = rest.strip_prefix("//") else {
        return Some(format!("{scheme}:{rest}"));
    };
    let (location, query) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
    let (authority, path) = location.split_once('/').unwrap_or((location, ""));
    let (user, host) = authority.split_at(authority.rfind('@').unwrap_or(0));
    let default_port = match scheme.as_str() {
        "http" | "ws" => ":80",
        "https" | "wss" => ":443",
        "ftp" => ":21",
        _ => ":",
    };
    let host = host.strip_suffix(default_port).unwrap_or(host);
    let host = host.trim_end_matches(':').to_lowercase();

    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    if matches!(path.rsplit('/').next(), Some("." | "..")) {
        segments.push("");
    }
    let mut url = format!("{scheme}://{user}{host}/");
    for byte in segments.join("/").bytes().chain(query.bytes()) {
        if byte.is_ascii_graphic() {
            url.push(byte.into());
        } else {
            let _ = write!(url, "%{byte:02X}");
        }
    }
    Some(url)
}

/// A date or a time by its numbers, and a date with a time by its instant.
fn date_time(text: &str) -> Option<String> {
    let (local, offset_minutes) = split_offset(text)?;
    let (whole, fraction) = local.split_once('.').unwrap_or((local, ""));
    let parts = whole.split(['-', ':', 'T', 't', ' ']);
    let numbers = parts.map(|part| part.parse::<u16>().ok().map(i64::from));
    let numbers: Vec<i64> = numbers.collect::<Option<_>>()?;
    let fraction = fraction.trim_end_matches('0');
    match numbers[..] {
        [year, month, day, hour, minute, second] => {
            let minutes = (day_number(year, month, day) * 24 + hour) * 60 + minute - offset_minutes;
            Some(format!("{minutes}:{second}.{fraction}"))
        }
        [first, second, third] => Some(format!("{first}-{second}-{third}.{fraction}")),
        [hour, minute] => Some(format!("{hour}-{minute}-0.{fraction}")),
        _ => None,
    }
}

/// The text before an RFC 3339 offset, and that offset in minutes.
fn split_offset(text: &str) -> Option<(&str, i64)> {
    let time_start = text.find(':').unwrap_or(text.len());
    let Some(sign) = text[time_start..].find(['+', '-']) else {
        return Some((text.trim_end_matches(['Z', 'z']), 0));
    };
    let (local, offset) = text.split_at(time_start + sign);
    let digits: i16 = offset.replace(':', "").parse().ok()?;
    Some((local, i64::from(digits / 100 * 60 + digits % 100)))
}

/// Consecutive days of the Gregorian calendar have consecutive numbers.
fn day_number(year: i64, month: i64, day: i64) -> i64 {
    // Years are counted from March, so that a leap day is the last of its year.
    let year = if month < 3 { year - 1 } else { year };
    let months_since_march = (month + 9) % 12;
    let leap_days = year / 4 - year / 100 + year / 400;
    365 * year + leap_days + (153 * months_since_march + 2) / 5 + day
}

fn decimal(text: &str) -> Option<String> {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !digits
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.')
    {
        return None;
    }
    let sign = if text.starts_with('-') { "-" } else { "" };
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let whole = whole.trim_start_matches('0');
    Some(format!("{sign}{whole}.{}", fraction.trim_end_matches('0')))
}
