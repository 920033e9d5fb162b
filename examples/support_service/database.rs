//! The service's own tables. Its queries are short, so they run on the calling thread.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::{Connection, OptionalExtension};
use tool_core::{BoxError, Conversation, serde_json};

const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS conversations (tenant TEXT, id TEXT, json TEXT, PRIMARY KEY (tenant, id));
    CREATE TABLE IF NOT EXISTS refunds (tenant TEXT, order_id TEXT, cents INTEGER);
    CREATE TABLE IF NOT EXISTS audit (tenant TEXT, tool TEXT, arguments TEXT, status TEXT);
";

pub struct Database(Mutex<Connection>);

impl Database {
    pub fn open(path: &Path) -> rusqlite::Result<Self> {
        let connection = Connection::open(path)?;
        connection.execute_batch(TABLES)?;
        Ok(Self(Mutex::new(connection)))
    }

    pub fn connection(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A conversation that does not exist yet is empty.
    pub fn load(&self, tenant: &str, id: &str) -> Result<Conversation, BoxError> {
        let query = "SELECT json FROM conversations WHERE tenant = ? AND id = ?";
        let row = self
            .connection()
            .query_row(query, [tenant, id], |row| row.get::<_, String>(0));
        match row.optional()? {
            Some(json) => Ok(serde_json::from_str(&json)?),
            None => Ok(Conversation::new()),
        }
    }

    pub fn save(
        &self,
        tenant: &str,
        id: &str,
        conversation: &Conversation,
    ) -> Result<(), BoxError> {
        let json = serde_json::to_string(conversation)?;
        let query = "REPLACE INTO conversations VALUES (?, ?, ?)";
        self.connection().execute(query, [tenant, id, &json])?;
        Ok(())
    }
}
