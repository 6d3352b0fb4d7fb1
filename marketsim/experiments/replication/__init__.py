"""Verifying a study, writing its replication package, and rebuilding a study from one."""

from marketsim.experiments.replication.exporting import export
from marketsim.experiments.replication.rebuild import UnpackedPackage
from marketsim.experiments.replication.verification import verify

__all__ = ["UnpackedPackage", "export", "verify"]
