"""Where the command departs from typer's way with options."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperGroup

from polysweep.errors import InputError


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    """typer's help shows <bool> beside a flag, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """typer would keep only the last value of an option that is given twice."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple and not getattr(option, "is_flag", False):
                names = " or ".join(option.opts)
                raise InputError(f"{names} is given {count} times, but takes one value. Keep one.")
        return super().parse_args(ctx, args)
