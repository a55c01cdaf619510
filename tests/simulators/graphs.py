"""A GraphQL app on the bench, for tests."""

from tests.simulators.bench import Bench


class Graph(Bench):
    def ask(self, query, **variables):
        """The value of the first root field of a query that must succeed."""
        return next(iter(self.ok("POST", "", {"query": query, "variables": variables})["data"].values()))

    def error(self, query, **variables):
        """The error of a query that must be refused and change nothing."""
        return self.refused("POST", "", {"query": query, "variables": variables}).body["errors"][0]
