"""schemathesis against each app's OpenAPI document: no input may crash a simulator.

`APPS=gmail,slack` narrows the apps, and `EXAMPLES=50` deepens the search.
"""

import os
from urllib.parse import quote

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings

from simulators.core import asgi, catalog
from tests.simulators.bench import Bench
from tests.simulators.test_conformance import APPS, gradable

QUICK = settings(
    max_examples=int(os.environ.get("EXAMPLES", "4")),
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


def with_real_ids(value, ids):
    """Generated ids match no record, which would stop most calls at the first lookup."""
    if isinstance(value, dict):
        return {key: ids.get(key) or with_real_ids(item, ids) for key, item in value.items()}
    return [with_real_ids(item, ids) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("app", APPS)
def test_no_generated_request_gets_a_server_error(app):
    schema = schemathesis.openapi.from_dict(asgi.document(app))
    sent = []

    def fuzz(operation):
        @QUICK
        @given(schema.find_operation_by_id(operation.name).as_strategy())
        def never_crashes(case):
            body = case.body if isinstance(case.body, dict | list | str) else None
            query, samples = case.query or {}, Bench(app).samples
            path = {name: quote(str(value)) for name, value in (case.path_parameters or {}).items()}
            documented = operation.example if isinstance(operation.example, dict) else {}
            calls = [(path, query, body), ({}, with_real_ids(query, samples), with_real_ids(body, samples))]
            if isinstance(body, dict):
                calls += [({}, operation.query, documented | {key: value}) for key, value in body.items()]
            calls += [({}, {**operation.query, key: value}, operation.example) for key, value in query.items()]
            for path_values, params, content in calls:
                bench = Bench(app)
                response = bench.send(operation.method, bench.url(operation, **path_values), content, params)
                assert response.status < 500
                response.text.encode()
                gradable(bench.world)
                sent.append(operation.name)

        never_crashes()

    for operation in catalog.operations(app):
        fuzz(operation)
    assert set(sent) == {operation.name for operation in catalog.operations(app)}
