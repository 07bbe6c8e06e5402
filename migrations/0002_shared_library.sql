-- Runs unchanged on SQLite and PostgreSQL. The new tables are used only on PostgreSQL, which servers can share.

-- Every save gives a document another. It is the ETag.
ALTER TABLE document ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;

-- One row for each file of the sound folder. `id` is its name in lower case.
-- `checksum` is its SHA-256, or NULL once it has been deleted.
CREATE TABLE sound (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    checksum TEXT
);

CREATE TABLE sound_chunk (
    sound_id TEXT NOT NULL REFERENCES sound,
    position BIGINT NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (sound_id, position)
);

-- What the server that last ran each station left for the next, as JSON. No lower `serial` replaces it.
-- `poses` are those that it last saved.
CREATE TABLE station (
    id TEXT PRIMARY KEY,
    serial BIGINT NOT NULL,
    body TEXT NOT NULL,
    poses TEXT
);
