"""The tables of a collection.

A row of `styles` or `entries` holds from revision `since` up to, but not including, `until`.
Rows for a revision that has no row in `revisions` yet are invisible, so a change appears with
that one insert, and a reader can go on using an older revision without holding a lock.
"""

FORMAT = 1
OPEN = 2**62
"""The `until` of a row that still holds."""


def tables(*, serial: str, integer: str, text: str, blob: str, keyed: str = "") -> str:
    """Return the SQL that makes an empty collection, given one database's names for the types."""
    integer, text, blob = (f"{kind} NOT NULL" for kind in (integer, text, blob))
    return f"""
CREATE TABLE photos (id {serial}, sha256 {text} UNIQUE);
CREATE TABLE files (
    path {blob} PRIMARY KEY, size {integer}, mtime_ns {integer}, photo {integer}
) {keyed};
CREATE TABLE vectors (model {text}, photo {integer}, PRIMARY KEY (model, photo)) {keyed};
CREATE TABLE revisions (
    id {integer} PRIMARY KEY, time {text}, action {text}, summary {text}, origin {integer},
    learner {text}, model {text}, head {integer}, last_style {integer}
);
CREATE TABLE styles (
    style {integer}, name {text}, since {integer}, until {integer}, PRIMARY KEY (style, since)
) {keyed};
CREATE TABLE entries (
    photo {integer}, path {blob}, style {integer}, metadata {text}, trained {integer},
    since {integer}, until {integer}, PRIMARY KEY (photo, since)
) {keyed};
CREATE INDEX entries_path ON entries (path);
CREATE INDEX entries_since ON entries (since);
CREATE INDEX entries_until ON entries (until, style, since);
INSERT INTO revisions VALUES (0, '', '', '', 0, 'null', '', 0, 0);
"""
