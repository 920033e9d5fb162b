//! How each family of open models writes a call.
//!
//! A template is a list of words, between which white space is free. A word in capitals is a slot, any other is
//! text to match, and one that ends in `?` may be missing, since servers strip some special tokens.
//!
//! | Slot | Matches |
//! |---|---|
//! | `NAME` | The tool's name |
//! | `JSON` | The arguments, as a JSON object or a literal that is nearly one |
//! | `KEYWORDS` | The arguments, as Python writes them: `(city="Oslo")` |
//! | `PARAMETERS` | The arguments, each in the template's `parameter` form |
//! | `KEY`, `VALUE` | One parameter's name, and its text up to the word that follows |
//! | `LINES` | A `VALUE` that the chat template sets on lines of its own |
//! | `ENVELOPE` | Whole calls as such an object: `{"name": .., "arguments": ..}` |
//! | `CALLS` | One or more of any template |
//! | `LANGUAGE` | One of a code fence's `LANGUAGES`, or nothing |
//! | `WORD`, `TEXT` | A word, or any text up to the word that follows, of which nothing is kept |
//!
//! The forms are those of the models' chat templates, as the crates `dynamo-parsers` 11 and `tool-parser` 1.10 read
//! them.

use super::tokens::strip_token;
use crate::text::prefix;

pub(super) struct Template {
    pub(super) words: &'static str,
    pub(super) parameter: &'static str,
}

const fn template(words: &'static str) -> Template {
    Template {
        words,
        parameter: "",
    }
}

