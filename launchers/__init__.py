"""Entry points that run as `python -m launchers.NAME`."""
