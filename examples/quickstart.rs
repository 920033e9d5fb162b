//! One tool, from its schema to its result. The model's two turns are scripted, so this needs no key and no network.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_core::{Call, Provider, Registry, ToolError, tool, tools};

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Unit {
    Celsius,
    Fahrenheit,
}

#[derive(Serialize)]
struct Forecast {
    unit: Unit,
    highs: Vec<i32>,
}

#[tool(
    description = "Forecast for a city. Call this rather than answering from memory.",
    read_only
)]
async fn get_weather(
    /// City name, such as "Paris".
    #[arg(length(min = 1, max = 80))]
    city: &str,
    /// Celsius, unless the user asks otherwise.
    unit: Option<Unit>,
    /// How many days ahead.
    #[arg(range(min = 1, max = 14), default = 3)]
    days: u8,
) -> Result<Forecast, ToolError> {
    if city != "Paris" {
        return Err(ToolError::failed("The sample data has only Paris."));
    }
    let unit = unit.unwrap_or(Unit::Celsius);
    let in_unit = |celsius| {
        if matches!(unit, Unit::Fahrenheit) {
            celsius * 9 / 5 + 32
        } else {
            celsius
        }
    };
    Ok(Forecast {
        unit,
        highs: [21, 19, 23]
            .into_iter()
            .cycle()
            .take(days.into())
            .map(in_unit)
            .collect(),
    })
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let registry = Registry::new(tools![get_weather])?;
    println!(
        "The tools array for the request:\n{:#}",
        registry.definitions(Provider::OpenAiChat)
    );

    let scripted_turns = [
        Call::new(
            "call_1",
            "get_weather",
            r#"{"city":"Paris","units":"celsius","days":30}"#,
        ),
        Call::new(
            "call_2",
            "get_weather",
            r#"{"city":"Paris","unit":"celsius","days":2}"#,
        ),
    ];
    for call in &scripted_turns {
        println!(
            "\nThe model (scripted) calls {}({})",
            call.name(),
            call.arguments()
        );
        let outcome = registry.dispatch(call).await;
        match outcome.error() {
            Some(error) => println!(
                "Refused as {}, and the handler did not run. The model reads:",
                error.kind()
            ),
            None => println!("The handler ran. The model reads:"),
        }
        println!("{}", outcome.content());
    }
    Ok(())
}
