"""The tokens that a call is billed for, however the server reports them."""

from typing import Any, NamedTuple

_LONGEST_TOKEN = 128  # Characters. A count that needs longer tokens is a placeholder.
_LONGEST_MEAN_TOKEN = 12  # Prose has about 4.
_LONGEST_DOUBTED_PROMPT = 20_000  # Past this, a low count shows that the server cut the prompt.

# Where servers put each count, as paths in `usage`.
_READ = ("prompt_tokens", "input_tokens")
_WRITTEN = ("completion_tokens", "output_tokens")
_CACHED = (
    "prompt_cache_hit_tokens",
    "prompt_tokens_details.cached_tokens",
    "input_tokens_details.cached_tokens",
    "cache_read_input_tokens",
)
_READ_BESIDE = ("cache_read_input_tokens", "cache_creation_input_tokens")  # Beside input_tokens.
_THOUGHT = (
    "completion_tokens_details.reasoning_tokens",
    "output_tokens_details.reasoning_tokens",
    "reasoning_tokens",
    "thinking_tokens",
    "thoughts_token_count",
)


class Usage(NamedTuple):
    input_tokens: int | None = None
    output_tokens: int | None = None  # Thinking included.
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None


def read_usage(
    usage: object, prompt_size: int, answer_size: int, thinking_size: int
) -> tuple[Usage, bool]:
    """The usage, and whether thinking was counted outside the completion. Sizes are characters."""
    if not isinstance(usage, dict):
        return Usage(), False
    read, written = _count(usage, *_READ), _count(usage, *_WRITTEN)
    cached, thought = _count(usage, *_CACHED), _count(usage, *_THOUGHT)
    if read is not None and "prompt_tokens" not in usage:
        read += sum(_count(usage, name) or 0 for name in _READ_BESIDE)
    if not _is_plausible(read, min(prompt_size, _LONGEST_DOUBTED_PROMPT)):
        read, written = None, written or None

    total = _count(usage, "total_tokens") or 0
    outside = max(0, total - (read or 0) - (written or 0))
    if read is None and written:  # The rest of the total may all be the prompt.
        outside = max(0, outside - prompt_size)
    if thought and ((written or 0) + outside - thought) * _LONGEST_MEAN_TOKEN < answer_size:
        outside = max(outside, thought)
    if outside:
        thought = thought or (outside if written else None)
        written = (written or 0) + outside
    if not _is_plausible(written, answer_size + thinking_size):
        written = None
    if read is None or (cached or 0) > read:
        cached = None
    return Usage(read, written, cached, thought), bool(outside)


def _is_plausible(tokens: int | None, characters: int) -> bool:
    return tokens is not None and tokens * _LONGEST_TOKEN >= characters


def _count(usage: dict[str, Any], *paths: str) -> int | None:
    """The highest count among the paths: some servers fill one and leave 0 in another."""
    counts = []
    for path in paths:
        outer, _, inner = path.partition(".")
        value = usage.get(outer)
        if value is None:
            continue
        if inner:
            value = value.get(inner) if isinstance(value, dict) else None
        if isinstance(value, str) and value.isdecimal():
            value = float(value)
        if isinstance(value, int | float) and 0 <= value < 1e9:
            counts.append(int(value))
    return max(counts, default=None)
