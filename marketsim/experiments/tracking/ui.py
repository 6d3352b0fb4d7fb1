"""Starts MLflow's own UI on a workspace."""

import os
import socket
import sys
from typing import NoReturn

from marketsim.errors import InputError
from marketsim.experiments.tracking.index import OFFLINE
from marketsim.experiments.tracking.local import store_uri
from marketsim.store.workspace import Workspace

HOST = "127.0.0.1"
_LEAN = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false"}


def serve(workspace: Workspace, port: int) -> NoReturn:
    if not (workspace.mlruns / "mlflow.db").exists():
        raise InputError(f"there are no runs in {workspace.mlruns} yet; try marketsim run +design=smoke")
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise InputError(f"port {port} cannot be used ({error.strerror}); choose another with --port") from None
    print(f"The MLflow UI will be at http://{HOST}:{port}/#/experiments in a few seconds. Ctrl-C ends it.", flush=True)
    options = [
        "--backend-store-uri",
        store_uri(workspace.mlruns / "mlflow.db"),
        "--no-serve-artifacts",
        "--workers",
        "1",
    ]
    address = ["--host", HOST, "--port", str(port), "--default-artifact-root", str(workspace.mlruns / "artifacts")]
    os.execve(sys.executable, [sys.executable, "-m", "mlflow", "ui", *options, *address], os.environ | OFFLINE | _LEAN)
