import json
import re
from typing import Any


def answer(system: str, user: str, schema: dict[str, Any], lots: int = 5) -> str:
    """Stands where a call to a model would: it reads the default prompt, and trades towards the private signal."""
    mid, signal = (float(re.findall(rf"{label}: ([\d.]+)", user)[0]) for label in ("Midpoint", "private signal"))
    order = {"side": "buy" if signal > mid else "sell", "order_type": "limit", "quantity": lots, "limit_price": signal}
    return json.dumps({"action": "order", **order, "confidence": 0.5, "rationale": "The signal says so."})
