"""What vendors call their columns, in the form that `plain` gives."""

import re

PRICES = {
    "close", "closelast", "closeprice", "closingprice", "last", "lastprice", "pxlast", "price", "prc", "mid",
    "midpoint", "schluss", "schlusskurs", "kurs", "zuletzt",
}  # fmt: skip
NOT_PRICES = {"volume", "vol", "volumen", "return", "returns", "ret", "change", "id"}
DATES = {"date", "dates", "datetime", "timestamp", "observationdate", "tradedate", "exchangedate", "datum", "caldt"}
TIMES = {"time", "zeit", "uhrzeit"}
PERIODS = {"year", "quarter", "month", "week", "day", "period", "timeperiod"}


def plain(heading: str) -> str:
    """Without case, punctuation, a number in front or a unit in brackets: "5. Adj. Close (USD)" is adjclose."""
    bare = re.sub(r"^\d+\. |[(\[](?:[A-Z]{3}|\W)[)\]]$", "", heading.strip())
    return re.sub(r"[\W_]", "", bare).casefold()


def is_adjusted(name: str) -> bool:
    """Any price adjusted for splits or dividends, but not an adjusted open, volume or factor."""
    rest = re.sub("(split|dividend|div)?adj(usted)?", "", name)
    return rest != name and (rest in PRICES or not rest)
