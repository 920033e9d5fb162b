//! The sources that a model cites. The formats' names for their members do not clash, so one reader serves all.

use jiter::Peek;

use super::draft::check_count;
use super::reader::{Result, Scanner};
use crate::conversation::Citation;

/// Adds the citations in a list, or a single one.
pub(crate) fn read(json: &mut Scanner<'_>, citations: &mut Vec<Citation>) -> Result {
    json.array(|json| {
        let mut citation = Citation::default();
        json.object(|json, key| match key {
            "url_citation" | "web" | "retrievedContext" => {
                json.object(|json, key| member(json, key, &mut citation))
            }
            _ => member(json, key, &mut citation),
        })?;
        if citation != Citation::default() {
            check_count(citations.len())?;
            citations.push(citation);
        }
        Ok(())
    })
}

fn member(json: &mut Scanner<'_>, key: &str, citation: &mut Citation) -> Result {
    let field = match key {
        _ if json.peek()? != Peek::String => return json.skip(),
        "url" | "uri" | "source" => &mut citation.url,
        "title" | "document_title" | "filename" => &mut citation.title,
        "cited_text" => &mut citation.quote,
        _ => return json.skip(),
    };
    *field = Some(json.string()?.into_owned());
    Ok(())
}

/// Roughly the memory in use.
pub(crate) fn size(citations: &[Citation]) -> usize {
    let size = |citation: &Citation| {
        let texts = [&citation.url, &citation.title, &citation.quote];
        size_of::<Citation>() + texts.into_iter().flatten().map(String::len).sum::<usize>()
    };
    citations.iter().map(size).sum()
}
