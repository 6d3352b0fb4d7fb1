"""What the market's outcomes and labels mean. The export's data dictionary and docs/outcomes.md are made from it."""

from marketsim.analysis.dictionary import USAGE, VALIDITY, looked_up

OUTCOMES: dict[str, dict[str, str]] = {
    "Returns": {
        "volatility_bp": "Sample standard deviation of a tick's return, in basis points.",
        "acf1": "Autocorrelation of returns at lag 1.",
        "vr5": "Variance of overlapping 5-tick returns, over 5 times that of a tick's.",
        "excess_kurtosis": "Fourth standardised moment of returns, less 3.",
        "abs_acf_sum10": "Sum of the autocorrelations of absolute returns at lags 1 to 10.",
    },
    "Liquidity": {
        "quoted_spread_bp": "Mean of ask - bid, over their midpoint, in two-sided ticks and in basis points.",
        "effective_spread_bp": (
            "Lot-weighted mean of 2 q (price - m) / m in basis points, where q is the aggressor's sign and m the "
            "midpoint before its order arrived. Auctions and fees are left out."
        ),
        "depth5_lots": "Mean lots in the five best occupied levels of both sides, outside halts. An empty book has 0.",
        "impact_bp_per_100": "OLS slope of a tick's return, in basis points, on its net aggressor lots / 100.",
        "one_sided_share": "Share of ticks outside halts with an empty side of the book.",
        "volume": "Lots traded.",
    },
    "Efficiency": {
        "tracking_error": "Mean of abs(mid / value - 1).",
        "rad": "Mean over periods of abs(P - V), over mean V. P is a period's volume-weighted price, V its mean value.",
        "rd": "RAD with the sign kept: positive when the asset is overpriced.",
        "lost_value": (
            "1 if the price is over 10% above value, or over 10% below, throughout the last 100 ticks (the last half "
            "of a shorter run) in any asset, else 0. The summary and the report flag such runs."
        ),
    },
    "Fragility": {
        "bubbles": (
            "Episodes with the price more than 5% above value for 10 ticks or more. What a fall of the value added to "
            "the gap is left out until the price has followed, so a lag is no bubble. An episode lasts while the price "
            "is 3% above."
        ),
        "bubbles_<n>pct": "Bubbles with the threshold at 3% or 8% above value.",
        "crashes": (
            "Episodes in which the price falls 10% within 20 ticks, whether or not the value did. A price that lasts "
            "one tick is passed over, and falls of 7% within 20 ticks of each other are one episode."
        ),
        "crashes_<n>pct": "Crashes with the threshold at a fall of 7% or 15%.",
        "max_drawdown": "Largest fall of the price from an earlier peak, as a fraction.",
        "halts": "Trading halts that began.",
        "margin_calls": "Margin calls that were made.",
        "bankruptcies": "Accounts that the bank seized.",
    },
    "First shock": {
        "pass_through": (
            "For a value or macro shock or a rumour: ln(mid / value without the shock), less its mean over the 50 "
            "ticks before, over ln(1 + size), as a mean over the shock's duration. 0 is ignored and 1 is fully priced. "
            "Null for a size of 0. The windows of all pass-throughs end where the run does."
        ),
        "peak_pass_through": "The maximum of the pass-through over the shock's duration.",
        "residual_pass_through": "The mean pass-through over the 50 ticks after the shock's end.",
        "recovery_ticks": (
            "Ticks from the shock's end, or from a jump in value, to the first of 10 ticks in a row with a live price "
            "within 1% of value. If that never comes, the ticks that remain; null if those are under 10."
        ),
        "recovered": "1 if the price recovered, else 0.",
    },
    "Wealth, over the whole run": {
        "gini": "Gini coefficient of final wealth.",
        "excess_return_replaced": "Mean return of the replaced slots, less that of holding their endowment.",
        "excess_return_<policy>": "Mean excess return over holding, for the slots of one type or policy.",
        "twin_excess_return": (
            "Mean excess return of the replaced slots, less that of the same slots and seed in the cell's control. "
            "It is itself a contrast, and is tested against 0. "
            "It needs two runs, so it is in outcomes.parquet and MLflow but not in outcomes.json."
        ),
    },
    "Replaced traders": {
        "herding": (
            "Mean, over batches with n >= 2 orders of which b buy and s sell, of ((b - s)^2 - n) / (n(n - 1)): 1 if "
            "every batch is all on one side, and 0 for coin flips. It measures correlated trading, not imitation, and "
            "is compared with value_rule. A list of orders counts once, by its net lots; of quotes on both sides "
            "only those that reach the midpoint count."
        ),
        **VALIDITY,
        "llm_infeasible_rate": "Share of answers that asked for orders of which the trader could place none.",
        "llm_hold_rate": "Share of answers that were valid and chose to hold.",
        "llm_budget_halt_rate": "Share of all decisions that a cap in llm.* stopped. They are not answers.",
        **USAGE,
    },
    "Lists of orders, with llm.max_orders above 1": {
        "own_spread_bp": (
            "Mean gap between a trader's best bid and its best offer in one asset, over their midpoint and in basis "
            "points, after each decision that leaves it with both. Orders that rest count like new ones. Unlike the "
            "quoted spread, other traders cannot narrow it."
        ),
        "two_sided_rate": "Share of the decisions that leave such a bid and offer.",
        "unplaced_order_rate": (
            "Share of the orders asked for that were left out or rejected, over the whole run. Above 10% it is flagged."
        ),
    },
    "Forecasts, with llm.forecast": {
        "forecast_error": "Mean of abs(forecast / realised - 1), realised being the price at the next decision.",
        "forecast_error_naive": "The error of a forecast of no change.",
        "forecast_dispersion": "Mean over batches of the standard deviation of forecast / mid.",
        "forecast_agreement": "Of the orders with a forecast of a move, the share on the side that would gain from it.",
    },
    "Fields of your own, with llm.fields": {
        "field_<name>_error": (
            "For a field with a horizon: mean of abs(forecast / realised - 1), realised being the price that traders "
            "see that many ticks later. A forecast for a time after its market's end is left out."
        ),
        "field_<name>_error_naive": "The error of a forecast of no change, at the same decisions.",
        "field_<name>_bias": "Mean of forecast / realised - 1.",
        "field_<name>_dispersion": "Mean over batches of the standard deviation of forecast / mid.",
        "field_<name>_mean": "The mean of any other number, or the share of true.",
    },
    "Repeated markets, with market.repeats": {
        "market_<n>_<outcome>": "The rad, rd or volume of one market, counted from 1.",
        "rad_change": "RAD in the last market, less that in the first: negative if experience helps.",
    },
    "Cohorts, with llm.cohorts": {
        "cohort_<name>_<outcome>": "One cohort's excess_return, volume, valid_rate, hold_rate, herding or cost_usd.",
    },
    "Counts, over the whole run": {
        "orders": "Orders that traders sent, not counting cancellations.",
        "trades": "Fills.",
        "no_trades": "1 if some asset had no trade after the warm-up, else 0.",
    },
}

LABELS = {
    "llm_share": "Share of the slots that are replaced.",
    "llm_policy": "Who replaces them: llm, or a matched control.",
    "llm_memory": "Past decisions that a model is shown.",
    "prompt": "The prompt's name.",
    "prompt_version": "A digest of the prompt's content.",
    "mechanism": "continuous or auction.",
    "shock": "The kind of the first shock.",
    "shock_size": "The size of the first shock.",
}


def meaning(column: str) -> str | None:
    return looked_up(column, LABELS, *OUTCOMES.values())
