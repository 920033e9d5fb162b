//! Advice on a registry's definitions, for use in a test.

use std::fmt;

use super::{Planner, Provider};
use crate::dispatch::Registry;
use crate::schema::{Kind, Model, SchemaLintKind};
use crate::text::Echo;

/// A description with fewer words cannot say both what a tool does and when to call it.
const THIN_WORDS: usize = 5;
/// For scripts that are written without spaces.
const THIN_BYTES: usize = 40;
/// The providers' guides to function calling advise offering no more than about this many tools at once.
const MANY_TOOLS: usize = 20;

/// What [`Registry::lint`] found. It prints as a short report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LintReport {
    lints: Vec<Lint>,
    sizes: Vec<(String, usize)>,
}

/// One thing that makes a model more likely to miss or misuse a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lint {
    kind: LintKind,
    tool: Option<String>,
    message: String,
}

/// What a [`Lint`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LintKind {
    /// A tool's description is only a few words.
    ThinDescription,
    /// A parameter has no description.
    UndocumentedParameter,
    /// More than 20 tools are offered at once.
    TooManyTools,
    /// A tool is not sent in strict mode. Its calls are still validated.
    NotStrict,
    /// A run-time schema has a keyword or a format that is not known, and so is not enforced.
    UnknownKeyword,
    /// A part of an imported schema is shown to the model, but only the tool's server checks it.
    LeftToServer,
}

fn undocumented(model: &Model) -> impl Iterator<Item = &str> {
    let fields = if let Kind::Object(root) = model.kind(model.root) {
        model.fields_of(root)
    } else {
        &[]
    };
    fields
        .iter()
        .filter(|field| model.description(&field.slot).is_none())
        .map(|field| &*field.name)
}

impl<C> Registry<C> {
    /// Advice on the definitions that this provider would get, and the size of each.
    ///
    /// ```
    /// # use tool_core::{Provider, Registry, tool, tools};
    /// #[tool(description = "Look up where an order is. Call it whenever the user names one.")]
    /// fn track(
    ///     /// The order's id, such as "A17".
    ///     order: &str,
    /// ) {}
    ///
    /// let registry = Registry::new(tools![track])?;
    /// for &provider in Provider::ALL {
    ///     let report = registry.lint(provider);
    ///     assert!(report.is_clean(), "{report}");
    /// }
    /// # Ok::<(), tool_core::DefinitionError>(())
    /// ```
    pub fn lint(&self, provider: Provider) -> LintReport {
        LintReport::of(self, provider)
    }
}

impl LintReport {
    fn of<C>(registry: &Registry<C>, provider: Provider) -> Self {
        let mut report = Self {
            lints: Self::on_choice(registry),
            sizes: Vec::new(),
        };
        let mut planner = Planner::new(provider, provider.tool_style());
        for tool in &registry.listing().tools {
            let offer = planner.offer(tool);
            let mut add = |kind, message| {
                report.lints.push(Lint {
                    kind,
                    tool: Some(offer.name.to_owned()),
                    message,
                });
            };
            for parameter in undocumented(tool.model()) {
                add(
                    LintKind::UndocumentedParameter,
                    format!("the parameter {} has no description", Echo(parameter)),
                );
            }
            for lint in &tool.model().lints {
                let kind = match lint.kind {
                    SchemaLintKind::Unknown => LintKind::UnknownKeyword,
                    SchemaLintKind::LeftToServer => LintKind::LeftToServer,
                };
                add(kind, format!("at `{}`, {}", lint.path, lint.message));
            }
            if let Some(why) = &offer.not_strict {
                add(
                    LintKind::NotStrict,
                    format!("it is not sent in strict mode: {why}"),
                );
            }
            report.sizes.push((
                offer.name.to_owned(),
                (provider.tool_format().entry)(&offer).len(),
            ));
        }
        report
    }

    /// The lints that bear on whether a model chooses a tool at all. They are cheap, since they render no schema.
    pub(crate) fn on_choice<C>(registry: &Registry<C>) -> Vec<Lint> {
        let mut lints = Vec::new();
        let count = registry
            .tools()
            .iter()
            .filter(|tool| !tool.is_hidden())
            .count();
        if count > MANY_TOOLS {
            lints.push(Lint {
                kind: LintKind::TooManyTools,
                tool: None,
                message: format!(
                    "{count} tools are offered, and models choose worse among more than about {MANY_TOOLS}; offer a subset, or make them searchable"
                ),
            });
        }
        for tool in registry.tools() {
            let description = tool.description();
            if description.len() < THIN_BYTES && description.split_whitespace().count() < THIN_WORDS
            {
                lints.push(Lint {
                    kind: LintKind::ThinDescription,
                    tool: Some(tool.name().to_owned()),
                    message: "the description is thin; say what it does and when to call it".into(),
                });
            }
        }
        lints
    }

    /// Whether there is no advice.
    pub fn is_clean(&self) -> bool {
        self.lints.is_empty()
    }

    /// The advice.
    pub fn lints(&self) -> &[Lint] {
        &self.lints
    }

    /// Each tool's name, and the bytes that its definition adds to every request.
    pub fn sizes(&self) -> impl ExactSizeIterator<Item = (&str, usize)> {
        self.sizes
            .iter()
            .map(|(name, bytes)| (name.as_str(), *bytes))
    }
}

impl Lint {
    /// What it is about.
    pub fn kind(&self) -> LintKind {
        self.kind
    }

    /// The tool that it is about, unless it is about all of them.
    pub fn tool(&self) -> Option<&str> {
        self.tool.as_deref()
    }
}

impl fmt::Display for Lint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tool
            .iter()
            .try_for_each(|tool| write!(f, "{tool}: "))?;
        f.write_str(&self.message)
    }
}

impl fmt::Display for LintReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lints
            .iter()
            .try_for_each(|lint| writeln!(f, "{lint}"))?;
        self.sizes()
            .try_for_each(|(tool, bytes)| writeln!(f, "{tool}: {bytes} bytes"))
    }
}
