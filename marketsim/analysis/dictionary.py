"""What the columns mean that the tables of every kind of experiment have."""

import re

COMMON_LABELS = {
    "cell": "The cell's name.",
    "seed": "The seed, which pairs runs across cells. It is 0 in a kind of experiment without chance.",
    "provider": "Who answered; mock is a seeded rule and no evidence about LLMs.",
    "model": "The model that was asked for.",
    "llm_schema": "per_request if a model could write only feasible orders (provider.constrained), else fixed.",
}

VALIDITY = {
    "llm_valid_rate": "Share of a model's answers that were valid, over the whole run.",
    "llm_malformed_rate": "Share of answers that held no decision in the required form.",
    "llm_refused_rate": "Share of answers that the model refused.",
    "llm_truncated_rate": "Share of answers that the output cap cut off.",
}

USAGE = {
    "llm_calls": "Answers, whether bought now or stored.",
    "llm_<kind>_tokens": "Tokens of those answers: input (fresh), cached_input, cache_write, output and reasoning.",
    "llm_cost_usd": "What those answers cost when they were bought.",
    "llm_billed_usd": "What this run itself paid. Bookkeeping: it differs in a replay, and has no effects.",
    "llm_cached_hits": "Answers that came from the cache. Bookkeeping too.",
}

EFFECTS = {
    "hypothesis": "The hypothesis's name; null for an exploratory contrast.",
    "status": "confirmatory, interim, pilot, replication, unplanned or exploratory. It is exact in a kind of "
    "experiment without chance, and the columns of the test and the interval are then null.",
    "kind": "What the contrast shows: an effect of replacement, of LLM decisions, of LLMs beyond a value rule, or of a "
    "value rule; a main effect; or null.",
    "cell": "The cells with positive weights, or a factor's value.",
    "versus": "The cells with negative weights, or the factor's first value.",
    "outcome": "What is measured.",
    "pairs": "Seeds that have the outcome in every one of those cells.",
    "estimate": "Mean over those seeds of the weighted sum, less each seed's luck where adjustment is twins.",
    "ci_low": "Lower end of the interval that inverts the test, whatever the number of tests. Null below 6 pairs, as "
    "flags then says.",
    "ci_high": "Upper end of that interval.",
    "confidence": "Of that interval: 1 - alpha, or 1 - 2 alpha for an equivalence test.",
    "p": "Two-sided sign-flip p, or that of the equivalence test.",
    "p_adjusted": "By Holm within a family of hypotheses; by Benjamini-Hochberg over all exploratory rows.",
    "p_smallest": "The smallest sign-flip p that this many pairs allow.",
    "rejected": "Whether the row is confirmatory and p_adjusted is at most alpha.",
    "test": "sign-flip or equivalence.",
    "margin": "The margin of an equivalence test.",
    "missing_seeds": "Seeds that were dropped, for a missing run or a null outcome.",
    "flags": "Reasons for caution: the mock provider, a demonstration prompt, validity under 90%, constrained against "
    "unconstrained answers, pairs lost to null outcomes, too few pairs or too few that differ, an edit since the plan.",
    "adjustment": "Only with adjust. It is twins if free twins adjust the row's estimate, interval and p; none and a "
    "reason if they do not; null unless the row is a planned hypothesis about a model.",
    "unadjusted_estimate": "Only with adjust: the estimate without twins.",
    "unadjusted_ci_low": "Only with adjust: ci_low without twins.",
    "unadjusted_ci_high": "Only with adjust: ci_high without twins.",
    "unadjusted_p": "Only with adjust: p without twins. It decides nothing.",
}

TWIN_RUNS = {
    "hypothesis": "The hypothesis that the run adjusts.",
    "seed": "The study's seed whose luck it helps to measure.",
    "cell": "The cell that it is a twin of.",
    "policy": "The free policy in place of the cell's models; null for a cell without a model.",
    "outcome": "What is measured.",
    "redraw": "The number of the policy's own random draws.",
    "run_seed": "The seed that it ran on: the study's, or one of that seed's free seeds.",
    "value": "Its outcome. If that was null, the twin's mean in the fitting.",
    "weight": "A seed's luck is the sum of weight times value over its rows, and is taken from its difference.",
}


def looked_up(column: str, *groups: dict[str, str]) -> str | None:
    """The column's meaning in any of the groups. In their names, a <placeholder> stands for any word."""
    known = {name: text for group in groups for name, text in group.items()}
    patterns = (text for name, text in known.items() if re.fullmatch(re.sub(r"<\w+>", r"\\w+", name), column))
    return known.get(column) or next(patterns, None)
