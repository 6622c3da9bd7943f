"""Merge redundant patches between a transformer's blocks, so that later blocks do less."""

from typing import NamedTuple

from heritage_retrieval.encoders.networks.graph import Value


class Merged(NamedTuple):
    """How the tokens that are left relate to the photo's patches."""

    blend: Value
    """Each patch's share in each token, shape (n_tokens, n_patches)."""
    sizes: Value
    """Each token's total of those shares, shape (n_tokens,)."""


def merge(
    tokens: Value, attention: Value, keep: int, before: Merged | None, softness: float
) -> tuple[Value, Merged]:
    """Reduce (n, width) to (keep, width). `attention`, shape (n,), says which tokens matter.

    A token is shared among the survivors whose cosines to it differ by about `softness`.
    """
    shares = _shares(tokens, attention, keep, softness)
    blend = shares @ before.blend if before else shares
    weighted = shares * before.sizes if before else shares
    sizes = weighted.sum(1)
    return weighted @ tokens / sizes.expand_dims(1), Merged(blend, sizes)


def _shares(tokens: Value, attention: Value, keep: int, softness: float) -> Value:
    """Return how each token is divided among `keep` survivors, shape (keep, n).

    A token survives if it is attended to and unlike every token that is attended to more. The
    division is soft, so that a little noise in the photo moves the vector only a little.
    """
    unit = (tokens - tokens.mean(0)).normalised()
    similarity = unit @ unit.T
    attended_more = attention.expand_dims(0).apply("Greater", attention.expand_dims(1))
    covered = attended_more.apply("Where", similarity, -1.0).max(1)
    novelty = tokens.graph.value(1.0) - covered
    survivors = (attention * novelty).largest(keep)
    return (similarity[survivors] / softness).softmax(0)
