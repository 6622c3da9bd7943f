"""The tables of a collection.

A row of `styles` or `entries` holds from revision `since` up to, but not including, `until`.
Rows for a revision that has no row in `revisions` yet are invisible, so a change appears with
that one insert, and a reader can go on using an older revision without holding a lock.
"""

FORMAT = 1
OPEN = 2**62
"""The `until` of a row that still holds."""

SCHEMA = f"""
CREATE TABLE photos (id INTEGER PRIMARY KEY AUTOINCREMENT, sha256 TEXT NOT NULL UNIQUE);
CREATE TABLE files (
    path BLOB PRIMARY KEY, size INTEGER NOT NULL, mtime_ns INTEGER NOT NULL, photo INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE vectors (
    model TEXT NOT NULL, photo INTEGER NOT NULL, PRIMARY KEY (model, photo)
) WITHOUT ROWID;
CREATE TABLE revisions (
    id INTEGER PRIMARY KEY, time TEXT NOT NULL, action TEXT NOT NULL, summary TEXT NOT NULL,
    origin INTEGER NOT NULL, learner TEXT NOT NULL, model TEXT NOT NULL, head INTEGER NOT NULL,
    last_style INTEGER NOT NULL
);
CREATE TABLE styles (
    style INTEGER NOT NULL, name TEXT NOT NULL, since INTEGER NOT NULL, until INTEGER NOT NULL,
    PRIMARY KEY (style, since)
) WITHOUT ROWID;
CREATE TABLE entries (
    photo INTEGER NOT NULL, path BLOB NOT NULL, style INTEGER NOT NULL, metadata TEXT NOT NULL,
    trained INTEGER NOT NULL, since INTEGER NOT NULL, until INTEGER NOT NULL,
    PRIMARY KEY (photo, since)
) WITHOUT ROWID;
CREATE INDEX entries_path ON entries (path);
CREATE INDEX entries_since ON entries (since);
CREATE INDEX entries_until ON entries (until, style, since);
INSERT INTO revisions VALUES (0, '', '', '', 0, 'null', '', 0, 0);
PRAGMA user_version = {FORMAT};
"""
