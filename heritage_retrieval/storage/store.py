"""A collection's records, in either database. Any thread may call, each in one transaction."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from heritage_retrieval.storage.database import Database, Transaction
from heritage_retrieval.storage.originals import located
from heritage_retrieval.storage.records import Entry, LearnerSpec, Revision, SeenFile
from heritage_retrieval.storage.schema import OPEN

_AT = "+since <= :at AND +until > :at"  # The plus keeps SQLite off indexes that would not help.
_VERSIONED = {"styles": "style, name", "entries": "photo, path, style, metadata, trained"}
_ANY_TEXT = ("utf-8", "surrogatepass")  # A file name need not be valid Unicode.


class Store:
    def __init__(self, database: Database, root: Path) -> None:
        self._database, self._root = database, root

    def _rows(self, query: str, **values: Any) -> list[Any]:
        with self._database.reading() as transaction:
            return transaction.run(query, **values)

    # Reading

    def latest(self) -> Revision:
        return _revision(self._rows("SELECT * FROM revisions ORDER BY id DESC LIMIT 1")[0])

    def revisions(self) -> dict[int, Revision]:
        return {row[0]: _revision(row) for row in self._rows("SELECT * FROM revisions ORDER BY id")}

    def styles(self, at: int) -> dict[int, str]:
        return dict(self._rows(f"SELECT style, name FROM styles WHERE {_AT} ORDER BY style", at=at))

    def names_ever(self, at: int) -> list[tuple[int, str]]:
        """Return each style's present and former names, the oldest first."""
        return self._rows("SELECT style, name FROM styles WHERE since <= :at ORDER BY since", at=at)

    def counts(self, at: int) -> dict[int, int]:
        # The rows that still hold are counted in the order of an index, which spares a sort.
        rows = self._rows(
            f"SELECT style, count(*) FROM entries WHERE until = {OPEN} AND +since <= :at"
            " GROUP BY style UNION ALL SELECT style, count(*) FROM entries"
            f" WHERE until > :at AND until < {OPEN} AND +since <= :at GROUP BY style",
            at=at,
        )
        counts: dict[int, int] = {}
        for style, count in rows:
            counts[style] = counts.get(style, 0) + count
        return counts

    def members(self, at: int, photos: list[int] | None) -> list[tuple[str, int, int, int]]:
        """Return (16 digits of the hash, photo, style, trained) for these photos, or for all."""
        return self._rows(
            "SELECT substr(sha256, 1, 16), photo, style, trained FROM entries JOIN photos"
            f" ON photo = id WHERE {_AT} {'' if photos is None else 'AND photo IN :photos'}",
            at=at,
            photos=photos,
        )

    def changed(self, earlier: int, later: int) -> list[int]:
        """Return the photos whose entries may differ between two revisions."""
        rows = self._rows(
            "SELECT photo FROM entries WHERE since > :earlier AND since <= :later UNION ALL"
            " SELECT photo FROM entries WHERE until > :earlier AND until <= :later",
            earlier=earlier,
            later=later,
        )
        return sorted({photo for (photo,) in rows})

    def entries(self, at: int, photos: Iterable[int] | None = None) -> dict[int, Entry]:
        """Return the entries of these photos, or of all, by content hash."""
        rows = self._rows(
            "SELECT photo, sha256, path, style, metadata, trained, EXISTS (SELECT 1 FROM files"
            " WHERE files.path = entries.path AND files.photo != id) FROM entries JOIN photos"
            f" ON photo = id WHERE {_AT} {'' if photos is None else 'AND photo IN :photos'}"
            " ORDER BY sha256",
            at=at,
            photos=[int(photo) for photo in (() if photos is None else photos)],
        )
        entries = {}
        for photo, sha256, stored, style, text, *flags in rows:
            path = located(self._root, sha256, stored.decode(*_ANY_TEXT))
            entries[photo] = Entry(photo, sha256, path, style, json.loads(text), *map(bool, flags))
        return entries

    def metadata(self, at: int, photos: list[int]) -> dict[int, Mapping[str, str]]:
        """Return the metadata of those of the photos that have any."""
        rows = self._rows(
            f"SELECT photo, metadata FROM entries WHERE {_AT} AND photo IN :photos"
            " AND metadata != '{}'",
            at=at,
            photos=photos,
        )
        return {photo: json.loads(text) for photo, text in rows}

    def photos_of(self, at: int, style: int) -> list[int]:
        query = f"SELECT photo FROM entries WHERE style = :style AND {_AT}"
        return [photo for (photo,) in self._rows(query, at=at, style=style)]

    def photos_at(self, at: int, prefix: str) -> list[int]:
        """Return the photos whose stored path starts with `prefix`."""
        first = prefix.encode(*_ANY_TEXT)
        query = f"SELECT photo FROM entries WHERE path >= :first AND path < :last AND {_AT}"
        return [photo for (photo,) in self._rows(query, at=at, first=first, last=first + b"\xff")]

    def photos_by_path(self, at: int) -> list[int]:
        """Of two photos that were at one path, the one that is there now comes first."""
        rows = self._rows(
            f"SELECT photo FROM entries WHERE {_AT} ORDER BY path, EXISTS (SELECT 1 FROM files"
            " WHERE files.path = entries.path AND files.photo != entries.photo), photo",
            at=at,
        )
        return [photo for (photo,) in rows]

    def photos_hashed(self, prefix: str) -> list[int]:
        """Return the photos, of any revision, whose hash starts with `prefix`."""
        query = "SELECT id FROM photos WHERE sha256 >= :first AND sha256 < :last"
        return [photo for (photo,) in self._rows(query, first=prefix, last=prefix + "g")]

    def photo_ids(self, hashes: Iterable[str]) -> dict[str, int]:
        query = "SELECT sha256, id FROM photos WHERE sha256 IN :hashes"
        return dict(self._rows(query, hashes=list(hashes)))

    def last_photo(self) -> int:
        return self._rows("SELECT coalesce(max(id), 0) FROM photos")[0][0]

    def hashes(self, photos: Iterable[int]) -> dict[int, str]:
        query = "SELECT id, sha256 FROM photos WHERE id IN :photos ORDER BY id"
        return dict(self._rows(query, photos=list(photos)))

    def seen_files(self, at: int, first: str, last: str) -> dict[str, tuple[Any, ...]]:
        """Map each path from `first` to `last` to (size, mtime_ns, photo, style).

        The style is None unless the photo's entry has that very path.
        """
        rows = self._rows(
            "SELECT files.path, size, mtime_ns, files.photo, style FROM files LEFT JOIN"
            f" entries ON entries.photo = files.photo AND entries.path = files.path AND {_AT}"
            " WHERE files.path BETWEEN :first AND :last",
            at=at,
            first=first.encode(*_ANY_TEXT),
            last=last.encode(*_ANY_TEXT),
        )
        return {row[0].decode(*_ANY_TEXT): row[1:] for row in rows}

    def last_has_vector(self, at: int, model: str) -> bool:
        """Tell whether the photo with the highest identifier has a vector."""
        last = f"SELECT photo FROM entries WHERE {_AT} ORDER BY photo DESC LIMIT 1"
        query = f"SELECT 1 FROM vectors WHERE model = :model AND photo = ({last})"
        return bool(self._rows(query, at=at, model=model))

    def without_vector(self, at: int, model: str, *, new_only: bool = False) -> list[int]:
        """Look at all of a revision's photos, or at those whose entries begin with it."""
        rows = self._rows(
            f"SELECT photo FROM entries WHERE {'since = :at' if new_only else _AT} AND NOT EXISTS"
            " (SELECT 1 FROM vectors WHERE model = :model AND vectors.photo = entries.photo)"
            " ORDER BY photo",
            at=at,
            model=model,
        )
        return [photo for (photo,) in rows]

    def has_vectors_from(self, model: str, first: int) -> bool:
        query = "SELECT 1 FROM vectors WHERE model = :model AND photo >= :first LIMIT 1"
        return bool(self._rows(query, model=model, first=first))

    def with_vector(self, model: str) -> list[int]:
        rows = self._rows("SELECT photo FROM vectors WHERE model = :m ORDER BY photo", m=model)
        return [photo for (photo,) in rows]

    def ever_trained(self, at: int) -> set[int]:
        rows = self._rows("SELECT photo FROM entries WHERE trained = 1 AND since <= :at", at=at)
        return {photo for (photo,) in rows}

    def damage(self) -> list[str]:
        return self._database.damage()

    # Work that no reader sees yet, and that a second attempt finds again

    def add_photos(self, hashes: Sequence[str]) -> None:
        with self._database.changing() as transaction:
            transaction.insert("photos (sha256)", zip(hashes))

    def add_files(self, files: Iterable[SeenFile]) -> None:
        rows = ((file.path.encode(*_ANY_TEXT), *file[1:]) for file in files)
        replace = (
            "ON CONFLICT (path) DO UPDATE"
            " SET size = excluded.size, mtime_ns = excluded.mtime_ns, photo = excluded.photo"
        )
        with self._database.changing() as transaction:
            transaction.insert("files", rows, replace)

    def add_vectors(self, model: str, photos: Iterable[int]) -> None:
        """Record that the model's vector file has these rows."""
        with self._database.changing() as transaction:
            transaction.insert("vectors", ((model, p) for p in photos), "ON CONFLICT DO NOTHING")

    def drop_vectors(self, model: str, first: int) -> None:
        """Forget the vectors from photo `first` on."""
        query = "DELETE FROM vectors WHERE model = :model AND photo >= :first"
        with self._database.changing() as transaction:
            transaction.run(query, model=model, first=first)

    def stage(self, at: int, names: Mapping[int, str], edits: Mapping[int, Entry | None]) -> None:
        """Prepare revision `at`. None removes a photo, and a style ends with its last photo."""
        with self._database.changing() as transaction:
            _unstage(transaction, at)
            for table, key, keys in (("styles", "style", names), ("entries", "photo", edits)):
                query = f"UPDATE {table} SET until = {at} WHERE +until = {OPEN} AND {key} IN :keys"
                transaction.run(query, keys=list(keys))
            transaction.insert("entries", ((*_entry_row(e), at, OPEN) for e in edits.values() if e))
            transaction.insert("styles", ((*named, at, OPEN) for named in names.items()))
            transaction.run(
                f"UPDATE styles SET until = {at} WHERE until = {OPEN} AND NOT EXISTS (SELECT 1"
                f" FROM entries WHERE entries.until = {OPEN} AND entries.style = styles.style)"
            )

    def stage_return(self, at: int, earlier: int) -> None:
        """Prepare revision `at` as a copy of revision `earlier`."""
        with self._database.changing() as transaction:
            _unstage(transaction, at)
            for table, columns in _VERSIONED.items():
                transaction.run(
                    f"UPDATE {table} SET until = {at} WHERE +until = {OPEN} AND since > {earlier}"
                    f" AND since < {at}"
                )
                transaction.run(
                    f"INSERT INTO {table} SELECT {columns}, {at}, {OPEN} FROM {table}"
                    f" WHERE +since <= :at AND until > :at AND until < {OPEN}",
                    at=earlier,
                )

    def start_copy(self, source: "Store") -> None:
        """Drop all unpublished work from an empty collection, and number photos as `source`."""
        with source._database.reading() as old, self._database.erasing() as new:
            for table in ("photos", "files", "vectors", *_VERSIONED):
                new.run(f"DELETE FROM {table}")
            new.insert("photos", old.scan("SELECT * FROM photos"))

    # Visible changes

    def publish(self, revision: Revision) -> None:
        with self._database.changing() as transaction:
            _insert(transaction, revision)

    def reword(self, revision: int, summary: str) -> None:
        with self._database.changing() as transaction:
            query = "UPDATE revisions SET summary = :summary WHERE id = :id"
            transaction.run(query, summary=summary, id=revision)

    def publish_copy(self, source: "Store", confirm: Callable[[], None]) -> None:
        """Take over every revision of `source`, after `start_copy`, unless `confirm` raises."""
        with source._database.reading() as old, self._database.changing() as new:
            new.run("DELETE FROM revisions")
            for table in ("files", *_VERSIONED, "revisions"):
                new.insert(table, old.scan(f"SELECT * FROM {table}"))
            confirm()

    def publish_alone(self, revision: Revision) -> None:
        """Publish an unchanged state, and erase every record that it does not need."""
        with self._database.erasing() as transaction:
            _unstage(transaction, revision.id)
            transaction.run("DELETE FROM revisions")
            _insert(transaction, revision)
            transaction.run(f"DELETE FROM entries WHERE until < {OPEN}")
            # A living style keeps its former names, which folders may still carry.
            transaction.run(
                "DELETE FROM styles WHERE style NOT IN (SELECT DISTINCT style FROM entries)"
            )
            for table, photo in (("photos", "id"), ("files", "photo"), ("vectors", "photo")):
                transaction.run(
                    f"DELETE FROM {table} WHERE NOT EXISTS"
                    f" (SELECT 1 FROM entries WHERE entries.photo = {table}.{photo})"
                )
            transaction.run("DELETE FROM vectors WHERE model != :model", model=revision.model)


def _unstage(transaction: Transaction, at: int) -> None:
    """Drop whatever an interrupted attempt at this revision left."""
    for table in _VERSIONED:
        transaction.run(f"DELETE FROM {table} WHERE since = {at}")
        transaction.run(f"UPDATE {table} SET until = {OPEN} WHERE until = {at}")


def _entry_row(entry: Entry) -> tuple[Any, ...]:
    path, metadata = entry.path.encode(*_ANY_TEXT), json.dumps(entry.metadata)
    return entry.photo, path, entry.style, metadata, int(entry.trained)


def _insert(transaction: Transaction, revision: Revision) -> None:
    row = revision._asdict() | {"learner": json.dumps(revision.learner)}
    transaction.insert("revisions", [tuple(row.values())])


def _revision(row: Sequence[Any]) -> Revision:
    revision, stored = Revision(*row), json.loads(row[5])
    return revision._replace(learner=stored and LearnerSpec(stored[0], stored[1], tuple(stored[2])))
