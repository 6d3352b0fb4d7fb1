"""What vendors call their columns, in the form that `plain` gives."""

import re

ADJUSTED = {"adjclose", "adjustedclose", "closeadj", "closeadjusted", "adjustedprice", "adjprice", "adjusted"}
PRICES = {
    "close", "closelast", "closeprice", "closingprice", "last", "lastprice", "pxlast", "price", "mid", "midpoint",
    "schluss", "schlusskurs", "kurs", "zuletzt",
}  # fmt: skip
NOT_PRICES = {"volume", "vol", "volumen", "return", "returns", "ret", "change", "id"}
DATES = {"date", "dates", "datetime", "timestamp", "observationdate", "tradedate", "timeperiod", "datum", "caldt"}
TIMES = {"time", "zeit", "uhrzeit"}
PERIODS = {"year", "quarter", "month", "week", "day", "period"}


def plain(heading: str) -> str:
    """Without case, punctuation or a unit in brackets: "Adj. Close (USD)" is adjclose."""
    unitless = re.sub(r"[(\[](?:[A-Z]{3}|\W)[)\]]$", "", heading.strip())
    return re.sub(r"[\W_]", "", unitless).casefold()
