"""`pipeline train`, on a tiny model."""

import json
import os
import shutil
import socket
import subprocess
import sys

import filelock
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import SFTTrainer

from pipeline.commands import train as command
from tests.fake_server import last_message
from tests.harness import ProjectFolder
from tests.tiny_model import CHAT_TEMPLATE, offline, one_thread, write_model  # noqa: F401

pytestmark = pytest.mark.usefixtures("offline", "one_thread")
# A user's own model, which carelessly takes in the held-out question too.
CHAINS = """
    select question_id, question, options,
        'Step.' || repeat(' More.', if(question like '%seven%', 100, len(question) % 5))
            || chr(10) || 'Conclusion: (B)' as reasoning
    from {{ ref('stg_questions') }}
"""
QUESTIONS = {
    "train": ["one", "two", "three", "four", "five", "six", "seven"],
    "test": ["secret"],
}
INSTRUCTION = (
    'Explain your reasoning. End with the line "Answer: (X)", where X is the letter of one option.'
)
QUICK = ("--data", "chains", "--learning-rate", "0.01", "--batch-size", "3")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = ProjectFolder(tmp_path_factory.mktemp("built"))
    for split, words in QUESTIONS.items():
        rows = (
            {"question": f"Is it {word}?", "options": {"A": "no", "B": word}, "answer_idx": "B"}
            for word in words
        )
        project.write(f"{split}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    project.write("models/chains.sql", CHAINS)
    project.configure(
        sources={s: {"format": "medqa", "path": f"{s}.jsonl", "split": s} for s in QUESTIONS}
    )
    project.build("--select", "+chains", "--select", "+int_training_questions")
    write_model(project.root / "base")
    return project


@pytest.fixture
def project(built, project):
    shutil.copytree(built.root, project.root, dirs_exist_ok=True)
    project.target = built.target
    return project


@pytest.fixture
def before_each_pass(monkeypatch):
    """Have a function called with the trainer and the inputs of each forward pass."""
    compute_loss = SFTTrainer.compute_loss

    def install(watch):
        def watched(trainer, model, inputs, *rest, **options):
            watch(trainer, inputs)
            return compute_loss(trainer, model, inputs, *rest, **options)

        monkeypatch.setattr(SFTTrainer, "compute_loss", watched)

    return install


def train(project, *options, output="tuned", exit_code=0):
    arguments = ("--model", "base", "--output", project.root / output, *QUICK, *options)
    return project.run("train", *arguments, exit_code=exit_code).stderr


def record(project, folder="tuned"):
    return json.loads((project.root / folder / "training.json").read_text())


def weights(project, folder="tuned"):
    tensors = load_file(project.root / folder / "model.safetensors")
    return torch.cat([tensors[name].flatten() for name in sorted(tensors)])


def fail_at(step, error):
    def watch(trainer, _):
        if trainer.state.global_step == step:
            raise error

    return watch


@pytest.mark.parametrize("method", [(), ("--lora",)])
def test_the_loss_falls_and_the_saved_model_differs(project, method):
    train(project, *method)
    written = record(project)
    assert len(written["losses"]) == 9
    assert written["losses"][-1] < written["losses"][0] - 0.1
    assert not torch.equal(weights(project), weights(project, "base"))
    assert not (project.root / "tuned" / "adapter_config.json").exists()
    assert (project.root / "tuned" / "adapter" / "adapter_config.json").exists() == bool(method)
    assert AutoModelForCausalLM.from_pretrained(project.root / "tuned").config.use_cache
    assert AutoTokenizer.from_pretrained(project.root / "tuned").chat_template == CHAT_TEMPLATE
    assert not (project.root / "tuned.unfinished").exists()


def test_the_defaults_are_the_papers(demo):
    demo.build("--select", "+medreason")
    write_model(demo.root / "base", context=2048, dtype="bfloat16")
    demo.run("train", "--model", "base", "--output", demo.root / "tuned")
    written = record(demo)
    paper = {"epochs": 3, "learning_rate": 5e-6, "batch_size": 128, "max_length": 8192}
    assert written["settings"].items() >= (paper | {"style": "headings"}).items()
    assert written["examples"] == demo.value("select count(*) from medreason") > 0
    assert written["provenance"]["tables"] == ["medreason"]
    assert str(demo.root) not in json.dumps(written)
    assert weights(demo).dtype == torch.bfloat16
    assert not torch.equal(weights(demo), weights(demo, "base"))


def test_loss_falls_on_whole_completions_of_training_questions_only(project, before_each_pass):
    tokenizer = AutoTokenizer.from_pretrained(project.root / "base")
    seen = []

    def watch(_, inputs):
        for ids, labels, mask in zip(
            inputs["input_ids"], inputs["labels"], inputs["attention_mask"], strict=True
        ):
            has_loss = labels != -100
            assert torch.equal(labels[has_loss], ids[has_loss])
            if has_loss.any():
                parts = ids[mask.bool() & ~has_loss], ids[has_loss]
                seen.append(tuple(map(tokenizer.decode, parts)))

    before_each_pass(watch)
    said = train(project, "--epochs", "1", "--max-length", "300", "--micro-batch-size", "2")
    assert sorted(seen) == sorted(
        (
            f"<user>Is it {word}?\n\n(A) no\n(B) {word}\n\n{INSTRUCTION}<end><assistant>",
            f"## Thinking\n\nStep.{' More.' * ((len(word) + 7) % 5)}"
            "\n\n## Final Answer\n\nAnswer: (B)<end>",
        )
        for word in QUESTIONS["train"][:-1]
    )
    assert said.index("longer than 300 tokens: 1.") < said.index("Training base on 6 examples")
    assert record(project)["left_out"] == {"held out": 1, "too long": 1}


def test_a_model_of_the_hub_is_recorded_by_its_commit(project, tmp_path, monkeypatch):
    commit, cached = "c" * 40, tmp_path / "hub" / "models--maker--tiny"
    shutil.copytree(project.root / "base", cached / "snapshots" / commit)
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(cached.parent))
    train(project, "--model", "maker/tiny", "--max-steps", "1")
    assert record(project).items() >= {"base_model": "maker/tiny", "base_revision": commit}.items()


