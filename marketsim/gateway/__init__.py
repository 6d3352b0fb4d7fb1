"""Every call to a model: the cache, the ceiling, rate limits and providers. Knows no market."""
