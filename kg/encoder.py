"""Runs a sentence-transformers model fast and quietly. torch is imported on first use."""

import logging
import os
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

CPU_BATCH_TOKENS = 2048
GPU_BATCH_TOKENS = 32768
_CHATTY_LOGGERS = ("huggingface_hub", "sentence_transformers", "transformers")

# One lock for loading and encoding: tokenizers are not thread-safe, and torch uses every core.
_lock = threading.Lock()
_models: dict[tuple[str, bool], Any] = {}


class EmbeddingError(Exception):
    """An embedding model cannot be used."""


def encode(model_name: str, identity: str, texts: Sequence[str], is_exact: bool = False) -> Vectors:
    """Unit vectors of `texts`. The model is loaded once per process and `identity`.

    `is_exact` rules out bfloat16, which is faster, but varies with the processor and the batch.
    """
    with _lock:
        if (identity, is_exact) not in _models:
            _models[identity, is_exact] = _load(model_name, is_exact)
        model = _models[identity, is_exact]
        batches = list(_batches(model, texts))
        encoded = [
            model.encode(
                [texts[row] for row in rows], batch_size=len(rows), show_progress_bar=False
            )
            for rows in batches
        ]
    vectors: Vectors = np.concatenate(encoded, dtype=np.float32)[
        np.argsort(np.concatenate(batches))
    ]
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return vectors


def _batches(model: Any, texts: Sequence[str]) -> Iterator[list[int]]:
    """Rows grouped by their count of tokens, so that little work goes into padding."""
    budget = CPU_BATCH_TOKENS if model.device.type == "cpu" else GPU_BATCH_TOKENS
    tokenizer = getattr(model, "tokenizer", None)
    if callable(tokenizer):
        lengths = [len(ids) for ids in tokenizer(list(texts), verbose=False)["input_ids"]]
    else:
        lengths = [len(text) // 4 + 2 for text in texts]
    batch: list[int] = []
    tokens = 0
    for row in sorted(range(len(texts)), key=lengths.__getitem__):
        padding = len(batch) * lengths[row] - tokens
        if batch and (tokens + lengths[row] > budget or padding > budget // 32):
            yield batch
            batch, tokens = [], 0
        batch.append(row)
        tokens += lengths[row]
    yield batch


def _load(model_name: str, is_exact: bool) -> Any:
    # torch keeps a kernel for each shape of batch, and its default of 1,024 takes a gigabyte.
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "128")
    try:
        import torch
        from sentence_transformers import SentenceTransformer

        with _quietly():
            try:
                # A downloaded model needs no network, and stays the one that embedded the graph.
                model = SentenceTransformer(model_name, local_files_only=True)
            except (OSError, ValueError):
                if Path(model_name).is_dir():
                    raise
                model = SentenceTransformer(model_name)
        is_rough = not is_exact and _has_bfloat16(model.device.type)
        return model.to(torch.bfloat16 if is_rough else torch.float32)
    except Exception as error:  # Each library under the loader has error types of its own.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise EmbeddingError(f"Cannot load the embedding model {model_name}: {cause}") from error


def _has_bfloat16(device_type: str) -> bool:
    """Whether the hardware computes in bfloat16; emulating it is slower than float32."""
    import torch

    if device_type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    is_supported = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return bool(device_type == "cpu" and torch.backends.mkldnn.is_available() and is_supported())


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide progress bars and load reports, then put the libraries' settings back."""
    from transformers.utils import logging as transformers_logging

    had_bars = transformers_logging.is_progress_bar_enabled()
    levels = {name: logging.getLogger(name).level for name in _CHATTY_LOGGERS}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        transformers_logging.disable_progress_bar()  # The Hub's bars too.
        for name in levels:
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            yield
        finally:
            for name, level in levels.items():
                logging.getLogger(name).setLevel(level)
            if had_bars:
                transformers_logging.enable_progress_bar()
