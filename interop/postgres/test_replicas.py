"""Two replicas on one PostgreSQL."""

import threading
import time
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from stage import Stage, new_database, postgres, until

BOTH_EVENTS = ["review.opened", "review.resolved"]


class Replicas(unittest.TestCase):
    def setUp(self):
        self.stage = Stage(new_database())
        self.addCleanup(self.stage.close)
        with ThreadPoolExecutor(2) as pool:
            self.replicas = list(pool.map(lambda _: self.stage.serve(), range(2)))

    def race(self, attempt, count=20):
        start = threading.Barrier(count)

        def racer(number):
            start.wait()
            return attempt(self.replicas[number % 2], number)

        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(racer, range(count)))

    def assert_told_once(self, ids):
        peer = self.stage.peer
        until(lambda: all(len(peer.told(record)) >= 2 for record in ids))
        time.sleep(2.5)  # Both replicas look at the outbox again meanwhile.
        self.assertEqual([peer.told(record) for record in ids], [BOTH_EVENTS] * len(ids))

    def test_twenty_reviewers_give_one_resolution(self):
        ids = [self.replicas[0].decide("unsure", name="hooked")[1]["id"] for _ in range(10)]
        for record in ids:
            replies = self.race(lambda replica, n, record=record: replica.review(record, f"r{n}"))
            self.assertEqual(Counter(status for status, _ in replies), {200: 1, 409: 19})
            winner = next(reply for reply in replies if reply[0] == 200)
            for replica in self.replicas:
                self.assertEqual(replica.call(f"/api/records/{record}"), winner)
        self.assert_told_once(ids)

    def test_a_repeated_key_gives_one_record(self):
        for key in map(str, range(10)):
            replies = self.race(lambda replica, _, key=key: replica.decide("text", key))
            self.assertEqual(replies, [(200, replies[0][1])] * 20)
        self.assertEqual(len(self.stage.records()), 10)

    def test_a_timeout_fires_once(self):
        replies = self.race(lambda replica, _: replica.decide("unsure", name="timed"))
        self.assert_told_once([record["id"] for _, record in replies])
        outcomes = Counter((r["decided_by"], r["action"]) for r in self.stage.records())
        self.assertEqual(outcomes, {("timeout_default", "drop"): 20})

    def test_a_long_poll_sees_the_other_replica(self):
        record = self.replicas[0].decide("unsure")[1]["id"]
        with ThreadPoolExecutor() as pool:
            waiter = pool.submit(self.replicas[0].call, f"/api/records/{record}?wait=60")
            time.sleep(0.5)
            self.assertFalse(waiter.done())
            self.assertEqual(self.replicas[1].review(record, "night-shift"), waiter.result())

    def test_an_outage_gives_503_and_ends_with_no_restart(self):
        pending = self.replicas[0].decide("unsure")[1]
        attempts = [
            lambda replica: replica.decide("during"),
            lambda replica: replica.decide("during", "key"),
            lambda replica: replica.review(pending["id"], "night-shift"),
            lambda replica: replica.call("/api/records"),
            lambda replica: replica.call("/healthz"),
        ]
        postgres("crash")
        try:
            replies = self.race(lambda replica, n: attempts[n % 5](replica))
        finally:
            postgres("start")
        self.assertEqual(Counter(status for status, _ in replies), {503: 20})
        self.assertNotIn("drop", str(replies))
        self.assertEqual(self.stage.records(), [pending])

        for replica in self.replicas:
            self.assertEqual(replica.decide("after")[0], 200)
            until(lambda replica=replica: replica.call("/healthz")[0] == 200, seconds=10)
        self.assertEqual(self.replicas[1].review(pending["id"], "night-shift")[0], 200)
        self.assert_told_once([self.replicas[0].decide("unsure", name="timed")[1]["id"]])

    def test_a_database_crash_under_load_loses_nothing_acknowledged(self):
        replies, stop = [], threading.Event()

        def load(replica):
            while not stop.is_set():
                replies.append(replica.decide("text"))

        with ThreadPoolExecutor(8) as pool:
            callers = [pool.submit(load, replica) for replica in self.replicas * 4]
            try:
                for _ in range(3):
                    goal = len(replies) + 100
                    until(lambda goal=goal: len(replies) > goal)
                    postgres("crash")
                    postgres("start")
            finally:
                stop.set()
        for caller in callers:
            caller.result()
        self.assertLessEqual({status for status, _ in replies}, {200, 503})
        acknowledged = {record["id"] for status, record in replies if status == 200}
        self.assertGreater(len(acknowledged), 100)
        self.assertLessEqual(acknowledged, {record["id"] for record in self.stage.records()})
