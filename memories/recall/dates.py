"""Finds the stretch of time that a query names: "in May 2023", "last week", "before 2023年5月"."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import permutations
from typing import Any, NamedTuple

import regex
from dateutil.relativedelta import relativedelta

from memories.recall.date_words import BOUNDS, BOUNDS_THAT_FOLLOW, COUNTS, MONTHS, RELATIVE, UNITS, WEEKDAYS
from memories.recall.patterns import compiled_on_use
from memories.text.folding import normalize

_YEARS_WITHOUT_A_YEAR = 20
BEGINNING, END_OF_TIME = datetime(1, 1, 2, tzinfo=UTC), datetime(9999, 12, 30, tzinfo=UTC)


class Period(NamedTuple):
    start: datetime
    end: datetime
    # "3 April" is that day wherever a memory was made, so it is compared with the memory's own clock and
    # its bounds only read as UTC. "Yesterday" is the asker's, so its bounds are real moments.
    on_the_calendar: bool = False
    # "On Friday" is read as the last one, though it may mean the next or every one.
    recurs: bool = False

    @property
    def is_named_alike_later(self) -> bool:
        """A memory that says "3 April" may be about that day. One that says "yesterday" meant another day."""
        return self.on_the_calendar or self.recurs

    @property
    def is_open(self) -> bool:
        return self.start == BEGINNING or self.end == END_OF_TIME


class Dates(NamedTuple):
    periods: list[Period]
    rest: str  # the query without them


def find_dates(query: str, now: datetime) -> Dates:
    """`now` is in the asker's time zone."""
    if query.isascii() and _CLUES.isdisjoint(_WORD_OR_DIGIT.findall(query.lower())):
        return Dates([], query)
    found: list[tuple[int, int, list[Period]]] = []
    rest = normalize("NFKC", query)
    for pattern, read in _FORMS:
        for match in list(pattern.finditer(rest)):
            with suppress(ValueError, OverflowError):  # "31 February" is just words
                found.append((*match.span(), read(match, now)))
                rest = _blank(rest, *match.span())
    periods: list[Period] = []
    for start, end, named in sorted(found):
        if word := _BOUND_BEFORE.match(rest, 0, start) or _BOUND_AFTER.match(rest, end):
            rest = _blank(rest, *word.span("word"))
            periods = _with_bound(periods, BOUNDS[word["word"].lower()], named, now)
        else:
            periods += named
    return Dates(periods, rest)


def _blank(text: str, start: int, end: int) -> str:
    """With a filler of the same length, so that the positions of other dates stay true."""
    return text[:start] + _FILLER * (end - start) + text[end:]


def _with_bound(periods: list[Period], bound: str, named: list[Period], now: datetime) -> list[Period]:
    """Adds the time before, until, since or after a date: with no year, the latest that has begun."""
    date = max((period for period in named if period.start <= now), default=named[0])
    if bound in ("since", "after"):
        return [*periods, date._replace(start=date.start if bound == "since" else date.end, end=END_OF_TIME)]
    since = BEGINNING
    if periods and periods[-1].end == END_OF_TIME:
        # "After March and before June" is one period, which ends with the June that follows that March.
        *periods, (since, *_) = periods
        date = min((period for period in named if period.end > since), default=date)
    return [*periods, date._replace(start=since, end=date.start if bound == "before" else date.end)]


def _calendar(match: regex.Match[str], now: datetime) -> list[Period]:
    """A year, month or day. With no year given, it is that month or day in any year."""
    parts = match.groupdict()
    year, month, day = parts.get("year"), parts.get("month"), parts.get("day")
    number = MONTHS.get(month.lower()) or int(month) if month else 1
    length = relativedelta(days=1) if day else relativedelta(months=1) if month else relativedelta(years=1)
    # 2000 was a leap year, so it has every day that any year has.
    start = datetime(int(year or 2000), number, int(day or 1), tzinfo=UTC)
    years = [start.year] if year else range(now.year - _YEARS_WITHOUT_A_YEAR, now.year + 2)
    starts = [start + relativedelta(year=each) for each in years]
    return [Period(each, each + length, on_the_calendar=True) for each in starts]


def _either_order(match: regex.Match[str], now: datetime) -> list[Period]:
    """5/7/2023 is in May or in July, by where the asker lives, so it is read as both."""
    starts = set()
    for month, day in permutations(map(int, match.captures("number"))):
        with suppress(ValueError):
            starts.add(datetime(int(match["year"]), month, day, tzinfo=UTC))
    if not starts:
        raise ValueError(match[0])
    return [Period(start, start + timedelta(days=1), on_the_calendar=True) for start in sorted(starts)]


def _yesterday(match: regex.Match[str], now: datetime) -> list[Period]:
    return [_units_back("day", 1, now)]


def _relative(match: regex.Match[str], now: datetime) -> list[Period]:
    return [_units_back(*RELATIVE[match[0].lower()], now)]


def _ago(match: regex.Match[str], now: datetime) -> list[Period]:
    return [_units_back(UNITS[match["unit"].lower()], _count(match), now)]


