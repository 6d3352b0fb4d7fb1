"""Runs the work, on Ray or in this process, and saves it."""
