"""Runs the example DAG with `airflow dags test`, and reads the outcome from Airflow's database."""

import json
import os
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

HOME = Path(os.environ["AIRFLOW_HOME"])
LATEST_RUN = "run_id = (SELECT run_id FROM dag_run ORDER BY id DESC LIMIT 1)"


def query(sql):
    with closing(sqlite3.connect(HOME / "airflow.db", timeout=60)) as database:
        return database.execute(sql).fetchall()


def states():
    return dict(query(f"SELECT task_id, state FROM task_instance WHERE {LATEST_RUN}"))


def run(report):
    """The tasks' states and the gate's record, once the run ends or waits for a person."""
    log = HOME / "run.log"
    command = [
        "airflow",
        "dags",
        "test",
        "route_incident",
        "--conf",
        json.dumps({"report": report}),
    ]
    earlier = query("SELECT count(*) FROM dag_run")
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as airflow:
        deadline = time.monotonic() + 300
        while airflow.poll() is None and time.monotonic() < deadline:
            begun = query("SELECT count(*) FROM dag_run") != earlier
            if begun and states().get("route") == "awaiting_input":
                break
            time.sleep(0.5)
        airflow.kill()
    records = query(
        "SELECT value FROM xcom_v2 JOIN task_instance ON task_instance.id = task_instance_id"
        f" WHERE key = 'decision' AND {LATEST_RUN}"
    )
    assert records, log.read_text()
    print(records[0][0])
    return states(), json.loads(records[0][0])


def test_a_clear_incident_takes_its_branch():
    tasks, record = run("The primary Postgres server is out of disk and refuses all writes.")
    assert tasks == {
        "route": "success",
        "page_database_team": "success",
        "page_network_team": "skipped",
        "page_security_team": "skipped",
    }
    assert (record["model"], record["decided_by"]) == ("local", "model")
    assert record["action"] == "page_database_team"


def test_a_vague_incident_trips_the_gate():
    tasks, record = run("Someone said that things seem a bit off since this morning.")
    assert tasks.pop("route") == "awaiting_input"
    assert set(tasks.values()) == {None}
    assert (record["review"], record["action"]) == ("below_threshold", None)
