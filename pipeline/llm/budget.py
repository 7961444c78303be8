"""What calls cost, and keeping a target under `max_cost`."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from pipeline.llm.journal import Journal
from pipeline.llm.replies import ANSWERED, OK, Reply
from pipeline.llm.requests import Request
from pipeline.llm.settings import Price
from pipeline.llm.usage import Usage
from pipeline.project import Project

# Tokens allowed for thinking, until a server shows that `max_tokens` covers it.
_THINKING = 32_768


class Cost(NamedTuple):
    dollars: float | None  # None: no price, or the server did not say what was used.
    at_most: float | None  # What counts against the cap.


def cost_of(
    price: Price | None, usage: Usage, bounds: tuple[int, int], may_be_billed: bool, is_batch: bool
) -> Cost:
    read, written, cached, _ = usage
    if not may_be_billed:
        return Cost(0.0, 0.0)
    if not price:
        return Cost(None, None)
    amount = price.dollars(
        bounds[0] if read is None else read,
        bounds[1] if written is None else written,
        cached or 0,
        is_batch,
    )
    return Cost(None if None in (read, written) and amount else amount, amount)


def price_of(project: Project, name: str, model: str, recorded: str | None) -> Price | None:
    """The profile's price comes first, so that correcting it corrects the figures."""
    llm = project.target.llms.get(name)
    if llm and llm.model == model and llm.price:
        return llm.price
    renamed = [each.price for each in project.target.llms.values() if each.model == model]
    return _dearest([*renamed, Price.model_validate_json(recorded) if recorded else None])


def _dearest(prices: list[Price | None]) -> Price | None:
    return max(filter(None, prices), key=lambda each: each.input + each.output, default=None)


def costed_calls(
    project: Project, journal: Journal, columns: str, condition: str, *values: object
) -> Iterator[tuple[Any, ...]]:
    """The calls that meet the condition: the columns asked for, then usage, then cost."""
    price = cache(partial(price_of, project))
    # Under a cap, a call with no price is not free.
    has_cap = project.target.max_cost is not None
    assumed = _dearest([llm.price for llm in project.target.llms.values() if has_cap])
    for row in journal.calls(
        "llm, model, price, input_bound, output_bound, may_be_billed, batch is not null, "
        f"{', '.join(Usage._fields)}, {columns}",
        condition,
        *values,
    ):
        usage, known = Usage(*row[7:11]), price(*row[:3])
        cost = cost_of(known or assumed, usage, row[3:5], row[5], row[6])
        yield *row[11:], *usage, cost.dollars if known or not row[5] else None, cost.at_most


class Spending(NamedTuple):
    """Both parts count against the cap."""

    settled: float
    in_open_batches: float  # At their dearest.


def spent(project: Project, journal: Journal) -> Spending:
    amounts = [0.0, 0.0]
    is_waiting = "batch is not null and status = 'sent'"
    for call in costed_calls(project, journal, is_waiting, "target = ?", project.target_name):
        amounts[call[0]] += call[-1] or 0
    return Spending(*amounts)


class Budget:
    """A request is sent only if the cap would hold with it and all in flight at their dearest."""

    def __init__(self, cap: float | None, spent: float) -> None:
        self.cap = cap
        self.spent = spent
        self._reserved = 0.0
        self._in_flight = 0
        self._settled = asyncio.Event()

    def fits(self, amount: float) -> bool:
        return self.cap is None or self.spent + self._reserved + amount <= self.cap

    async def wait_for_room(self, needs: Callable[[], tuple[float, float]]) -> bool:
        """False if a request does not fit even once nothing is in flight.

        `needs` gives what it needs when it goes alone, and what it needs among others.
        """
        while not self.fits(needs()[bool(self._in_flight)]):
            if not await self.wait_for_change():
                return False
        return True

    async def wait_for_change(self) -> bool:
        """False, at once, if nothing is in flight."""
        if not self._in_flight:
            return False
        await self._settled.wait()
        return True

    def reserve(self, amount: float) -> None:
        self._reserved += amount
        self._in_flight += 1

    def settle(self, reserved: float, cost: float) -> None:
        self._in_flight -= 1
        self._reserved = self._reserved - reserved if self._in_flight else 0.0
        self.spent += cost
        self._settled.set()
        self._settled = asyncio.Event()


class Dearest:
    """The most that a request may cost: its bounds, unless the server has billed past them."""

    def __init__(self, project: Project, journal: Journal) -> None:
        self._llms = project.target.llms
        self._keeps_to_cap: dict[str, bool] = {}  # By model, as are the overruns.
        self._overruns: dict[str, tuple[int, int]] = {}
        if project.target.max_cost is not None:
            for model, *bounds, read, written in journal.calls(
                "model, input_bound, output_bound, input_tokens, output_tokens",
                "input_tokens > input_bound or output_tokens > output_bound",
            ):
                self.learn(model, bounds, Reply(OK, usage=Usage(read, written)))

    def learn(self, model: str, bounds: Sequence[int], reply: Reply) -> None:
        read, written = reply.usage.input_tokens or 0, reply.usage.output_tokens or 0
        if read > bounds[0] or written > bounds[1]:
            most = self._overruns.get(model, (0, 0))
            self._overruns[model] = max(most[0], read), max(most[1], written)
        if reply.is_thinking_uncapped or written > bounds[1]:
            self._keeps_to_cap[model] = False
        elif reply.status in ANSWERED:
            self._keeps_to_cap.setdefault(model, True)

    def of(self, request: Request) -> tuple[float, float]:
        """Dollars that must be left for it to go alone, and for it to go among others."""
        llm = self._llms[request.llm]
        if not llm.price:
            return 0.0, 0.0
        read, written = self._overruns.get(llm.model, (0, 0))
        read, written = max(request.input_bound, read), max(request.max_tokens, 2 * written)
        is_capped = llm.batch or self._keeps_to_cap.get(llm.model)
        return (
            llm.price.dollars(read, written, is_batch=llm.batch),
            llm.price.dollars(read, written + _THINKING * (not is_capped), is_batch=llm.batch),
        )
