"""The replication package: writing one, and rebuilding a study from one."""

FORMAT_VERSION = 1
