"""Holding what leaves the project to the check against benchmarks."""

from pipeline import sql
from pipeline.errors import PipelineError
from pipeline.publish.provenance import provenance, some_of
from pipeline.run.session import Session

LEAK_CHECK = "int_training_questions"
_FILES = "int_held_out_files"


def require_leak_check(session: Session) -> None:
    """Stop unless the check was made against the held-out sources as they are now."""
    check = provenance(session, LEAK_CHECK, _FILES)
    is_built = {LEAK_CHECK, _FILES} <= set(check.upstream) and not check.is_stale
    changed = _changed_sources(session) if is_built else []
    if changed or not is_built:
        raise PipelineError(
            "The questions have not been checked against the held-out ones as they are now"
            + (f": {some_of(changed)} changed. " if changed else ". ")
            + f"Run `pipeline build --select +{LEAK_CHECK}`."
        )


def has_benchmarks(session: Session) -> bool:
    """Whether a source is held out, or was in the last build."""
    is_held_out = any(each.split != "train" for each in session.project.target.sources.values())
    return is_held_out or bool(_FILES in session.warehouse.records() and _recorded(session))


def benchmark_reason(columns: set[str], is_of_questions: bool) -> str:
    """SQL for why a training row named `given` is barred from an export; NULL if it is not.

    `is_of_questions` says that the table descends from the sources, so that its ids are theirs.
    """
    held_out = "from base_questions where split <> 'train'"
    # By wording too, so that a held-out question cannot pass under another id.
    has_held_out_text = f"""
        given.question::text in (select question {held_out}) and not exists (
            from {LEAK_CHECK} as own
            where own.question_id = given.question_id::text and own.question = given.question::text
        )
    """
    return f"""
        case
            when given.question_id::text in (select question_id {held_out}) then 'held out'
            when {has_held_out_text if "question" in columns else "false"} then 'held out'
            when given.question_id::text in (
                select question_id from {LEAK_CHECK} where failure = 'benchmark_overlap'
            ) then 'benchmark overlap'
            when {is_of_questions} and given.question_id::text not in (
                select question_id from {LEAK_CHECK}
            ) then 'not checked'
        end
    """


def _recorded(session: Session) -> dict[str, list[str]]:
    query = f"select source, list(digest) from {_FILES} group by source"
    return dict(session.connection.execute(query).fetchall())


def _changed_sources(session: Session) -> list[str]:
    """A file that is absent, as on a machine that only trains, holds no new question."""
    names = sql.literal([*session.project.target.sources])
    query = f"select name, held_out_digests(name) from unnest({names}::varchar[]) as given(name)"
    with session.blaming(_FILES):
        session.provide_functions(query)
        now = dict(session.connection.execute(query).fetchall())
    recorded = _recorded(session)
    added = {name for name in now if set(now[name]) - set(recorded.get(name, []))}
    return sorted(added | {name for name in recorded if not now.get(name)})