def _recent(match: regex.Match[str], now: datetime) -> list[Period]:
    return [Period(now - _step(UNITS[match["unit"].lower()]) * _count(match), now)]


def _weekday(match: regex.Match[str], now: datetime) -> list[Period]:
    day = _units_back("day", (now.weekday() - WEEKDAYS.index(match["weekday"].lower())) % 7 or 7, now)
    return [day._replace(recurs=not match[0].lower().startswith("last"))]


def _count(match: regex.Match[str]) -> int:
    word = (match["count"] or "1").lower()
    return COUNTS.get(word) or int(word)


def _step(unit: str) -> relativedelta:
    days = {"day": 1, "week": 7}.get(unit, 0)
    return relativedelta(days=days, months={"month": 1, "year": 12}.get(unit, 0))


def _units_back(unit: str, count: int, now: datetime) -> Period:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    current = {
        "day": today,
        "week": today - timedelta(days=today.weekday()),
        "month": today.replace(day=1),
        "year": today.replace(month=1, day=1),
    }[unit]
    return Period(current - _step(unit) * count, current - _step(unit) * (count - 1))


_START, _END = r"(?<![\p{Latin}\d_])", r"(?![\p{Latin}\d_])"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH = r"(?P<month>\L<months>)\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_OF = r",? ?(?:of |de )?"
_COUNT = r"(?P<count>\d{1,3}|\L<counts>)"
_LEADS_TO_A_DATE = r"\b(?:in|during|of|early|late|en|\L<bounds>)[ -]"

# The most exact forms come first, and each takes its words out of the query.
_PATTERNS: list[tuple[str, Callable[[regex.Match[str], datetime], list[Period]]]] = [
    (rf"{_START}{_YEAR}[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?(?!\d)", _calendar),
    (rf"{_START}(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}{_END}", _calendar),
    (rf"{_START}(?<!/)(?:(?P<number>\d\d?)/){{2}}{_YEAR}{_END}", _either_order),
    (rf"(?<!\d)(?:{_YEAR}[年년] ?)?(?P<month>\d\d?)[月월](?: ?(?P<day>\d\d?)[日号일])?", _calendar),
    (rf"{_START}{_DAY}{_OF}{_MONTH}(?:{_OF}{_YEAR})?{_END}", _calendar),
    (rf"{_START}{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR})?{_END}", _calendar),
    (rf"{_START}{_MONTH}{_OF}{_YEAR}{_END}", _calendar),
    (rf"(?<={_LEADS_TO_A_DATE}|\b(?:last|this|mid|im)[ -]){_MONTH}{_END}", _calendar),
    (rf"(?<={_LEADS_TO_A_DATE}|\b(?:em|nel|year|spring|summer|autumn|fall|winter) ){_YEAR}{_END}", _calendar),
    (rf"^\W*(?:{_MONTH}|{_YEAR})\W*$", _calendar),
    (rf"(?<!\d){_YEAR}[年년]", _calendar),
    (rf"{_START}{_COUNT} ?(?P<unit>\L<units>)(?:s? ago\b|前| 전)", _ago),
    (rf"\b(?:the last|past|last(?= {_COUNT} )) (?:{_COUNT} )?(?P<unit>\L<units>)s?\b(?! of\b)", _recent),
    (rf"(?:\b(?:last|on) |(?<={_LEADS_TO_A_DATE}))(?P<weekday>\L<weekdays>)\b", _weekday),
    (rf"{_START}\L<relative>{_END}(?! of\b)", _relative),
    # In German and Dutch "hier" means "here", so it needs a French word before it.
    (r"\bhier\b(?<=\b(?:(?:qu|j|d)['’]|(?:que|quoi|nous|vous|avons|était) ).{0,80})", _yesterday),
]
_WORDS: dict[str, Any] = {
    "months": MONTHS,
    "counts": COUNTS,
    "units": UNITS,
    "weekdays": WEEKDAYS,
    "relative": RELATIVE,
    "bounds": BOUNDS.keys() - BOUNDS_THAT_FOLLOW,
    "following": BOUNDS_THAT_FOLLOW,
}
_FILLER = "·"
# Each of the forms has one of these. Most queries have none, and are spared a search for every form.
_WORD_OR_DIGIT = re.compile(r"[a-z]+|\d")
_CLUES = {*"0123456789", *MONTHS, *WEEKDAYS, *UNITS, *(f"{unit}s" for unit in UNITS), "ago", "hier"}
_CLUES.update(word for phrase in RELATIVE for word in _WORD_OR_DIGIT.findall(phrase)[-1:])


def _compile(pattern: str) -> regex.Pattern[str]:
    return compiled_on_use(pattern, regex.IGNORECASE, **_WORDS)


_FORMS = [(_compile(pattern), read) for pattern, read in _PATTERNS]
# Matched backwards, from where the date starts.
_BOUND_BEFORE = _compile(r"(?r)\b(?P<word>\L<bounds>) +(?:(?:the|last|this|el|le|dem) +)?")
_BOUND_AFTER = _compile(r" ?(?P<word>\L<following>)")
