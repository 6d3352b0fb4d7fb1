"""MLflow's own server and UI, on loopback."""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from mlflow import MlflowClient, set_tracking_uri
from playwright.sync_api import expect, sync_playwright

from support.launching import COMMAND, environment, marketsim, study

pytestmark = pytest.mark.slow


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def serving(command, folder, port):
    lean = environment(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false", MLFLOW_ENABLE_AI_GATEWAY="false")
    with Path("server.log").open("w") as log:
        server = subprocess.Popen(
            [*command, "--port", str(port)], cwd=folder, env=lean, stdout=log, stderr=log, start_new_session=True
        )
    try:
        for _ in range(1200):
            with socket.socket() as probe:
                if server.poll() is not None or probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def test_a_server_that_is_down_loses_no_run_and_gets_them_all_later(tmp_path):
    port = free_port()
    uri = f"tracking.uri=http://127.0.0.1:{port}"
    assert "The runs are saved, but MLflow failed" in marketsim(tmp_path, "run", "+design=smoke", uri)
    assert len(study(tmp_path, "smoke").outcomes) == 2
    assert not (tmp_path / "mlruns").exists()

    (tmp_path / "team").mkdir()
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", "sqlite:///team.db", "--workers", "1"]
    with serving([*command, "--host", "127.0.0.1"], tmp_path / "team", port) as url:
        assert "2 were added" in marketsim(tmp_path, "track", uri)
        assert "MLflow failed" not in marketsim(tmp_path, "run", "+design=smoke", "seeds=2", uri)
        set_tracking_uri(url)
        client = MlflowClient(url)
        runs = {
            run.info.run_name: run for run in client.search_runs([client.get_experiment_by_name("smoke").experiment_id])
        }
        saved = study(tmp_path, "smoke")
        assert runs.keys() == {run.name for run in saved.folder.runs()}
        last = runs["dose_025/seed0102"]
        assert last.data.metrics["twin_excess_return"] == saved.outcomes["twin_excess_return"].iloc[-1]
        assert len(client.list_artifacts(last.info.run_id)) == 7
        report = client.download_artifacts(runs["control/seed0101"].info.run_id, "study/report.html", str(tmp_path))
        assert Path(report).read_bytes() == (saved.path / "report.html").read_bytes()
        set_tracking_uri(None)


def test_the_ui_lists_the_runs_compares_cells_and_opens_a_manifest(demo_workspace, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with serving([*COMMAND, "ui"], demo_workspace, free_port()) as url, sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        page = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page(
            viewport={"width": 1500, "height": 2000}
        )
        page.set_default_timeout(90_000)
        expect.set_options(timeout=90_000)
        page.route(lambda address: not address.startswith((url, "blob:", "data:")), lambda route: route.abort())
        page.goto(re.search(r"demo: (\S+)", (tmp_path / "server.log").read_text())[1])
        expect(page.get_by_text("40 matching runs")).to_be_visible()
        page.screenshot(path=tmp_path / "runs.png")
        for name in ("control/seed0108", "dose_050/seed0108"):
            page.locator(".ag-row", has_text=name).get_by_role("checkbox").first.check()
        page.get_by_role("button", name="Compare", exact=True).click()
        expect(page.get_by_text("Comparing 2 Runs")).to_be_visible()
        expect(page.get_by_role("row").filter(has_text="llm_share").first).to_contain_text("0.5")
        page.screenshot(path=tmp_path / "compare.png")
        page.locator("a[href*='/runs/']").first.click()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("manifest.json").first.click()
        expect(page.get_by_text("final_conservation_ok").first).to_be_attached()
        page.screenshot(path=tmp_path / "manifest.png")
