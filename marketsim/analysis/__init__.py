"""What the saved outcomes say. Reads frames and never simulates."""
