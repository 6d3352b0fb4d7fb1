"""Every call to a model: the cache, the ceiling, rate limits and providers. It knows no market."""

from marketsim.gateway.access import Access
from marketsim.gateway.cache import ResponseCache
from marketsim.gateway.gateway import Gateway, Status
from marketsim.gateway.validity_stop import FirstAnswers

__all__ = ["Access", "FirstAnswers", "Gateway", "ResponseCache", "Status"]
