"""Embedding the graph's names, and matching mentions to its nodes."""

from typing import Any, NamedTuple, TypedDict

from kg.embeddings import Embedder, EmbeddingError
from kg.linking import Linker
from pipeline.errors import PipelineError
from pipeline.llm.journal import Journal
from pipeline.udf import udf
from pipeline.udf_context import Context


class Linking(NamedTuple):
    linker: Linker
    journal: Journal


class Match(TypedDict):
    node_index: int | None
    method: str | None
    candidates: list[int]
    scores: list[float]


def embed_nodes(context: Context) -> Embedder:
    project = context.project
    embedder = Embedder(project.model_location(project.target.embedding.model), project.cache_dir)
    names = context.query("select node_name from stg_kg_nodes")[0].to_pylist()
    with context.warehouse_released():
        try:
            embedder.store_names(names, lambda done, of: context.progress("names", done, of))
        except EmbeddingError as error:
            raise PipelineError(f"profiles.yml: embedding.model: {error}") from None
    return embedder


def load_linker(context: Context) -> Linking:
    embedder = context.prepared(embed_nodes)
    nodes = context.query("select node_index, node_name, node_type from stg_kg_nodes")
    indexes, names, types = nodes.to_pydict().values()
    rows = context.query("from stg_kg_synonyms where node_index is not null").to_pylist()
    synonyms = [(row["synonym"], row["node_index"]) for row in rows]
    return Linking(Linker(indexes, names, types, embedder, synonyms), context.journal)


@udf(setup=embed_nodes, reads=["stg_kg_nodes"], settings=["embedding"])
def node_embedding_model(embedder: Embedder, node_count: int) -> str | None:
    """The identity of the model that embedded the nodes. Calling it makes sure that it has."""
    return embedder.identity if node_count else None


@udf(
    setup=load_linker, reads=["stg_kg_nodes", "stg_kg_synonyms"], settings=["embedding"], batch=True
)
def match_mention(
    linking: Linking,
    mention: list[str],
    mention_type: list[str | None],
    top_k: list[int],
    rule: list[str],
    threshold: list[float],
) -> list[Match]:
    """The last three arguments are the same in every row."""
    linker, journal = linking
    if not mention:
        return []
    if len({*zip(top_k, rule, threshold, strict=True)}) > 1:
        raise ValueError("top_k, rule and threshold must be constants")

    def rank(items: list[Any]) -> list[Any]:
        texts, types = zip(*items, strict=True)
        return linker.candidates(texts, types, top_k[0], rule[0])

    # Embeddings vary a little with the processor and the batch; paid prompts must not.
    queries = list(zip(mention, mention_type, strict=True))
    rankings = journal.pinned((linker.identity, top_k[0], rule[0]), queries, rank)
    matches: list[Match] = []
    for (text, kind), ranking in zip(queries, rankings, strict=True):
        node_index, method = linker.decide(text, kind, ranking, rule[0], threshold[0])
        candidates, scores = [index for index, _ in ranking], [score for _, score in ranking]
        matches.append(
            Match(node_index=node_index, method=method, candidates=candidates, scores=scores)
        )
    return matches
