//! Gemini `generateContent`. A stream's chunks have the shape of a whole response.

use std::borrow::Cow;
use std::mem::take;

use jiter::Peek;

use crate::provider::Stop;
use crate::provider::wire::common::cursor::{Cursor, Result};
use crate::provider::wire::common::draft::{Block, Draft, Kind, check_count, veto};
use crate::provider::wire::common::native::Native;
use crate::provider::wire::common::raw::quote;
use crate::provider::wire::common::reader::{FormatReader, StreamEnd, check_error};

#[derive(Debug, Default)]
pub(super) struct GeminiReader {
    /// The index of the first candidate seen. Any other candidate is ignored.
    candidate: Option<u64>,
    /// The parts of the candidate being read, whose index may come last.
    parts: Vec<Block>,
}

impl FormatReader for GeminiReader {
    fn read(&mut self, _: &str, json: &mut Cursor<'_>, draft: &mut Draft) -> Result {
        json.object(|json, key| {
            draft.recognized |= matches!(
                key,
                "candidates" | "usageMetadata" | "promptFeedback" | "modelVersion"
            );
            match key {
                "candidates" => {
                    let mut position = 0;
                    json.array(|json| {
                        position += 1;
                        self.candidate(json, position - 1, draft)
                    })
                }
                "usageMetadata" => draft.counts.read(json),
                "promptFeedback" => json.object(|json, key| match key {
                    "blockReason" => json.string().map(|reason| {
                        draft.ended |= !reason.is_empty();
                        draft.finish_with(reason, Some(Stop::Refused));
                    }),
                    "blockReasonMessage" => {
                        json.string().map(|text| draft.refusal = text.into_owned())
                    }
                    _ => json.skip(),
                }),
                "error" => check_error(json),
                _ => json.skip(),
            }
        })
    }

    fn stream_end(&self) -> StreamEnd {
        StreamEnd::FinishReason
    }

    fn size(&self) -> usize {
        0
    }

    fn finish(self: Box<Self>, draft: &mut Draft) {
        draft.counts.add_reasoning_and_tool_input();
        for block in draft
            .blocks
            .iter_mut()
            .filter(|block| block.kind == Kind::Reasoning)
        {
            block.native.keep("text", &quote(&take(&mut block.text)));
            block.native.keep("thought", "true");
        }
    }
}

impl GeminiReader {
    fn candidate(&mut self, json: &mut Cursor<'_>, position: u64, draft: &mut Draft) -> Result {
        let (mut index, mut reason) = (position, Cow::default());
        self.parts.clear();
        json.object(|json, key| match key {
            "index" => json.count().map(|count| index = count.unwrap_or(index)),
            "finishReason" => json.string().map(|text| reason = text),
            "content" => json.object(|json, key| match key {
                "parts" => json.array(|json| {
                    check_count(self.parts.len())?;
                    part(json, &mut draft.carried).map(|part| self.parts.push(part))
                }),
                _ => json.skip(),
            }),
            _ => json.skip(),
        })?;
        if *self.candidate.get_or_insert(index) != index {
            return Ok(());
        }
        for (at, part) in self.parts.drain(..).enumerate() {
            // A stream cuts one part into chunks. Parts that come side by side stay apart.
            if at == 0
                && draft
                    .blocks
                    .last()
                    .is_some_and(|last| continues(last, &part))
            {
                let last = draft.edit(draft.blocks.len() - 1);
                last.text.push_str(&part.text);
                if !part.native.is_empty() {
                    last.native = part.native;
                }
            } else if part.kind != Kind::Text || !part.text.is_empty() || !part.native.is_empty() {
                draft.push(part)?;
            }
        }
        if !matches!(&*reason, "" | "FINISH_REASON_UNSPECIFIED") {
            // Gemini has one word for success, so any other is a failure.
            let veto =
                veto(&reason).or((!reason.eq_ignore_ascii_case("stop")).then_some(Stop::Discarded));
            draft.finish_with(reason, veto);
            draft.ended = true;
        }
        Ok(())
    }
}

fn continues(last: &Block, part: &Block) -> bool {
    let one_signature = last.native.is_empty() || part.native.is_empty();
    last.kind == part.kind && matches!(part.kind, Kind::Text | Kind::Reasoning) && one_signature
}

fn part(json: &mut Cursor<'_>, carried: &mut Option<u16>) -> Result<Block> {
    let start = json.mark()?;
    let mut block = Block::default();
    let (mut text, mut is_thought) = (None, false);
    json.object(|json, key| match key {
        "text" if json.peek()? == Peek::String => {
            json.text(carried).map(|value| text = Some(value))
        }
        "thought" => json.raw().map(|flag| is_thought = flag == "true"),
        "functionCall" if json.peek()? == Peek::Object => call(json, &mut block),
        _ => json.raw().map(|value| {
            if value != "null" {
                block.native.keep(key, value);
            }
        }),
    })?;
    match text {
        _ if block.kind == Kind::Call => {}
        Some(text) => {
            block.kind = if is_thought {
                Kind::Reasoning
            } else {
                Kind::Text
            };
            block.text = text.into_owned();
        }
        None if is_thought && !block.native.is_empty() => {
            block.native = Native::whole(json.since(start))
        }
        None => {}
    }
    Ok(block)
}

fn call(json: &mut Cursor<'_>, block: &mut Block) -> Result {
    block.kind = Kind::Call;
    json.object(|json, key| {
        match key {
            "id" => block.id = json.id()?.into_owned(),
            "name" => block.name = json.string()?.into_owned(),
            "args" if json.peek()? != Peek::Null => json.raw()?.clone_into(&mut block.text),
            // Vertex can be asked to stream arguments by path. Those are not put together, so the call must not run.
            "partialArgs" | "willContinue" => {
                block.cut |= !matches!(json.raw()?, "false" | "null" | "[]")
            }
            _ => json.skip()?,
        }
        Ok(())
    })?;
    // A call comes whole, so one without `args` is not waiting for them.
    if block.text.is_empty() && !block.name.is_empty() {
        block.text.push_str("{}");
    }
    Ok(())
}
