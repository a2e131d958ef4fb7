"""The memory types. Each is declared in one module and registered by its app."""

from collections.abc import Mapping
from datetime import datetime

from memories.errors import Invalid
from memories.models import Memory
from memories.schemas.drafts import Draft
from memories.schemas.validation import validate
from memories.types.base import AnyType, MemoryType

__all__ = ["REGISTRY", "AnyType", "MemoryType", "parse_draft", "register", "specific", "type_of"]

REGISTRY: dict[str, AnyType] = {}


def register(memory_type: AnyType) -> None:
    REGISTRY[memory_type.name] = memory_type


def type_of(memory: Memory | Draft) -> AnyType:
    return REGISTRY[memory.memory_type]


def specific(memory: Memory) -> Memory:
    """The memory as an instance of its type's model. It costs no query after `queries.with_types`."""
    memory_type = type_of(memory)
    if type(memory) is not Memory:
        return memory
    child: Memory = getattr(memory, memory_type.relation)
    child.owner = memory.owner
    # The two point at each other, which would keep a large memory in RAM until the next garbage collection.
    child._state.fields_cache.pop("memory_ptr", None)
    return child


def parse_draft(data: Mapping[str, object], *, seen: datetime | None = None) -> Draft:
    """Validate a memory in the shape of `POST /memories`."""
    name = data.get("memory_type")
    if not isinstance(name, str) or name not in REGISTRY:
        raise Invalid(f"memory_type must be one of {', '.join(REGISTRY)}", field="memory_type", value=name)
    return validate(REGISTRY[name].draft, dict(data), seen=seen)
