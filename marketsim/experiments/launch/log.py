"""The log that each launch writes in `results/logs/`, with the whole traceback of every failure."""

import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from marketsim.store import Workspace


def new_log_file(workspace: Workspace, study: str) -> Path:
    folder = workspace.results / "logs"
    folder.mkdir(exist_ok=True)
    return folder / f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{study}-{os.getpid()}.log"


def start_logging(path: Path) -> logging.Handler:
    """The driver and the gateway, which is on the same machine, both append to the file."""
    handler = logging.FileHandler(path, encoding="utf-8", errors="replace")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logger = logging.getLogger("marketsim")
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    return handler


@contextmanager
def logging_to(path: Path) -> Iterator[None]:
    with closing(start_logging(path)) as handler:
        try:
            yield
        finally:
            logging.getLogger("marketsim").removeHandler(handler)
