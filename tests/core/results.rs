//! What the model and the application get of a tool's return value.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use tool_core::{
    Content, Document, DynamicOutput, ErrorKind, Image, Limits, Outcome, Tool, ToolError, tool,
};

use crate::support::{kind, only, result, send};

const SECRET: &str = "hunter2";
const PNG_8_BY_9000: &str = "iVBORw0KGgoAAAANSUhEUgAAAAgAACMoAQAAAAAVjaUR";

/// The outcome of a `#[tool]` function that returns this value.
macro_rules! returned {
    ($type:ty: $value:expr) => {{
        #[tool(description = "Returns.")]
        fn returns() -> $type {
            $value
        }
        send(&only(returns::tool()), "{}")
    }};
}

/// The outcome of a run-time tool that returns this value.
fn returned_within<T>(limits: Limits, output: T) -> Outcome
where
    T: DynamicOutput + Clone + Send + Sync + 'static,
{
    let handler = move |_| std::future::ready(output.clone());
    let tool = Tool::dynamic("returns", "Returns.", json!({ "type": "object" }), handler);
    send(&only(tool.unwrap()).limits(limits), "{}")
}

fn bytes(max_result_bytes: usize) -> Limits {
    Limits {
        max_result_bytes,
        ..Limits::default()
    }
}

/// The head, the number of bytes that are said to be missing, and the tail.
#[track_caller]
fn parts(text: &str) -> (&str, usize, &str) {
    let (before, tail) = text.split_once(" bytes were cut here.]\n").unwrap();
    let (head, missing) = before.rsplit_once("\n[").unwrap();
    (head, missing.parse().unwrap(), tail)
}

fn build_log() -> String {
    let mut log = String::new();
    for step in 0..20_000 {
        writeln!(log, "Compiling \"step\" {step}, please wait").unwrap();
    }
    log + "error: linking failed"
}

