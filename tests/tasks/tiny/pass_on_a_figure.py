"""The smallest task that the harness's tests can run: two objectives, both to be met from the request alone."""

import re

from automationbench.authoring import Api, Brief, Company, Slips, scenario, told


@scenario()
def pass_on_a_figure(company: Company) -> Brief:
    figure, readers = company.random.randint(1000, 9999), [company.colleague("CFO"), company.colleague("Treasurer")]
    return Brief(
        requester=company.colleague("COO"),
        request=f"Mail 山田's figure, {figure}, to {readers[0].email} and to {readers[1].email}",
        objectives={"told": [told(reader, figure) for reader in readers]},
    )


@pass_on_a_figure.solution()
def solve(api: Api, request: str, slip: Slips) -> None:
    figure, *readers = re.findall(r"figure, (\d+), to (\S+) and to (\S+)", request)[0]
    for reader in readers:
        api.gmail.send(reader, "Figure", figure)
