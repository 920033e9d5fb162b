//! Tools that record their side effects.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tool_core::{CallInfo, Content, Image, Registry, ToolError, tool, toolbox};

#[derive(Default)]
pub struct Bank(Mutex<Vec<String>>);

#[toolbox]
impl Bank {
    /// Take money out. It is slow, so that a later call could overtake it.
    #[tool]
    async fn debit(&self, #[arg(range(min = 1))] cents: u32) -> &'static str {
        tokio::time::sleep(Duration::from_millis(50)).await;
        self.record(format!("debit {cents}"));
        "Debited."
    }

    /// Put money in.
    #[tool]
    fn credit(&self, cents: u32) -> &'static str {
        self.record(format!("credit {cents}"));
        "Credited."
    }

    /// Send money to a bank that never answers.
    #[tool]
    fn wire(&self) -> Result<(), ToolError> {
        self.record("wire");
        Err(ToolError::interrupted("The bank did not answer."))
    }

    /// Charge the fee.
    #[tool(once)]
    fn charge(&self) {
        self.record("charge");
    }

    /// Show the statement.
    #[tool(read_only)]
    fn statement(&self, #[call] call: &CallInfo) -> Content {
        self.record(format!("statement for {:?}", call.id()));
        let header = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x20\0\0\0\x20\x08\x02\0\0\0";
        Content::text("Here.").with_image(Image::new("image/png", header))
    }

    /// Close the account.
    #[tool(confirm)]
    fn close(&self) {
        self.record("close");
    }
}

impl Bank {
    pub fn open() -> (Arc<Self>, Registry) {
        let bank = Arc::new(Self::default());
        let registry = Registry::new(bank.clone().tools()).unwrap();
        (bank, registry)
    }

    pub fn effects(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    fn record(&self, effect: impl Into<String>) {
        self.0.lock().unwrap().push(effect.into());
    }
}
