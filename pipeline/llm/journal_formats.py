"""The journal's format versions. A released step never changes: append another."""

from sqlite3 import Connection

from pipeline.llm import replies
from pipeline.sqlite_file import Migration, run_script

_FIRST = """
create table requests (
    request_key text primary key,
    revision text not null,
    sample integer not null,
    body blob not null
);
create table calls (
    call_id integer primary key,
    request_key text not null,
    target text not null,
    stage text not null,
    role text not null,
    llm text not null,
    model text not null,
    subject text,
    variant text not null,
    started_at real not null,
    batch text,
    input_bound integer not null,
    output_bound integer not null,
    price text,
    status text not null default 'sent',
    may_be_billed integer not null default 1,
    latency real,
    http_status integer,
    error text,
    input_tokens integer,
    output_tokens integer,
    cached_tokens integer,
    reasoning_tokens integer
);
create index calls_by_request on calls (request_key);
create index calls_by_batch on calls (batch) where batch is not null;
create table replies (
    request_key text primary key,
    call_id integer not null,
    status text not null,
    body blob not null
);
create table batches (
    batch text primary key,
    target text not null,
    llm text not null,
    base_url text not null,
    file_id text not null,
    batch_id text,
    ended_as text
);
create table pins (pin_key text primary key, value text not null) without rowid;
"""

_SECOND = """
create table set_aside (
    call_id integer primary key,
    request_key text not null,
    named_model text,
    addresses text,
    body blob not null
);
create table weights (
    model text not null,
    revision text not null,
    kind text not null,
    value text not null,
    primary key (model, revision, kind, value)
) without rowid;
create table holders (
    target text not null,
    request_key text not null,
    stage text,
    primary key (target, request_key)
) without rowid;
insert into weights
select distinct model, revision, 'named', cast(replies.body as text) ->> '$.model'
from replies join calls using (call_id) join requests on requests.request_key = calls.request_key
where revision != 'probe' and case when json_valid(cast(replies.body as text))
    then json_type(cast(replies.body as text), '$.model') = 'text' end
"""


def _to_second(db: Connection) -> None:
    """Format 1 left out thinking that is billed apart, and kept some replies that broke off."""
    run_script(db, _SECOND)
    broken = []
    for call_id, status, body, most, bound in db.execute(
        "select call_id, replies.status, body, output_bound, input_bound "
        "from replies join calls using (call_id)"
    ):
        reply = replies.kept_reply(status, body, most, bound)
        if reply.is_completion:
            db.execute(
                "update calls set input_tokens = ?, output_tokens = ?, cached_tokens = ?, "
                "reasoning_tokens = ? where call_id = ?",
                (*reply.usage, call_id),
            )
        if reply.status != status:
            broken.append((reply.status, call_id))
    db.executemany("update calls set status = ? where call_id = ?", broken)
    db.executemany(
        "update replies set status = ? "
        "where request_key = (select request_key from calls where call_id = ?)",
        broken,
    )


MIGRATIONS: list[Migration] = [_FIRST, _to_second]
