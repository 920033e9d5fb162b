//! Replies of Gemini's `generateContent`. A stream's chunks have the shape of a whole response.

use std::borrow::Cow;

use jiter::Peek;

use crate::json::raw::{is_blank, quote};
use crate::provider::Stop;
use crate::provider::wire::common::citations;
use crate::provider::wire::common::draft::{Draft, DraftBlock, Kind, check_count};
use crate::provider::wire::common::finish_reason::imposed_stop;
use crate::provider::wire::common::native::Native;
use crate::provider::wire::common::reader::{FormatReader, StreamEnd, check_error};
use crate::provider::wire::common::reader::{Result, Scanner};
use crate::provider::wire::common::usage::Count;

#[derive(Debug, Default)]
pub(super) struct GeminiReader {
    /// The index of the first candidate seen. Any other candidate is ignored.
    candidate: Option<u64>,
    /// The parts of the candidate being read, whose index may come last.
    parts: Vec<DraftBlock>,
}

/// The other members of a candidate. A `&str` field is JSON text.
#[derive(Default)]
struct Candidate<'a> {
    index: Option<u64>,
    finish_reason: Cow<'a, str>,
    continuation_token: &'a str,
    grounding: &'a str,
}

impl FormatReader for GeminiReader {
    fn read(&mut self, _: &[u8], json: &mut Scanner<'_>, draft: &mut Draft) -> Result {
        json.object(|json, key| {
            match key {
                "candidates" => self.candidates(json, draft)?,
                "usageMetadata" => draft.counts.read(json, count_of)?,
                "promptFeedback" => prompt_feedback(json, draft)?,
                "modelVersion" => draft.read_model(json)?,
                "responseId" => return draft.read_response_id(json),
                "error" => return check_error(json),
                _ => return json.skip(),
            }
            draft.recognized = true;
            Ok(())
        })
    }

    fn stream_end(&self) -> StreamEnd {
        StreamEnd::FinishReason
    }

    fn size(&self) -> usize {
        0
    }

    fn finish(self: Box<Self>, draft: &mut Draft) {
        for block in &mut draft.blocks {
            if block.kind == Kind::Reasoning {
                block.native.keep("text", &quote(&block.text));
                block.native.keep("thought", "true");
            }
        }
    }
}

impl GeminiReader {
    fn candidates(&mut self, json: &mut Scanner<'_>, draft: &mut Draft) -> Result {
        let mut position = 0;
        json.array(|json| {
            let candidate = self.read_candidate(json, &mut draft.carried)?;
            let index = candidate.index.unwrap_or(position);
            position += 1;
            if *self.candidate.get_or_insert(index) != index {
                return Ok(());
            }
            self.add_parts(draft)?;
            candidate.add_to(draft)
        })
    }

    fn read_candidate<'a>(
        &mut self,
        json: &mut Scanner<'a>,
        carried: &mut Option<u16>,
    ) -> Result<Candidate<'a>> {
        let mut candidate = Candidate::default();
        self.parts.clear();
        json.object(|json, key| {
            match key {
                "index" => candidate.index = json.count()?,
                "finishReason" => candidate.finish_reason = json.string()?,
                "continuationToken" => candidate.continuation_token = json.raw()?,
                "groundingMetadata" => candidate.grounding = json.raw()?,
                "content" => json.member("parts", |json| {
                    json.array(|json| {
                        check_count(self.parts.len())?;
                        self.parts.push(read_part(json, carried)?);
                        Ok(())
                    })
                })?,
                _ => json.skip()?,
            }
            Ok(())
        })?;
        Ok(candidate)
    }

    fn add_parts(&mut self, draft: &mut Draft) -> Result {
        for (position, part) in self.parts.drain(..).enumerate() {
            // A stream cuts one part into chunks. Parts that come side by side stay apart.
            let last = draft.blocks.last().filter(|_| position == 0);
            if last.is_some_and(|last| continues(last, &part)) {
                let last = draft.edit(draft.blocks.len() - 1);
                last.text.push_str(&part.text);
                if !part.native.is_empty() {
                    last.native = part.native;
                }
            } else if part.kind != Kind::Text || !part.text.is_empty() || !part.native.is_empty() {
                draft.push(part)?;
            }
        }
        Ok(())
    }
}

