"""The order-book market as a kind of experiment."""
