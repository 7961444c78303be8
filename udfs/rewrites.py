"""Finding the held-out question that a training question rewrites."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypedDict

from kg.embeddings import Embedder, EmbeddingError
from kg.rewrites import Question, RewriteFinder
from pipeline.errors import PipelineError
from pipeline.udf import udf
from pipeline.udf_context import Context


class HeldOut(NamedTuple):
    gist_ids: list[str]
    finder: Callable[[str], RewriteFinder]  # By the embedding model's name.
    advance: Callable[[int], None]  # Shows that so many more questions are done.


class Match(TypedDict):
    gist_id: str
    score: float


def load_held_out(context: Context) -> HeldOut:
    project = context.project
    rows = context.query(
        "select distinct gist_id, stem, options, answer from int_question_gists "
        "where not is_training order by gist_id"
    )
    gist_ids, *texts = rows.to_pydict().values()
    done, total = 0, len(context.query("select 1 from int_question_gists where is_training"))

    @cache
    def finder(model: str) -> RewriteFinder:
        embedder = Embedder(project.model_location(model), project.cache_dir)
        return RewriteFinder([*map(Question, *texts)], embedder)

    def advance(count: int) -> None:
        nonlocal done
        done += count
        context.progress("questions", done, total)

    return HeldOut(gist_ids, finder, advance)


@udf(setup=load_held_out, batch=True)
def rewritten_question(
    held_out: HeldOut,
    stem: list[str],
    options: list[str],
    answer: list[str],
    model: list[str],
    threshold: list[float],
) -> list[Match | None]:
    """For a model that refs int_question_gists. The last two arguments are constants."""
    if not stem or not held_out.gist_ids:
        return [None] * len(stem)
    questions = [*map(Question, stem, options, answer)]
    try:
        found = held_out.finder(model[0]).closest(questions, threshold[0])
    except EmbeddingError as error:
        raise PipelineError(f"the variable rewrite_model: {error}") from None
    held_out.advance(len(questions))
    ids = held_out.gist_ids
    return [each and Match(gist_id=ids[each.held_out_row], score=each.score) for each in found]
