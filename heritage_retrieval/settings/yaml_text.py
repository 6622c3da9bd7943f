"""Parse YAML that a person typed, and name the cause of a mistake."""

import copy
from typing import Any

import yaml

from heritage_retrieval.errors import InputError

MAX_LENGTH = 200_000
"""Characters, of the text as typed and again with every alias written out."""
MAX_VALUES = 20_000
MAX_DEPTH = 20
_TOO_DEEP = f"it nests more than {MAX_DEPTH} levels deep. Write one `key: value` on each line"
_MAX_DIGITS = 100
_NUMBERS = ("tag:yaml.org,2002:int", "tag:yaml.org,2002:float")
_REMEDIES = {
    "\N{NO-BREAK SPACE}": "Replace its no-break spaces with plain ones.",
    "\t": "Indent with spaces, not tabs.",
    "```": "Remove the code fence.",
}


class _Loader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """Refuse a repeated key, of which PyYAML would silently keep the last."""
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise _refusal(key, f"'{key.value}' is given twice. Keep one")
            seen.add(key.value)
        return node

    def fetch_flow_collection_start(self, token: Any) -> None:
        """Stop early, since the scanner's time grows with the square of the open brackets."""
        if self.flow_level > MAX_DEPTH:
            raise yaml.MarkedYAMLError(problem=_TOO_DEEP, problem_mark=self.get_mark())
        super().fetch_flow_collection_start(token)

    def construct_document(self, node: yaml.Node) -> Any:
        return super().construct_document(_WrittenOut().copy(node))


class _WrittenOut:
    """Copies a document with each alias written out, and stops as soon as it is past a limit.

    Sections that shared an anchor are then apart, so an override changes only the one it names.
    """

    def __init__(self) -> None:
        self._values = self._length = 0

    def copy(self, node: yaml.Node, depth: int = 0) -> yaml.Node:
        self._count(node, depth)
        copied = copy.copy(node)
        if isinstance(node, yaml.SequenceNode):
            copied.value = [self.copy(part, depth + 1) for part in node.value]
        elif isinstance(node, yaml.MappingNode):
            copied.value = [
                (self.copy(key, depth + 1), self.copy(value, depth + 1))
                for key, value in node.value
            ]
        return copied

    def _count(self, node: yaml.Node, depth: int) -> None:
        self._values += 1
        self._length += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if depth > MAX_DEPTH:
            raise _refusal(node, _TOO_DEEP)
        if self._values > MAX_VALUES or self._length > MAX_LENGTH:
            raise _refusal(
                node,
                f"with its aliases written out, it is past the limit of {MAX_VALUES:,} values or "
                f"{MAX_LENGTH:,} characters. Use fewer",
            )
        if node.tag in _NUMBERS and len(node.value) > _MAX_DIGITS:
            raise _refusal(node, f"a number has over {_MAX_DIGITS} digits. Put text in quotes")


def _refusal(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def load_yaml(text: str | bytes, origin: str) -> Any:
    """Return plain values that share no part. Raises an `InputError` that starts with `origin`."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"{origin} is past the limit of {MAX_LENGTH:,} characters. Shorten it.")
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{origin} is not valid YAML{_described(error)}") from error
    except yaml.reader.ReaderError as error:
        raise InputError(f"{origin} is not plain UTF-8 text. Save it as that.") from error
    except RecursionError as error:
        raise InputError(f"{origin} is not valid YAML: {_TOO_DEEP}.") from error
    except (ValueError, LookupError, AttributeError) as error:  # A 13th month, or `!!bool maybe`.
        raise InputError(f"{origin} is not valid YAML: {error}. Put text in quotes.") from error


def _described(error: Any) -> str:
    mark = error.problem_mark
    # The parser often stumbles only on the line after the mistake.
    nearby = "".join(mark.buffer.splitlines()[max(0, mark.line - 1) : mark.line + 1])
    remedies = (f" {remedy}" for sign, remedy in _REMEDIES.items() if sign in nearby)
    return f" near line {mark.line + 1}: {error.problem}.{next(remedies, '')}"