/// The first template that matches is taken.
pub(super) const TEMPLATES: &[Template] = &[
    // Hermes, and Qwen up to version 3.
    template("<tool_call> CALLS </tool_call>"),
    template("<tool_calls> CALLS </tool_calls>"),
    // Qwen3-Coder and later.
    Template {
        words: "<function= NAME > PARAMETERS </function>",
        parameter: "<parameter= KEY > LINES </parameter>",
    },
    // GLM.
    Template {
        words: "<tool_call> NAME PARAMETERS </tool_call>",
        parameter: "<arg_key> KEY </arg_key> <arg_value> VALUE </arg_value>",
    },
    // DeepSeek V3 and R1, and then V3.1.
    template("<｜tool▁calls▁begin｜> CALLS <｜tool▁calls▁end｜>"),
    template(
        "<｜tool▁call▁begin｜> function <｜tool▁sep｜> NAME ```json JSON ``` <｜tool▁call▁end｜>",
    ),
    template("<｜tool▁call▁begin｜> NAME <｜tool▁sep｜> JSON <｜tool▁call▁end｜>"),
    // DeepSeek V3.2 and later.
    template("<｜DSML｜ function_? tool_? calls> CALLS </｜DSML｜ function_? tool_? calls>"),
    Template {
        words: r#"<｜DSML｜ invoke name=" NAME " > PARAMETERS </｜DSML｜ invoke>"#,
        parameter: r#"<｜DSML｜ parameter name=" KEY " string="true"? string="false"? > VALUE </｜DSML｜ parameter>"#,
    },
    template(r#"<｜DSML｜ invoke name=" NAME " > JSON </｜DSML｜ invoke>"#),
    // Kimi K2, and then K3.
    template("<|tool_calls_section_begin|> CALLS <|tool_calls_section_end|>"),
    template(
        "<|tool_call_begin|> functions.? NAME : WORD <|tool_call_argument_begin|> JSON <|tool_call_end|>",
    ),
    template("<|open|>tools<|sep|> CALLS <|close|>tools<|sep|>"),
    Template {
        words: r#"<|open|>call tool=" NAME " index=" WORD " <|sep|> PARAMETERS <|close|>call<|sep|>"#,
        parameter: r#"<|open|>argument key=" KEY " type=" WORD " <|sep|> VALUE <|close|>argument<|sep|>"#,
    },
    // The harmony format of gpt-oss, where the recipient stands after the channel or before it.
    template("<|channel|> WORD to=functions. NAME <|constrain|>? json? code? <|message|> JSON"),
    template("to=functions. NAME <|channel|>? commentary? <|constrain|>? json? <|message|>? JSON"),
    template("<|channel|> analysis <|message|> TEXT <|end|>"),
    template("<|start|> assistant"),
    // Mistral: the tokenizer's versions 11 and 13, and then the older list.
    template("[TOOL_CALLS] NAME [CALL_ID] WORD [ARGS] JSON"),
    template("[TOOL_CALLS] NAME [ARGS]? JSON"),
    template("[TOOL_CALLS] CALLS"),
    template("[THINK] TEXT [/THINK]"),
    // Llama.
    template("<function= NAME > JSON </function>"),
    template("<|python_start|> CALLS <|python_end|>"),
    template("<|start_header_id|> assistant <|end_header_id|>"),
    // Granite.
    template("<function_call> CALLS </function_call>?"),
    // Gemma 4.
    template("<|tool_call> call: NAME JSON <tool_call|>"),
    template("<|channel> thought TEXT <channel|>"),
    // Claude's older prompt format, which MiniMax and others have learnt.
    template("<function_calls> CALLS </function_calls>"),
    template("<minimax:tool_call> CALLS </minimax:tool_call>"),
    Template {
        words: r#"<invoke name=" NAME " > PARAMETERS </invoke>"#,
        parameter: r#"<parameter name=" KEY " > VALUE </parameter>"#,
    },
    // What is left where a server strips all special tokens.
    template("``` LANGUAGE CALLS ```"),
    template("[ CALLS ]"),
    template("ENVELOPE"),
    template("NAME [ARGS]? JSON"),
    template("NAME KEYWORDS"),
];

pub(super) const LANGUAGES: [&str; 6] = ["json", "xml", "py", "python", "tool_call", "tool_code"];

/// Gemma's quote, within which nothing is escaped.
pub(super) const RAW_QUOTE: &str = r#"<|"|>"#;

/// Longer than any special token.
const MAX_TOKEN_BYTES: usize = 64;

/// The text after a special token that starts no template, such as `<|eot_id|>`. Those mean nothing beside a call.
pub(super) fn strip_special_token(text: &str) -> Option<&str> {
    let start = prefix(text.strip_prefix('<')?, MAX_TOKEN_BYTES);
    let (name, _) = start.split_once('>')?;
    let has_bar = name.starts_with(['|', '｜']) || name.ends_with('|');
    let is_special = has_bar || matches!(name, "/s" | "eos" | "end_of_turn");
    let is_stray = is_special && !name.contains([' ', '<']) && !starts_with_marker(text);
    is_stray.then(|| &text[name.len() + "<>".len()..])
}

/// Whether the text starts with a token that stands in the markup of calls and nowhere else.
pub(super) fn starts_with_marker(text: &str) -> bool {
    // In HTML this is asked at every tag, so most templates are ruled out by their first two bytes.
    let starts_alike = |template: &&Template| {
        let start = text.as_bytes().get(..2);
        start.is_some_and(|start| start.eq_ignore_ascii_case(&template.words.as_bytes()[..2]))
    };
    let alike = TEMPLATES.iter().filter(starts_alike);
    let first_words = alike.filter_map(|template| template.words.split(' ').next());
    let mut markers = first_words.filter(|word| {
        word.starts_with('<') || matches!(*word, "to=functions." | "[TOOL_CALLS]" | "[THINK]")
    });
    markers.any(|marker| strip_token(text, marker).is_some())
}

/// Whether the text has the start of a value that is not escaped.
pub(super) fn opens_raw_value(text: &str) -> bool {
    let parameters = TEMPLATES.iter().map(|template| template.parameter);
    let mut openers = parameters.filter_map(|words| words.split_whitespace().next());
    // Markup is read in any case.
    let text = text.to_ascii_lowercase();
    text.contains(RAW_QUOTE) || openers.any(|opener| text.contains(&opener.to_ascii_lowercase()))
}