#[test]
fn every_kind_of_return_value() {
    assert_eq!(returned!(&'static str: "a\"").content(), "a\"");
    assert_eq!(returned!(Arc<str>: "a".into()).content(), "a");
    assert_eq!(
        returned!(std::io::Result<Cow<'static, str>>: Ok("a".into())).content(),
        "a"
    );
    assert_eq!(
        returned!(Option<String>: Some("a".into())).content(),
        "\"a\""
    );
    assert_eq!(returned!(Result<(), ToolError>: Ok(())).content(), "null");
    assert_eq!(
        returned!(Result<Vec<u8>, String>: Ok(vec![1, 2])).content(),
        "[1,2]"
    );
    let outcome =
        returned!(Content: Content::text("chart").with_image(Image::new("image/png", b"PNG")));
    assert_eq!(
        (outcome.content(), outcome.images()[0].base64()),
        ("chart", "UE5H")
    );
}

#[test]
fn an_err_at_any_depth_is_an_internal_error() {
    type Failure = Result<u8, &'static str>;
    #[derive(Serialize)]
    struct Field(Vec<Option<(u8, Failure)>>);
    #[derive(Serialize)]
    struct Flattened {
        #[serde(flatten)]
        result: Failure,
    }
    #[derive(Serialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Query(Failure),
    }
    let mut in_the_cut = vec![Ok(1); 10_000];
    in_the_cut[5_000] = Failure::Err(SECRET);
    for outcome in [
        returned!(BTreeMap<u8, Failure>: [(1, Ok(1)), (2, Err(SECRET))].into()),
        returned!(Field: Field(vec![Some((1, Err(SECRET)))])),
        returned!(Flattened: Flattened { result: Err(SECRET) }),
        returned!(Tagged: Tagged::Query(Err(SECRET))),
        returned_within(bytes(1000), in_the_cut),
    ] {
        assert_eq!(kind(&outcome), ErrorKind::Internal);
        assert!(!outcome.content().contains(SECRET));
        let cause = outcome.error().unwrap().source().unwrap();
        assert!(cause.to_string().contains(SECRET));
    }
}

#[test]
fn data_that_only_looks_like_an_err_is_data() {
    for outcome in [
        returned!(BTreeMap<&'static str, u8>: [("Err", 2)].into()),
        returned!(BTreeMap<String, u8>: [("Err".into(), 2)].into()),
        returned!(Value: json!({ "Err": 2 })),
    ] {
        assert_eq!(result(&outcome), json!({ "Err": 2 }));
    }
    let all_ok = returned!([Result<u8, String>; 1]: [Ok(1)]);
    assert_eq!(result(&all_ok), json!([{ "Ok": 1 }]));
}

#[test]
fn numbers_that_json_lacks_are_named() {
    let outcome = returned!((f64, Option<f32>, [f64; 2]): (f64::NAN, Some(f32::INFINITY), [f64::NEG_INFINITY, 0.5]));
    assert_eq!(outcome.content(), r#"["NaN","Infinity",["-Infinity",0.5]]"#);
}

#[test]
fn a_file_anywhere_in_a_value_is_attached() {
    #[derive(Serialize)]
    struct Page {
        #[serde(flatten)]
        scan: Image,
        sources: Vec<Document>,
    }
    fn image(byte: u8) -> Image {
        Image::new("image/png", [byte; 30])
    }
    fn document() -> Document {
        Document::new("application/pdf", "%PDF").with_name("a.pdf")
    }
    assert_eq!(
        returned!(Option<Image>: Some(image(1))).images(),
        [image(1)]
    );
    let list = returned_within(Limits::default(), vec![image(1), image(2)]);
    assert_eq!(list.images(), [image(1), image(2)]);

    let page = returned!(Page: Page { scan: image(3), sources: vec![document()] });
    assert_eq!(page.images(), [image(3)]);
    assert_eq!(page.documents(), [document()]);
    let source = json!({ "media_type": "application/pdf", "name": "a.pdf", "data": "[attached]" });
    assert_eq!(
        result(&page),
        json!({ "media_type": "image/png", "data": "[attached]", "sources": [source] })
    );
}

#[test]
fn files_serialize_whole_outside_a_result() {
    let image = json!({ "media_type": "image/png", "data": "UE5H" });
    assert_eq!(json!(Image::new("image/png", "PNG")), image);
    let document = Document::new("text/plain", "Hi").with_name("hi.txt");
    let stored = serde_json::to_string(&document).unwrap();
    assert_eq!(serde_json::from_str::<Document>(&stored).unwrap(), document);
}

#[test]
fn an_images_own_bytes_give_its_type_and_size() {
    let wrapped = format!("{}\r\n{}\n", &PNG_8_BY_9000[..8], &PNG_8_BY_9000[8..]);
    let png = Image::from_base64("image/jpeg", wrapped);
    assert_eq!(png.base64(), PNG_8_BY_9000);
    assert_eq!(png.media_type(), "image/png");
    #[cfg(feature = "full")]
    assert_eq!(png.dimensions(), Some((8, 9000)));

    let metadata = [&[0xFF, 0xE1, 0x80, 0x02][..], &vec![0; 0x8000]].concat();
    let frame = [0xFF, 0xC0, 0, 17, 8, 0, 20, 0, 30];
    let jpeg = Image::new("image/png", [&[0xFF, 0xD8], &*metadata, &frame].concat());
    assert_eq!(jpeg.media_type(), "image/jpeg");
    #[cfg(feature = "full")]
    assert_eq!(jpeg.dimensions(), Some((30, 20)));

    let unknown = Image::from_base64("image/heic", "é is not base64 at all");
    assert_eq!(unknown.media_type(), "image/heic");
    #[cfg(feature = "full")]
    assert_eq!(unknown.dimensions(), None);
}

#[test]
fn data_is_for_the_application_alone() {
    let content = Content::text("All passed.").with_data(json!({ "token": SECRET }));
    let outcome = returned_within(bytes(40), content);
    assert_eq!(outcome.content(), "All passed.");
    assert_eq!(outcome.data(), Some(&json!({ "token": SECRET })));
    assert!(!outcome.is_cut());
}

#[test]
fn a_long_text_keeps_whole_lines_from_both_ends() {
    let log = build_log();
    for outcome in [
        returned!(String: build_log()),
        returned!(Arc<str>: build_log().into()),
    ] {
        assert!(outcome.is_cut());
        assert!((255 << 10..=256 << 10).contains(&outcome.content().len()));
        let (head, missing, tail) = parts(outcome.content());
        assert!(head.starts_with("Compiling \"step\" 0,") && head.ends_with("wait"));
        assert!(tail.starts_with("Compiling") && tail.ends_with("error: linking failed"));
        assert_eq!(head.len() + "\n".len() + missing + tail.len(), log.len());
    }
}

#[test]
fn a_long_string_in_a_value_keeps_both_ends() {
    let outcome = returned_within(bytes(500), json!({ "log": build_log(), "status": 1 }));
    let (head, _, tail) = parts(outcome.content());
    assert!(head.starts_with(r#"{"log":"Compiling"#) && head.ends_with(r"wait\n"));
    assert!(tail.starts_with("Compiling") && tail.ends_with(r#"linking failed","status":1}"#));
}

#[test]
fn a_long_failure_keeps_both_ends() {
    let outcome = returned!(Result<(), ToolError>: Err(ToolError::failed(build_log())));
    assert!(outcome.is_cut());
    assert!((3 << 10..=4 << 10).contains(&outcome.content().len()));
    let sent: Value = serde_json::from_str(outcome.content()).unwrap();
    let (head, missing, tail) = parts(sent["error"]["message"].as_str().unwrap());
    assert!(tail.ends_with("error: linking failed"));
    assert_eq!(head.len() + 1 + missing + tail.len(), build_log().len());

    assert!(!returned!(Result<(), ToolError>: Err(ToolError::failed("No."))).is_cut());
}

#[test]
fn an_endless_list_is_cut() {
    #[derive(Clone)]
    struct Endless;
    impl Serialize for Endless {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_seq(std::iter::repeat(true))
        }
    }
    let outcome = returned_within(bytes(70), Some(Endless));
    assert!(outcome.is_cut());
    assert_eq!(
        outcome.content(),
        "[true,true,true,\n[The rest was cut here. It is too long to measure.]"
    );
}

#[test]
fn files_over_the_limit_are_left_out_and_the_model_is_told() {
    let content = Content::text("Three.")
        .with_image(Image::new("image/png", [0; 300]))
        .with_image(Image::new("image/png", [0; 60]))
        .with_document(Document::new("application/pdf", [0; 60]));
    let limits = Limits {
        max_image_bytes: 100,
        ..Limits::default()
    };
    let outcome = returned_within(limits, content);
    assert_eq!(
        outcome.content(),
        "Three.\n[1 image(s) left out: too large.]\n[1 document(s) left out: too large.]"
    );
    assert_eq!(outcome.images().len(), 1);
    assert!(outcome.documents().is_empty() && outcome.is_cut());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_list_is_cut_between_its_items(
        id: i64,
        note in r#"[é🌧a,"\\\]{ \n]{0,8}"#,
        count in 100..400_usize,
        max_bytes in 400..1000_usize,
    ) {
        let record = json!({ "id": id, "note": note });
        let list = json!(vec![&record; count]);
        let outcome = returned_within(bytes(max_bytes), list.clone());
        prop_assert!(outcome.is_cut() && outcome.content().len() <= max_bytes);

        let (head, missing, tail) = parts(outcome.content());
        prop_assert_eq!(head.len() + missing + tail.len(), list.to_string().len());
        let kept: Vec<Value> = serde_json::from_str(&[head, tail].concat()).unwrap();
        prop_assert!(kept.len() >= 2 && kept.iter().all(|item| *item == record));
    }

    #[test]
    fn any_text_fits_its_limit(text in r#"[é🌧a,"\\\[ ]{0,200}"#, max_bytes in 40..300_usize) {
        let outcome = returned_within(bytes(max_bytes), text.clone());
        prop_assert!(outcome.content().len() <= max_bytes);
        prop_assert_eq!(outcome.is_cut(), text.len() > max_bytes);
        if outcome.is_cut() {
            let (head, missing, tail) = parts(outcome.content());
            prop_assert!(text.starts_with(head) && text.ends_with(tail));
            prop_assert_eq!(head.len() + missing + tail.len(), text.len());
        } else {
            prop_assert_eq!(outcome.content(), text);
        }
    }
}
