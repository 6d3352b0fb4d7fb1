# A laboratory market whose value is always 14: the mean dividend of 0.70 is the interest on the redemption price.
defaults:
  - ssw
  - _self_

market:
  price_step: 0.01
  value:
    lifetime:
      dividends: [0.40, 1.00]
      redemption: 14
      interest_per_period: 0.05

population:
  endowments: [{cash: 42, lots: 3}]
