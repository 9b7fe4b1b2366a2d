//! What the archive remembers beside transcripts: forgotten sessions and folders' repositories.

use rusqlite::OptionalExtension;

use super::Archive;
use crate::error::Result;

impl Archive {
    /// The agent and id of each session that must never be stored again.
    pub fn forgotten(&self) -> Result<Vec<(String, String)>> {
        self.sql(|db| {
            db.prepare("SELECT agent, session FROM forgotten")?.query_map([], |row| row.try_into())?.collect()
        })
    }

    pub fn forget(&self, agent: &str, session: &str) -> Result<()> {
        self.sql(|db| db.execute("REPLACE INTO forgotten VALUES (?, ?)", [agent, session]).map(drop))
    }

    /// The repository that a working folder lay in when it was last seen.
    pub fn root_of(&self, folder: &str) -> Result<Option<String>> {
        self.sql(|db| {
            db.prepare_cached("SELECT root FROM folders WHERE path = ?")?
                .query_row([folder], |row| row.get(0))
                .optional()
        })
    }

    pub fn remember_root(&self, folder: &str, root: &str) -> Result<()> {
        self.sql(|db| {
            db.prepare_cached("REPLACE INTO folders VALUES (?, ?)")?.execute([folder, root]).map(drop)
        })
    }
}
