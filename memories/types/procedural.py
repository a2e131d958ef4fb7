import json
from collections import defaultdict
from collections.abc import Container
from functools import lru_cache
from typing import Annotated, Any, Literal

from django.utils.functional import cached_property
from pydantic import AfterValidator, Field

from memories.database.portions import keys_of, portions
from memories.models import Memory, Owner, ProceduralMemory
from memories.schemas.drafts import Draft
from memories.schemas.values import MEMORY_ID, Fraction, Phrases, broken, example, storable_json
from memories.types.base import MemoryType, Values, lines, named


def _each_a_step(steps: list[Any]) -> list[Any]:
    if not all(
        (isinstance(step, str) and step.strip()) or (isinstance(step, dict) and step) for step in steps
    ):
        raise broken("must each be a text or an object, and not an empty one", "text or object")
    return steps


Steps = Annotated[
    list[Any],
    Field(min_length=1, json_schema_extra={"items": {"type": ["string", "object"]}}),
    AfterValidator(storable_json),
    AfterValidator(_each_a_step),
]


class ProceduralDraft(Draft):
    """How to do something."""

    model_config = example(
        user_id="ann",
        memory_type="procedural",
        content="Release the app",
        steps=[{"step": 1, "action": "Run the tests"}, {"step": 2, "action": "Push the tag"}],
    )

    memory_type: Literal["procedural"]
    steps: Steps
    prerequisites: Phrases = Field(default_factory=list, description="Free text, or other procedures' ids.")
    difficulty_level: Literal["easy", "medium", "hard"] = "medium"
    success_rate: Fraction | None = None


class Procedural(MemoryType[ProceduralMemory]):
    name = "procedural"
    model = ProceduralMemory
    draft = ProceduralDraft
    deduplicates = True
    reported = {"prerequisite_cycle": bool}

    def text(self, memory: ProceduralMemory) -> str:
        in_words = [item for item in memory.prerequisites if not MEMORY_ID.fullmatch(item)]
        return lines(memory.content, memory.steps, in_words)

    def details(self, memory: ProceduralMemory) -> dict[str, str]:
        steps = (
            step if isinstance(step, str) else json.dumps(step, ensure_ascii=False, sort_keys=True)
            for step in memory.steps
        )
        numbered = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
        return named(steps=numbered, prerequisites=memory.prerequisites)

    def annotate(self, owner: Owner, states: list[Values]) -> None:
        needs = Prerequisites(_needs(owner) if any(_ids(state["prerequisites"]) for state in states) else {})
        for state in states:
            state["prerequisite_cycle"] = needs.lead_back(state["id"], _ids(state["prerequisites"]))


def _ids(prerequisites: list[str]) -> set[str]:
    return set(filter(MEMORY_ID.fullmatch, prerequisites))


def _needs(owner: Owner) -> dict[str, set[str]]:
    procedures = keys_of(owner.memories.filter(memory_type=Procedural.name).live())
    rows = ProceduralMemory.objects.values_list("public_id", "prerequisites")
    return {
        procedure: _ids(prerequisites)
        for pks in portions(Memory, procedures)
        for procedure, prerequisites in rows.filter(pk__in=pks)
    }


class Prerequisites:
    """Which procedures need which, by their ids."""

    def __init__(self, needs: dict[str, set[str]]) -> None:
        self._needs = needs
        self._needed_by: dict[str, list[str]] = defaultdict(list)
        for procedure, needed in needs.items():
            for each in needed:
                self._needed_by[each].append(procedure)
        self._leading_to = lru_cache(1)(lambda procedure: self._flood(procedure, {}))

    def lead_back(self, procedure: str, needed: set[str]) -> bool:
        if needed and needed == self._needs.get(procedure):
            return any(self._circles.get(each) == self._circles[procedure] for each in needed)
        # An earlier version of it, or one that is not live.
        return bool(needed) and not needed.isdisjoint(self._leading_to(procedure))

    @cached_property
    def _circles(self) -> dict[str, str]:
        """Procedures that lead to each other have the same value here. This is Kosaraju's algorithm."""
        finished, seen = [], set()
        stack = [(procedure, False) for procedure in self._needs]
        while stack:
            procedure, is_done = stack.pop()
            if is_done:
                finished.append(procedure)
            elif procedure in self._needs and procedure not in seen:
                seen.add(procedure)
                stack += [(procedure, True), *((each, False) for each in self._needs[procedure])]
        circles: dict[str, str] = {}
        for procedure in reversed(finished):
            if procedure not in circles:
                circles |= dict.fromkeys(self._flood(procedure, circles), procedure)
        return circles

    def _flood(self, procedure: str, barred: Container[str]) -> set[str]:
        """It, and those that lead to it without passing a barred one."""
        found, frontier = {procedure}, {procedure}
        while frontier := {n for each in frontier for n in self._needed_by[each] if n not in barred} - found:
            found |= frontier
        return found
