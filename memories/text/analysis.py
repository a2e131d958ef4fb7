"""Turns text into terms, alike for the in-process index and the database's full-text index.

Stored text keeps every word, and a query keeps only those that narrow it. So any run of words from a
text yields a subset of that text's terms, and "The Who" can be found.

The words come first, in their order. After them come the terms of identifiers: `10.0.4.1` as a whole, the
words within `SocketTimeoutError`, the start of a hash.

Terms are stored. A change to them needs a migration that sets every `Owner.stale_terms_after` to 0.
"""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import regex
import Stemmer  # type: ignore[import-not-found]

from memories.courtesy import give_way
from memories.text import identifiers
from memories.text.english import BASE_FORMS, NAMES, STOP_WORDS
from memories.text.folding import digest, normalize
from memories.text.identifiers import HASH_START, JOINER

TOKEN_CHARACTERS = "+#_"
MAX_TERM_BYTES = 200

# Scripts whose words are not parted by spaces (or, in Korean, carry their particles with them).
_UNSPACED = (
    r"[[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{Nl}]]"
)
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_WORD = rf"{_LETTER}[{_LETTER}\p{{M}}]*"
_TOKEN = regex.compile(
    rf"(?P<word>[A-Za-z]#|{_WORD}(?:_+{_WORD})*(?:\+\+)?)"
    rf"|(?P<run>(?:{_UNSPACED}\p{{M}}*)+)"
    r"|(?P<emoji>\p{Regional_Indicator}{2}|[\p{Extended_Pictographic}\p{So}])",
    regex.V1,
)
_IN_WORD = rf"[{_LETTER}\p{{M}}_]"
# Words joined by punctuation, with no space. "..." and "--" part words, as a space does.
_COMPOUND = regex.compile(
    rf"(?<!{_IN_WORD}){_IN_WORD}++(?:(?:[-‐.@]|::?|:?[/\\][/\\.~]{{0,8}}){_IN_WORD}++)++(?:\+\+|#)?", regex.V1
)
# Names of two humps (iPhone, YouTube) are everyday words, which people also write in lower case.
_HUMPS_IN_CODE = 3
_CHARACTER = regex.compile(r".\p{M}*")
_MEANINGFUL_ALONE = regex.compile(r"[\p{Han}\p{Hangul}]")
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}™--\u200b]", regex.V1)
# Normalising sorts a letter's marks in quadratic time. No script stacks this many.
_EXCESS_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")
_MOST_GROWTH = 3
_NEGATION = regex.compile(r"\b[a-z]{2,6}n['’]t\b", regex.IGNORECASE)
_CLITIC = regex.compile(r"(?<=\w)['’](?:s|re|ve|ll|d|m)\b", regex.IGNORECASE)
_OPTIONAL_MARKS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Hebrew}\p{Arabic}])\p{M}+")
_FOLDED_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_SENTENCE_START = regex.compile(r"(?<=(?:^|[.!?:\n])\W{0,8})")
# A word's script is all that is known of its language.
_STEMMERS = {
    "LATIN": "english",
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
}


class Phrase(NamedTuple):
    """A part of a search that its terms alone would match wrongly."""

    terms: list[str]  # These must be next to each other, in this order,
    hash_start: str | None  # or else a hash must begin with this.


def analyse(text: str) -> list[str]:
    """The terms to index, with repeats."""
    text = _normalise(text)
    tokens = _TOKEN.findall(text)
    terms = _plain_terms(tokens)
    for word, _, _ in tokens:
        if not (word.isalpha() and word.islower()):
            terms += _inner_terms(word[:MAX_TERM_BYTES])
    for compound in _compounds(text):
        joined = _joined_terms(compound)
        terms += joined + [term[:HASH_START] for term in joined if _is_hash_of_digits_first(term)]
        # The words of `v1.2.3` are v1, 2 and 3, which a search for 1.2.3 would miss.
        for number in identifiers.numbers_beside_letters(compound):
            terms += _plain_terms(_TOKEN.findall(number))
    return terms


