//! How hard a model reasons.

/// How hard a model reasons before it answers, for [`Request::effort`](super::Request::effort).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Effort {
    /// No reasoning, or as little as the model allows.
    None,
    /// Very little reasoning.
    Minimal,
    /// Little reasoning, for quick answers.
    Low,
    /// A balance of speed and care.
    Medium,
    /// Careful reasoning.
    High,
    /// More than `High`.
    XHigh,
    /// As much as the model allows.
    Max,
}

impl Effort {
    pub(crate) const ALL: &[Self] = &[
        Self::None,
        Self::Minimal,
        Self::Low,
        Self::Medium,
        Self::High,
        Self::XHigh,
        Self::Max,
    ];

    /// The highest of these efforts that is not above this one, or else the lowest.
    ///
    /// Reasoning is turned off only if that is what is wanted.
    pub(crate) fn nearest_in(self, efforts: &[Self]) -> Option<Self> {
        let efforts = efforts.iter().copied();
        let mut efforts = efforts.filter(|effort| *effort != Self::None || self == Self::None);
        let lowest = efforts.clone().next();
        efforts.rfind(|effort| *effort <= self).or(lowest)
    }

    /// The word that providers use for it.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Minimal => "minimal",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::XHigh => "xhigh",
            Self::Max => "max",
        }
    }

    /// The tokens to think in, for a model that takes a budget in place of a word.
    pub(crate) fn budget(self) -> u32 {
        match self {
            Self::None => 0,
            Self::Minimal => 1024,
            Self::Low => 2048,
            Self::Medium => 8192,
            Self::High => 16_384,
            Self::XHigh | Self::Max => 24_576,
        }
    }
}