impl Candidate<'_> {
    fn add_to(self, draft: &mut Draft) -> Result {
        if !is_blank(self.grounding) {
            Scanner::new(self.grounding).member("groundingChunks", |json| {
                citations::read(json, &mut draft.citations)
            })?;
        }
        let reason = self.finish_reason;
        let stop = match &*reason {
            "" | "FINISH_REASON_UNSPECIFIED" => return Ok(()),
            // The SDK sends the request again with this token (google-genai, `models.py`).
            "CONTINUATION" if !is_blank(self.continuation_token) => {
                draft
                    .native
                    .set("continuationToken", self.continuation_token);
                Some(Stop::Paused)
            }
            success if success.eq_ignore_ascii_case("stop") => None,
            // Gemini has one word for success, so any other is a failure.
            other => imposed_stop(other).or(Some(Stop::Discarded)),
        };
        draft.finish_with(reason, stop);
        draft.ended = true;
        Ok(())
    }
}

fn prompt_feedback(json: &mut Scanner<'_>, draft: &mut Draft) -> Result {
    json.object(|json, key| {
        match key {
            "blockReason" => {
                let reason = json.string()?;
                draft.ended |= !reason.is_empty();
                draft.finish_with(reason, Some(Stop::Refused));
            }
            "blockReasonMessage" => draft.refusal = json.string()?.into_owned(),
            _ => json.skip()?,
        }
        Ok(())
    })
}

fn continues(last: &DraftBlock, part: &DraftBlock) -> bool {
    let has_one_signature = last.native.is_empty() || part.native.is_empty();
    let is_text = matches!(part.kind, Kind::Text | Kind::Reasoning);
    is_text && last.kind == part.kind && has_one_signature
}

fn read_part(json: &mut Scanner<'_>, carried: &mut Option<u16>) -> Result<DraftBlock> {
    let start = json.mark()?;
    let mut block = DraftBlock::default();
    let mut text = None;
    let mut is_thought = false;
    json.object(|json, key| {
        match key {
            "text" if json.peek()? == Peek::String => text = Some(json.text(carried)?),
            "thought" => is_thought = json.raw()? == "true",
            "functionCall" if json.peek()? == Peek::Object => read_call(json, &mut block)?,
            _ if json.peek()? == Peek::Null => json.skip()?,
            _ => {
                if key == "executableCode" && block.kind != Kind::Call {
                    "code_execution".clone_into(&mut block.name);
                }
                block.native.keep(key, json.raw()?);
            }
        }
        Ok(())
    })?;
    if block.kind == Kind::Call {
        return Ok(block);
    }
    if let Some(text) = text {
        block.kind = if is_thought {
            Kind::Reasoning
        } else {
            Kind::Text
        };
        block.append(text);
    } else if is_thought && !block.native.is_empty() {
        block.native = Native::whole(json.since(start));
    }
    Ok(block)
}

fn read_call(json: &mut Scanner<'_>, block: &mut DraftBlock) -> Result {
    block.kind = Kind::Call;
    json.object(|json, key| {
        match key {
            "id" => block.id = json.id()?.into_owned(),
            "name" => block.name = json.string()?.into_owned(),
            "args" if json.peek()? != Peek::Null => json.raw()?.clone_into(&mut block.text),
            // Vertex can be asked to stream arguments by path. Those are not put together, so the call must not run.
            "partialArgs" | "willContinue" => {
                block.cut |= !matches!(json.raw()?, "false" | "null" | "[]");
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

fn count_of(key: &str) -> Option<Count> {
    Some(match key {
        "promptTokenCount" => Count::Input,
        "candidatesTokenCount" => Count::Output,
        "totalTokenCount" => Count::Total,
        "cachedContentTokenCount" => Count::CacheRead,
        "toolUsePromptTokenCount" => Count::ToolInput,
        "thoughtsTokenCount" => Count::ReasoningApart,
        _ => return None,
    })
}
