"""`kill -9` of a server under load, on both kinds of ledger."""

import contextlib
import http.client
import itertools
import random
import sqlite3
import sys
import time
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from stage import Stage, new_database, until

ROUNDS = 50
CALLERS = 8


class Caller:
    """Decides and reviews without pause. After a crash it repeats the call that was cut off."""

    def __init__(self, name):
        self.texts = (f"{name} {n} {'unsure' * (n % 2)}" for n in itertools.count())
        self.text = next(self.texts)
        self.acknowledged = {}
        self.reviews = 0

    def run(self, server):
        with contextlib.suppress(OSError, http.client.HTTPException):
            while True:
                status, record = server.decide(self.text, key=self.text.strip())
                assert status == 200, record
                first = self.acknowledged.setdefault(self.text, record)
                assert first["id"] == record["id"], (first, record)
                if record["status"] == "pending":
                    status, record = server.review(record["id"], "night-shift")
                    assert status == 200, record
                    self.reviews += 1
                self.acknowledged[self.text] = record
                self.text = next(self.texts)


class Crashes(unittest.TestCase):
    def stage(self, ledger):
        stage = Stage(ledger)
        self.addCleanup(stage.close)
        return stage

    def survive(self, stage):
        callers, chance = [Caller(n) for n in range(CALLERS)], random.Random(1)

        def progress():
            return sum(len(caller.acknowledged) for caller in callers)

        for _ in range(ROUNDS):
            server, goal = stage.serve(), progress() + 2 * CALLERS
            with ThreadPoolExecutor(CALLERS) as pool:
                runs = [pool.submit(caller.run, server) for caller in callers]
                try:
                    until(lambda goal=goal: progress() >= goal)
                    time.sleep(chance.uniform(0, 0.1))
                finally:
                    server.kill()
                    for run in runs:
                        run.result()

        records = stage.records()
        self.assertEqual(set(Counter(record["input"] for record in records).values()), {1})
        stored = {record["input"]: record for record in records}
        for caller in callers:
            for text, record in caller.acknowledged.items():
                # The last review may have been stored without its caller hearing of it.
                if text == caller.text:
                    self.assertEqual(stored[text]["id"], record["id"])
                else:
                    self.assertEqual(stored[text], record)
        reviews = sum(caller.reviews for caller in callers)
        print(f"{progress()} records and {reviews} reviews kept ... ", end="", file=sys.stderr)

    def test_sqlite_keeps_all_that_was_acknowledged(self):
        stage = self.stage(None)
        self.survive(stage)
        with contextlib.closing(sqlite3.connect(stage.ledger)) as database:
            check = database.execute("PRAGMA integrity_check(adjure_records)").fetchall()
        self.assertEqual(check, [("ok",)])

    def test_postgres_keeps_all_that_was_acknowledged(self):
        self.survive(self.stage(new_database()))

    def test_a_timeout_and_its_webhooks_outlive_their_server(self):
        stage = self.stage(None)
        stage.peer.refusing = True
        server = stage.serve()
        record = server.decide("unsure", name="timed")[1]["id"]
        server.kill()
        stage.serve()
        until(lambda: stage.peer.refusals)
        stage.peer.refusing = False
        until(lambda: len(stage.peer.told(record)) == 2)
        self.assertEqual(stage.peer.told(record), ["review.opened", "review.resolved"])
        self.assertEqual(stage.peer.events[1]["data"]["decided_by"], "timeout_default")
