"""Whether the journal's replies under a model's name came from the weights now served under it.

A server's word can show that the weights differ, but seldom that they are the same: then the
user is asked, once.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from pipeline.errors import PipelineError
from pipeline.llm import replies
from pipeline.llm.journal import Journal
from pipeline.llm.listing import listed_weights
from pipeline.llm.requests import Request, revision_of
from pipeline.llm.settings import Llm, root_of
from pipeline.llm.writer import Writer
from pipeline.project import Project

# What the journal knows of a model: where it was served, the files that its server listed, and
# what its replies called it.
_ADDRESS, _LISTED, _NAMED = "address", "listed", "named"
_REMEMBER = "insert or ignore into weights values (?, ?, ?, ?)"
_MOVES = "The same weights, at a new address each time: set `address_varies: true`."


class Weights:
    def __init__(self, project: Project, journal: Journal) -> None:
        self._llms = project.target.llms
        self._journal = journal
        self._known = cache(self._read)
        self._identity = cache(lambda name: (self._llms[name].model, revision_of(project, name)))

    def doubts(self, names: Iterable[str]) -> list[str]:
        """What the profile and the journal give reason to ask. No server is contacted."""
        return [doubt for name in names if (doubt := self._doubt(name, set(), False))]

    def confirm(
        self, names: list[str], are_same: bool, asks_again: bool, will_run: bool
    ) -> list[str]:
        """Stop if there is a doubt, and else remember these servers. Returns what was assumed."""
        listed = {name: self._listing(name, will_run or are_same) for name in names}
        doubts = [doubt for name in names if (doubt := self._doubt(name, listed[name], asks_again))]
        if doubts and not are_same:
            raise PipelineError("\n".join(doubts))
        facts, unused, assumed = [], [], []
        for name in names:
            identity = self._identity(name)
            seen = {_ADDRESS: _addresses(self._llms[name]), _LISTED: listed[name]}
            if any(values - self._known(*identity, kind) for kind, values in seen.items()):
                facts += [(*identity, kind, each) for kind in seen for each in seen[kind]]
                if not self._has_replies(*identity):
                    unused.append(identity)
                elif not self._known(*identity, _ADDRESS):
                    assumed.append(
                        f"The journal does not say where its replies from {identity[0]} came from. "
                        f"If {name} serves other weights, give it a new `revision`."
                    )
            if are_same:
                self._take_back_replies(*identity)
        if facts:
            with self._journal.writing() as db:
                db.executemany("delete from weights where model = ? and revision = ?", unused)
                db.executemany(_REMEMBER, facts)
        return assumed

    def doubt_reply(
        self, model: str, request: Request, named: str, writer: Writer
    ) -> PipelineError | None:
        known = self._known(model, request.revision, _NAMED)
        if not known:
            known.add(named)
            writer.add(_REMEMBER, model, request.revision, _NAMED, named)
        return None if named in known else PipelineError(_renamed(request.llm, {named}, known))

    def set_aside(
        self, call_id: int, request: Request, named: str | None, body: bytes, writer: Writer
    ) -> None:
        llm = self._llms.get(request.llm)  # A batch may be another target's.
        row = call_id, request.key, named, llm and _servers(llm), body
        writer.add("insert or ignore into set_aside values (?, ?, ?, ?, ?)", *row)

    def _listing(self, name: str, is_needed: bool) -> set[str]:
        """A build with nothing to do asks only the servers that have told before."""
        may_tell = is_needed or self._known(*self._identity(name), _LISTED)
        return listed_weights(self._llms[name]) if may_tell else set()

    def _doubt(self, name: str, listed: set[str], asks_again: bool) -> str | None:
        llm, identity = self._llms[name], self._identity(name)
        # With the same servers, asking again would only pay for more replies to set aside.
        aside = self._unclaimed("named_model, addresses", *identity)
        if not asks_again and (named := {each for each, where in aside if where == _servers(llm)}):
            return _renamed(name, named, self._known(*identity, _NAMED))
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
        advice = _MOVES * (not before or not listed - before)
        return _question(name, doubt, advice) if self._has_replies(*identity) else None

    def _unclaimed(self, columns: str, model: str, revision: str) -> list[Any]:
        """The replies that named another model, unless their requests were answered since."""
        return self._journal.read(
            f"select {columns} from set_aside cross join calls using (call_id) "
            "join requests on requests.request_key = calls.request_key "
            "where model = ? and revision = ? and named_model is not null and not exists "
            "(select 1 from replies where request_key = calls.request_key "
            "and replies.call_id >= calls.call_id)",
            *(model, revision),
        )

    def _take_back_replies(self, model: str, revision: str) -> None:
        reply_columns = "named_model, set_aside.body, output_bound, input_bound"
        rows = self._unclaimed(f"call_id, calls.request_key, {reply_columns}", model, revision)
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


def _question(name: str, doubt: str, third_answer: str = "") -> str:
    return (
        f"LLM '{name}': {doubt}. Say which it is:\n"
        f"  Other weights: give llms.{name} a new `revision`. It then gets replies of its own.\n"
        f"  The same weights: build once with --same-weights.\n  {third_answer}"
    ).rstrip()


def _renamed(name: str, named: set[str], known: set[str]) -> str:
    return _question(
        name,
        f"a reply names the model {_some(named)}, and earlier ones {_some(known)}. Such replies "
        "are set aside",
        "A wrong server in a fleet: remove its address, or mend it and build with --retry-refused.",
    )


def _some(values: set[str]) -> str:
    return ", ".join(sorted(values)[:3]) + ", ..." * (len(values) > 3)


def _are_named(places: set[str], model: str) -> bool:
    name = PurePosixPath(model).name
    return bool(places) and all(PurePosixPath(place).name == name for place in places)


def _addresses(llm: Llm) -> set[str]:
    urls = (root_of(url).lower().replace("//localhost", "//127.0.0.1") for url in llm.base_url)
    return set(urls) or {"this process"}


def _servers(llm: Llm) -> str:
    """Its addresses, as `set_aside` holds them."""
    return " ".join(sorted(_addresses(llm)))
