import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from kg import embeddings, encoder
from kg.embeddings import Embedder, EmbeddingError

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NAMES = [f"name {number}" for number in range(10)]


@pytest.fixture
def encoded(monkeypatch):
    """Replaces the model with one that embeds "name 7" as (7, 1), and lists what it was given."""
    texts_seen = []

    def encode(model_name, identity, texts, is_exact):
        texts_seen.extend(texts)
        return np.array([[int(text.split()[1]), 1] for text in texts], np.float32)

    monkeypatch.setattr(encoder, "encode", encode)
    monkeypatch.setattr(embeddings, "NAMES_PER_PART", 4)
    return texts_seen


def test_names_are_encoded_once_per_model(tmp_path, encoded):
    Embedder("a", tmp_path).node_vectors(NAMES + NAMES)
    assert Embedder("a", tmp_path).node_vectors(NAMES[::-1])[:, 0].tolist() == [*range(9, -1, -1)]
    assert encoded == NAMES
    Embedder("b", tmp_path).node_vectors(NAMES)
    assert encoded == NAMES + NAMES


def test_each_text_is_encoded_once_for_each_precision(tmp_path, encoded):
    Embedder("a", tmp_path).text_vectors(NAMES[:4] * 2)
    assert Embedder("a", tmp_path).text_vectors(NAMES[::-1])[:, 0].tolist() == [*range(9, -1, -1)]
    assert encoded == NAMES
    Embedder("a", tmp_path).text_vectors(NAMES, is_exact=True)
    assert encoded == NAMES + NAMES


def test_an_interrupted_run_resumes(tmp_path, encoded):
    def interrupt(done, total):
        if done == 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Embedder("a", tmp_path).store_names(NAMES, interrupt)
    progress = []
    Embedder("a", tmp_path).store_names(NAMES, lambda *step: progress.append(step))
    vectors = Embedder("a", tmp_path).node_vectors(NAMES)
    assert vectors[:, 0].tolist() == [*range(10)]
    assert encoded == NAMES
    assert progress[-1] == (10, 10)
    assert len(list(tmp_path.rglob("*.npy"))) == 1


def test_a_damaged_cache_is_rebuilt(tmp_path, encoded):
    vectors = Embedder("a", tmp_path).node_vectors(NAMES)
    [file] = tmp_path.rglob("*.npy")
    file.write_bytes(file.read_bytes()[:-5])
    assert np.array_equal(Embedder("a", tmp_path).node_vectors(NAMES), vectors)


def test_concurrent_runs_share_the_work(tmp_path, encoded):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: Embedder("a", tmp_path).node_vectors(NAMES), range(4)))
    assert all(np.array_equal(result, results[0]) for result in results)
    assert encoded == NAMES


def test_a_folders_identity_follows_its_contents(tmp_path):
    def identity(folder):
        return Embedder(str(tmp_path / folder), tmp_path / "cache").identity

    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "weights").write_text("first")
    before = identity("model")
    shutil.copytree(tmp_path / "model", tmp_path / "copy")
    (tmp_path / "model" / "weights").write_text("second")
    assert identity("model") != before == identity("copy")


def test_a_cache_hit_does_not_import_torch(tmp_path, encoded):
    Embedder("a", tmp_path).node_vectors(NAMES)
    script = (
        "import sys, kg.linking;"
        f"kg.linking.Embedder('a', {str(tmp_path)!r}).node_vectors({NAMES});"
        "assert not {'torch', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[1])


def test_a_model_that_cannot_load_is_named_in_one_line(tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(EmbeddingError, match=r"^Cannot load the embedding model .*empty: .+\Z"):
        Embedder(str(tmp_path / "empty"), tmp_path).encode(["fever"])


@pytest.mark.parametrize("has_bfloat16", [True, False])
def test_vectors_agree_with_the_librarys_own(tmp_path, capfd, monkeypatch, has_bfloat16):
    from sentence_transformers import SentenceTransformer

    monkeypatch.setattr(encoder, "_models", {})
    monkeypatch.setattr(encoder, "_has_bfloat16", lambda device_type: has_bfloat16)
    texts = ["pain in the left knee", "fever", "word " * 600, "", "fever", "BRCA1"]
    vectors = Embedder(MODEL, tmp_path).encode([*texts, "lone \ud800"])[:-1]
    assert capfd.readouterr() == ("", "")
    reference = SentenceTransformer(MODEL, local_files_only=True).encode(texts)
    assert vectors.dtype == np.float32
    assert np.sum(vectors * reference, axis=1) == pytest.approx(1, abs=2e-3)
