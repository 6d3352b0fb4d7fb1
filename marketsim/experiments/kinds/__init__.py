"""An adapter for each kind of experiment."""
