"""What a launch has to do, what it will cost, and what it can detect."""
