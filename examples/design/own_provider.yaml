# A function of one's own, from scripted.py, answers in place of a model.
market: {ticks: 200, warmup: 40}
seeds: 2
llm: {share: 0.1}

provider:
  _target_: scripted.answer
  model: scripted
  options: {lots: 10}
  prices: {input: 0, output: 0}

cells:
  matched_original: {llm: {policy: original}}
  scripted: {versus: matched_original}
