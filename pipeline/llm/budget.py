"""What calls cost, and keeping a target under `max_cost`."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple, Self

from pipeline.llm.journal import Journal
from pipeline.llm.replies import ANSWERED, Reply
from pipeline.llm.requests import Request
from pipeline.llm.settings import Price
from pipeline.llm.usage import Usage
from pipeline.project import Project

# Tokens allowed for thinking, until a server shows that `max_tokens` covers it.
_THINKING = 32_768


class Cost(NamedTuple):
    dollars: float | None  # None: no price, or the server did not say what was used.
    at_most: float | None  # What counts against the cap.


class Overruns(dict[str, tuple[int, int]]):
    """For each model that has billed past a call's bounds, the most tokens read and written."""

    @classmethod
    def read(cls, journal: Journal) -> Self:
        rows = journal.read(
            "select model, coalesce(max(input_tokens), 0), coalesce(max(output_tokens), 0) "
            "from calls where input_tokens > input_bound or output_tokens > output_bound group by 1"
        )
        return cls({model: (read, written) for model, read, written in rows})

    def widen(self, model: str, bounds: tuple[int, int]) -> tuple[int, int]:
        read, written = self.get(model, (0, 0))
        return max(bounds[0], read), max(bounds[1], 2 * written)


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
    overruns = Overruns.read(journal)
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
        cost = cost_of(known or assumed, usage, overruns.widen(row[1], row[3:5]), row[5], row[6])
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
    """The most that a request may cost, with room for thinking that `max_tokens` does not cover."""

    def __init__(self, project: Project, journal: Journal) -> None:
        self._llms = project.target.llms
        self.overruns = Overruns.read(journal)
        self._uncapped: set[str] = set()  # Models, as below.
        self._answers: Counter[str] = Counter()  # In this stage.
        query = f"select 1 from calls where model = ? and status in {ANSWERED} limit 1"
        self._has_history = cache(lambda model: bool(journal.read(query, model)))

    def learn(self, model: str, bounds: tuple[int, int], reply: Reply) -> None:
        read, written = reply.usage.input_tokens or 0, reply.usage.output_tokens or 0
        if read > bounds[0] or written > bounds[1]:
            most = self.overruns.get(model, (0, 0))
            self.overruns[model] = max(most[0], read), max(most[1], written)
        if reply.is_thinking_uncapped or written > bounds[1]:
            self._uncapped.add(model)
        self._answers[model] += reply.status in ANSWERED

    def is_unknown(self, model: str) -> bool:
        return not (self._answers[model] or self._has_history(model))

    def of(self, request: Request) -> tuple[float, float]:
        """Dollars that must be left for it to go alone, and for it to go among others."""
        llm = self._llms[request.llm]
        if not llm.price:
            return 0.0, 0.0
        read, written = self.overruns.widen(llm.model, (request.input_bound, request.max_tokens))
        if llm.batch:  # Each further batch may take a day.
            room = _THINKING * self.is_unknown(llm.model)
        else:  # Each reply that keeps to the cap makes another kind less likely.
            room = _THINKING // (1 + self._answers[llm.model] * (llm.model not in self._uncapped))
        return (
            llm.price.dollars(read, written, is_batch=llm.batch),
            llm.price.dollars(read, written + room, is_batch=llm.batch),
        )