def test_the_models_context_is_a_limit_too(project):
    write_model(project.root / "base", context=20)
    assert "longer than 20 tokens: 7." in train(project, exit_code=1)


def test_a_template_that_deletes_thinking_is_caught(project):
    template = CHAT_TEMPLATE.replace("message.content", "message.content.split('</think>')[-1]")
    write_model(project.root / "base", template=template)
    said = train(project, "--style", "think", exit_code=1)
    assert "strips their text: 7." in said
    assert "--style headings" in said
    assert "strips their text: 0." in train(project, "--max-steps", "1")


def test_a_template_that_opens_the_thinking_itself_gets_a_warning(project):
    write_model(
        project.root / "base", template=CHAT_TEMPLATE.replace("<assistant>", "<assistant><think>")
    )
    assert "Try the other --style" in train(project, "--max-steps", "1")


def test_a_seed_decides_the_result(project):
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        train(project, "--lora", "--max-steps", "2", "--seed", seed, output=name)
    assert torch.equal(weights(project, "first"), weights(project, "again"))
    assert not torch.equal(weights(project, "first"), weights(project, "other"))


@pytest.mark.parametrize("method", [(), ("--lora",)])
def test_a_resumed_run_ends_as_an_unbroken_one(project, before_each_pass, method):
    train(project, *method, output="unbroken")
    before_each_pass(fail_at(5, KeyboardInterrupt))
    assert "Add --resume" in train(project, *method, "--save-steps", "2", exit_code=130)
    project.write("tuned.unfinished/checkpoint-6/trainer_state.json", '{"global_st')

    before_each_pass(fail_at(3, AssertionError("a step was taken twice")))
    assert "Add --resume" in train(project, *method, exit_code=1)
    said = train(project, *method, "--resume", "--micro-batch-size", "2")
    assert "resuming from checkpoint-4" in said
    assert record(project)["losses"] == pytest.approx(record(project, "unbroken")["losses"], 1e-4)
    assert torch.allclose(weights(project), weights(project, "unbroken"), atol=1e-3)
    assert "finished already" in train(project, *method, "--resume")


def test_resuming_refuses_other_data_or_settings(project, before_each_pass):
    assert "no checkpoint" in train(project, "--resume", exit_code=1)
    before_each_pass(fail_at(1, KeyboardInterrupt))
    train(project, "--save-steps", "1", exit_code=130)
    said = train(project, "--resume", "--seed", "5", "--lora", exit_code=1)
    assert "--lora-rank was not set; --seed was 0" in said
    write_model(project.root / "base", seed=1)
    project.write("models/chains.sql", CHAINS.replace("Step", "Leap"))
    project.build("--select", "chains")
    said = train(project, "--resume", exit_code=1)
    assert "the base model's files have changed; the examples have changed" in said
    assert (project.root / "tuned.unfinished" / "checkpoint-1").is_dir()


def test_only_a_finished_run_replaces_the_earlier_model(project, before_each_pass):
    train(project, "--max-steps", "1", "--lora")
    earlier = weights(project)
    assert "diverged" in train(project, "--learning-rate", "1e30", exit_code=1)
    before_each_pass(fail_at(2, torch.OutOfMemoryError("No memory.\nDetails.")))
    said = train(project, exit_code=1)
    assert said.endswith("Error: Training failed. OutOfMemoryError: No memory.\n")
    assert torch.equal(weights(project), earlier)
    train(project, "--max-steps", "2")
    assert not torch.equal(weights(project), earlier)
    assert not (project.root / "tuned" / "adapter").exists()


