import pytest

from pipeline.llm.thinking import split_thinking


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<think>", "</think>"),
        ("<Thinking>", "</Thinking>"),
        ("<thought>", "</thought>"),
        ("<seed:think>", "</seed:think>"),
        ("[THINK]", "[/THINK]"),
        ("<longcat_think>", "</longcat_think>"),
        ("<|im_start|>think", "<|im_start|>answer"),
        ("<unused94>thought", "<unused95>"),
        ("<|channel>thought", "<channel|>"),
        ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
        ("Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]"),
        ("◁think▷", "◁/think▷"),
        ("<|begin_of_thought|>", "<|end_of_thought|>"),
        (
            "<|channel|>analysis<|message|>",
            "<|end|><|start|>assistant<|channel|>final<|message|>",
        ),
    ],
)
@pytest.mark.parametrize("gap", ["", " ", "\n", "\r\n\r\n"])
def test_both_tags_or_either_one(opening, closing, gap):
    closed = f"Low ferritin.{gap}{closing}{gap}Answer: B"
    assert split_thinking(f"{gap}{opening}{gap}{closed}") == ("Low ferritin.", "Answer: B")
    assert split_thinking(closed) == ("Low ferritin.", "Answer: B")
    assert split_thinking(f"{opening}{gap}Low ferr") == ("Low ferr", "")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "  Answer: B\n",
        "Models write <think> before they reason.",
        "Models write </think> when they are done.",
        "analysis of the urine shows casts.",
        "Analysis: casts. Answer: B",
        "They use <think> and </think>.",
        "They write `<think>...</think>` first.",
        'The tag "</think>" ends it.',
        "Like this:\n```\n<think>\nidea\n</think>\n```\nAnswer: B",
    ],
)
def test_text_without_live_tags_is_untouched(text):
    assert split_thinking(text) == (None, text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<think>\n\n</think>\n\nB", (None, "B")),
        ("Here is my thought process: a\nHere is my response: B", ("a", "B")),
        ('<details type="reasoning">\n<summary>Thought</summary>a</details>B', ("a", "B")),
        ("analysiswe check.assistantfinalB", ("we check.", "B")),
        ("analysis We check.assistantfinal B<|return|>", ("We check.", "B")),
        ("\ufeff<think>a</think>B", ("a", "B")),
        ("<think>a</think>Write </think> to stop.", ("a", "Write </think> to stop.")),
        ("<think>a</think>It opens with <think>", ("a", "It opens with <think>")),
        ("<think>I end on `</think>` soon.</think>B", ("I end on `</think>` soon.", "B")),
        ("<think>a</think>One.\n<think>b</think>Two.", ("a\n\nb", "One.\n\nTwo.")),
        ("Sure.\n<think>a</think>B", ("a", "Sure.\n\nB")),
        ("<think>\n<think>a</think>B", ("a", "B")),
        ("<think>a</think>\nB\n</think>\n", ("a", "B")),
        ("<think>a</think>\nb\n</think>\nC", ("a\n\nb", "C")),
        ("<think>```python\nx\n</think>B", ("```python\nx", "B")),
    ],
)
def test_unusual_layouts(text, expected):
    assert split_thinking(text) == expected
