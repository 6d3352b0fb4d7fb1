"""One run: its population, its tick loop and its frames. No I/O."""
