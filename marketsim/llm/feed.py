"""The public feed that LLM traders post to and read."""

import json
from collections import deque
from dataclasses import dataclass

from marketsim.config.run import RunConfig
from marketsim.streams import Stream


def quoted(text: str) -> str:
    """One line in double quotes, so that a model's words cannot pass for a part of the prompt."""
    return json.dumps("".join(letter if letter.isprintable() else " " for letter in text), ensure_ascii=False)


@dataclass(frozen=True)
class Post:
    tick: int
    text: str  # Quoted. Posts have no author, so a planted one looks like any other.


class Feed:
    def __init__(self, config: RunConfig, seed: int) -> None:
        self._shown = config.llm.feed_posts
        self._posts: deque[Post] = deque(maxlen=self._shown)
        self._rumours = [(shock, post) for shock in config.shocks if (post := shock.post)]
        self._order = Stream(seed, "feed")

    def publish(self, tick: int, texts: dict[int, str]) -> None:
        """A round's posts, by slot. They are shuffled, so that low slot numbers are not always pushed out first."""
        for slot in sorted(texts, key=lambda slot: self._order.at(slot, tick).bits()):
            self._posts.append(Post(tick, quoted(texts[slot])))

    def latest(self, tick: int) -> tuple[Post, ...]:
        """Oldest first. A rumour keeps one of the places for as long as it lasts."""
        planted = [Post(shock.tick, quoted(post)) for shock, post in self._rumours if shock.tick <= tick < shock.end]
        shown = [*self._posts, *planted][-self._shown :] if self._shown else []
        return tuple(sorted(shown, key=lambda post: post.tick))
