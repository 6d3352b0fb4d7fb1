"""What the assets are worth, and what traders are told about it."""
