//! Leaving out of a request what the application did not ask for.

use super::{Profile, Request};
use crate::provider::words;

/// A part of a request that is ours, and that a server may refuse.
#[derive(Debug)]
pub(crate) struct Addition {
    /// Its field of [`Profile`].
    pub(crate) name: &'static str,
    field: fn(&mut Profile) -> &mut bool,
    /// Its fields in a request, in lower-case letters alone.
    keys: &'static str,
    /// What else an error may call it. These words could be about something else.
    hints: &'static str,
}

macro_rules! additions {
    ($($field:ident: $keys:literal $hints:literal,)*) => {
        &[$(Addition { name: stringify!($field), field: |profile| &mut profile.$field, keys: $keys, hints: $hints }),*]
    };
}

impl Addition {
    /// Every field of the profile. Those with the vaguest hints come last.
    pub(super) const ALL: &[Self] = additions! {
        cache_marks: "cachecontrol cachepoint" "caching ephemeral",
        stream_usage: "streamoptions includeusage" "",
        stream_arguments: "eagerinputstreaming streamfunctioncallarguments" "",
        tool_examples: "inputexamples" "",
        deferred_tools: "deferloading toolreference additionaltools" "",
        tool_changes: "tooladdition toolremoval toolchanges inlinetools additionaltools allowedtools" "beta",
        thinking_checks: "blockbinding thinkingbinding" "beta",
        structured_output: "responseformat outputconfigformat outputformat textformat" "jsonschema structuredoutput",
        strict_tools: "strict" "structuredoutput grammar schema",
        long_replies: "maxtokens" "maximumtokens",
        no_reasoning_with_tools: "reasoningeffort" "",
        reasoning_summaries: "summary summaries includethoughts" "summarized display adaptive",
        past_reasoning: "signature encryptedcontent reasoningcontent reasoningdetails" "encrypted reasoning thinking thought include rs",
        no_storage: "store" "",
        images: "" "",
    };

    pub(super) fn is_in(&self, mut profile: Profile) -> bool {
        *(self.field)(&mut profile)
    }

    pub(super) fn set(&self, profile: &mut Profile, value: bool) {
        *(self.field)(profile) = value;
    }

    /// Those of these additions whose fields a complaint names, or else the first that it hints at.
    pub(crate) fn named_in(complaint: &str, additions: &[&'static Self]) -> Vec<&'static Self> {
        // serde goes on to list the fields that it would have taken.
        let complaint = complaint
            .split("expected one of")
            .next()
            .unwrap_or(complaint);
        let complaint = words(&complaint.replace(|c: char| !c.is_ascii(), " "));
        let said: Vec<_> = complaint.split_whitespace().collect();
        // A name may be spelt as several words, as `cache_control` is.
        let runs: Vec<_> = (1..=4)
            .flat_map(|length| said.windows(length))
            .map(<[&str]>::concat)
            .collect();
        let says = |names: &str| {
            names
                .split(' ')
                .any(|name| runs.iter().any(|run| run == name))
        };

        let mut named: Vec<_> = additions
            .iter()
            .copied()
            .filter(|addition| says(addition.keys))
            .collect();
        if !named.iter().any(|addition| addition.is_dispensable()) {
            named.extend(additions.iter().find(|addition| says(addition.hints)));
        }
        named
    }

    /// Whether leaving it out is harmless. The others keep a provider from storing the user's data, and send their files.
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
            let request = self.as_sent_to(self.host.clone()).without(additions);
            (request.to_json().ok(), request.headers())
        };
        let whole = sent_without(&[]);
        Addition::ALL
            .iter()
            .filter(|addition| sent_without(&[addition]) != whole)
            .collect()
    }
}
