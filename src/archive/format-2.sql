-- What archive format 2 adds to format 1. docs/archive.md describes it.

-- The host that wrote last. An archive that turns up on another is a copy, and needs an id of its own to sync.
ALTER TABLE head ADD COLUMN host TEXT;

-- Names a stream in every archive that has it. A row of format 1 has none until it is migrated.
ALTER TABLE streams ADD COLUMN uid INTEGER;
-- For a stream from another archive: that archive's id, and the number there of its latest change.
ALTER TABLE streams ADD COLUMN origin INTEGER;
ALTER TABLE streams ADD COLUMN origin_change INTEGER;
-- The session that it is a part of, once it has been indexed.
ALTER TABLE streams ADD COLUMN agent TEXT;
ALTER TABLE streams ADD COLUMN session TEXT;
-- UTF-16LE or UTF-16BE, for text with no byte order mark that format 1 read so.
ALTER TABLE streams ADD COLUMN encoding TEXT;
-- How many of its bytes a salvage could not read.
ALTER TABLE streams ADD COLUMN lost INTEGER;

-- The remote of the folder's repository, for when the folder is gone.
ALTER TABLE folders ADD COLUMN remote TEXT;

-- Each change that took a stream out of `streams`. `head.deletion` is the latest.
CREATE TABLE removals (
    change INTEGER PRIMARY KEY,
    stream INTEGER NOT NULL,
    uid    INTEGER,
    origin INTEGER
);

-- Each `--forget`, of a whole session or of its old versions. `origin` is the archive in which it was
-- asked for, if that is another. It is finished once no file in the data folder has a trace of the text.
CREATE TABLE erasures (
    change      INTEGER PRIMARY KEY,
    origin      INTEGER,
    agent       TEXT NOT NULL,
    session     TEXT NOT NULL,
    is_whole    INTEGER NOT NULL,
    is_finished INTEGER NOT NULL DEFAULT 0
);

-- The archives of other machines: how many of their changes this one has taken in, how many of
-- its own it has sent them, and when it last did either.
CREATE TABLE machines (
    archive  INTEGER PRIMARY KEY,
    name     TEXT NOT NULL,
    received INTEGER NOT NULL,
    sent     INTEGER NOT NULL,
    synced   INTEGER NOT NULL
);

-- The homes that this user's history has moved from, and when that was noticed.
CREATE TABLE homes (
    path TEXT PRIMARY KEY,
    time INTEGER NOT NULL
);
