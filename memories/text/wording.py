"""What kind of thing a text says, as far as its small words show. The words are English."""

import re

from memories.courtesy import give_way
from memories.text.analysis import analyse

# Each is one bit of the number that `traits` gives.
HABIT, FIGURE, PERSONAL, CHANGE, OF_ONESELF = 1, 2, 4, 8, 16

_HABIT = frozenset(analyse("always never usually prefer rather favourite favorite love hate dislike avoid"))
_TIME = frozenset(
    analyse("""
    yesterday today tomorrow tonight ago last next recently morning night week weekend month year
    monday tuesday wednesday thursday friday saturday sunday
    january february march april june july august september october november december
    """)
)
_ONESELF = frozenset({"i", "me", "my", "mine", "myself"})
_FIRST_PERSON = _ONESELF | {"we", "us", "our"}
_CHANGE = frozenset(
    analyse("""
    now new anymore longer instead actually again back finally officially
    change switch move replace swap update upgrade stop quit start raise lower rename
    """)
)
_DIGIT = re.compile(r"\d")
_SENTENCE = re.compile(r"[^.!?。！？؟\n]*[.!?。！？؟\n]*")
_QUESTION_MARKS = frozenset("?？؟")


def traits(terms: str) -> int:
    """From analysed terms: whether the text states a habit, gives a number or time, and so on."""
    give_way(len(terms))
    words = terms.split()
    return (
        HABIT * (not _HABIT.isdisjoint(words))
        | FIGURE * (not _TIME.isdisjoint(words) or bool(_DIGIT.search(terms)))
        | PERSONAL * (sum(map(_FIRST_PERSON.__contains__, words)) > 1)
        | CHANGE * (not _CHANGE.isdisjoint(words))
        | OF_ONESELF * (not _ONESELF.isdisjoint(words))
    )


def share_of_questions(text: str) -> float:
    if _QUESTION_MARKS.isdisjoint(text):
        return 0
    questions = (sentence for sentence in _SENTENCE.findall(text) if not _QUESTION_MARKS.isdisjoint(sentence))
    return sum(map(len, questions)) / len(text)