def test_other_peoples_files_are_left_alone(project):
    train(project, "--max-steps", "1")
    notes = [project.write(f"{name}/notes", "") for name in ("tuned", "mine", "new.unfinished")]
    assert "added since its training: notes" in train(project, exit_code=1)
    for name in ("mine", "new", "base"):
        assert "did not write" in train(project, output=name, exit_code=1)
    assert "is a file" in train(project, output="train.jsonl", exit_code=1)
    assert all(note.exists() for note in notes)
    with filelock.FileLock(project.root / "busy.unfinished" / "train.lock"):
        assert "Another run" in train(project, output="busy", exit_code=1)


def test_a_finished_model_is_never_thrown_away(project, before_each_pass):
    train(project, "--max-steps", "1", output="odd.unfinished")
    assert "did not write" in train(project, output="odd", exit_code=1)
    before_each_pass(lambda *_: project.write("tuned/notes", ""))
    assert "The new model is in" in train(project, "--max-steps", "1", exit_code=1)
    assert torch.equal(
        weights(project, "tuned.unfinished/staged"), weights(project, "odd.unfinished")
    )


def test_a_held_out_file_that_changed_stops_training(project):
    project.write("test.jsonl", (project.root / "train.jsonl").read_text())
    options = ("--model", "base", "--data", "chains", "--output", project.root / "out")
    assert "as they are now: test changed." in project.error("train", *options)


def test_correct_traces_can_be_trained_on(project, server):
    server.respond = lambda body: (
        f"<think>Hm.</think>Answer: {'AB'['six' not in last_message(body)]}"
    )
    project.configure(llms={"teacher": server.llm()}, roles={"trace": ["teacher"]})
    project.build("--select", "+correct_traces")
    train(project, "--data", "correct_traces", "--style", "think", "--max-steps", "1")
    assert record(project)["examples"] == 6


def test_retraining_brings_no_old_reply_back(project):
    project.configure(
        llms={"tuned": {"engine": "transformers", "model": "./tuned"}},
        roles={"trace": ["tuned"]},
        vars={"trace_max_tokens": 8, "trace_retry_max_tokens": 8},
    )
    replies = []
    for steps in (1, 12):
        train(project, "--max-steps", steps)
        project.build("--select", "+benchmark_averages", "--select", "+int_training_questions")
        replies.append(project.column("select response from traces order by question"))
    assert replies[0] != replies[1]
    assert project.value("select questions from benchmark_averages") == 1


def test_the_warehouse_is_free_during_training(project, before_each_pass):
    write = "import duckdb; duckdb.connect('target/test.duckdb').execute('create table t (n int)')"
    before_each_pass(
        lambda *_: subprocess.run([sys.executable, "-c", write], cwd=project.root, check=True)
    )
    train(project, "--max-steps", "1", "--batch-size", "1")
    assert project.value("select count(*) from t") == 0


def test_two_processes_take_the_same_steps_as_one(project):
    """Neither the batch of 3 nor the 7 examples divide between them."""
    train(project, "--epochs", "2", output="alone")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = (
        "-m accelerate.commands.launch --multi_gpu --num_processes 2 --num_machines 1 "
        f"--main_process_ip 127.0.0.1 --main_process_port {port} "
        "-m pipeline train --model base --output tuned --epochs 2"
    )
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    ended = subprocess.run(
        [sys.executable, *launch.split(), *QUICK],
        cwd=project.root,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": loopback},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert ended.returncode == 0, ended.stderr
    assert ended.stderr.count("Wrote the model") == 1
    assert record(project)["processes"] == 2
    assert record(project)["losses"] == pytest.approx(record(project, "alone")["losses"], 1e-4)
    assert torch.allclose(weights(project), weights(project, "alone"), atol=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--model", "nobody/nothing"), "Cannot load nobody/nothing"),
        (("--model", "models"), "holds no model"),
        (("--model", ""), "--model is empty"),
        (("--data", "chain"), "Did you mean 'chains'?"),
        (("--data", "stg_questions"), "has no column reasoning"),
        (("--learning-rate", "nan"), "above 0"),
    ],
)
def test_bad_input_gets_one_message(project, options, message):
    assert message in train(project, *options, exit_code=1).splitlines()[-1]
    assert not list(project.root.glob("tuned*"))


def test_without_the_extra_it_says_how_to_install_it(project, monkeypatch):
    monkeypatch.setattr(command, "find_spec", lambda name: name != "trl")
    assert "pip install '.[train]'" in train(project, exit_code=1)
