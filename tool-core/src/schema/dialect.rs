//! What a reader of schemas accepts, as plain data. Each wire format supplies its own constants.

/// The part of JSON Schema that a reader takes. A constraint outside it moves into the description.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "the traits are independent")]
pub(crate) struct Dialect {
    pub(crate) strict: Option<Strict>,
    pub(crate) patterns: Patterns,
    /// The largest length or count that may stand as a keyword.
    pub(crate) max_count: usize,
    /// Whether `"type": ["string", "null"]` may stand for an `anyOf`.
    pub(crate) type_lists: bool,
    /// Whether a property's name must be 1 to 64 ASCII letters, digits, `_`, `.` or `-`. Any other gets an alias.
    pub(crate) plain_keys: bool,
    /// Whether a loop of references may run through required properties alone.
    pub(crate) required_recursion: bool,
    /// Whether a run-time schema keeps its `$schema`, its `$defs` and a union at its root.
    pub(crate) keeps_layout: bool,
    /// The constraints that may stand as keywords.
    pub(crate) keywords: &'static [&'static str],
    pub(crate) formats: &'static [&'static str],
}

/// A strict mode, in which every object is closed, every value has a type, and there are no maps or tuples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Strict {
    /// Whether an optional field must be written as required and nullable.
    pub(crate) requires_all: bool,
    pub(crate) recursion: bool,
    /// The characters that no value of an `enum` may have.
    pub(crate) refused_in_choices: &'static [char],
    pub(crate) max_properties: usize,
    pub(crate) max_object_levels: usize,
    pub(crate) max_enum_values: usize,
    /// The limit on property names, definition names and enum values together.
    pub(crate) max_characters: usize,
    /// The limit on one enum of more than 250 values.
    pub(crate) max_long_enum_characters: usize,
}

/// Which patterns may stand as the keyword `pattern`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Patterns {
    Any,
    /// Those that every common engine reads alike, without look-around, word boundaries or large counts.
    Simple,
    /// Simple ones that are anchored at both ends, spelled so that they can be copied into a grammar.
    Grammar,
}

impl Strict {
    /// A strict mode that asks for nothing more than closed and typed values.
    pub(crate) const UNLIMITED: Self = Self {
        requires_all: false,
        recursion: true,
        refused_in_choices: &[],
        max_properties: usize::MAX,
        max_object_levels: usize::MAX,
        max_enum_values: usize::MAX,
        max_characters: usize::MAX,
        max_long_enum_characters: usize::MAX,
    };
}

impl Dialect {
    /// JSON Schema 2020-12, for a tool that is not sent in strict mode.
    pub(crate) const PLAIN: Self = Self {
        strict: None,
        patterns: Patterns::Simple,
        max_count: usize::MAX,
        type_lists: true,
        plain_keys: false,
        required_recursion: true,
        keeps_layout: false,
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
            "uniqueItems",
            "minProperties",
            "maxProperties",
            "default",
        ],
        formats: &[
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
        ],
    };

    /// As close to what was written as the model allows, for readers that take all of JSON Schema.
    pub(crate) const STANDALONE: Self = Self {
        patterns: Patterns::Any,
        keeps_layout: true,
        ..Self::PLAIN
    };

    /// What this library means by a strict schema. A `#[tool]` must fit it, unless it has `strict = false`.
    pub(crate) const STRICT: Self = Self {
        strict: Some(Strict {
            requires_all: true,
            recursion: true,
            // OpenAI fails the request (community.openai.com/t/limitations-on-enum-values-in-structured-outputs/984464).
            refused_in_choices: &['"', '\n', '\0'],
            max_properties: 5000,
            max_object_levels: 10,
            max_enum_values: 1000,
            max_characters: 120_000,
            max_long_enum_characters: 15_000,
        }),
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
        formats: &[
            "date-time",
            "time",
            "date",
            "duration",
            "email",
            "hostname",
            "ipv4",
            "ipv6",
            "uuid",
        ],
        ..Self::PLAIN
    };

    /// The part of this dialect that llama.cpp can turn into a grammar (`common/json-schema-to-grammar.cpp`).
    ///
    /// It refuses a request over a pattern that is not anchored at both ends, and drops the grammar over `\d`, `\w`
    /// or a count of 2,000 or more.
    pub(crate) const fn for_grammar(self) -> Self {
        Self {
            patterns: Patterns::Grammar,
            max_count: 1999,
            ..self
        }
    }
}
