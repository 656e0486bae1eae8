"""Types of arguments whose mistakes argparse reports in our words."""

import argparse
from collections.abc import Callable, Collection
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


def some_of(known: Collection[str]) -> Callable[[str], list[str]]:
    """An argument type for words with commas between them."""

    def words(text: str) -> list[str]:
        chosen = [word.strip().lower() for word in text.split(",")]
        for word in chosen:
            if word not in known:
                raise argparse.ArgumentTypeError(f"{word!r} is none of {', '.join(known)}")
        return chosen

    return words
