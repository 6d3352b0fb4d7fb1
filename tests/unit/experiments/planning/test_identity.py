import shutil

import pytest

from marketsim.compiled import PACKAGE
from marketsim.experiments.planning import identity

from support.launching import write
from support.market import config_with


@pytest.mark.parametrize(
    ("file", "changed"),
    [
        ("config/shocks/selloff.py", (True, False)),
        ("traders/new/deeper/rule.py", (True, False)),
        ("outcomes/new/measure.py", (False, True)),
        ("cli/output.py", (False, False)),
    ],
)
def test_the_fingerprints_cover_subpackages(tmp_path, monkeypatch, file, changed):
    copy = shutil.copytree(PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("*.so", "__pycache__"))
    monkeypatch.setattr(identity, "PACKAGE", copy)
    monkeypatch.setattr(identity, "_source_digest", identity._source_digest.__wrapped__)
    run = config_with().run
    before = identity.code_fingerprint(run), identity.outcomes_version(run)
    write(copy, file, "EDITED = True\n")
    assert (identity.code_fingerprint(run) != before[0], identity.outcomes_version(run) != before[1]) == changed
