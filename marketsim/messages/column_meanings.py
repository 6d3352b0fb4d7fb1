"""What the columns mean that the `decisions` of every kind of experiment have, for the export's data dictionary."""

_BOOKKEEPING = "Bookkeeping: it differs in a replay."

ANSWERS = {
    "provider": "Who answered; mock is a seeded rule and no evidence about LLMs.",
    "model": "The model that was asked for.",
    "returned_model": "The name that it answered under.",
    "valid": "1 if the answer was valid, else 0.",
    "reason": "Why the answer was invalid: malformed, refused, truncated or infeasible.",
    "detail": "More on that reason. For a refusal it is the provider's code or explanation.",
    "rationale": "The reason that the answer gives, in the model's words.",
    "reasoning": "The model's thinking, or its summary, if the provider returned any.",
    "input_tokens": "Fresh input tokens of the stored answer, whenever it was bought; 0 if no prompt was rendered.",
    "cached_input_tokens": "Its input tokens that were read from the provider's prompt cache.",
    "cache_write_tokens": "Its input tokens that were written to the provider's prompt cache.",
    "output_tokens": "Its output tokens, the reasoning included.",
    "reasoning_tokens": "Its reasoning tokens.",
    "cost_usd": "What the stored answer cost when it was bought.",
    "billed_usd": f"What this run itself paid for the answer. {_BOOKKEEPING}",
    "cached_hit": f"1 if the answer came from the cache, else 0. {_BOOKKEEPING}",
    "latency_s": f"The seconds that the answer took. {_BOOKKEEPING}",
    "attempts": f"The attempts that the answer took. {_BOOKKEEPING}",
    "cache_key": "Finds the prompt and the raw answer in cache.jsonl.",
    "request_id": "The provider's id of the request.",
}
