from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Q
from django.utils import timezone

from memories import limits
from memories.database.bulk import update_rows
from memories.database.fetch import fetch
from memories.errors import Conflict, Invalid, InvalidState
from memories.models import Owner
from memories.schemas.validation import refuse_fixed_fields
from memories.text.wording import share_of_questions
from memories.types.base import Forgetting, MemoryType, Spoken, Values
from sessions_app.models import ON_REQUEST_ROLES, Session, SessionMemory
from sessions_app.schemas import MessageDraft


class Message(MemoryType[SessionMemory]):
    name = "session"
    model = SessionMemory
    draft = MessageDraft
    time_field = "occurred_at"
    forgetting = Forgetting.NEVER
    related = ("session",)
    filters = {
        "session_id": lambda key: Q(sessionmemory__session__key=key),
        "role": lambda role: Q(sessionmemory__role=role),
    }
    ranking_columns = tuple(
        f"sessionmemory__{name}" for name in ("session", "interaction_sequence", "speaker", "asks", "role")
    )

    def values(self, memory: SessionMemory) -> Values:
        return super().values(memory) | {"session_id": memory.session.key}

    def assign(self, memory: SessionMemory, values: Mapping[str, Any]) -> None:
        super().assign(memory, {name: value for name, value in values.items() if name != "session_id"})
        if "session_id" in values:
            # A stand-in, until `load_related` finds or makes the real one.
            memory.session = Session(key=values["session_id"])

    def text(self, memory: SessionMemory) -> str:
        return f"{memory.speaker}: {memory.content}" if memory.speaker else memory.content

    def prose(self, memory: SessionMemory) -> str:
        # With the name, all that one speaker says would be alike in meaning.
        return memory.content

    def spoken(self, memory: SessionMemory) -> Spoken:
        return Spoken(memory.role, memory.speaker or "", memory.session_id, (memory.interaction_sequence,))

    def slot_key(self, memory: SessionMemory) -> object | None:
        return [memory.session.key, memory.interaction_sequence] if memory.interaction_sequence else None

    def derive(self, memory: SessionMemory) -> None:
        super().derive(memory)
        memory.asks = share_of_questions(memory.content)

    def ranking(self, *columns: Any) -> Values:
        session, sequence, speaker, asks, role = columns
        return {
            "session": session,
            "sequence": sequence,
            "speaker": speaker or "",
            "asks": asks,
            "is_reply": role == "assistant",
            "on_request": role in ON_REQUEST_ROLES,
        }

    def load_related(self, owner: Owner, memories: Sequence[SessionMemory]) -> None:
        """Give each message its session, which the first message creates."""
        keys = list({message.session.key for message in memories})
        sessions = {session.key: session for session in fetch(Session, owner=[owner.pk], key=keys)}
        new: dict[str, Session] = {}
        for message in memories:
            if (key := message.session.key) not in sessions:
                sessions[key] = new[key] = Session(owner=owner, key=key, created_at=message.created_at)
        Session.objects.bulk_create(new.values())
        for message in memories:
            message.session = sessions[message.session.key]

    def before_create(self, memory: SessionMemory) -> None:
        session = memory.session
        require_active(session)
        memory.interaction_sequence = memory.interaction_sequence or session.last_sequence + 1
        if memory.interaction_sequence > limits.INTEGER:
            raise Conflict("This session has used its highest sequence number.", field="interaction_sequence")
        session.last_sequence = max(session.last_sequence, memory.interaction_sequence)

    def before_restore(self, memory: SessionMemory) -> None:
        """An exported message goes back where it was, even in a session that was deactivated after it."""
        session = memory.session
        if not memory.interaction_sequence:
            raise Invalid("interaction_sequence is required", field="interaction_sequence")
        if memory.interaction_sequence > session.last_sequence:
            session.last_sequence = memory.interaction_sequence
            session.save(update_fields=["last_sequence"])

    def after_create(self, memories: Sequence[SessionMemory]) -> None:
        now = timezone.now()
        sessions = list({message.session for message in memories})
        for session in sessions:
            session.updated_at = now
        update_rows(Session, sessions, "last_sequence", "updated_at")

    def check_change(self, memory: SessionMemory, changes: Values) -> None:
        refuse_fixed_fields(changes, ("session_id", "interaction_sequence"))
        require_active(memory.session)


def require_active(session: Session) -> None:
    if not session.active:
        raise InvalidState(
            "This session is inactive, and so read-only. Reactivate it first.", field="session_id"
        )
