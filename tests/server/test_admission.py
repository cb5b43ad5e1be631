"""Time limits, cancelling, and each address's turns."""

import asyncio
import threading

import pytest
from starlette.concurrency import run_in_threadpool
from starlette.responses import PlainTextResponse

from findry.backends.bm25 import Bm25Params
from findry.errors import TimeLimitError
from findry.query.parser import parse
from findry.server.admission import MIN_RUNNING, Admission
from findry.server.options import Options
from findry.support._deadline import Deadline, check_deadline, deadline_paused


@pytest.mark.parametrize("text", ["solar", '"solar power" OR "solar memo"', "s* -memo"])
def test_the_kernels_stop_at_a_cancelled_deadline(index, text):
    snapshot = index.snapshot()
    plan = snapshot._planner().plan(parse(text, snapshot))
    ranker = snapshot._scorer(Bm25Params()).ranker
    with Deadline(60) as deadline:
        assert len(ranker.top(plan, 3, None)[0])
        deadline.cancel()
        with pytest.raises(TimeLimitError):
            ranker.top(plan, 3, None)
        with deadline_paused():
            assert index.search(text)
    assert index.search(text)


def test_a_search_past_the_time_limit_says_so_unless_it_is_the_operators(serve):
    client = serve(time_limit=1e-9)
    for path in ("/", "/api/search"):
        reply = client().get(path, params={"q": "solar"})
        assert reply.status_code == 503 and "was stopped" in reply.text
    assert client().get("/api/health").status_code == 200
    assert client("operator").ids("solar")


def test_one_address_has_few_turns_and_its_abandoned_requests_end():
    started, statuses, lock = [], {}, threading.Lock()

    def work(name):
        with lock:
            started.append(name)
        while name != "other":
            check_deadline()
            threading.Event().wait(0.005)

    async def app(scope, receive, send):
        try:
            await run_in_threadpool(work, scope["path"])
            await PlainTextResponse("")(scope, receive, send)
        except TimeLimitError:
            await PlainTextResponse("", 503)(scope, receive, send)

    async def main():
        admission, has_left = Admission(app, Options(time_limit=600), 0), asyncio.Event()

        async def request(name, address):
            async def receive():
                await has_left.wait()
                return {"type": "http.disconnect"}

            async def send(message):
                statuses.setdefault(name, message.get("status"))

            scope = {"type": "http", "method": "GET", "path": name, "client": (address, 1)}
            await admission(scope, receive, send)

        slow = [asyncio.create_task(request(str(number), "10.0.0.1")) for number in range(50)]
        while len(started) < MIN_RUNNING:
            await asyncio.sleep(0.05)
        await request("other", "10.0.0.2")
        assert statuses == {"other": 200} and len(started) == MIN_RUNNING + 1
        has_left.set()
        await asyncio.gather(*slow)
        assert len(started) == MIN_RUNNING + 1
        await request("other", "10.0.0.1")

    asyncio.run(asyncio.wait_for(main(), 60))
    assert sorted(statuses.values()) == [200] + [429] * 46 + [503] * 4
