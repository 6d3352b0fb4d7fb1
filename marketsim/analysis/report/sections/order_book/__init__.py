"""The sections that describe an order-book market."""
