"""A part of a model that costs more than the weights, and that many callers never ask for."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Lazy(Generic[T]):
    """Calls `make` on first use, then lets go of it and of all that it holds."""

    __slots__ = ("_make", "_value")
    _value: T

    def __init__(self, make: Callable[[], T]):
        self._make: Callable[[], T] | None = make

    @classmethod
    def of(cls, value: T) -> "Lazy[T]":
        return cls(lambda: value)

    def __call__(self) -> T:
        if (make := self._make) is not None:
            self._value = make()
            self._make = None
        return self._value

    def __reduce__(self) -> tuple[Any, ...]:
        return Lazy.of, (self(),)
