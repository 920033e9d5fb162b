//! The sources that a model cites. The formats' names for their members do not clash, so one reader serves all.

use super::draft::check_count;
use super::reader::Result;
use crate::conversation::Citation;
use crate::json::JsonNode;

/// Adds the citations in a list, or a single one.
pub(crate) fn read(sources: JsonNode<'_>, citations: &mut Vec<Citation>) -> Result {
    for source in sources.items() {
        let mut citation = Citation::default();
        fill(&mut citation, source);
        for key in ["url_citation", "web", "retrievedContext"] {
            fill(&mut citation, source.get(key));
        }
        if citation != Citation::default() {
            check_count(citations.len())?;
            citations.push(citation);
        }
    }
    Ok(())
}

fn fill(citation: &mut Citation, source: JsonNode<'_>) {
    for (key, value) in source.members().filter(|(_, value)| value.is_string()) {
        let field = match key {
            "url" | "uri" | "source" => &mut citation.url,
            "title" | "document_title" | "filename" => &mut citation.title,
            "cited_text" => &mut citation.quote,
            _ => continue,
        };
        *field = Some(value.str().into());
    }
}

/// Roughly the memory in use.
pub(crate) fn size(citations: &[Citation]) -> usize {
    let size = |citation: &Citation| {
        let texts = [&citation.url, &citation.title, &citation.quote];
        size_of::<Citation>() + texts.into_iter().flatten().map(String::len).sum::<usize>()
    };
    citations.iter().map(size).sum()
}
