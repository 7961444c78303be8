"""What a file in `udfs/` imports to make a Python function callable from SQL."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar, overload

if TYPE_CHECKING:
    from pipeline.udf_context import Context

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Options:
    setup: Callable[[Context], Any] | None
    batch: bool


@overload
def udf(function: Function, /) -> Function: ...
@overload
def udf(
    *,
    setup: Callable[[Context], Any] | None = None,
    reads: Sequence[str] = (),
    settings: Sequence[str] = (),
    batch: bool = False,
) -> Callable[[Function], Function]: ...
def udf(
    function: Function | None = None,
    /,
    *,
    setup: Callable[[Context], Any] | None = None,
    reads: Sequence[str] = (),
    settings: Sequence[str] = (),
    batch: bool = False,
) -> Function | Callable[[Function], Function]:
    """Mark a function as a UDF. Its annotations give the SQL types; it stays a plain function.

    setup: runs once before the query starts; its result is the function's first argument.
    reads: the models that `setup` reads. A model that calls the UDF depends on them.
    settings: the profile's settings that change the result, such as "embedding".
    batch: every argument, and the result, is a list with one item per row.

    `reads` and `settings` are literals, because the runner reads them without importing the file.
    """

    def mark(target: Function) -> Function:
        target.udf_options = Options(setup, batch)  # type: ignore[attr-defined]
        return target

    return mark(function) if function else mark
