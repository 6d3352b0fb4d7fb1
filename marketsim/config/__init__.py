"""The schema of every setting. Default values live in `conf/`."""
