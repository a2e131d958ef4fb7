"""A dialog, sentence by sentence, as candidates."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain, islice
from operator import attrgetter
from typing import NamedTuple

from django.utils.functional import cached_property

from memories.extraction.candidates import Candidate, fact_fields, last_words, moment_on
from memories.extraction.dialog import Turn
from memories.extraction.english.clauses import clauses
from memories.extraction.english.corrections import Correction, corrected, names_a_time, read_correction
from memories.extraction.english.endings import read_endings
from memories.extraction.english.events import read_event
from memories.extraction.english.facts import Fact, read_facts
from memories.extraction.english.known import Known, Past, Told
from memories.extraction.english.notes import Notes
from memories.extraction.english.others import facts_about_another, in_first_person
from memories.extraction.english.sentences import MAX_SENTENCE, Sentence, sincere_sentences, starts_role_play
from memories.extraction.predicates import has_many_values

CONFIDENCE = 0.9
# How long a bare "I meant…" can still be about the last thing said.
CORRECTION_WINDOW = timedelta(days=2)
# How many turns back a correction is followed, and how many of the latest facts it is tried on.
LOOK_BACK = 10
MAX_FACTS = 50


class _Said(NamedTuple):
    """A turn or a sentence, with the facts that may have come from it."""

    text: str
    at: datetime
    facts: list[Told]


def extract(turns: Iterable[Turn], past: Past | None = None) -> list[Candidate]:
    reader = _Reader(past or Past())
    for turn in turns:
        if turn.role != "user":
            continue
        reader.read(turn)
        if starts_role_play(turn.text):
            break
    candidates = last_words(
        [c for c in reader.candidates if c.memory_type != "episodic" or c.quote not in reader.misdated]
    )
    notes = reader.notes.latest([candidate for candidate in candidates if candidate.verbatim])
    return [candidate for candidate in candidates if not candidate.verbatim] + notes


class _Reader:
    def __init__(self, past: Past) -> None:
        self.candidates: list[Candidate] = []
        self.misdated: set[str] = set()  # The quotes of events whose dates were put right.
        self.notes = Notes(past)
        self._past = past
        self._known = Known(past)
        self._turns: dict[str, list[_Said]] = defaultdict(list)

    def read(self, turn: Turn) -> None:
        self._known.start_turn()
        earlier_sentences: list[_Said] = []
        found: list[Candidate] = []
        for sentence in sincere_sentences(turn.text):
            correction = read_correction(sentence.text)
            put_right = correction and self._correct(correction, sentence, turn, earlier_sentences)
            if sentence.is_second_thought and not put_right:
                # Something in the sentence before is wrong, and there is no telling what.
                del self.candidates[len(self.candidates) - len(found) :]
            found = [put_right] if put_right else list(self._statements(sentence, turn))
            self.candidates += found
            facts = [
                _told(each) for each in found if each.memory_type == "factual" and not each.corrects_only
            ]
            for fact in facts:
                self._known.add(fact)
            if facts or correction or len(sentence.quote.split()) > 2:  # Not "Oops."
                earlier_sentences.append(_Said(sentence.quote, turn.said_at, facts))
        stated = [fact for said in earlier_sentences for fact in said.facts]
        self._turns[turn.subject].append(_Said(turn.text, turn.said_at, stated))

    def _correct(
        self, correction: Correction, sentence: Sentence, turn: Turn, earlier_sentences: list[_Said]
    ) -> Candidate | None:
        latest_first = chain(
            reversed(earlier_sentences),
            reversed(self._turns[turn.subject]),
            self._before_the_dialog(turn),
            [_Said("", turn.said_at, [])],
        )
        for distance, said in enumerate(islice(latest_first, LOOK_BACK)):
            before = said.text[-MAX_SENTENCE:]
            is_fresh = distance == 0 and (correction.old or turn.said_at - said.at <= CORRECTION_WINDOW)
            just_said = [
                fact
                for fact in said.facts[-MAX_FACTS:]
                if (fact.quote or fact.value) in before
                and (is_fresh or correction.is_a_date_near(fact.value))
            ]
            meant = corrected(correction, just_said, before, self._known)
            if meant and meant[0].since <= turn.said_at:
                fact, value = meant
                self._known.correct(fact)
                return _fact(fact.subject, Fact(fact.predicate, value), sentence, turn, replaces=fact)
            if is_fresh and (event := self._redated_event(correction, before, sentence, turn)):
                return event
            if not correction.reaches_past(before):
                break
        return None

    def _redated_event(
        self, correction: Correction, before: str, sentence: Sentence, turn: Turn
    ) -> Candidate | None:
        """Read "I ran a marathon on March 3" again, with the date that was meant."""
        dated = [each for each in sincere_sentences(before) if names_a_time(each.quote)]
        if len(dated) != 1 or not (text := correction.redate(dated[0].text)):
            return None
        events = [event for clause in clauses(text) for event in _events(clause, sentence, turn)]
        if len(events) != 1:
            return None
        self.misdated.add(dated[0].quote)
        return replace(events[0], revises=self._past.event(dated[0].quote))

    def _before_the_dialog(self, turn: Turn) -> Iterator[_Said]:
        """The speaker's last turns, and among them the facts that were stored some other way."""
        turns = [each for each in self._past_turns if each.subject == turn.subject]
        facts = self._known.stored[-MAX_FACTS:]
        said = [_Said(each.text, each.said_at, [fact for fact in facts if fact.quote]) for each in turns]
        said += [_Said(fact.value, fact.since, [fact]) for fact in reversed(facts) if not fact.quote]
        yield from sorted(
            (each for each in said if each.at <= turn.said_at), key=attrgetter("at"), reverse=True
        )

    @cached_property
    def _past_turns(self) -> list[Turn]:
        return list(islice((turn for turn in self._past.turns() if turn.role == "user"), LOOK_BACK))

    def _statements(self, sentence: Sentence, turn: Turn) -> Iterator[Candidate]:
        named = ""
        with_facts = set()
        parts = clauses(sentence.text)
        for clause in parts:
            facts = [(turn.subject, fact) for fact in read_facts(clause)]
            facts += self._endings(clause, turn.subject, turn)
            named, theirs = in_first_person(clause, named) or ("", "")
            if named:
                introduced = sentence.text.lower().startswith(("my ", "our "))
                facts += [(named, fact) for fact in facts_about_another(theirs, introduced=introduced)]
                facts += self._endings(theirs, named, turn)
            yield from (_fact(subject, fact, sentence, turn) for subject, fact in facts)
            yield from _events(clause, sentence, turn)
            # That someone eats or drinks a thing is never stored as a fact, so the habit is left to a note.
            if any(fact.predicate not in ("eats", "drinks") for _, fact in facts):
                with_facts.add(clause)
        if note := self.notes.read(sentence, parts, with_facts, turn):
            yield note

    def _endings(self, clause: str, subject: str, turn: Turn) -> list[tuple[str, Fact]]:
        return [(subject, fact) for fact in read_endings(clause, subject, self._known, turn.said_at)]


def _told(candidate: Candidate) -> Told:
    fields = candidate.fields
    triple = fields["subject"], fields["predicate"], fields["object_value"]
    return Told(*triple, fields["valid_from"], candidate.quote)


def _fact(
    subject: str, fact: Fact, sentence: Sentence, turn: Turn, replaces: Told | None = None
) -> Candidate:
    many = has_many_values(fact.predicate)
    fields = fact_fields(subject, fact.predicate, fact.value, many=many, since=turn.said_at)
    replaced = (replaces.predicate, replaces.value) if replaces else None
    return Candidate({**fields, "confidence": CONFIDENCE}, sentence.quote, turn, fact.corrects_only, replaced)


def _events(clause: str, sentence: Sentence, turn: Turn) -> Iterator[Candidate]:
    if event := read_event(clause, turn.said_at.date()):
        fields = {
            "memory_type": "episodic",
            "content": f"{turn.subject} {event.action} {event.when.wording}",
            "episode_date": moment_on(event.when.day, turn.said_at),
            "participants": [turn.subject],
            "metadata": {"date_precision": event.when.precision},
            "confidence": CONFIDENCE,
        }
        yield Candidate(fields, sentence.quote, turn)
