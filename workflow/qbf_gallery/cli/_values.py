"""Types of arguments whose mistakes argparse reports in our words."""

import argparse
from collections.abc import Callable
from typing import TypeVar

from qbf_gallery import units

Value = TypeVar("Value")


def explained(read: Callable[[str], Value]) -> Callable[[str], Value]:
    def value(text: str) -> Value:
        try:
            return read(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return value


seconds = explained(units.seconds)
mebibytes = explained(units.mebibytes)
