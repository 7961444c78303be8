"""Noticing a setting that fails every request, although each failure looks like one row's."""

from pipeline.errors import PipelineError
from pipeline.llm import replies
from pipeline.llm.journal import Journal
from pipeline.llm.peer import Peer
from pipeline.llm.replies import Reply
from pipeline.llm.requests import PROBE, Request
from pipeline.llm.writer import Writer

# Unusable replies, with no usable one among them:
_ENOUGH_TO_PAUSE = 32
_ENOUGH_TO_STOP = 8


class Trial:
    """An LLM is on trial in a stage until its first usable reply."""

    def __init__(self, peer: Peer, role: str, journal: Journal) -> None:
        self._peer = peer
        self.has_passed = False
        self._suspects: dict[str, Reply] = {}  # By request key.
        # What it has answered before is no fault of the settings.
        [(self._proven_cap,)] = journal.read(
            "select coalesce(max(output_bound), 0) from calls where role = ? and model = ? "
            f"and status in {replies.ANSWERED} and error is null and variant != ?",
            *(role, peer.llm.model, PROBE),
        )

    def observe(self, request: Request, reply: Reply) -> None:
        if self.has_passed or request.variant == PROBE:
            return
        if reply.status == replies.REFUSED and not reply.is_completion:
            return  # A harmless prompt with the same settings was answered.
        if reply.status == replies.CUT_OFF or not reply.problem:
            self.has_passed = True
            self._suspects.clear()
        elif self._proven_cap < (request.max_tokens if reply.status == replies.TOO_LONG else 1):
            self._suspects[request.key] = reply

    @property
    def calls_for_a_pause(self) -> bool:
        """Refusals outrun answers, so those in flight must be awaited before the verdict."""
        return len(self._suspects) >= _ENOUGH_TO_PAUSE

    def verdict(self, caps: str, writer: Writer) -> PipelineError | None:
        """If a setting is at fault, the replies are not their rows' outcomes after all."""
        if len(self._suspects) < _ENOUGH_TO_STOP:
            return None
        for key, reply in self._suspects.items():
            # One with an unknown ending stays, since a setting can admit it.
            if reply.status != replies.REFUSED:
                writer.add("update replies set status = 'failed' where request_key = ?", key)
        cause = f"none of its first {len(self._suspects)} replies is usable: {reply.problem}"
        return self._peer.refusal(cause, reply, caps)
