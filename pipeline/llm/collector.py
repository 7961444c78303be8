"""Collecting the journal's open batches, whichever build or target submitted them."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from pipeline.errors import PipelineError
from pipeline.llm import replies
from pipeline.llm.batch_api import NO_REQUEST, BatchApi, BatchApiError, Document, as_response
from pipeline.llm.faults import Action, Judgement, Response, judge
from pipeline.llm.journal import Batch
from pipeline.llm.ledger import Call, Ledger
from pipeline.llm.replies import Reply
from pipeline.llm.settings import Llm
from pipeline.project import Project
from pipeline.reporter import counted, duration

_ENDED = ("completed", "expired", "cancelled", "failed")


@dataclass
class Ending:
    """How a batch ended."""

    status: str
    unanswered: dict[str, Judgement] = field(default_factory=dict)  # By request key.


class Collector:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._watches: dict[str, asyncio.Task[Ending | None]] = {}

    def watch(self, batch: Batch) -> asyncio.Task[Ending | None]:
        """Wait for the batch and collect it. None if the run stops first."""
        if batch.name not in self._watches:
            budget = self._ledger.budget
            budget.reserve(0)  # Its end may make room under the cap.
            self._watches[batch.name] = asyncio.create_task(self._watch(batch))
            self._watches[batch.name].add_done_callback(lambda _: budget.settle(0, 0))
        return self._watches[batch.name]

    async def collect_ended(self, may_abandon: bool) -> None:
        """Collect what has ended, and wait for nothing."""
        for batch in self._ledger.journal.open_batches():
            try:
                await self._collect(batch, may_wait=False)
            except _Uncollectable as error:
                if may_abandon:
                    lost = Response(None, b"its batch was abandoned")
                    self.end(batch, "abandoned", lost, judge(lost, NO_REQUEST))
                self._ledger.reporter.say(f"Abandoned {batch}." if may_abandon else str(error))

    def end(self, batch: Batch, status: str, response: Response, judgement: Judgement) -> Ending:
        """Close the batch, and give this failure to the calls that got no result of their own."""
        ending = Ending(status)
        self._ledger.flush()
        for key, call_id in self._ledger.journal.open_calls(batch).items():
            self._ledger.close_batched(self._ledger.reopen(call_id), response, judgement)
            ending.unanswered[key] = judgement
        self._ledger.flush()
        self._ledger.journal.update_batch(batch, ended_as=status)
        return ending

    def never_ran(self, batch: Batch, why: str, action: Action = Action.RETRY) -> Ending:
        judgement = Judgement(action, Reply(replies.FAILED, error=why))
        return self.end(batch, "failed", Response(None, b"", was_sent=False), judgement)

    async def _watch(self, batch: Batch) -> Ending | None:
        try:
            return await self._collect(batch, may_wait=True)
        except PipelineError as error:
            self._ledger.stop(error)
            return None

    async def _collect(self, batch: Batch, may_wait: bool) -> Ending | None:
        llm = _llm_with_access(self._ledger.project, batch)
        api = BatchApi(llm, self._ledger)
        try:
            batch_id = batch.batch_id or await self._recover_id(api, llm, batch)
            if not batch_id:
                is_sure = not self._ledger.stop_reason
                return self.never_ran(batch, "its batch was never created") if is_sure else None
            state = await api.state(batch_id)
            if may_wait and state["status"] not in _ENDED:
                self._ledger.reporter.say(f"Waiting for {batch._replace(batch_id=batch_id)}.")
            while state["status"] not in _ENDED:
                if may_wait:
                    await self._ledger.sleep(llm.batch_poll_seconds)
                if not may_wait or self._ledger.stop_reason:
                    return None
                try:
                    state = await api.state(batch_id)
                except BatchApiError as error:
                    if not error.is_passing:  # The batch runs on through an outage.
                        raise
            return await self._take_results(api, llm, batch, state)
        except BatchApiError as error:
            raise _Uncollectable(batch, str(error)) from None
        finally:
            await api.close()

    async def _recover_id(self, api: BatchApi, llm: Llm, batch: Batch) -> str | None:
        """For a batch whose creation was asked for and never confirmed."""
        batch_id = await api.find(batch.file_id)
        if not batch_id:  # The server may still be at it.
            wait = duration(llm.batch_poll_seconds)
            self._ledger.reporter.say(f"The server lists no {batch}. Looking again in {wait}.")
            await self._ledger.sleep(llm.batch_poll_seconds)
            batch_id = await api.find(batch.file_id)
        if batch_id:
            self._ledger.journal.update_batch(batch, batch_id=batch_id)
            return batch_id
        try:
            await api.file(batch.file_id)
        except BatchApiError as error:
            # The key is now another account's, whose list of batches proves nothing.
            if error.is_passing or batch.file_id.encode() in error.response.body:
                raise
        return None

    async def _take_results(self, api: BatchApi, llm: Llm, batch: Batch, state: Document) -> Ending:
        ledger = self._ledger
        open_calls = ledger.journal.open_calls(batch)
        unanswered: dict[str, Judgement] = {}
        doubtful: list[tuple[Call, Response, Judgement]] = []

        def close(call: Call, response: Response, judgement: Judgement) -> None:
            ledger.close_batched(call, response, judgement)
            if judgement.action is not Action.KEEP:
                unanswered[call.request.key] = judgement

        def take(result: Document) -> None:
            if call_id := open_calls.pop(result["custom_id"], None):
                call = ledger.reopen(call_id)
                response, judgement = _judge_result(result, call, llm)
                if judgement.action is Action.EXAMINE:
                    doubtful.append((call, response, judgement))
                else:
                    close(call, response, judgement)

        await api.read_results(state, take)
        ledger.flush()
        # If the server answered others with the same settings, the prompt is why it refused.
        verdict = Action.KEEP if ledger.journal.has_answers(batch) else Action.EXAMINE
        for call, response, judgement in doubtful:
            close(call, response, judgement._replace(action=verdict))

        status = state["status"]
        if status == "failed":
            errors = (state.get("errors") or {}).get("data") or ["no reason given"]
            ending = self.rejected(batch, as_response(400, {"error": errors[0]}))
        else:
            why = f"its batch ended as {status} with no result for it".encode()
            rest = Response(None, why, was_sent=status == "completed")
            ending = self.end(batch, status, rest, judge(rest, NO_REQUEST))
        ending.unanswered |= unanswered
        left = counted(len(ending.unanswered), "request")
        ledger.reporter.say(f"Collected {batch}: {status}, {left} unanswered.")
        return ending

    def rejected(self, batch: Batch, response: Response) -> Ending:
        """The server refused the batch as a whole, which says nothing about any one request."""
        action, reply = judge(response, NO_REQUEST)
        if b"token_limit_exceeded" in response.body:
            action = Action.QUEUE_FULL
        elif action in (Action.KEEP, Action.EXAMINE):
            action = Action.STOP
        return self.never_ran(batch, f"its batch failed: {reply.error}", action)


class _Uncollectable(PipelineError):
    def __init__(self, batch: Batch, cause: str) -> None:
        super().__init__(
            f"Cannot collect {batch}: {cause}. Its requests are not sent again unless you build "
            "with --abandon-batches, which may pay for them twice."
        )


def _judge_result(result: Document, call: Call, llm: Llm) -> tuple[Response, Judgement]:
    answer = result.get("response") or {}
    if answer.get("body"):
        response = as_response(answer.get("status_code") or 200, answer["body"])
        return response, judge(response, call.request, llm.normal_finish_reasons)
    # It never ran: most often, the batch expired first.
    response = as_response(400, {"error": result.get("error") or "no result"})
    action, reply = judge(response, call.request)
    if action is Action.EXAMINE and reply.status != replies.FILTERED:
        error = result.get("error")
        said = error.get("message") if isinstance(error, dict) else error
        action, reply = Action.RETRY, Reply(replies.FAILED, error=replies.clean(str(said)))
    return response._replace(http_status=None, was_sent=False), Judgement(action, reply)


def _llm_with_access(project: Project, batch: Batch) -> Llm:
    """The profile's entry that can reach the batch: the journal holds no key."""
    projects = [project]
    if batch.target != project.target_name:
        with suppress(PipelineError):
            projects.insert(0, Project.load(project.root, batch.target))
    entries = [
        (name, llm)
        for each in projects
        for name, llm in each.target.llms.items()
        if llm.base_url and name not in each.unset_keys
    ]
    same_place = [entry for entry in entries if entry[1].base_url[0] == batch.base_url]
    # At another address, only a known id can show that it is the same service.
    moved = [entry for entry in entries if entry[0] == batch.llm and batch.batch_id]
    for _, llm in sorted(same_place, key=lambda entry: entry[0] != batch.llm) + moved:
        return llm
    raise _Uncollectable(batch, f"no LLM in the profile has a key for {batch.base_url}")
