"""Files of market data: price series, and LOBSTER's messages and books. Knows nothing of the simulation."""
