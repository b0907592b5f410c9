"""SQL written anew from the nodes of our tree, and whether ZetaSQL's parser reads it as it reads the original."""

import subprocess
from collections.abc import Mapping, Sequence
from typing import Any

import rig
import zetasql_oracle as zetasql

# Where a node stands, and which of two equal spellings it has.
_LAYOUT = {"parse_location_range", "is_quoted", "components"}
_SYNONYMS = {"NE2": "NE", "DEFAULT_JOIN_TYPE": "INNER", "kSome": "kAny", "NOT_MATCHED": "NOT_MATCHED_BY_TARGET"}


def of(texts: Sequence[str]) -> list[str]:
    """Empty for a text in which our parser finds an error."""
    program = rig.installed(rig.TARGET / "debug/examples/rebuild")
    given = "".join(f"{text}\0" for text in texts)
    return subprocess.run(program, input=given, capture_output=True, encoding="utf-8", check=True).stdout.split("\0")[
        :-1
    ]


def differing(rebuilt: Mapping[str, str]) -> dict[str, str]:
    """Those of the originals whose rebuilt text has another parse."""
    return {
        sql: again for sql, again in rebuilt.items() if zetasql.syntax_error(again) or meaning(sql) != meaning(again)
    }


def meaning(sql: str) -> list[str]:
    """Each leaf of ZetaSQL's parse after the fields that lead to it, in order."""
    return _leaves(zetasql.parse(sql), "")


def _leaves(node: Any, place: str) -> list[str]:
    # A dotted name may be in one pair of backticks, or in several.
    if node.DESCRIPTOR.name == "ASTPathExpressionProto":
        name = ".".join(part.id_string for part in node.names)
        return [*_leaves(node.parent, place), f"{place}={name.upper()}"]
    leaves = [place]
    for field, value in node.ListFields():
        for position, part in enumerate(value if field.is_repeated else [value]):
            inner = f"{place}.{field.name}{position}"
            if field.name in _LAYOUT:
                continue
            if field.message_type:
                leaves += _leaves(part, inner)
            elif field.enum_type:
                word = field.enum_type.values_by_number[part].name
                leaves.append(f"{inner}={_SYNONYMS.get(word, word)}")
            else:
                leaves.append(f"{inner}={part.upper() if field.name in ('image', 'id_string') else part}")
    return leaves
