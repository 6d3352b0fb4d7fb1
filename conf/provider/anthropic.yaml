# The Messages API. Needs ANTHROPIC_API_KEY, in the environment or in .env.
name: anthropic
model: claude-haiku-5-5
base_url: https://api.anthropic.com
max_output_tokens: 1200     # thinking counts against it
effort: low                 # null for a model without this setting, such as claude-haiku-4-5
temperature: null           # this API has none
timeout_s: 120
prices: {}                  # input, cached_input, cache_write, output: USD per million tokens, else from genai-prices
