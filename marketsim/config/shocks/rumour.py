"""A false report of a change in value, in the news or on the LLM traders' feed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

from pydantic import model_validator

from marketsim.config.shocks.base import Revision, Shock

if TYPE_CHECKING:
    from marketsim.config.market import Market
    from marketsim.config.run import RunConfig


class Rumour(Shock):
    moves_valuations = True
    own_settings = frozenset({"channel", "text"})

    @property
    def post(self) -> str | None:
        if self.channel != "feed":
            return None
        return self.text or f"Just heard that expected dividends are about to be revised by {self.size:+.1%}."

    def revision(self, market: "Market") -> Revision | None:
        return Revision(self.tick, self.end, is_true=False) if self.channel == "news" else None

    def contradictions(self, run: "RunConfig") -> Iterator[str]:
        if self.post and run.calls_model and not run.llm.feed_posts:
            yield " is planted on the feed, and llm.feed_posts is 0"
        if self.post and len(self.post) > run.llm.post_chars:
            yield f".text is longer than llm.post_chars={run.llm.post_chars}"

    @model_validator(mode="after")
    def _text_is_posted(self) -> Self:
        if self.text is not None and self.channel != "feed":
            raise ValueError("text is the post of a rumour with channel: feed")
        return self
