"""Fits the weights of ranking on all the sets together, and scores each set when it is left out.

python -m benchmarks.fit DATA_FOLDER STORE_FOLDER

The store is the one that `benchmarks.recall --in-process` keeps; what it lacks is stored first. The figures
are of the weighted signals alone, before corrections and chains move anything.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.in_process import InProcess
from benchmarks.recall import store
from benchmarks.sets import SETS, Question, User

Array = NDArray[Any]

# Each set's part in the loss, whatever its size.
SHARES = {
    "beam": 1.0,
    "locomo": 1.5,
    "prefeval": 0.6,
    "observations": 1.2,
    "fitted-mixed": 0.4,
    "assistant-chats": 0.5,
    "jsquad": 0.5,
}
MOST_QUESTIONS = 1500  # of one user
# Nine tenths of BEAM's evidence is the user's, which alone would teach ranking to ignore replies.
IN_A_REPLY = 5.0
REPLY = 2  # the voice
# How strongly a weight is drawn to zero, and to the same signal's weight in the other voices.
TO_ZERO, TO_EACH_OTHER = 2e-4, 1e-3
LEAST = 0.1  # a weight of 0 would drop out of the next fit


class Example(NamedTuple):
    """One question. The arrays have a row for each candidate."""

    set_name: str
    user: str
    values: Array  # a column for each weight
    is_evidence: Array
    wanted: Array  # each candidate's share of the question
    evidence: int  # with what is not among the candidates

    def contests(self) -> Iterator["Example"]:
        """Each piece of evidence against the candidates that are none. It need not beat the other pieces."""
        others = np.flatnonzero(self.is_evidence == 0)
        for piece in np.flatnonzero(self.is_evidence):
            rows = np.append(others, piece)
            yield self._replace(values=self.values[rows], wanted=self.wanted[rows])


class Table:
    """The weights that are not 0, in one vector."""

    def __init__(self) -> None:
        from memories.recall.weights import FITTED

        self.rows = FITTED
        weights = np.array([row[2:] for row in FITTED], float)
        self.signal, self.voice = np.nonzero(weights)
        self.start = weights[self.signal, self.voice]
        same = (self.signal[:, None] == self.signal).astype(float)
        self.penalty = TO_ZERO * np.eye(len(same)) + TO_EACH_OTHER * (np.diag(same.sum(axis=1)) - same)

    def values(self, found: Any) -> Array:
        signals = np.array([row.signal(found) for row in self.rows], np.float32)
        return np.asarray((signals[self.signal] * (found.voice == self.voice[:, None])).T)

    def lines(self, weights: Array) -> Iterator[str]:
        table = np.zeros((len(self.rows), 3))
        table[self.signal, self.voice] = weights
        for row, own in zip(self.rows, table, strict=True):
            numbers = ", ".join(f"{weight:g}" for weight in own)
            yield f'    Weight(signals.{row.signal.__name__}, "{row.why}", {numbers}),'


def candidates(user: User) -> Iterator[tuple[Question, Any, list[int]]]:
    """Each question's candidates, and their positions among the user's memories."""
    from django.utils import timezone

    from memories.embeddings.model import embedding_model
    from memories.models import Owner
    from memories.recall.cache import indexes
    from memories.recall.index import Search
    from memories.recall.ranking import shortlist

    owner = Owner.objects.get(user_id=user.name)
    position = dict(owner.memories.values_list("pk", "metadata__n"))
    asked = [question for question in user.questions if question.evidence]
    with indexes.use(owner) as loaded:
        for question in asked[:: len(asked) // MOST_QUESTIONS + 1]:
            embedded = embedding_model.begin_query(question.text)
            if scene := loaded.index.scene(Search(question.text, timezone.now(), 10, embedded=embedded)):
                found = shortlist(scene)
                yield question, found, [position[pk] for pk in found.of(scene.rows.pk).tolist()]
            else:
                yield question, None, []


def example(
    table: Table, name: str, user: User, question: Question, found: Any, positions: list[int]
) -> Example:
    if not positions:
        return Example(
            name, user.name, np.zeros((1, len(table.start)), np.float32), np.zeros(1), np.zeros(1), 1
        )
    is_evidence = np.isin(positions, list(question.evidence))
    wanted = is_evidence / len(question.evidence)
    wanted *= np.where((found.voice == REPLY) & (name == "beam"), IN_A_REPLY, 1)
    return Example(name, user.name, table.values(found), is_evidence, wanted, len(question.evidence))


def fit(table: Table, examples: list[Example], start: Array) -> Array:
    """Newton's method on a listwise loss: the softmax of a question's scores should fall on its evidence."""
    sizes = {name: sum(each.set_name == name for each in examples) for name in SHARES}
    examples = [contest for each in examples for contest in each.contests()]
    values = np.concatenate([each.values for each in examples])
    wanted = np.concatenate([each.wanted * SHARES[each.set_name] / sizes[each.set_name] for each in examples])
    counts = [len(each.wanted) for each in examples]
    starts = np.cumsum([0, *counts[:-1]])
    totals = np.add.reduceat(wanted, starts)

    def loss(weights: Array) -> tuple[float, Array]:
        scores = values @ weights.astype(np.float32)
        scores -= np.repeat(np.maximum.reduceat(scores, starts), counts)
        logs = scores - np.repeat(np.log(np.add.reduceat(np.exp(scores), starts)), counts)
        return float(weights @ table.penalty @ weights / 2 - wanted @ logs), np.exp(logs)

    signs, weights = np.sign(table.start), start
    least, chances = loss(weights)
    for _ in range(30):
        expected = (chances * np.repeat(totals, counts)).astype(np.float32)
        slope = (expected - wanted.astype(np.float32)) @ values + table.penalty @ weights
        weighted = values * expected[:, None]
        sums = np.add.reduceat(weighted, starts)
        curve = weighted.T @ values - (sums / totals[:, None]).T @ sums + table.penalty
        # A weight that is as small as it may be, and would shrink further, sits this step out.
        free = (signs * weights > LEAST) | (signs * slope < 0)
        step = np.zeros_like(weights)
        step[free] = np.linalg.solve(curve[np.ix_(free, free)], slope[free])
        for size in 0.5 ** np.arange(8):
            tried = signs * (signs * (weights - size * step)).clip(min=LEAST)
            lower, tried_chances = loss(tried)
            if lower < least:
                break
        if lower > least - 1e-4:
            break
        weights, least, chances = tried, lower, tried_chances
    return weights.round(1)


def score(examples: list[Example], weights: Array) -> list[float]:
    """Recall@10 of each question; for JSQuAD, whether the paragraph is first."""
    return [
        each.is_evidence[np.argsort(-each.values @ weights, kind="stable")][
            : 1 if each.set_name == "jsquad" else 10
        ].sum()
        / each.evidence
        for each in examples
    ]


def report(table: Table, examples: list[Example], weights: Array) -> Iterator[str]:
    def without(left_out: list[Example]) -> list[float]:
        users = {each.user for each in left_out}
        return score(left_out, fit(table, [each for each in examples if each.user not in users], weights))

    yield "| Set | Fitted on all | Fitted without it | Without each of its users in turn |\n|---|---|---|---|"
    for name in SHARES:
        own = [each for each in examples if each.set_name == name]
        figures = [score(own, weights), without(own)]
        if name in ("beam", "locomo"):
            users = dict.fromkeys(each.user for each in own)
            figures.append([one for user in users for one in without([e for e in own if e.user == user])])
        cells = [f"{100 * mean(each):.1f}" for each in figures]
        yield f"| {name} | {' | '.join([*cells, ''][:3])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store", type=Path)
    options = parser.parse_args()
    product = InProcess(options.store, "english")
    table, examples = Table(), []
    for name in SHARES:
        for user in SETS[name](options.data):
            store(product, user)
            examples += [example(table, name, user, *asked) for asked in candidates(user)]
    weights = fit(table, examples, table.start)
    print(*table.lines(weights), "", sep="\n", flush=True)
    for line in report(table, examples, weights):
        print(line, flush=True)


if __name__ == "__main__":
    main()
