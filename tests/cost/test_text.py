import json
import re
import sys
import unicodedata
from itertools import pairwise
from unittest.mock import patch

import pytest
from django.template import engines
from hypothesis import given
from hypothesis import strategies as st

from memories.recall.passages import Passages
from memories.text import folding
from memories.text.finding import Finder
from memories.text.json_text import count_items, in_parts
from memory_project.transfer.columns import field_names
from tests.client import ok

# Marks of several classes, those that come apart, those of class zero, and what only turns into a mark.
MARKS = "\u0301\u0316\u0334\u0344\u0345\u0f73\u0f71\u0f72\u093e\u034f\u3099\uff9e"


@given(st.sampled_from(["NFC", "NFKC"]), st.sampled_from("aếカﬁ "), st.text(MARKS, min_size=25, max_size=80))
def test_a_stack_of_marks_keeps_the_form_that_stored_keys_were_made_from(form, letter, marks):
    assert folding.normalize(form, letter + marks + "e") == unicodedata.normalize(form, letter + marks + "e")


# Letters and jamo that join the one before, vowel signs that join in pairs, and what comes apart into them.
JOINING = "aeカ가\u1100\u1161\u11a8\u314f\uffc2\u0b47\u0b3e\u0dd9\u0dcf\u0e33\ufdfa" + MARKS


@given(st.sampled_from(["NFC", "NFKC"]), st.text(JOINING, min_size=31, max_size=80), st.integers(1, 5))
def test_a_long_text_has_the_same_form_wherever_it_is_cut(form, text, piece):
    with patch.object(folding, "_PIECE", piece):
        assert folding.normalize(form, text) == unicodedata.normalize(form, text)


@pytest.mark.slow
def test_whatever_comes_apart_into_marks_counts_as_one():
    characters = map(chr, range(sys.maxunicode + 1))
    marks = [c for c in characters if unicodedata.combining(unicodedata.normalize("NFKD", c)[0])]

    assert folding._STACK.fullmatch("".join(marks))


@pytest.mark.parametrize("marks", ["\u0301\u0316", "\u0f73\u0f71", "\uff9e\u0334"])
def test_no_route_leaves_a_tall_stack_of_marks_for_unicodedata_to_sort(api, monkeypatch, marks):
    normalize, disorder = unicodedata.normalize, []

    def watched(form, text):
        apart = "".join(normalize("NFKD" if "K" in form else "NFD", character) for character in text)
        disorder.append(sum(a > b > 0 for a, b in pairwise(map(unicodedata.combining, apart))))
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", watched)
    text = "I like a" + marks * 220

    api.remember(content=text * 2)
    api.remember("factual", subject=text, object_value=text)
    api.remember("session", content=text)
    api.recall(text)
    ok(api.post("/context", query=text, max_tokens=200, session_id="chat"))
    ok(api.post("/extractions", dialog_content=text))

    assert 0 < max(disorder) < 32


WORDS = st.text("abA1 .Σσς\n", min_size=3, max_size=6)


@given(st.lists(WORDS, max_size=6), st.data())
def test_the_finder_agrees_with_a_regular_expression(texts, data):
    text = "".join(data.draw(st.lists(st.sampled_from([*texts, " ", "a", "1"]), max_size=8)))
    either = "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"
    pattern = re.compile(f"(?<![a-z])(?:{either})(?![a-z])", re.IGNORECASE)

    assert Finder(texts).replace(text, "#") == pattern.sub("#", text)
    assert Finder(texts).is_in(text) == bool(pattern.search(text))


@pytest.mark.parametrize("at_once", [1, 3, 1000])
def test_marks_inside_strings_are_not_counted_as_json(monkeypatch, at_once):
    monkeypatch.setattr("memories.text.json_text._READ_AT_ONCE", at_once)

    assert count_items(json.dumps({"a": ['[{,:"', "\\", '\\",,', 1]}).encode()) == 6


def test_iterators_are_written_as_arrays():
    value = {"a": iter([{"b": iter([]), "c": [1]}, 2]), "d": None}

    written = b"".join(in_parts(value, lambda each: json.dumps(each).encode()))

    assert json.loads(written) == {"a": [{"b": [], "c": [1]}, 2], "d": None}


def test_a_short_excerpt_of_a_long_text_cuts_only_its_best_passage_into_words():
    filler = "Nothing in this sentence is about what was asked, however long it goes on. " * 600
    passages = Passages(f"{filler}The kayak is red. {filler}", {"kayak": 1.0})

    assert "kayak" in passages.excerpt(30)
    assert sum(map(len, passages._parts.values())) < 1_000


@pytest.mark.parametrize(
    ("heading", "field"),
    [
        ("Content (required)", "content"),
        ("[a] Tags (b)", None),
        ("Con[x]tent", "content"),
        ("(" * 200_000, None),
    ],
    ids=range(4),
)
def test_a_heading_names_a_field_by_what_is_outside_its_brackets(heading, field):
    assert field_names([heading]) == [field]


def test_a_page_normalises_only_the_start_of_a_text_that_it_shortens():
    shorten = engines["django"].from_string("{{ text|truncatechars:10 }}").render

    assert shorten({"text": "<b>" + "long " * 20}) == "&lt;b&gt;long l…"
    assert len(shorten({"text": "a" + "\u0301\u0316" * 1_000})) <= 40
