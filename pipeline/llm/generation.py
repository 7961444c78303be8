"""Chat completions from a transformers model, a batch at a time."""

import json
import threading
from collections import defaultdict
from typing import Any

import jinja2
import torch

from pipeline.llm import pretrained

Body = dict[str, Any]
_NOT_SETTINGS = {"model", "messages", "response_format"}


class Generator:
    def __init__(self, location: str) -> None:
        pretrained.quieten()
        self._context = pretrained.context_length(config := pretrained.load_config(location))
        self._tokenizer = pretrained.load_tokenizer(location)
        if pretrained.accelerator():
            self._model = pretrained.load_model(location, dtype="auto", device_map="auto")
        else:
            # Without the instructions for it, a processor is many times slower in 16 bits.
            is_half = config.dtype != torch.float32 and torch.cpu._is_avx512_bf16_supported()
            dtype = torch.bfloat16 if is_half else torch.float32
            self._model = pretrained.load_model(location, dtype=dtype)
        ends = self._model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id]
        self._ends = [token for token in ends if token is not None]

    def complete(self, bodies: list[Body], stop: threading.Event) -> list[Body]:
        """One response for each request, in OpenAI's shape."""
        results: dict[int, Body] = {}
        groups: dict[tuple[str, int | None], dict[int, list[int]]] = defaultdict(dict)
        for index, body in enumerate(bodies):
            settings = {key: body[key] for key in body.keys() - _NOT_SETTINGS}
            try:
                prompt = self._tokenizer.apply_chat_template(
                    body["messages"],
                    add_generation_prompt=True,
                    return_dict=False,
                    **settings.pop("chat_template_kwargs", {}),
                )
            except jinja2.TemplateError as error:
                results[index] = {"error": {"message": str(error)}}
                continue
            if len(prompt) >= self._context:
                message = f"{len(prompt)} tokens pass the context length of {self._context}"
                results[index] = {"error": {"message": message}}
                continue
            settings["max_tokens"] = min(settings["max_tokens"], self._context - len(prompt))
            # A batch shares one stream of random numbers, so a seeded sample is drawn alone.
            is_alone = settings.get("temperature") and "seed" in settings
            key = json.dumps(settings, sort_keys=True)
            groups[key, index if is_alone else None][index] = prompt
        for (key, _), prompts in groups.items():
            replies = self._generate(list(prompts.values()), json.loads(key), stop)
            for (index, prompt), tokens in zip(prompts.items(), replies, strict=True):
                results[index] = self._completion(prompt, tokens, stop)
        return [results[index] for index in range(len(bodies))]

    def _generate(self, prompts: list[list[int]], settings: Body, stop: threading.Event) -> Any:
        if (seed := settings.pop("seed", None)) is not None:
            torch.manual_seed(seed)
        temperature = settings.pop("temperature", 0)
        sampling = {"temperature": temperature} if temperature else {}
        width = max(map(len, prompts))
        # A repetition penalty sees the padding, so it must be a token that the prompt holds.
        tokens = [prompt[:1] * (width - len(prompt)) + prompt for prompt in prompts]
        mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]

        def is_stopped(sequences: Any, *_: object, **__: object) -> Any:
            return torch.full((len(sequences),), stop.is_set(), device=sequences.device)

        output = self._model.generate(
            input_ids=torch.tensor(tokens, device=self._model.device),
            attention_mask=torch.tensor(mask, device=self._model.device),
            max_new_tokens=settings.pop("max_tokens"),
            do_sample=bool(temperature),
            eos_token_id=self._ends,
            pad_token_id=self._ends[0],
            stopping_criteria=[is_stopped],
            **sampling | settings,
        )
        return output[:, width:].tolist()

    def _completion(self, prompt: list[int], tokens: list[int], stop: threading.Event) -> Body:
        end = next((n for n, token in enumerate(tokens) if token in self._ends), None)
        finish = "abort" if stop.is_set() else "length" if end is None else "stop"
        # Special tokens stay in the text: some models mark their thinking with them.
        content = self._tokenizer.decode(tokens[:end])
        written = len(tokens) if end is None else end + 1
        return {
            "choices": [{"finish_reason": finish, "message": {"content": content}}],
            "usage": {"prompt_tokens": len(prompt), "completion_tokens": written},
        }
