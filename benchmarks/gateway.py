"""Calls per second through the gateway, beside the bare SDK at the same concurrency.

The server is in another process and answers at once, so what is measured is the cost of the ledger, the cache and
the limits. The gateway's files go to the system's temporary folder, whose disk is part of the result.
"""

import asyncio
import json
import multiprocessing
import re
import socket
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import openai

import marketsim
from marketsim.config.study import GatewaySettings
from marketsim.gateway.access import Access
from marketsim.gateway.call import Call
from marketsim.gateway.gateway import Gateway
from marketsim.gateway.validity_stop import FirstAnswers
from marketsim.kind import kind_of
from marketsim.messages import Request
from marketsim.store.workspace import Workspace

CALLS = 640
REPEATS = 5
_KEY = "no-key"
_DECISION = json.dumps({"action": "hold", "confidence": 0.5, "rationale": "The price is near the value."})
_BODY = json.dumps(
    {
        "status": "completed",
        "model": "benchmark",
        "output": [{"type": "message", "content": [{"type": "output_text", "text": _DECISION}]}],
        "usage": {"input_tokens": 860, "output_tokens": 400},
    }
).encode()
_REPLY = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s" % (len(_BODY), _BODY)


def measure() -> dict[str, float]:
    """Medians of interleaved repeats, after one that warms both up."""
    with _server() as url, tempfile.TemporaryDirectory() as folder:
        provider = ["provider=openai", f"provider.base_url={url}", "provider.prices={input:0.1,output:0.5}"]
        config = marketsim.load_config(*provider, "llm.share=0.25")
        (cell,) = config.cells.values()
        request = kind_of(cell.config).start(cell.config, 1).advance()[0]
        bare, gated = zip(*asyncio.run(_repeats(request, url, config.gateway, Path(folder))), strict=True)
    return {
        "sdk_calls_per_s": statistics.median(bare),
        "gateway_calls_per_s": statistics.median(gated),
        "gateway_over_sdk": statistics.median(gated) / statistics.median(bare),
    }


async def _repeats(request: Request, url: str, settings: GatewaySettings, folder: Path) -> list[tuple[float, float]]:
    gateway = Gateway(Workspace(folder), settings)
    await gateway.open_for_purchases(Access({"OPENAI_API_KEY": _KEY}), FirstAnswers())
    http_client = openai.DefaultAsyncHttpxClient(trust_env=False)
    client = openai.AsyncOpenAI(base_url=url, api_key=_KEY, max_retries=0, http_client=http_client)
    slots, body = asyncio.Semaphore(settings.concurrency), Call(request).body

    async def bare_call() -> None:
        async with slots:
            await client.responses.create(**body)

    async def bare_calls(requests: list[Request]) -> None:
        await asyncio.gather(*(bare_call() for _ in requests))

    rates = []
    for repeat in range(REPEATS + 1):
        requests = [replace(request, draw=request.draw._replace(seed=repeat, slot=slot)) for slot in range(CALLS)]
        rates.append((await _rate(bare_calls, requests), await _rate(gateway.answer, requests)))
    await client.close()
    assert (await gateway.close()).bought.total() == CALLS * (REPEATS + 1), "no answer may come from the cache"
    return rates[1:]


async def _rate(send: Callable[[list[Request]], Awaitable[object]], requests: list[Request]) -> float:
    started = time.perf_counter()
    await send(requests)
    return len(requests) / (time.perf_counter() - started)


@contextmanager
def _server() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        process = multiprocessing.get_context("spawn").Process(target=_serve, args=(listener,), daemon=True)
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        finally:
            process.terminate()
            process.join()


def _serve(listener: socket.socket) -> None:
    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while length := re.search(rb"(?i)content-length: (\d+)", await reader.readuntil(b"\r\n\r\n")):
                await reader.readexactly(int(length[1]))
                writer.write(_REPLY)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def serve() -> None:
        await (await asyncio.start_server(converse, sock=listener, backlog=1024)).serve_forever()

    asyncio.run(serve())


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name:22}{value:8.2f}")
