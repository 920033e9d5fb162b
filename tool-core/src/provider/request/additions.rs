//! Leaving out of a request what the application did not ask for.

use super::{Profile, Request};
use crate::provider::words;

/// A part of a request that is ours, and that a server may refuse.
#[derive(Debug)]
pub(crate) struct Addition {
    /// Its field of [`Profile`].
    pub(crate) name: &'static str,
    field: fn(&mut Profile) -> &mut bool,
    /// What an error may call it, in lower-case letters alone.
    words: &'static str,
}

macro_rules! additions {
    ($($field:ident: $words:literal,)*) => {
        &[$(Addition { name: stringify!($field), field: |profile| &mut profile.$field, words: $words }),*]
    };
}

impl Addition {
    /// Every field of the profile. Those whose words could also be about another come last.
    pub(super) const ALL: &[Self] = additions! {
        cache_marks: "cachecontrol cachepoint caching ephemeral",
        stream_usage: "streamoptions includeusage",
        stream_arguments: "eagerinputstreaming streamfunctioncallarguments",
        tool_examples: "inputexamples",
        deferred_tools: "deferloading toolreference additionaltools",
        tool_changes: "tooladdition toolremoval toolchanges inlinetools additionaltools allowedtools beta",
        thinking_checks: "blockbinding thinkingbinding beta",
        structured_output: "responseformat outputconfigformat outputformat textformat jsonschema structuredoutput",
        strict_tools: "strict structuredoutput grammar schema",
        long_replies: "maxtokens",
        no_reasoning_with_tools: "reasoningeffort",
        reasoning_summaries: "summary summaries summarized includethoughts display adaptive",
        past_reasoning: "signature encrypted reasoning thinking thought include",
        no_storage: "store",
        images: "",
    };

    pub(super) fn is_in(&self, mut profile: Profile) -> bool {
        *(self.field)(&mut profile)
    }

    pub(super) fn set(&self, profile: &mut Profile, value: bool) {
        *(self.field)(profile) = value;
    }

    /// Whether a complaint has one of its words, perhaps spelt as several, as `cache_control` is.
    pub(crate) fn is_named_in(&self, complaint: &str) -> bool {
        let complaint = words(complaint);
        let said: Vec<_> = complaint.split_whitespace().collect();
        let runs = (1..=4).flat_map(|length| said.windows(length));
        let mut names = runs.map(<[&str]>::concat);
        names.any(|name| self.words.split(' ').any(|word| word == name))
    }

    /// Whether it may be left out on a guess. That must not let a provider keep the user's data, or drop their files.
    pub(crate) fn is_dispensable(&self) -> bool {
        !matches!(self.name, "no_storage" | "images")
    }
}

impl PartialEq for Addition {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Request<'_> {
    /// The request without these additions, apart from those that the application has asked for.
    pub(crate) fn without(mut self, additions: &[&'static Addition]) -> Self {
        for addition in additions {
            if !self.left_out.contains(addition) {
                self.left_out.push(addition);
            }
        }
        self.settled()
    }

    /// The additions that it has. Those are the ones without which it would be another request.
    pub(crate) fn additions(&self) -> Vec<&'static Addition> {
        let sent_without = |additions: &[&'static Addition]| {
            let mut request = self.clone().without(additions);
            request.sends_headers = true;
            (request.to_json().ok(), request.headers())
        };
        let whole = sent_without(&[]);
        Addition::ALL
            .iter()
            .filter(|addition| sent_without(&[addition]) != whole)
            .collect()
    }
}
