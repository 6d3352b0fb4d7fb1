# The default wording, with every price and sum of money 25 times as large.
defaults:
  - default
  - _self_

price_scale: 25
