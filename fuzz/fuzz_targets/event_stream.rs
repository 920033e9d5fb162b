//! Bedrock's binary stream gives the same result however it is split, and a reply can be stored and sent anywhere.
//!
//! Random bytes almost never pass a checksum, so each line of the input is sealed in a frame. Its first byte picks the
//! event, or says that the line begins with the frame's own headers. The input's first byte is the size of a chunk.
#![no_main]

#[path = "../../tests/formats/event_stream.rs"]
mod event_stream;

use tool_core::Provider;

const EVENTS: [&str; 5] = [
    "messageStart",
    "contentBlockStart",
    "contentBlockDelta",
    "messageStop",
    "metadata",
];

fn frame(line: &[u8]) -> Vec<u8> {
    let Some((&choice, rest)) = line.split_first() else {
        return Vec::new();
    };
    match usize::from(choice % 8) {
        5 => event_stream::frame("exception", "throttlingException", rest),
        6 => {
            let (headers, payload) = rest.split_at(rest.len().min(usize::from(choice / 8)));
            event_stream::sealed(headers, payload)
        }
        7 => rest.to_vec(),
        event => event_stream::frame("event", EVENTS[event], rest),
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [chunk, lines @ ..] = input else {
        return;
    };
    let body: Vec<u8> = lines.split(|byte| *byte == b'\n').flat_map(frame).collect();
    tool_core_fuzz::check_stream(Provider::Bedrock, &body, usize::from(*chunk) + 1);
});
