"""Puts a model through fixed snapshots, before a study is paid for."""
