"""Contrasts between cells, their tests and their power. `controls.py` alone knows the order-book market."""
