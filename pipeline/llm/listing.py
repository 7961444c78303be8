"""Asking servers which files they serve under a model's name."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from pipeline.llm import replies
from pipeline.llm.secrets import without_secrets
from pipeline.llm.settings import Llm, root_of

_LISTING_SECONDS = 3


def listed_weights(llm: Llm) -> set[str]:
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
