//! Prints the definitions of the sample shop's tools.

mod shop;

use tool_core::{DefinitionError, Provider, Registry};

fn main() -> Result<(), DefinitionError> {
    println!("{:#}", Registry::new(shop::tools())?.definitions(Provider::OpenAiChat));
    Ok(())
}
