"""`llm(..., schema := ...)`."""

import json

import pytest

from tests.fake_server import error, last_message

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
FITS = [
    '{"n": 1}',
    '```json\n{"n":1}\n```',
    'Here it is: {\n  "n": 1\n} Anything else?',
    '<think>Perhaps {"n": 2}.</think>{"n": 1}',
]
DOES_NOT_FIT = ['{"n": "1"}', "{}", '{"n": 1', '{"n": 1} or {"n": 2}', '{"n": 1, "m": NaN}', "One."]


def ask_with(asking, schema):
    call = f"llm('default', prompt, schema := '{schema}')"
    asking.write("models/answers.sql", f"select prompt, {call} as reply from 'prompts.json'")


@pytest.mark.parametrize("is_refused", [False, True])
def test_content_is_bare_json_that_fits_or_the_status_is_not_ok(asking, server, is_refused):
    def respond(body):
        if is_refused and "response_format" in body:
            return error(400, "This response_format type is unavailable now")
        return last_message(body).rpartition("\n\nReply with only JSON")[0]

    server.respond = respond
    ask_with(asking, json.dumps(SCHEMA))
    asking.ask(FITS + DOES_NOT_FIT)
    asking.build()
    replies = asking.replies()
    assert {(replies[each]["status"], replies[each]["content"]) for each in FITS} == {
        ("ok", '{"n": 1}')
    }
    assert {replies[each]["status"] for each in DOES_NOT_FIT} == {"invalid"}
    first, *_, last = server.take()
    assert first["response_format"]["json_schema"]["schema"] == SCHEMA
    assert last_message(last).endswith(json.dumps(SCHEMA))
    asking.build("--full-refresh")
    assert server.bodies == []


@pytest.mark.parametrize("schema", ["{", '{"type": "whole"}', '{"$ref": "other.json"}'])
def test_a_wrong_schema_is_an_error_before_any_call(asking, server, schema):
    ask_with(asking, schema)
    assert "`schema`" in asking.build(exit_code=1).stderr
    assert server.bodies == []
