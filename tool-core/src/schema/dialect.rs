//! What each reader of a schema accepts.

/// The differences between providers' schemas, as data.
#[derive(Debug)]
pub(crate) struct Dialect {
    /// Its own number, below [`COUNT`](Self::COUNT), under which a model keeps what it rendered.
    pub(super) index: usize,
    /// The constraints that may stand as keywords. Any other moves into the description.
    pub(super) keywords: &'static [&'static str],
    pub(super) formats: &'static [&'static str],
    pub(super) strict: Option<Strict>,
    /// Whether `"type": ["string", "null"]` may stand for an `anyOf`.
    pub(super) type_lists: bool,
    /// Whether a run-time schema keeps its `$schema`, its `$defs` and a union at its root.
    pub(super) keeps_layout: bool,
}

/// A strict mode: every object closed, every value typed, and no maps or tuples.
#[derive(Debug)]
pub(super) struct Strict {
    /// Whether an optional field must be written as required and nullable.
    pub(super) requires_all: bool,
    pub(super) recursion: bool,
    pub(super) max_properties: usize,
    pub(super) max_object_levels: usize,
    pub(super) max_enum_values: usize,
    /// Over property names, definition names and enum values.
    pub(super) max_characters: usize,
    /// In one enum of more than 250 values.
    pub(super) max_long_enum_characters: usize,
}

const EVERY_KEYWORD: &[&str] = &[
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minProperties",
    "maxProperties",
    "default",
];
const OPENAI_FORMATS: &[&str] = &[
    "date-time",
    "time",
    "date",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "uuid",
];
const STANDARD_FORMATS: &[&str] = &[
    "date-time",
    "time",
    "date",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "uuid",
    "uri",
];

impl Dialect {
    pub(super) const COUNT: usize = 5;

    /// JSON Schema 2020-12, for a tool that is not sent in strict mode.
    pub(crate) const PLAIN: Self = Self {
        index: 0,
        keywords: EVERY_KEYWORD,
        formats: STANDARD_FORMATS,
        strict: None,
        type_lists: true,
        keeps_layout: false,
    };

    /// Plain, and as close to what was written as the model allows.
    pub(crate) const STANDALONE: Self = Self {
        index: 1,
        keeps_layout: true,
        ..Self::PLAIN
    };

    /// Gemini takes any schema, but documents only these keywords as having an effect.
    pub(crate) const GEMINI: Self = Self {
        index: 2,
        keywords: &["minimum", "maximum", "minItems", "maxItems"],
        formats: &["date-time", "date", "time"],
        ..Self::PLAIN
    };

    pub(crate) const OPENAI_STRICT: Self = Self {
        index: 3,
        keywords: &[
            "minimum",
            "maximum",
            "exclusiveMinimum",
            "exclusiveMaximum",
            "multipleOf",
            "minLength",
            "maxLength",
            "pattern",
            "minItems",
            "maxItems",
        ],
        formats: OPENAI_FORMATS,
        strict: Some(Strict {
            requires_all: true,
            recursion: true,
            max_properties: 5000,
            max_object_levels: 10,
            max_enum_values: 1000,
            max_characters: 120_000,
            max_long_enum_characters: 15_000,
        }),
        ..Self::PLAIN
    };

    /// Anthropic states no limits on one schema's size; its limits are on a request's tools together.
    pub(crate) const ANTHROPIC_STRICT: Self = Self {
        index: 4,
        keywords: &["pattern", "default"],
        strict: Some(Strict {
            requires_all: false,
            recursion: false,
            max_properties: usize::MAX,
            max_object_levels: usize::MAX,
            max_enum_values: usize::MAX,
            max_characters: usize::MAX,
            max_long_enum_characters: usize::MAX,
        }),
        // An `enum` beside a list of types is refused.
        type_lists: false,
        ..Self::PLAIN
    };
}
