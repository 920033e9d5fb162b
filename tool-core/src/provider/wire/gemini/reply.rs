//! Replies of Gemini's `generateContent`. A stream's chunks have the shape of a whole response.

use crate::json::JsonNode;
use crate::json::quote;
use crate::provider::Stop;
use crate::provider::wire::common::citations;
use crate::provider::wire::common::draft::{BlockKind, Draft, DraftBlock, check_count};
use crate::provider::wire::common::finish_reason::imposed_stop;
use crate::provider::wire::common::native::Native;
use crate::provider::wire::common::reader::{FormatReader, Result, StreamEnd, check_error};
use crate::provider::wire::common::usage::Tokens;

/// A response has at least one of these members.
const OWN_KEYS: [&str; 4] = [
    "candidates",
    "usageMetadata",
    "promptFeedback",
    "modelVersion",
];

#[derive(Debug, Default)]
pub(super) struct GeminiReader {
    /// The index of the first candidate seen. Any other candidate is ignored.
    candidate: Option<u64>,
}

impl FormatReader for GeminiReader {
    fn read(&mut self, _: &[u8], chunk: JsonNode<'_>, draft: &mut Draft) -> Result {
        draft.recognized |= OWN_KEYS.iter().any(|key| chunk.get(key).exists());
        draft.identify(chunk.get("responseId"), chunk.get("modelVersion"));
        draft.counts.read(chunk.get("usageMetadata"), tokens_of);
        check_error(chunk)?;
        for (position, candidate) in (0..).zip(chunk.list("candidates")) {
            let index = candidate.get("index").count().unwrap_or(position);
            if *self.candidate.get_or_insert(index) == index {
                read_parts(candidate.get("content"), draft)?;
                let sources = candidate.get("groundingMetadata").get("groundingChunks");
                citations::read(sources, &mut draft.citations)?;
                read_finish_reason(candidate, draft);
            }
        }
        let feedback = chunk.get("promptFeedback");
        let reason = feedback.get("blockReason").str();
        draft.ended |= !reason.is_empty();
        draft.finish_with(&reason, Some(Stop::Refused));
        if let Some(message) = feedback.all("blockReasonMessage").last() {
            draft.refusal = message.str().into();
        }
        Ok(())
    }

    fn stream_end(&self) -> StreamEnd {
        StreamEnd::FinishReason
    }

    fn finish(self: Box<Self>, draft: &mut Draft) {
        for block in &mut draft.blocks {
            if block.kind == BlockKind::Reasoning {
                block.native.keep("text", &quote(&block.text));
                block.native.keep("thought", "true");
            }
        }
    }
}

fn read_finish_reason(candidate: JsonNode<'_>, draft: &mut Draft) {
    let reason = candidate.get("finishReason").str();
    let token = candidate.get("continuationToken");
    let stop = match &*reason {
        "" | "FINISH_REASON_UNSPECIFIED" => return,
        // The SDK sends the request again with this token (google-genai, `models.py`).
        "CONTINUATION" if !token.is_blank() => {
            draft.native.set("continuationToken", token.raw());
            Some(Stop::Paused)
        }
        success if success.eq_ignore_ascii_case("stop") => None,
        // Gemini has one word for success, so any other is a failure.
        other => imposed_stop(other).or(Some(Stop::Discarded)),
    };
    draft.finish_with(&reason, stop);
    draft.ended = true;
}

fn read_parts(content: JsonNode<'_>, draft: &mut Draft) -> Result {
    for (position, part) in content.list("parts").enumerate() {
        check_count(position)?;
        let part = read_part(part, &mut draft.carried);
        // A stream cuts one part into chunks. Parts that come side by side stay apart.
        let last = draft.blocks.last().filter(|_| position == 0);
        if last.is_some_and(|last| continues(last, &part)) {
            let last = draft.edit(draft.blocks.len() - 1);
            last.text.push_str(&part.text);
            if !part.native.is_empty() {
                last.native = part.native;
            }
        } else if part.kind != BlockKind::Text || !part.text.is_empty() || !part.native.is_empty() {
            draft.push(part)?;
        }
    }
    Ok(())
}

fn continues(last: &DraftBlock, part: &DraftBlock) -> bool {
    let has_one_signature = last.native.is_empty() || part.native.is_empty();
    let is_text = matches!(part.kind, BlockKind::Text | BlockKind::Reasoning);
    is_text && last.kind == part.kind && has_one_signature
}

fn read_part(part: JsonNode<'_>, carried: &mut Option<u16>) -> DraftBlock {
    let mut block = DraftBlock::default();
    for (key, value) in part.members() {
        match key {
            "text" if value.is_string() => {}
            "functionCall" if value.is_object() => {}
            _ if key == "thought" || value.is_null() => {}
            _ => block.native.keep(key, value.raw()),
        }
    }
    let call = part.get("functionCall");
    let text = part.get("text");
    let is_thought = part.get("thought").raw() == "true";
    if call.is_object() {
        read_call(call, &mut block);
    } else if text.is_string() {
        block.kind = if is_thought {
            BlockKind::Reasoning
        } else {
            BlockKind::Text
        };
        block.text = text.piece(carried).into();
    } else if is_thought && !block.native.is_empty() {
        block.native = Native::whole(part.raw());
    }
    if block.kind == BlockKind::Opaque && !part.get("executableCode").is_null() {
        block.name = "code_execution".into();
    }
    block
}

fn read_call(call: JsonNode<'_>, block: &mut DraftBlock) {
    block.kind = BlockKind::Call;
    block.id = call.get("id").id().into();
    block.name = call.get("name").str().into();
    let arguments = call.get("args");
    if !arguments.is_null() {
        block.text = arguments.raw().into();
    } else if !block.name.is_empty() {
        // A call comes whole, so one without `args` is not waiting for them.
        block.text = "{}".into();
    }
    // Vertex can be asked to stream arguments by path. Those are not put together, so the call must not run.
    let mut signs = call.all("partialArgs").chain(call.all("willContinue"));
    block.cut = signs.any(|sign| !matches!(sign.raw(), "false" | "null" | "[]"));
}

fn tokens_of(key: &str) -> Option<Tokens> {
    Some(match key {
        "promptTokenCount" => Tokens::Input,
        "candidatesTokenCount" => Tokens::Output,
        "totalTokenCount" => Tokens::Total,
        "cachedContentTokenCount" => Tokens::CacheRead,
        "toolUsePromptTokenCount" => Tokens::ToolInput,
        "thoughtsTokenCount" => Tokens::ReasoningApart,
        _ => return None,
    })
}
