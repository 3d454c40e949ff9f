"""Reading a file of any size, one element at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

from .base.files import FilePath, Input
from .element import A, B, C, D, E, Element
from .loading import roots_for
from .model.element_info import Binding
from .model.extra import public_class
from .read.records import read_each
from .xml.events import Events

if TYPE_CHECKING:
    from .element import ClassOrUnion


class Options(TypedDict, total=False):
    root: type[Element] | None
    strict: bool
    includes: FilePath | None


class Streamer:
    """Gives each outermost element of some classes, complete, from a file of any size.

    The file may hold several documents, end to end, or an envelope of another format.
    `root` and `includes` are as for `load`. With `strict`, the first problem raises
    an XmlError.
    """

    def __init__(self, binding: Binding) -> None:
        self._binding = binding

    @overload
    def __call__(
        self, source: Input, kind: ClassOrUnion[A], **options: Unpack[Options]
    ) -> Iterator[A]: ...

    @overload
    def __call__(
        self, source: Input, a: type[A], b: type[B], /, **options: Unpack[Options]
    ) -> Iterator[A | B]: ...

    @overload
    def __call__(
        self,
        source: Input,
        a: type[A],
        b: type[B],
        c: type[C],
        /,
        **options: Unpack[Options],
    ) -> Iterator[A | B | C]: ...

    @overload
    def __call__(
        self,
        source: Input,
        a: type[A],
        b: type[B],
        c: type[C],
        d: type[D],
        /,
        **options: Unpack[Options],
    ) -> Iterator[A | B | C | D]: ...

    @overload
    def __call__(
        self,
        source: Input,
        a: type[A],
        b: type[B],
        c: type[C],
        d: type[D],
        e: type[E],
        /,
        **options: Unpack[Options],
    ) -> Iterator[A | B | C | D | E]: ...

    @overload
    def __call__(
        self,
        source: Input,
        kind: type[A],
        /,
        *more: type[A],
        **options: Unpack[Options],
    ) -> Iterator[A]: ...

    def __call__(
        self,
        source: Input,
        kind: Any,
        *more: type[Element],
        root: type[Element] | None = None,
        strict: bool = False,
        includes: FilePath | None = None,
    ) -> Iterator[Element]:
        binding = self._binding
        classes = record_classes(binding, (kind, *more))
        roots = roots_for(binding, root)
        events = Events.open(binding.grammar, source, includes)
        check = None
        if strict:
            from .check.validator import Validator  # slow to import

            check = Validator(events, (), stops=True).first_problem
        advice = "`dtdbind validate` lists them, and strict=True stops at the first"
        yield from read_each(binding, events, classes, roots, advice, check)

    def __reduce__(self) -> tuple[object, ...]:
        return _streamer_of, (self._binding.unknown.cls,)


def record_classes(binding: Binding, given: tuple[type, ...]) -> tuple[type, ...]:
    """The classes to look for in a file. One that no element of a file can have is refused."""
    binding.check_classes(given)
    classes: tuple[type, ...] = tuple(map(public_class, given))
    ours = [info.cls for info in (*binding.infos.values(), binding.unknown)]
    for cls in classes:
        if not any(issubclass(each, cls) for each in ours):
            name = f"{cls.__module__}.{getattr(cls, '__qualname__', cls)}"
            raise TypeError(
                f"no element in a file is a {name}; pass one of this package's own classes"
            )
    return classes


def _streamer_of(cls: type[Element]) -> Streamer:
    return Streamer(cls._info.binding)
