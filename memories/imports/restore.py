"""Restoring one owner's lines of an export as they were. What the store already has is left alone."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from memories.errors import Conflict, Invalid, MemoristError
from memories.imports import lines
from memories.imports.ids import ImportIds, ids_in
from memories.imports.records import Exported, Fate, Fields, Problem, Result
from memories.imports.store import require_bin
from memories.ledger import statements
from memories.ledger.apply import prepare
from memories.ledger.changes import check_unique, create
from memories.ledger.ledger import Ledger
from memories.ledger.matching import find_match
from memories.ledger.pending import PendingWrite
from memories.models import FactualMemory, Memory, Review, ReviewTarget, Revision
from memories.models.judgements import JUDGED_STATUSES, Judgement, infer_judgements
from memories.schemas.drafts import Draft, Origin
from memories.schemas.validation import validate
from memories.times import jsonable
from memories.types import parse_draft, type_of

_STORE_FIELDS = tuple(lines.StoreFields.model_fields)


@dataclass(frozen=True)
class ParsedMemoryLine:
    line: Exported
    write: PendingWrite
    history: list[Revision]
    said_in: list[lines.StatementLine]


def parse_memory_line(line: Exported) -> ParsedMemoryLine:
    """Validate and analyse the line. This is the slow part, and needs no lock."""
    fields = dict(line.fields)
    past = validate(
        lines.History, {name: fields.pop(name) for name in lines.History.model_fields if name in fields}
    )
    draft, stored = _parse(fields | _with_exponents(fields, past.history[-1].memory))
    if not draft.id:
        raise Invalid("id is required", field="id")
    if past.history[-1].version != stored.version:
        raise Invalid(f"history must end at the memory's version, {stored.version}", field="history")
    origin = stored.model_dump(exclude={"review_status", "held", "version", "utc_offset", "withdrawn_at"})
    write = PendingWrite.of(draft, Origin(id=draft.id, **origin))
    write.from_export = True
    write.memory.review_status = stored.review_status.value
    write.memory.held, write.memory.version = stored.held, stored.version
    write.memory.utc_offset, write.memory.withdrawn_at = stored.utc_offset, stored.withdrawn_at
    history = [_revision(draft, change) for change in past.history]
    if isinstance(write.memory, FactualMemory):
        write.memory.many_valued = past.many_valued
        write.memory.judgement = _judgement(fields) if "judged_at" in fields else infer_judgements(history)
    return ParsedMemoryLine(line, write, history, past.said_in)


def _with_exponents(fields: Fields, latest: Fields) -> Fields:
    """The latest revision's values, where the memory has the same ones with 1e300 written out in full.

    0.1.0 exported them so from PostgreSQL, which could make a field too large to import.
    """

    def exact(value: object) -> object:
        return json.loads(json.dumps(value), parse_float=Decimal)

    return {
        name: latest[name]
        for name in fields.keys() & latest.keys()
        if fields[name] != latest[name] and exact(fields[name]) == exact(latest[name])
    }


def _judgement(state: Fields) -> Judgement:
    given = validate(lines.JudgementFields, {name: state.get(name) for name in Judgement._fields})
    if given.judged_at and state.get("verification_status") not in JUDGED_STATUSES:
        raise Invalid("judged_at is only for a verified or disputed fact", field="judged_at")
    return Judgement(given.judged_by or "staff", given.judged_at) if given.judged_at else Judgement()


def _parse(state: Fields) -> tuple[Draft, lines.StoreFields]:
    fields = {name: value for name, value in state.items() if name not in ("expires_at", *Judgement._fields)}
    stored = validate(lines.StoreFields, {name: fields.pop(name) for name in _STORE_FIELDS if name in fields})
    draft = parse_draft(fields)
    if stored.deleted_at:
        require_bin(draft)
    if stored.withdrawn_at and draft.memory_type not in ("session", "episodic"):
        raise Invalid("only a message can be withdrawn", field="withdrawn_at")
    return draft, stored


def _revision(current: Draft, change: lines.RevisionLine) -> Revision:
    """Validated like a new memory, because a revert can make any revision the current state."""
    try:
        draft, stored = _parse(change.memory)
        if draft.memory_type != current.memory_type:
            raise Invalid("memory_type cannot be changed")
        judgement = _judgement(change.memory)
    except MemoristError as error:
        raise Invalid(f"history, version {change.version}: {error.message}", field="history") from None
    values = {name: getattr(draft, name) for name in type_of(draft).fields}
    if "valid_from" in values:
        values["valid_from"] = values["valid_from"] or stored.created_at
        values |= judgement._asdict()
    state = change.memory | jsonable({"user_id": current.user_id} | values | stored.model_dump())
    return Revision(**change.model_dump(exclude={"memory"}) | {"state": state})


def restore_each(exported: Sequence[Exported], kind: str, restore: Callable[[Fields], None]) -> list[Problem]:
    """Restore the lines of one kind. A line that is refused is reported, and stops no other."""
    problems = []
    for line in exported:
        if line.kind == kind:
            try:
                restore({name: value for name, value in line.fields.items() if name != "user_id"})
            except MemoristError as error:
                problems.append(Problem(line.position, error.message))
    return problems


def restore_user(ledger: Ledger, fields: Fields) -> None:
    owner = ledger.owner
    owner.created_at = min(owner.created_at, validate(lines.UserLine, fields).created_at)
    owner.save(update_fields=["created_at"])


def restore_receipt(ledger: Ledger, ids: ImportIds, fields: Fields) -> None:
    ledger.keep_receipts([ids.resolve(validate(lines.ReceiptLine, fields).id)])


def restore_memories(
    ledger: Ledger, ids: ImportIds, memories: Sequence[ParsedMemoryLine]
) -> Iterator[Result | Problem]:
    ids.prefetch(id for parsed in memories for id in ids_in(parsed.line.fields))
    identified = []
    for parsed in memories:
        try:
            identified.append(_with_ids(parsed, ids))
        except MemoristError as error:
            yield Problem(parsed.line.position, error.message)
    prepare(ledger, [parsed.write for parsed in identified])
    for parsed in identified:
        line, memory = parsed.line, parsed.write.memory
        try:
            fate = _restore_memory(ledger, ids, parsed)
        except MemoristError as error:
            yield Problem(line.position, error.message)
        else:
            yield Result(
                line.position, fate, line.fields | {"id": memory.public_id, "content": memory.content}
            )


def restore_review(ledger: Ledger, ids: ImportIds, fields: Fields) -> None:
    """Call this once the ledger has saved the memories that the review is about."""
    line = validate(lines.ReviewLine, fields)
    memory, rival = (id and ledger.find_by_id(ids.resolve(id)) for id in (line.memory_id, line.rival_id))
    if not memory:  # It has expired, was removed for good, or has been reported already.
        return
    about = {"memory": memory, "rival": rival or None, "kind": line.reason}
    verdict = line.model_dump(include=set(lines.Verdict.model_fields))
    same = Review.objects.filter(**about, created_at=line.created_at, previous_version=line.previous_version)
    if same.exists():
        return
    review = Review.objects.create(owner=ledger.owner, **about, **verdict)
    versions = {ledger.find_by_id(ids.resolve(target.memory_id)): target.version for target in line.targets}
    ReviewTarget.objects.bulk_create(
        ReviewTarget(review=review, memory=target, version=version)
        for target, version in versions.items()
        if target
    )
    if review.status == Review.Status.MERGED:
        statements.mark_superseded(ledger.owner, statements.messages_touched([memory.pk]), ledger.stamp)


def _with_ids(parsed: ParsedMemoryLine, ids: ImportIds) -> ParsedMemoryLine:
    fields = ids.with_references(parsed.line.fields)
    if fields != parsed.line.fields:
        parsed = parse_memory_line(replace(parsed.line, fields=fields))
    write = parsed.write
    memory_id = write.memory.public_id = write.draft.id = ids.resolve(write.memory.public_id)
    write.origin, write.has_receipt = replace(write.origin, id=memory_id), ids.has_only_receipt(memory_id)
    for revision in parsed.history:
        revision.state = ids.with_references(revision.state) | {"id": memory_id}
    return parsed


def _restore_memory(ledger: Ledger, ids: ImportIds, parsed: ParsedMemoryLine) -> Fate:
    memory, match = parsed.write.memory, find_match(ledger, parsed.write)
    if match and (known := match.memory):
        same = (known.version, known.updated_at) == (memory.version, memory.updated_at)
        return Fate.PRESENT if same else Fate.DIFFERS
    if memory.is_expired:
        return Fate.EXPIRED
    if match:
        return Fate.PRESENT
    if not memory.deleted_at:
        _refuse_clashes(ledger, memory)
    create(ledger, memory, history=parsed.history)
    for said in parsed.said_in:
        ledger.note_said(
            memory, ids.resolve(said.message_id), statements.Gist(said.predicate_key, said.value_key)
        )
    return Fate.ADDED


def _refuse_clashes(ledger: Ledger, memory: Memory) -> None:
    check_unique(ledger, memory)
    if not memory.held and ledger.was_rejected(memory.claim):
        raise Conflict("staff have rejected what this memory says")
    if memory.memory_type == "session" and ledger.find("slot", memory.slot):
        raise Conflict("its session already has another message with this interaction_sequence")
