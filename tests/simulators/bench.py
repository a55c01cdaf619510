"""One app in a populated company, for tests."""

import json
import re
from datetime import date
from functools import cache
from random import Random
from urllib.parse import quote, urlsplit

from simulators.core import World, catalog, gateway
from simulators.core.organization import Names
from simulators.core.population import Population, Setting
from simulators.core.routing import PLACEHOLDER

SETTING = Setting(seed=0, today=date(2027, 3, 10))


def populate(apps, setting=SETTING):
    """A starting state of the apps, and the samples of the first."""
    population = Population(setting, apps)
    random = Random("samples")
    samples = catalog.seeder(apps[0])(population.world, random, Names(random, for_scenario=True)).samples()
    return population.settle(), {**catalog.manifest(apps[0]).tenant, **samples}


populated = cache(populate)


class Bench:
    """Calls take paths under the app's base URL, or absolute URLs. `<name>` stands for a sample anywhere in a call."""

    def __init__(self, app, *others, start=None):
        snapshot, self.samples = populated((app, *others))
        self.app, self.manifest = app, catalog.manifest(app)
        self.world = World(start or snapshot)

    @property
    def seed(self):
        """The app's seed builders, writing into this world."""
        random = Random(len(self.world.journal))
        return catalog.seeder(self.app)(self.world, random, Names(random, for_scenario=True))

    def send(self, method, path, body=None, params=None, headers=None):
        url = self.filled(path if path.startswith("http") else self.manifest.base_url + path)
        request = gateway.request(method, url, self.filled(params), self.filled(body), headers)
        return gateway.send(self.world, request)

    def ok(self, method, path, body=None, params=None, headers=None):
        """The body of a reply that must succeed."""
        response = self.send(method, path, body, params, headers)
        assert not response.refused, f"{method} {path}: {response.status} {response.text}"
        return response.body

    def get(self, path, **params):
        return self.ok("GET", path, params=params)

    def refused(self, method, path, body=None, params=None, headers=None):
        """A response that must be a refusal that changed nothing."""
        writes = len(self.world.journal)
        response = self.send(method, path, body, params, headers)
        assert response.refused, f"{method} {path} was accepted: {response.text[:300]}"
        assert len(self.world.journal) == writes
        return response

    def url(self, operation, **path_values):
        def value(found):
            name = found[1]
            return quote(
                path_values.get(name) or self.samples[operation.using.get(name, name)], safe="/" * bool(found[2])
            )

        origin = operation.router.origin or "https://" + urlsplit(self.manifest.base_url).netloc
        return origin + PLACEHOLDER.sub(value, operation.path.partition("#")[0])

    def example(self, operation, params=None, **path_values):
        """Call an operation as it is documented."""
        url = self.url(operation, **path_values)
        return self.send(operation.method, url, operation.example, {**operation.query, **(params or {})})

    def filled(self, value):
        if value is None or isinstance(value, bytes):
            return value

        def sample(found):
            return json.dumps(self.samples[found[1]])[1:-1] if found[1] in self.samples else found[0]

        return json.loads(re.sub(r"<(\w+)>", sample, json.dumps(value)))
