"""One model's vectors in PostgreSQL, which pgvector stores and searches."""

from collections.abc import Generator, Mapping
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from pgvector import Vector

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.errors import CollectionError
from heritage_retrieval.storage.postgres.database import Postgres, Transaction

_BATCH = 8192
_LISTED_UP_TO = 20_000
"""This many photos are looked up by their key. More are picked out of a scan."""


class Embeddings:
    def __init__(self, database: Postgres, model: str) -> None:
        self._database, self._model = database, model

    def put(self, transaction: Transaction, vectors: Mapping[int, Floats]) -> None:
        [(stamp,)] = transaction.run("SELECT max(stamp) FROM stamps")
        query = "DELETE FROM vectors WHERE model = :model AND photo IN :photos"
        transaction.run(query, model=self._model, photos=list(vectors))
        with transaction.connection.cursor().copy("COPY vectors FROM STDIN BINARY") as copy:
            copy.set_types(["text", "int8", "int8", "bytea"])
            for photo, vector in vectors.items():
                copy.write_row((self._model, int(photo), stamp, Vector(vector).to_binary()))
        transaction.count("vectors", len(vectors))

    def __getitem__(self, photos: Ints) -> Floats:
        """Return the vectors of at least one photo."""
        batches = self._fetch("photo = ANY(%s::bigint[])", photos.tolist())
        found = {photo: vector for batch in batches for photo, vector in batch.items()}
        try:
            return np.stack([found[photo] for photo in photos.tolist()])
        except KeyError:
            raise CollectionError(
                "The database lacks some photos' vectors. Run `heritage check --repair`."
            ) from None

    def after(self, stamp: int) -> Generator[dict[int, Floats]]:
        """Yield, in batches, the vectors that were written after the change with that stamp."""
        return self._fetch("stamp > %s", stamp)

    def closest(self, vector: Floats, count: int, bitmap: NDArray[np.uint8]) -> Ints:
        """Return exactly the closest of those photos whose bits are set."""
        among: object
        if np.bitwise_count(bitmap).sum() <= _LISTED_UP_TO:
            among = np.flatnonzero(np.unpackbits(bitmap, bitorder="little")).tolist()
            chosen = "photo IN :among"
        else:
            among = bitmap.tobytes()
            chosen = f"CASE WHEN photo < {8 * len(bitmap)} THEN get_bit(:among, photo) = 1 END"
        rows = self._database.rows(
            f"SELECT photo FROM vectors WHERE model = :model AND {chosen}"
            " ORDER BY embedding <#> :vector::vector LIMIT :count",
            model=self._model,
            among=among,
            vector=Vector(vector).to_text(),
            count=count,
        )
        return np.array(rows, np.int64).reshape(-1)

    def _fetch(self, condition: str, value: object) -> Generator[dict[int, Floats]]:
        query = f"SELECT photo, embedding FROM vectors WHERE model = %s AND {condition}"
        with (
            self._database.reading() as transaction,
            transaction.connection.cursor() as cursor,
            cursor.copy(f"COPY ({query}) TO STDOUT BINARY", (self._model, value)) as copy,
        ):
            copy.set_types(["int8", "bytea"])
            rows = ((photo, Vector.from_binary(data).to_numpy()) for photo, data in copy.rows())
            while batch := dict(islice(rows, _BATCH)):
                yield batch
