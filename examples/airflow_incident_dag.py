"""Send an incident report to the right team, and ask a person when the model is unsure.

The DAG names no server. That is in the connection `adjure`:

    export AIRFLOW_CONN_ADJURE='{"conn_type": "pydanticai", "host": "http://127.0.0.1:8787",
                                 "extra": {"model": "system-one:local"}}'
    airflow dags test route_incident --conf '{"report": "The database has run out of disk."}'
"""

from airflow.providers.common.ai.operators.llm_branch import DecisionPolicy, LLMBranchOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Param

TEAMS = {
    "page_database_team": "A database is down, slow or out of space.",
    "page_network_team": "DNS, a firewall or a network link is failing.",
    "page_security_team": "An account was broken into, or data has leaked.",
}

with DAG(
    "route_incident",
    params={"report": Param("The database has run out of disk.", type="string")},
) as dag:
    route = LLMBranchOperator(
        task_id="route",
        llm_conn_id="adjure",
        prompt="{{ params.report }}",
        system_prompt="Which team should handle this incident?",
        branches=TEAMS,
        # Under the bar the task waits in Airflow's Required Actions, where the pick can be changed.
        decision_policy=DecisionPolicy(min_confidence=0.6, on_uncertain="review"),
        allow_modifications=True,
    )
    route >> [EmptyOperator(task_id=team) for team in TEAMS]
