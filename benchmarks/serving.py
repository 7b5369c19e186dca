"""Measures how many known questions one `freshwiki serve` answers a second, while new ones wait on a slow model.

Run it from the repository's root: python -m benchmarks.serving
"""

import asyncio
import json
import re
import time
from dataclasses import asdict, dataclass
from itertools import count, cycle
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from tests.fakes.anthropic_api import anthropic_api
from tests.fakes.scripted_model import cooperate
from tests.interfaces.servers import Server
from tests.project import HANDBOOK, HOLIDAY, ILL, ROLLBACK, Project

KNOWN = (HOLIDAY, ILL, ROLLBACK)


@dataclass(frozen=True)
class Serving:
    """The rate and latency of the known questions, and how many questions of each kind were answered."""

    per_second: float
    p50_ms: float
    p99_ms: float
    known_answered: int
    new_answered: int


def measure(seconds: float = 10, clients: int = 32, slow_clients: int = 16, model_seconds: float = 3) -> Serving:
    """Puts a server under load. Each client asks again as soon as it is answered.

    The model is a fake, which takes `model_seconds` to answer. The slow clients' starts are spread over that time.
    """

    def slowly(call: object) -> object:
        if call.task == "answer":
            time.sleep(model_seconds)
        return cooperate(call)

    with TemporaryDirectory() as folder, anthropic_api(cooperate) as api:
        engine = f'[engine]\nkind = "claude"\nbase_url = "{api.url}"\ndaily_budget = 1000\n'
        project = Project(Path(folder), HANDBOOK.replace("poll = 0\n", "") + engine)
        with Server(project) as server:
            for question in KNOWN:
                server.http.learn(question)
            project.settle()
            api.model = slowly
            return asyncio.run(_load(server.url, seconds, clients, slow_clients, model_seconds))


async def _load(url: str, seconds: float, clients: int, slow_clients: int, model_seconds: float) -> Serving:
    address, deadline = urlsplit(url), time.perf_counter() + seconds
    known, new = cycle(KNOWN), (f"Where do I send receipts for expenses, for trip {number}?" for number in count())

    async def client(is_known: bool, delay: float = 0) -> list[float]:
        """Asks until the deadline. It uses a bare socket, as an HTTP library would use more CPU than the server."""
        await asyncio.sleep(delay)
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        head = f"POST /api/ask HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Type: application/json\r\n"
        times = []
        while (began := time.perf_counter()) < deadline:
            body = json.dumps({"question": next(known if is_known else new)})
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
            length = re.findall(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[0]
            answer = json.loads(await reader.readexactly(int(length)))
            times.append(time.perf_counter() - began)
            if "origin" not in answer or (answer["origin"] == "wiki") != is_known:
                raise RuntimeError(f"A question was not answered as it should be: {answer}")
        writer.close()
        return times

    delays = [index * model_seconds / slow_clients for index in range(slow_clients)]
    asking_new = asyncio.gather(*(client(is_known=False, delay=delay) for delay in delays))
    times_by_client = await asyncio.gather(*(client(is_known=True) for _ in range(clients)))
    times = [taken for client_times in times_by_client for taken in client_times]
    elapsed, percentiles = time.perf_counter() - deadline + seconds, quantiles(times, n=100)
    return Serving(
        per_second=round(len(times) / elapsed, 1),
        p50_ms=round(1000 * percentiles[49], 1),
        p99_ms=round(1000 * percentiles[98], 1),
        known_answered=len(times),
        new_answered=sum(map(len, await asking_new)),
    )


if __name__ == "__main__":
    print(json.dumps(asdict(measure())))
