"""The columns of a spreadsheet of memories, and how each one's cells are spelled."""

import re
from enum import Enum, auto

from memories.courtesy import give_way
from memories.text.folding import normalize

GUARD = "'"
# What a spreadsheet would run or rewrite, and what reading a cell would otherwise tidy away.
_NEEDS_GUARD = re.compile(
    r"""
    \A'*(                                       # behind apostrophes too, or it would pass for guarded
        [=+\-@＝＋－＠\s]                       # a formula, or a leading space
      | (?![1-9]\d{0,10}\Z)\d[\d.,:/eE%+-]*\Z   # a number or date, unless a short whole number
      | (?i:true|false)\Z
    )
    | \s\Z
    | \r
    """,
    re.VERBOSE,
)
FACT_COLUMNS = {"subject", "predicate", "object_value"}
_ALIASES = {
    "type": "memory_type",
    "user": "user_id",
    "tag": "tags",
    "object": "object_value",
    "value": "object_value",
    "importance": "importance_score",
    "created": "created_at",
    "date": "created_at",
    "timestamp": "created_at",
    "updated": "updated_at",
}


def guard(text: str) -> str:
    give_way(len(text))
    return GUARD + text if _NEEDS_GUARD.search(text) else text


def unguard(cell: str) -> str:
    """A guarded cell's exact text. Any other loses the spaces and carriage returns that saving adds."""
    if cell.startswith(GUARD) and _NEEDS_GUARD.search(cell[1:]):
        return cell[1:]
    return re.sub(r"\r\n?", "\n", cell.strip())


class Kind(Enum):
    TEXT = auto()
    CHOICE = auto()
    FRACTION = auto()
    COUNT = auto()
    TIME = auto()
    TRUTH = auto()
    LIST = auto()
    STEPS = auto()
    JSON = auto()


COMMON = {
    "id": Kind.TEXT,
    "user_id": Kind.TEXT,
    "memory_type": Kind.CHOICE,
    "content": Kind.TEXT,
    "tags": Kind.LIST,
    "importance_score": Kind.FRACTION,
    "confidence": Kind.FRACTION,
    "agent_id": Kind.TEXT,
    "external_id": Kind.TEXT,
    "source": Kind.TEXT,
    "quote": Kind.TEXT,
    "metadata": Kind.JSON,
    "access_count": Kind.COUNT,
    "last_accessed_at": Kind.TIME,
    "created_at": Kind.TIME,
    "updated_at": Kind.TIME,
    "deleted": Kind.TRUTH,
    "pinned": Kind.TRUTH,
    "utc_offset": Kind.COUNT,
}
BY_TYPE = {
    "semantic": {"title": Kind.TEXT, "category": Kind.TEXT, "related_concepts": Kind.LIST},
    "factual": {
        "subject": Kind.TEXT,
        "predicate": Kind.TEXT,
        "object_value": Kind.TEXT,
        "verification_status": Kind.CHOICE,
        "valid_from": Kind.TIME,
        "on_conflict": Kind.CHOICE,
    },
    "episodic": {
        "episode_date": Kind.TIME,
        "event_type": Kind.TEXT,
        "location": Kind.TEXT,
        "participants": Kind.LIST,
        "emotional_valence": Kind.FRACTION,
        "vividness": Kind.FRACTION,
    },
    "procedural": {
        "steps": Kind.STEPS,
        "prerequisites": Kind.LIST,
        "difficulty_level": Kind.CHOICE,
        "success_rate": Kind.FRACTION,
    },
    "working": {
        "task_id": Kind.TEXT,
        "task_context": Kind.JSON,
        "ttl_seconds": Kind.COUNT,
        "priority": Kind.COUNT,
    },
    "session": {
        "session_id": Kind.TEXT,
        "interaction_sequence": Kind.COUNT,
        "role": Kind.CHOICE,
        "speaker": Kind.TEXT,
        "occurred_at": Kind.TIME,
        "conversation_state": Kind.JSON,
        "payload": Kind.JSON,
    },
}
KINDS = COMMON | {name: kind for columns in BY_TYPE.values() for name, kind in columns.items()}

_OPENING, _CLOSING, _NO_LETTER = map(re.compile, (r"[(\[]", r"[)\]]", r"[\W_]"))
_NAMES = {name.replace("_", ""): name for name in KINDS}


def _key(heading: str) -> str:
    """Its letters and digits, without those in brackets. One pattern for the brackets would be quadratic."""
    before, *inside = _OPENING.split(normalize("NFKC", heading).casefold(), maxsplit=1)
    return _NO_LETTER.sub("", before + _CLOSING.split(inside[0])[-1] if inside else before)


def field_names(headings: list[str]) -> list[str | None]:
    """The field that each heading names, whatever its case and spacing. A short name yields to a full one."""
    keys = list(map(_key, headings))
    names = [_NAMES.get(key) for key in keys]
    for index, key in enumerate(keys):
        if key in _ALIASES and _ALIASES[key] not in names:
            names[index] = _ALIASES[key]
    return names
