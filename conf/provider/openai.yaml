# The Responses API. Needs OPENAI_API_KEY, in the environment or in .env.
name: openai
model: gpt-6-luna
base_url: https://api.openai.com/v1
max_output_tokens: 1200     # reasoning counts against it
effort: low
temperature: null
timeout_s: 120
prices: {}                  # input, cached_input, cache_write, output: USD per million tokens, else from genai-prices
