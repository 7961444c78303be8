"""Whether the journal's replies under a model's name came from the weights now served under it.

A server's word can show that the weights differ, but seldom that they are the same: then the
user is asked, once.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import PurePosixPath

from pipeline.errors import PipelineError
from pipeline.llm import replies
from pipeline.llm.journal import Journal
from pipeline.llm.requests import Request, revision_of
from pipeline.llm.secrets import without_secrets
from pipeline.llm.settings import Llm, root_of
from pipeline.llm.writer import Writer
from pipeline.project import Project

# What the journal knows of a model: where it was served, the files that its server listed, and
# what its replies called it.
_ADDRESS, _LISTED, _NAMED = "address", "listed", "named"
_REMEMBER = "insert or ignore into weights values (?, ?, ?, ?)"
_LISTING_SECONDS = 3


class Weights:
    def __init__(self, project: Project, journal: Journal) -> None:
        self._project = project
        self._journal = journal
        self._known = cache(self._read)

    def doubts(self, names: Iterable[str]) -> list[str]:
        """What the profile alone gives reason to ask. No server is contacted."""
        return [doubt for name in names if (doubt := self._doubt(name, set()))]

    def confirm(self, names: Iterable[str], are_same: bool, will_run: bool) -> None:
        """Stop if there is a doubt, and else remember these servers."""
        facts, unused = [], []
        for name in names:
            llm, identity = self._project.target.llms[name], self._identity(name)
            may_tell = will_run or are_same or self._known(*identity, _LISTED)
            listed = _listed_weights(llm) if may_tell else set()
            if not are_same and (doubt := self._doubt(name, listed)):
                raise PipelineError(doubt)
            seen = {_ADDRESS: _addresses(llm), _LISTED: listed}
            if any(values - self._known(*identity, kind) for kind, values in seen.items()):
                facts += [(*identity, kind, each) for kind in seen for each in seen[kind]]
                unused += [identity] * (not self._has_replies(*identity))
            if are_same:
                self._take_back_replies(*identity)
        if facts:
            with self._journal.writing() as db:
                db.executemany("delete from weights where model = ? and revision = ?", unused)
                db.executemany(_REMEMBER, facts)

    def doubt_reply(
        self, model: str, request: Request, named: str, writer: Writer
    ) -> PipelineError | None:
        known = self._known(model, request.revision, _NAMED)
        if not known:
            known.add(named)
            writer.add(_REMEMBER, model, request.revision, _NAMED, named)
        if named in known:
            return None
        return PipelineError(
            _question(
                request.llm,
                f"a reply names the model {named}, and earlier ones {_some(known)}. Such replies "
                "are set aside. Every address of a fleet must serve one model",
            )
        )

    def _doubt(self, name: str, listed: set[str]) -> str | None:
        llm, identity = self._project.target.llms[name], self._identity(name)
        before, addresses = self._known(*identity, _LISTED), self._known(*identity, _ADDRESS)
        if len(listed) > 1 and listed - before:
            return _question(name, f"its servers list different weights: {_some(listed)}")
        # Weights that were loaded from a place of the model's own name vouch for themselves.
        is_vouched = llm.address_varies or identity[1] or _are_named(listed & before, llm.model)
        if before and listed - before:
            doubt = f"its server lists {_some(listed)}, and its replies came from {_some(before)}"
        elif addresses and not (is_vouched or addresses & _addresses(llm)):
            doubt = (
                f"the journal's replies from {llm.model} came from {_some(addresses)}, and "
                f"{_some(_addresses(llm))} may serve other weights"
            )
        else:
            return None
        has_moved = not listed - before or not before
        return _question(name, doubt, has_moved) if self._has_replies(*identity) else None

    def _take_back_replies(self, model: str, revision: str) -> None:
        """Those that were set aside for their model's name, unless they were asked for again."""
        rows = self._journal.read(
            "select call_id, calls.request_key, named_model, set_aside.body, output_bound, "
            "input_bound from set_aside join calls using (call_id) "
            "join requests on requests.request_key = calls.request_key "
            "where model = ? and revision = ? and named_model is not null and not exists "
            "(select 1 from replies where request_key = calls.request_key "
            f"and status in {replies.ANSWERED})",
            *(model, revision),
        )
        with self._journal.writing() as db:
            for call_id, key, named, body, *bounds in rows:
                reply = replies.kept_reply(replies.OK, body, *bounds)
                db.execute(_REMEMBER, (model, revision, _NAMED, named))
                db.execute(
                    "replace into replies values (?, ?, ?, ?)", (key, call_id, reply.status, body)
                )
                db.execute(
                    "update calls set status = ?, error = ? where call_id = ?",
                    (reply.status, reply.problem, call_id),
                )

    def _identity(self, name: str) -> tuple[str, str]:
        return self._project.target.llms[name].model, revision_of(self._project, name)

    def _read(self, model: str, revision: str, kind: str) -> set[str]:
        query = "select value from weights where model = ? and revision = ? and kind = ?"
        return {value for (value,) in self._journal.read(query, model, revision, kind)}

    def _has_replies(self, model: str, revision: str) -> bool:
        """Those that wait in a batch count."""
        query = (
            "select 1 from calls join requests using (request_key) where model = ? "
            "and revision = ? and status != 'failed' and (status != 'sent' or batch is not null) "
            "limit 1"
        )
        return bool(self._journal.read(query, model, revision))


def _question(name: str, doubt: str, has_moved: bool = False) -> str:
    return (
        f"LLM '{name}': {doubt}. Say which it is:\n"
        f"  Other weights: give llms.{name} a new `revision`. It then gets replies of its own.\n"
        "  The same weights: build once with --same-weights."
    ) + has_moved * "\n  The same weights, at a new address each time: set `address_varies: true`."


def _some(values: set[str]) -> str:
    return ", ".join(sorted(values)[:3]) + ", ..." * (len(values) > 3)


def _are_named(places: set[str], model: str) -> bool:
    name = PurePosixPath(model).name
    return bool(places) and all(PurePosixPath(place).name == name for place in places)


def _addresses(llm: Llm) -> set[str]:
    urls = (root_of(url).lower().replace("//localhost", "//127.0.0.1") for url in llm.base_url)
    return set(urls) or {"this process"}


def _listed_weights(llm: Llm) -> set[str]:
    if llm.api_version or not llm.base_url:
        return set()
    with ThreadPoolExecutor(32) as pool:
        return set(filter(None, pool.map(partial(_listed_at, llm), llm.base_url)))


def _listed_at(llm: Llm, url: str) -> str | None:
    """The files behind the model's name, if the server tells, as vLLM and llama.cpp do."""
    import httpx2

    from pipeline import network

    headers = {"User-Agent": network.user_agent()} | llm.all_headers
    try:
        with httpx2.Client(timeout=_LISTING_SECONDS, **network.client_settings(url)) as client:
            body = client.get(f"{root_of(url)}/models", headers=headers).content
        entries = replies.load_object(without_secrets(llm.secrets, body, True))["data"]
        by_name = {entry["id"]: entry for entry in entries}
        [entry] = [by_name[llm.model]] if llm.model in by_name else entries
        if size := (entry.get("meta") or {}).get("size"):
            return replies.clean(f"{entry['id']} ({size} bytes)")
        place = replies.clean(entry.get("root") or llm.model)
    except (httpx2.HTTPError, ImportError, KeyError, ValueError, TypeError, AttributeError):
        return None
    # Other servers repeat the name as the root.
    return place if place != llm.model or entry.get("owned_by") == "vllm" else None
