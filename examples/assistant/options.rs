//! The command line.

use std::ffi::OsString;
use std::fmt::Display;
use std::str::FromStr;

use tool_core::Provider;

pub const USAGE: &str = "\
usage: assistant --provider NAME --model NAME [--base-url URL] [--stream] [--temperature T] [--max-tokens N] PROMPT
  --provider  openai-chat, openai-responses, anthropic, mistral, gemini, gemini-interactions or bedrock
  --base-url  ends before /chat/completions, as in http://127.0.0.1:8080/v1";

pub struct Options {
    pub provider: Provider,
    pub model: String,
    pub base_url: Option<String>,
    pub stream: bool,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u32>,
    pub prompt: String,
}

impl Options {
    pub fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Self, String> {
        let arguments: Result<Vec<_>, _> = arguments.map(OsString::into_string).collect();
        let mut arguments = arguments
            .map_err(|_| "an argument is not UTF-8")?
            .into_iter();
        let mut provider = None;
        let mut model = None;
        let mut base_url = None;
        let mut temperature = None;
        let mut max_tokens = None;
        let mut stream = false;
        let mut words = Vec::new();
        while let Some(argument) = arguments.next() {
            let (flag, joined) = match argument.split_once('=') {
                Some((flag, value)) => (flag, Some(value)),
                None => (argument.as_str(), None),
            };
            let mut value = || joined.map(str::to_owned).or_else(|| arguments.next());
            match flag {
                "--provider" => provider = Some(parse(flag, value())?),
                "--model" => model = Some(parse(flag, value())?),
                "--base-url" => base_url = Some(parse(flag, value())?),
                "--temperature" => temperature = Some(parse(flag, value())?),
                "--max-tokens" => max_tokens = Some(parse(flag, value())?),
                "--stream" if joined.is_none() => stream = true,
                "--" => words.extend(&mut arguments),
                _ if flag.starts_with("--") => return Err(format!("unknown option {flag}")),
                _ => words.push(argument),
            }
        }
        Ok(Self {
            provider: provider.ok_or("--provider is missing")?,
            model: model.ok_or("--model is missing")?,
            prompt: Some(words.join(" "))
                .filter(|prompt| !prompt.trim().is_empty())
                .ok_or("the prompt is missing")?,
            base_url,
            stream,
            temperature,
            max_tokens,
        })
    }
}

fn parse<T: FromStr<Err: Display>>(flag: &str, value: Option<String>) -> Result<T, String> {
    value
        .ok_or(format!("{flag} needs a value"))?
        .parse()
        .map_err(|error| format!("{flag}: {error}"))
}
