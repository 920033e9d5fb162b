//! Writing AWS's event stream encoding.

/// A frame whose message type is `kind`, such as `event` or `exception`.
pub fn frame(kind: &str, name: &str, payload: &[u8]) -> Vec<u8> {
    let mut headers = Vec::new();
    for (header, value) in [(":message-type", kind), (&format!(":{kind}-type"), name)] {
        headers.push(u8::try_from(header.len()).unwrap());
        headers.extend(header.bytes());
        // This is the type of a string.
        headers.push(7);
        headers.extend(u16::try_from(value.len()).unwrap().to_be_bytes());
        headers.extend(value.bytes());
    }
    sealed(&headers, payload)
}

/// A frame with the right lengths and checksums, whatever its headers hold.
pub fn sealed(headers: &[u8], payload: &[u8]) -> Vec<u8> {
    let mut frame = Vec::new();
    for length in [16 + headers.len() + payload.len(), headers.len()] {
        frame.extend(u32::try_from(length).unwrap().to_be_bytes());
    }
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame.extend([headers, payload].concat());
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame
}
