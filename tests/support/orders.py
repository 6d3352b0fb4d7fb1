"""Requests for orders, answered and judged without a gateway."""

from marketsim.llm.request import OrderRequest
from marketsim.messages import Answer, Draw


def rendered(request):
    """The mock's prompt can be read after its round only if it was read during it."""
    assert isinstance(request.user, str)
    return request


def mock_answer(request):
    return rendered(request).mock_answer(request.provider)


def judge_text(text, stop, form, limits):
    return OrderRequest(None, "", "", Draw(0, 0, 0, 0), form, (), limits).judge(Answer(text, stop, "model"))
