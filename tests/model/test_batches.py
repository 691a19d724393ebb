import pytest

from critic_tui.critics.judgement import fault_in
from critic_tui.critics.panel import FIRST_LOOKS
from critic_tui.engine.engine import Engine
from critic_tui.engine.job import Job
from critic_tui.errors import UsageError
from critic_tui.model.batches import answer_in_batch
from critic_tui.model.link import Links
from critic_tui.settings import Settings
from tests.support.server import Say, passes, refuses
from tests.support.shop import DISCOUNT, FREE, TOTAL, break_discount, many_tests


async def judge_in_batch(repo, note=None, **settings):
    engine = Engine(Job(repo.change(), Settings(review=False, **settings)))
    engine.analyse()
    links = Links(engine.job.settings)
    live = engine.plan(links)
    try:
        note = note or engine.report.notes.append
        await answer_in_batch(live.first_looks(), FIRST_LOOKS, fault_in, note)
        await live.complete()
    finally:
        await links.close()
    return engine.report


def statuses(report):
    return {outcome.status for outcome in report.outcomes().values()}


@pytest.mark.parametrize("cache", [True, False])
async def test_first_looks_go_in_one_batch_at_half_price(broken, server, cache):
    report = await judge_in_batch(broken, cache=cache)
    assert (statuses(report), server.calls, len(server.batches)) == ({"pass"}, [], 1)
    assert {call.test for call in server.batched} == set(report.outcomes())
    rates = {"input": 2, "output": 10, "cache_creation_input": 2.5}
    full = sum(c.usage[f"{k}_tokens"] * rate for c in server.batched for k, rate in rates.items())
    assert report.usage.cost_usd == pytest.approx(full / 2e6)


async def test_only_what_the_batch_failed_to_answer_is_asked_directly(broken, server):
    faults = {DISCOUNT: refuses(500, "api_error"), FREE: passes(140), TOTAL: Say("Yes.")}
    server.script = lambda call: faults.get(call.test) if call.path.endswith("batches") else None
    report = await judge_in_batch(broken)
    assert {call.test for call in server.calls} == faults.keys()
    assert statuses(report) == {"pass"}
    assert "no valid answer to 3 requests" in report.notes[-1]


async def interrupt_the_wait(repo):
    def interrupt(_):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        await judge_in_batch(repo, interrupt)


async def test_an_interrupted_batch_is_taken_up_and_not_sent_again(broken, server):
    await interrupt_the_wait(broken)
    assert statuses(await judge_in_batch(broken)) == {"pass"}
    assert (len(server.batches), server.calls) == (1, [])


async def test_a_batch_that_the_server_has_forgotten_is_sent_again(broken, server):
    await interrupt_the_wait(broken)
    server.batches.popitem()
    assert statuses(await judge_in_batch(broken)) == {"pass"}
    assert (len(server.batches), server.calls) == (1, [])


async def test_the_deadline_ends_the_wait(broken, server):
    server.batches_end = False
    report = await judge_in_batch(broken, deadline=0.7)
    assert statuses(report) == {"unavailable"}
    assert "has not ended by the deadline" in report.notes[-1]


async def test_the_budget_holds_when_every_answer_is_as_long_as_it_may_be(shop, server):
    shop.commit(many_tests(30))
    break_discount(shop)
    server.script = lambda call: passes(output_tokens=3000)
    report = await judge_in_batch(shop, budget=0.3)
    assert 0.15 < report.usage.cost_usd <= 0.3
    assert statuses(report) == {"pass", "unavailable"}


async def test_secrets_are_masked_in_a_batch_too(broken, server):
    broken.replace("shop/prices.py", "RATE = 10", 'RATE = 10\nPASSWORD = "tr0ub4dor-and-3"')
    await judge_in_batch(broken)
    assert "MASKED_" in server.everything_sent
    assert "tr0ub4dor" not in server.everything_sent


async def test_a_server_without_batches_is_not_asked_at_the_full_price(broken, server):
    server.has_batches = False
    with pytest.raises(UsageError, match="no Message Batches API"):
        await judge_in_batch(broken)
    assert server.calls == []


def test_many_branches_share_one_batch(shop, server, critic):
    for rate in (11, 12):
        shop.git("switch", "--quiet", "--create", f"rate-{rate}", "main")
        shop.replace("shop/prices.py", "RATE = 10", f"RATE = {rate}")
        shop.commit()
    ran = critic("branches", "--batch", "--no-review", "--format", "json")
    assert [branch["build"] for branch in ran.json["branches"]] == ["pass", "pass"]
    assert (len(server.batches), server.calls) == (1, [])
