"""Parse YAML that a person typed, and name the cause of a mistake."""

from typing import Any

import yaml

from heritage_retrieval.errors import InputError

_REMEDIES = {
    "\N{NO-BREAK SPACE}": "Replace its no-break spaces with plain ones.",
    "\t": "Indent with spaces, not tabs.",
    "```": "Remove the code fence.",
}


class _Loader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """Refuse a repeated key, of which PyYAML would silently keep the last."""
        node, seen = super().compose_mapping_node(anchor), []
        for key, _ in node.value:
            if key.value in seen:
                problem = f"'{key.value}' is given twice. Keep one"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.append(key.value)
        return node


def load_yaml(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{origin} is not valid YAML{_described(error)}") from error
    except yaml.reader.ReaderError as error:
        raise InputError(f"{origin} is not plain UTF-8 text. Save it as that.") from error
    except (ValueError, RecursionError) as error:  # Such as a date with a thirteenth month.
        raise InputError(f"{origin} is not valid YAML: {error}. Put text in quotes.") from error


def _described(error: Any) -> str:
    mark = error.problem_mark
    # The parser often stumbles only on the line after the mistake.
    nearby = "".join(mark.buffer.splitlines()[max(0, mark.line - 1) : mark.line + 1])
    remedies = (f" {remedy}" for sign, remedy in _REMEDIES.items() if sign in nearby)
    return f" near line {mark.line + 1}: {error.problem}.{next(remedies, '')}"
