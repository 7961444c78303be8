"""Embedding the graph's names, and matching mentions to its nodes."""

from typing import Any, NamedTuple, TypedDict

from kg.embeddings import Embedder, EmbeddingError
from kg.linking import RANKING_VERSION, Linker
from pipeline.errors import PipelineError
from pipeline.llm.journal import Journal
from pipeline.udf import udf
from pipeline.udf_context import Context
from udfs.graph_edits import FIRST_ADDED, find_original


class Linking(NamedTuple):
    linker: Linker  # It knows a node by its `node_order`.
    indexes: dict[int, int]  # By that order.
    lineage: object  # What stays the same when the graph is edited.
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
    number, order, journal = context.prepared(find_original)
    nodes = context.query("select node_index, node_name, node_type from stg_kg_nodes")
    indexes, names, types = nodes.to_pydict().values()
    rows = context.query("from stg_kg_synonyms where node_index is not null").to_pylist()
    synonyms = [(row["synonym"], order[row["node_index"]]) for row in rows]
    linker = Linker([order[index] for index in indexes], names, types, embedder, synonyms)
    lineage = number, RANKING_VERSION, embedder.identity
    return Linking(linker, {place: index for index, place in order.items()}, lineage, journal)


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
    linker, indexes, _, journal = linking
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
    rankings = _as_before_edits(linking, (top_k[0], rule[0]), queries, rankings)
    matches: list[Match] = []
    for (text, kind), ranking in zip(queries, rankings, strict=True):
        node, method = linker.decide(text, kind, ranking, rule[0], threshold[0])
        matches.append(
            Match(
                node_index=None if node is None else indexes[node],
                method=method,
                candidates=[indexes[each] for each, _ in ranking],
                scores=[score for _, score in ranking],
            )
        )
    return matches


def _as_before_edits(
    linking: Linking, settings: object, queries: list[Any], rankings: list[Any]
) -> list[Any]:
    """Any new name moves every score a little, so a mention keeps its first candidates.

    It gets others when one is gone, an added node is among the best, or other nodes bear its name.
    """
    keys = [
        (
            query,
            len(ranking),
            *(node for node, score in ranking if node >= FIRST_ADDED or score == 1),
        )
        for query, ranking in zip(queries, rankings, strict=True)
    ]
    latest = dict(zip(keys, rankings, strict=True))
    firsts = linking.journal.pinned(
        (linking.lineage, settings), keys, lambda new: [latest[key] for key in new]
    )
    return [
        first if all(node in linking.indexes for node, _ in first) else ranking
        for first, ranking in zip(firsts, rankings, strict=True)
    ]