def query_terms(text: str) -> list[str]:
    """The distinct terms to look for. Stop words count only as names, or when there is nothing else."""
    text = _normalise(text)
    terms = _query_words(text)
    for word in _words(text):
        terms += [term for hump in _humps_of_code(word) for term in _word_terms(hump)]
        terms += filter(identifiers.is_hash, [_fold(word)])
    for compound in _compounds(text):
        terms += _joined_terms(compound)
    return list(dict.fromkeys(terms))


def identifier_terms(text: str) -> list[str]:
    """Those of a query's terms that stand for one exact thing, such as an address or a hash."""
    text = _normalise(text)
    terms, rest = [], _COMPOUND.sub(lambda found: found[0] if identifiers.is_prose(found[0]) else " ", text)
    for compound in _compounds(text):
        if not identifiers.is_prose(compound):
            terms += _joined_terms(compound)[:1]
    for word in _words(rest):
        if identifiers.is_hash(folded := _fold(word)):
            terms.append(folded)
        elif "_" in word or _humps_of_code(word):
            terms.append(_word_terms(word)[0])
    return list(dict.fromkeys(terms))


def required_terms(text: str) -> tuple[list[str], list[Phrase]]:
    """For a search that wants every word: the terms and the phrases that a match must hold.

    A phrase is checked by the order of plain words, so it is also found where terms are stale.
    """
    text = identifiers.detach_hashes(_normalise(text))
    phrases = {}
    for compound in _compounds(text):
        start = next(filter(identifiers.may_start_hash, _joined_terms(compound)[:1]), None)
        phrases[compound] = Phrase(_plain_terms(_TOKEN.findall(compound)), start)
    for word in _words(_COMPOUND.sub(" ", text)):
        if identifiers.may_start_hash(start := _fold(word)):
            phrases[word] = Phrase(list(_word_terms(word)), start)
    in_phrases = {term for phrase in phrases.values() for term in phrase.terms}
    terms = [term for term in dict.fromkeys(_query_words(text)) if term not in in_phrases]
    return terms, [phrase for phrase in phrases.values() if phrase.terms]


def stems(words: list[str]) -> list[str]:
    """The stems of folded words, which are all in the script of the last."""
    language = _language(words[-1])
    return Stemmer.Stemmer(language, 0).stemWords(words) if language else words


def _plain_terms(tokens: list[tuple[str, str, str]]) -> list[str]:
    terms: list[str] = []
    for word, run, emoji in tokens:
        if word:
            terms += _word_terms(word[:MAX_TERM_BYTES])
        elif run:
            characters = _characters(run)
            terms += characters + _bigrams(characters)
        else:
            terms.append(emoji)
    return terms


def _query_words(text: str) -> list[str]:
    return list(_telling_terms(text)) or _plain_terms(_TOKEN.findall(text))


def _words(text: str) -> list[str]:
    return [word[:MAX_TERM_BYTES] for word, _, _ in _TOKEN.findall(text) if word]


def _compounds(text: str) -> list[str]:
    # Most of a text is bare words, and passing over them here is much quicker than in the pattern.
    return _COMPOUND.findall(" ".join(piece for piece in text.split() if not piece[:-1].isalpha()))


def _telling_terms(text: str) -> Iterator[str]:
    # In A TITLE or Shouted Text, a capital says nothing about a word.
    cased = any(word.islower() for word in text.split())
    for token in _TOKEN.finditer(text):
        if token["run"]:
            characters = _characters(token["run"])
            yield from filter(_MEANINGFUL_ALONE.match, characters)
            yield from _bigrams(characters)
        elif token["emoji"]:
            yield token["emoji"]
        elif token["word"].lower() not in STOP_WORDS or _is_name(token, cased=cased):
            yield from _word_terms(token["word"][:MAX_TERM_BYTES])


def _is_name(token: regex.Match[str], *, cased: bool) -> bool:
    word = token["word"]
    if word.islower() or word == "I":
        return False
    if word.lower() in NAMES:
        return True
    return cased and (word[1:].isupper() or not _SENTENCE_START.match(token.string, token.start()))


