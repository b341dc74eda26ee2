"""Airflow's own retry classifier, with its stock categories, on the built-in model."""

import pytest
from airflow.providers.common.ai.policies.retry import ClassifierRetryPolicy


@pytest.mark.parametrize(
    ("error", "category", "action"),
    [
        (RuntimeError("429 Too Many Requests: the quota is used up"), "rate_limit", "retry"),
        (ConnectionResetError("Connection reset by peer"), "network", "retry"),
        (PermissionError("The access token has expired"), "auth", "fail"),
    ],
)
def test_an_error_gets_its_category_and_action(error, category, action):
    policy = ClassifierRetryPolicy("adjure", min_confidence=0.4)
    reason = policy.evaluate(error, try_number=1, max_tries=2).reason
    assert reason.startswith(f"category={category} ") and f"action={action}" in reason
