-- Archive format 1. docs/archive.md describes it.

-- One row. `changes` counts every change to `streams`; `deletion` is the latest that removed a row.
CREATE TABLE head (
    id       INTEGER NOT NULL,
    changes  INTEGER NOT NULL,
    deletion INTEGER NOT NULL
);
INSERT INTO head VALUES (random(), 0, 0);

CREATE TABLE streams (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    change     INTEGER NOT NULL,
    source     TEXT NOT NULL,
    machine    TEXT,
    root       BLOB NOT NULL,
    path       BLOB NOT NULL,
    chat       TEXT,
    generation INTEGER NOT NULL,
    state      TEXT NOT NULL,
    size       INTEGER NOT NULL,
    modified   INTEGER NOT NULL,
    inode      INTEGER NOT NULL,
    version    INTEGER NOT NULL,
    length     INTEGER NOT NULL,
    context    TEXT,
    note       TEXT
);
CREATE INDEX streams_by_change ON streams (change);

-- A stream's bytes. `data` is one zstd frame; `checksum` is the XXH3-64 of what it expands to.
CREATE TABLE chunks (
    stream   INTEGER NOT NULL,
    start    INTEGER NOT NULL,
    length   INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    data     BLOB NOT NULL,
    UNIQUE (stream, start)
);

-- Sessions that must never be stored again.
CREATE TABLE forgotten (
    agent   TEXT NOT NULL,
    session TEXT NOT NULL,
    PRIMARY KEY (agent, session)
) WITHOUT ROWID;

-- The repository that each working folder lay in, for when the folder is gone.
CREATE TABLE folders (
    path TEXT PRIMARY KEY,
    root TEXT NOT NULL
) WITHOUT ROWID;
