"""What a trader sees, as numbers."""

from typing import NamedTuple


class Features(NamedTuple):
    """An observation of one asset as numbers, for the providers that read no text. Gaps are to the midpoint."""

    private_gap: float
    public_gap: float
    news_gap: float
    past_return: float
    spread: float
    depth_imbalance: float
    position_share: float

    def views_of_value(self, mid: float) -> tuple[float, ...]:
        return tuple(mid * (1 + gap) for gap in (self.private_gap, self.public_gap, self.news_gap))
