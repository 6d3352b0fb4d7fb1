# A seeded value rule. It is free, and no evidence about LLMs.
name: mock
malformed_share: 0.05
herd_bias: 0.0              # standard deviation of a common tilt, as a fraction of the price
