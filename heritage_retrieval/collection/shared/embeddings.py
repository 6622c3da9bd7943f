"""The vectors in PostgreSQL, as pgvector values."""

from collections.abc import Generator, Mapping
from itertools import islice

from pgvector import Vector

from heritage_retrieval.arrays import Floats
from heritage_retrieval.collection.shared.postgres import Postgres

_BATCH = 8192


def put_vectors(database: Postgres, model: str, vectors: Mapping[int, Floats]) -> None:
    with database.changing() as transaction:
        [(stamp,)] = transaction.run("SELECT max(stamp) FROM stamps")
        query = "DELETE FROM vectors WHERE model = :model AND photo IN :photos"
        transaction.run(query, model=model, photos=list(vectors))
        with transaction.connection.cursor().copy("COPY vectors FROM STDIN BINARY") as copy:
            copy.set_types(["text", "int8", "int8", "bytea"])
            for photo, vector in vectors.items():
                copy.write_row((model, int(photo), stamp, Vector(vector).to_binary()))
        transaction.count("vectors", len(vectors))


def vectors_after(database: Postgres, model: str, stamp: int) -> Generator[dict[int, Floats]]:
    """Yield, in batches, the vectors that were written after the change with that stamp."""
    query = "COPY (SELECT photo, embedding FROM vectors WHERE model = %s AND stamp > %s) TO STDOUT"
    with (
        database.reading() as transaction,
        transaction.connection.cursor().copy(f"{query} BINARY", (model, stamp)) as copy,
    ):
        copy.set_types(["int8", "bytea"])
        rows = ((photo, Vector.from_binary(data).to_numpy()) for photo, data in copy.rows())
        while batch := dict(islice(rows, _BATCH)):
            yield batch
