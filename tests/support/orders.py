"""Requests for orders, answered and judged without a gateway."""

from marketsim.llm.request import OrderRequest
from marketsim.messages import Answer, Draw


def mock_answer(request):
    return request.free_answer(request.mock_text(request.provider))


def judge_text(text, stop, form, limits):
    return OrderRequest(None, "", "", Draw(0, 0, 0, 0), form, (), limits).judge(Answer(text, stop, "model"))
