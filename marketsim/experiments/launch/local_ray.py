"""A Ray instance of this launch's own, which neither listens on nor contacts anything but loopback."""

import logging
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # Under `uv run`, Ray would upload the folder, .env and all.
}
_MAX_TEMP_PATH = 39  # Ray adds up to 68 bytes to it, and a socket's path may have 107.


@contextmanager
def local_ray(workers: int) -> Iterator[int]:
    """Yields the number of workers."""
    # Ray reads some of these at import, and its processes inherit them all.
    os.environ.update(
        PRIVATE,
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # On Linux too, this makes the node's address loopback.
        RAY_worker_niceness="0",  # On a busy machine a niced gateway starves, and a call that times out is paid for.
        RAY_AUTH_MODE="token",
        RAY_AUTH_TOKEN=secrets.token_hex(32),
    )
    import ray
    from ray._private.node import Node

    # The API server asks three clouds' metadata services who we are, whatever the settings. Nothing here needs it.
    assert callable(Node.start_api_server)
    Node.start_api_server = lambda *_, **__: None  # type: ignore[method-assign]

    folder = tempfile.mkdtemp(prefix="ms-", dir=None if len(tempfile.gettempdir()) + 12 <= _MAX_TEMP_PATH else "/tmp")
    try:
        ray.init(
            address="local",
            include_dashboard=False,
            num_cpus=workers,
            object_store_memory=200 * 2**20,
            logging_level=logging.ERROR,
            _temp_dir=folder,
        )
        yield workers
    finally:
        ray.shutdown()
        shutil.rmtree(folder, ignore_errors=True)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
