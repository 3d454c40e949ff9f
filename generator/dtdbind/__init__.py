"""Turn an XML DTD into a typed Python package."""

from collections.abc import Callable, Iterable
from typing import TypeVar, overload

__all__ = ["rule"]

_Check = TypeVar("_Check", bound=Callable[..., Iterable[str | tuple[object, str]]])


@overload
def rule(check: _Check, /) -> _Check: ...


@overload
def rule(*, reads: object) -> Callable[[_Check], _Check]: ...


def rule(check: object = None, /, *, reads: object = None) -> object:
    """Mark a function in a binding's code file as a rule, for `dtdbind generate` to find.

    `reads` names the classes whose values it looks at, so that a save can often skip it.
    """
    return check or rule