def _normalise(text: str) -> str:
    give_way(len(text))
    if not text.isascii():
        # One ligature stands for 18 characters, so a text of nothing else would give 18 times the terms.
        longest = _MOST_GROWTH * len(text) + 1_000
        text = normalize("NFKC", _EXCESS_MARKS.sub(r"\1", _INVISIBLE.sub("", text)))[:longest]
    if "'" in text or "’" in text:
        text = _CLITIC.sub("", _NEGATION.sub("not", text))
    return text


@lru_cache(maxsize=50_000)
def _word_terms(word: str) -> tuple[str, ...]:
    """An identifier (`user_id`, `notepad++`) is a term as it stands, and so is each word in it."""
    word = _fold(word)
    parts = [part for part in word.rstrip("+#").split("_") if part]
    if parts == [word]:
        return (_clip(_stem(word)),)
    return (_clip(word), *(_clip(_stem(part)) for part in parts if len(part) > 1))


@lru_cache(maxsize=20_000)
def _inner_terms(word: str) -> tuple[str, ...]:
    """What else finds a word: a hash's start, a name's humps, and runs (`TimeoutError`, `max_age`)."""
    if identifiers.is_hash(folded := _fold(word)):
        # The stemmer may have cut an "e" or "ed" off the plain term.
        return tuple(sorted({folded, folded[:HASH_START]}.difference(_word_terms(word))))
    inner: list[str] = []
    parts = word.rstrip("+#").split("_")
    for humps in map(identifiers.humps, parts):
        if len(humps) > 1:
            inner += (hump for hump in humps if len(hump) > 1)
        inner += map("".join, identifiers.runs(humps))
    snakes = [_clip(_fold("_".join(run))) for run in identifiers.runs(parts) if all(run)]
    return (*(term for part in inner for term in _word_terms(part)), *snakes)


def _humps_of_code(word: str) -> list[str]:
    """The telling humps of a name such as `SocketTimeoutError`."""
    is_plain = word[1:].islower() or "_" in word
    humps = [] if is_plain or identifiers.is_hash(_fold(word)) else identifiers.humps(word.rstrip("+#"))
    telling = [hump for hump in humps if len(hump) > 1 and hump.lower() not in STOP_WORDS]
    return telling if len(humps) >= _HUMPS_IN_CODE else []


def _joined_terms(compound: str) -> list[str]:
    """The compound as one term, and then its stretches. Unstemmed: `user.py` is not `users.py`."""
    terms = []
    for words in identifiers.spans(compound):
        if len(words) > 1:
            term = _fold(JOINER.join(words))
            terms.append(term if term == _clip(term) else f"long{JOINER}{digest(term)[:32]}")
    return list(dict.fromkeys(terms))


def _is_hash_of_digits_first(term: str) -> bool:
    """True of `12345678-90ab-…`, whose first word does not look like a hash, and so gave no start."""
    return identifiers.is_hash(term) and not identifiers.is_hash(term.partition(JOINER)[0])


def _fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_FOLDED_LETTERS)


def _language(word: str) -> str | None:
    return _STEMMERS.get(unicodedata.name(word[0], "").partition(" ")[0])


def _stem(word: str) -> str:
    language = _language(word)
    if language is None or word in STOP_WORDS:
        return word
    # A stemmer cannot be shared between threads, and costs next to nothing to make.
    stem: str = Stemmer.Stemmer(language, 0).stemWord(BASE_FORMS.get(word, word))
    return stem or word


def _clip(term: str) -> str:
    return term.encode()[:MAX_TERM_BYTES].decode(errors="ignore")


def _characters(run: str) -> list[str]:
    """Each letter with its vowel and tone marks; no script stacks more than a few."""
    return [character[:8] for character in _CHARACTER.findall(run)]


def _bigrams(characters: list[str]) -> list[str]:
    return [first + second for first, second in pairwise(characters)]
