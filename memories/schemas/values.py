"""The kinds of value that input may hold, each with its rule."""

import json
import math
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Annotated, Any

from django.utils import timezone
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)
from pydantic_core import PydanticCustomError

from memories import limits
from memories.courtesy import give_way
from memories.times import LARGEST_OFFSET, MINUTE, at_offset, offset_of, parse_time, parse_zone, to_utc

MEMORY_ID = re.compile(r"[a-f0-9]{8}(-[a-f0-9]{4}){3}-[a-f0-9]{12}|(fact|epis|proc|sem|work|sess)_[0-9]{4}")
# PostgreSQL refuses NUL, and half a surrogate pair has no UTF-8 form.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# A client whose clock runs slightly ahead may still say "now".
CLOCK_SKEW = timedelta(seconds=2)
PATH_RULE = 'cannot hold "/" or be "." or ".."'
PATH_CONSTRAINT = "usable in a URL path"


class Input(BaseModel):
    """Nothing is coerced and nothing is ignored."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def refuse_too_many_fields(cls, given: Any) -> Any:
        """Pydantic would describe every unknown one, which for a million takes seconds and a gigabyte."""
        if isinstance(given, dict) and len(given) > limits.FIELDS:
            raise broken(f"has more than {limits.FIELDS} fields", f"fields <= {limits.FIELDS}")
        return given


def example(**body: Any) -> ConfigDict:
    """The `model_config` of an input that the API's documentation shows with this body."""
    return ConfigDict(json_schema_extra={"examples": [body]})


def broken(message: str, constraint: str, *, field: str | None = None) -> PydanticCustomError:
    """A broken rule. The message continues a sentence that starts with the field's name.

    A rule that spans fields says which `field` to blame.
    """
    return PydanticCustomError("rule", message, {"constraint": constraint, "field": field})


def storable(text: str) -> str:
    give_way(len(text))
    if UNSTORABLE.search(text):
        raise broken("cannot hold a NUL character or half of a surrogate pair", "storable Unicode text")
    return text


def not_blank(text: str) -> str:
    if not text.strip():
        raise broken("is required and cannot be empty", "not blank")
    return storable(text)


def fits_in_a_path(text: str) -> str:
    if "/" in text or text in {".", ".."}:
        raise broken(PATH_RULE, PATH_CONSTRAINT)
    return text


def memory_id(text: str) -> str:
    if not MEMORY_ID.fullmatch(text):
        raise broken("must be a lower-case UUID, or of the form fact_0001", "UUID")
    return text


def between(low: float, high: float) -> Callable[[float], float]:
    def check(number: float) -> float:
        if not low <= number <= high:
            raise broken(f"must be between {low} and {high}", f"{low} <= value <= {high}")
        return number

    return check


def within(low: float, high: float) -> Any:
    """The range as OpenAPI shows it; `between` enforces it, in a message that gives both ends."""
    return Field(json_schema_extra={"minimum": low, "maximum": high})


def as_time(value: object) -> datetime:
    try:
        if isinstance(value, datetime):
            return to_utc(value)
        if isinstance(value, str):
            return parse_time(value)
    except (ValueError, OverflowError):
        pass
    raise broken("must be an ISO 8601 time, such as 2025-03-04T09:30:00Z", "ISO 8601")


def as_local_time(value: object) -> datetime:
    """As `as_time`, but it keeps the offset, if there is one."""
    moment = as_time(value)
    if isinstance(value, datetime):
        return at_offset(moment, offset_of(value))
    offset = datetime.fromisoformat(str(value)).utcoffset()
    return at_offset(moment, None if offset is None else int(offset / MINUTE))


def known_zone(name: str) -> str:
    try:
        parse_zone(name)
    except ValueError:
        raise broken(
            "must be an IANA name such as Asia/Tokyo, or an offset such as +09:00", "time zone"
        ) from None
    return name


