# The smallest study that touches every part. Free.
market:
  ticks: 300
seeds: 1
cells:
  control: {}
  dose_025: {llm: {share: 0.25}}
