"""A file that the user named, and how to speak to the user about it."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from marketsim.errors import InputError


def command_line_option(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")


def shown(cell: str) -> str:
    """A cell as a message quotes it."""
    return repr(cell if len(cell) <= 60 else cell[:57] + "...")


def first_line(flags: pd.Series) -> int:
    """Of the rows that are flagged. Rows are indexed by their line in the file."""
    return int(flags.index[int(flags.argmax())])


@dataclass(frozen=True)
class Source:
    path: Path
    option: Callable[[str], str] = command_line_option
    """Turns a parameter's name into what the user must type."""

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}{'' if line is None else f', line {line}'}: {message}")

    @contextmanager
    def reading(self, max_bytes: int) -> Iterator[None]:
        """Refuses at once what is absent or too large, and explains a failure to read the rest."""
        try:
            if not self.path.is_file():
                raise self.error(f"{'it is not a' if self.path.exists() else 'there is no such'} file; check the path")
            if (size := self.path.stat().st_size) > max_bytes:
                size_mb, limit_mb = math.ceil(size / 10**6), max_bytes // 10**6
                raise self.error(f"it has {size_mb:,} MB and the limit is {limit_mb:,} MB; use a shorter period")
            yield
        except UnicodeDecodeError:
            raise self.error('it is not UTF-8 text; unpack it, or save it as "CSV UTF-8"') from None
        except OSError as error:
            raise self.error(f"it cannot be read ({error.strerror or error}); check the path and its rights") from None
