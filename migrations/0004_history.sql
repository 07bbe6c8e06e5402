-- Runs unchanged on SQLite and PostgreSQL.

-- One row for each save that has renamed something. `body` says what, as JSON.
CREATE TABLE renaming (
    serial BIGINT PRIMARY KEY,
    body TEXT NOT NULL
);

-- The highest `serial` when the row was saved. Whoever reads the row follows the later renames.
ALTER TABLE document ADD COLUMN renames BIGINT NOT NULL DEFAULT 0;
ALTER TABLE animation_version ADD COLUMN renames BIGINT NOT NULL DEFAULT 0;

-- As `animation_version`, for the kinds that have no frames.
CREATE TABLE document_version (
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    version BIGINT NOT NULL,
    saved_at BIGINT NOT NULL,
    body TEXT NOT NULL,
    renames BIGINT NOT NULL,
    PRIMARY KEY (kind, id, version)
);

-- The two databases have no common way to ask for the time, so the server fills it in.
INSERT INTO document_version SELECT kind, id, 1, 0, body, 0 FROM document WHERE kind <> 'animation';

CREATE VIEW kept_version AS
    SELECT kind, id, version, saved_at, body, renames FROM document_version
    UNION ALL SELECT 'animation', animation_id, version, saved_at, body, renames FROM animation_version;

-- One row for each deleted document. Its versions are kept under the id `TRASH/` and this `id`.
CREATE TABLE trash (
    id TEXT PRIMARY KEY,
    -- Seconds since 1970.
    deleted_at BIGINT NOT NULL,
    body TEXT NOT NULL
);

-- Used only on PostgreSQL. Its one row has the CID of the server that last began an edit.
CREATE TABLE last_editor (
    id BIGINT PRIMARY KEY,
    cid TEXT NOT NULL
);
