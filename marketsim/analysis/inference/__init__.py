"""Contrasts between cells, their tests and their power."""