def not_future(moment: datetime, info: ValidationInfo) -> datetime:
    """`seen` is a time that the store has accepted before: its clock may have been set back since."""
    seen = (info.context or {}).get("seen")
    if moment > timezone.now() + CLOCK_SKEW and not (seen and moment <= seen):
        raise broken("cannot be in the future", "value <= now")
    return moment


def _check_json(value: object, depth: int) -> None:
    if isinstance(value, str):
        storable(value)
    elif isinstance(value, float) and not math.isfinite(value):
        raise broken("cannot hold NaN or infinity", "finite numbers")
    elif isinstance(value, dict | list):
        if depth > limits.JSON_DEPTH:
            raise broken(f"is nested deeper than {limits.JSON_DEPTH} levels", f"depth <= {limits.JSON_DEPTH}")
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_json(item, depth + 1)


def storable_json(value: Any) -> Any:
    try:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    except (TypeError, ValueError, RecursionError):
        raise broken(f"must be JSON of at most {limits.JSON_DEPTH} levels", "JSON") from None
    give_way(len(text))
    if len(text.encode(errors="replace")) > limits.JSON_BYTES:
        raise broken(f"is larger than {limits.JSON_BYTES // 1024} KiB", f"size <= {limits.JSON_BYTES} bytes")
    _check_json(value, depth=1)
    return value


def distinct(items: list[str]) -> list[str]:
    return list(dict.fromkeys(items))


Content = Annotated[str, Field(max_length=limits.CONTENT), AfterValidator(not_blank)]
LongText = Annotated[str, Field(max_length=limits.CONTENT), AfterValidator(storable)]
QueryText = Annotated[str, Field(max_length=limits.QUERY), AfterValidator(not_blank)]
Phrase = Annotated[str, Field(max_length=limits.TITLE), AfterValidator(not_blank)]
ObjectValue = Annotated[str, Field(max_length=limits.OBJECT_VALUE), AfterValidator(not_blank)]
ShortText = Annotated[str, Field(max_length=limits.TITLE), AfterValidator(storable)]
Identifier = Annotated[str, Field(max_length=limits.IDENTIFIER), AfterValidator(not_blank)]
Prefix = Annotated[str, Field(max_length=limits.IDENTIFIER), AfterValidator(storable)]
PathIdentifier = Annotated[Identifier, AfterValidator(fits_in_a_path)]
MemoryId = Annotated[str, AfterValidator(memory_id)]
Tags = Annotated[list[Identifier], Field(max_length=limits.TAGS, fail_fast=True), AfterValidator(distinct)]
SharedUsers = Annotated[
    list[Identifier], Field(max_length=limits.SHARED_USERS, fail_fast=True), AfterValidator(distinct)
]
Phrases = Annotated[list[Content], Field(fail_fast=True), BeforeValidator(storable_json)]
JsonObject = Annotated[dict[str, Any], AfterValidator(storable_json)]
JsonValue = Annotated[Any, AfterValidator(storable_json)]
Time = Annotated[datetime, BeforeValidator(as_time)]
Zone = Annotated[str, Field(max_length=64), AfterValidator(known_zone)]
PastTime = Annotated[Time, AfterValidator(not_future)]
LocalTime = Annotated[datetime, BeforeValidator(as_local_time)]
LocalPastTime = Annotated[LocalTime, AfterValidator(not_future)]
UtcOffset = Annotated[int, AfterValidator(between(-LARGEST_OFFSET, LARGEST_OFFSET))]
Fraction = Annotated[float, within(0.0, 1.0), AfterValidator(between(0.0, 1.0))]
Count = Annotated[int, within(0, limits.INTEGER), AfterValidator(between(0, limits.INTEGER))]
Positive = Annotated[int, within(1, limits.INTEGER), AfterValidator(between(1, limits.INTEGER))]
ListLimit = Annotated[int, within(1, limits.LIST), AfterValidator(between(1, limits.LIST))]
RecallLimit = Annotated[int, within(1, limits.RECALL), AfterValidator(between(1, limits.RECALL))]
Tokens = Annotated[int, within(1, limits.CONTEXT_TOKENS), AfterValidator(between(1, limits.CONTEXT_TOKENS))]
