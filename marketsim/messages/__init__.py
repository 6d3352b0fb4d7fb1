"""What a run asks of a model, and what it gets back."""
