# An OpenAI-compatible Chat Completions server, such as llama.cpp. It is sent no key and costs nothing.
name: local
model: null                 # the name that the server reports
base_url: http://127.0.0.1:8080/v1
max_output_tokens: 400
temperature: 0.7
timeout_s: 600
concurrency: 4
