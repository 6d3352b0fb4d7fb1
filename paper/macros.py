"""`numbers.tex` and `economy.tex`: a macro for each number in the text, and each phrase that depends on a result."""

from collections.abc import Iterator
from typing import Any

from marketsim.analysis.inference.adjustment import UNADJUSTED, is_adjusted
from marketsim.analysis.inference.statistics import EXACT_PAIRS, FLIPS
from marketsim.analysis.report.results import Results
from marketsim.analysis.report.tables import latex_text, number, p_value
from marketsim.store.studies import Study
from paper.economy import economy_macros

_DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")
_CONTROL_MEANS = {
    "Volatility": "volatility_bp",
    "Autocorrelation": "acf1",
    "VarianceRatio": "vr5",
    "Kurtosis": "excess_kurtosis",
    "Clustering": "abs_acf_sum10",
    "Spread": "quoted_spread_bp",
    "TrackingError": "tracking_error",
    "Orders": "orders",
    "Trades": "trades",
}


def numbers_tex(study: Study) -> str:
    results = Results(study)
    macros = {
        **_design(results),
        **{f"Control{name}": number(results.mean("control", outcome)) for name, outcome in _CONTROL_MEANS.items()},
        **dict(_hypotheses(results)),
    }
    return _definitions("Study", study, macros)


def economy_numbers_tex(study: Study) -> str:
    return _definitions("Economy", study, economy_macros(study))


def _definitions(folder_macro: str, study: Study, macros: dict[str, str]) -> str:
    lines = [f"\\newcommand{{\\{name}}}{{{latex_text(text)}}}" for name, text in macros.items()]
    folder = f"\\newcommand{{\\{folder_macro}}}{{{study.name}}}"  # Part of paths, so it is not escaped.
    return "\n".join(["% Written by `make tables`. Do not edit.", folder, *lines, ""])


def _design(results: Results) -> dict[str, str]:
    plan, config = results.plan, results.config("control")
    counts = {
        "StudyCells": len(plan.cells),
        "StudySeeds": len(plan.seeds),
        "StudyRuns": len(results.outcomes),
        "StudyHypotheses": len(plan.hypotheses),
        "MarketTicks": config.market.ticks,
        "MarketWarmup": config.market.warmup,
        "MarketPeriod": config.market.period_ticks,
        "MarketTraders": config.population.size,
        "DecisionInterval": config.llm.every,
        "ExactPairs": EXACT_PAIRS,
        "SampledFlips": FLIPS,
    }
    return {
        **{name: f"{count:,}" for name, count in counts.items()},
        "MarketValue": f"{config.market.initial_value:g}",
        "StudyAlpha": f"{plan.alpha:g}",
        "StudyConfidence": results.confidence,
        "PlanHash": plan.hash[:12],
        "PlanDate": plan.frozen_at[:10],
        "PlanDeviations": str(len(plan.deviations)),
    }


def _hypotheses(results: Results) -> Iterator[tuple[str, str]]:
    r"""`selling_pressure` gives `\SellingPressureEffect`, `...Interval`, `...Unadjusted`, `...P` and `...Verdict`."""
    effects = results.study.effects
    claims: list[Any] = effects[effects["status"].isin(["confirmatory", "interim"])].to_dict("records")
    for claim in claims:
        name, measure = macro_name(claim["hypothesis"]), results.measure(claim["outcome"])
        bounds = [claim[key] * measure.scale for key in ("estimate", "ci_low", "ci_high")]
        estimate, low, high = (number(one, max(map(abs, bounds))) for one in bounds)
        unit = "percentage points" if measure.unit == "%" else measure.unit
        yield f"{name}Effect", f"{estimate} {unit}"
        yield f"{name}Interval", f"{low} to {high}"
        yield f"{name}Unadjusted", _unadjusted(claim, measure.scale)
        yield f"{name}P", p_value(claim["p_adjusted"])
        yield f"{name}Verdict", _verdict(claim)


def _unadjusted(claim: Any, scale: float) -> str:
    """It follows the interval, and is empty unless twins adjust the claim."""
    if not is_adjusted(claim):
        return ""
    bounds = [claim[key] * scale for key in UNADJUSTED]
    estimate, low, high = (number(one, max(map(abs, bounds))) for one in bounds)
    return f"; without free twins {estimate}, from {low} to {high}"


def _verdict(claim: Any) -> str:
    if claim["status"] == "interim":
        return "undecided, since planned runs are missing"
    if claim["test"] == "equivalence":
        return "within the margin" if claim["rejected"] else "not shown to be within the margin"
    if not claim["rejected"]:
        return "not significant"
    return "a significant increase" if claim["estimate"] > 0 else "a significant decrease"


def macro_name(name: str) -> str:
    """LaTeX allows only letters."""
    letters = (_DIGITS[int(one)] if one.isdigit() else one for one in name.title() if one.isascii() and one.isalnum())
    return "".join(letters)
