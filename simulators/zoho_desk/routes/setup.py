"""Agents, departments and the definitions of fields."""

from typing import Annotated, Any

from simulators.core import CamelBody, Csv, Email, Json, Page, Resource, Text, World, doc
from simulators.families.support import every
from simulators.zoho_desk import APP, present, rules
from simulators.zoho_desk.records import Agent, AgentStatus, CustomField, Department, Module, Permission, Status
from simulators.zoho_desk.routes import Ids, api

Departments = Annotated[list[str], doc("All of the agent's departments", min_length=1)]


class AgentChanges(CamelBody):
    first_name: str | None = None
    last_name: Text | None = None
    phone: str | None = None
    role_permission_type: Permission = "AgentPublic"
    associated_department_ids: Departments = []


class NewAgent(AgentChanges):
    last_name: Text
    email_id: Email
    associated_department_ids: Departments


class Agents(CamelBody):
    agent_ids: Ids


agents = Resource(api, present.ENVELOPE, Agent, "/agents/{agent_id}", present.agent)
agents.get("Get a support agent with their departments.")
agents.create(
    "Add a colleague to the help desk as an agent. It takes a licence (seat) unless they are a light agent.",
    NewAgent,
    lambda world, body: rules.add_agent(world, **body.given()),
    example={"lastName": "Byron", "emailId": "ada@mail.example", "associatedDepartmentIds": ["<department_id>"]},
)
agents.update(
    "Change a support agent's name, permissions or departments.",
    AgentChanges,
    lambda world, agent, body: rules.change_agent(world, agent, **body.given()),
    example={"associatedDepartmentIds": ["<other_department_id>"]},
    read_back="get_agent",
)


@api.get("/agents")
def list_agents(
    world: World,
    page: Page,
    status: AgentStatus | None = None,
    department_ids: Csv[str] | None = None,
    search_str: Annotated[str, doc("Part of a name or an email address")] = "",
) -> Any:
    """List the support agents that tickets can be assigned to, deactivated ones included."""
    found = [
        agent
        for agent in every(world, Agent, status=status)
        if search_str.strip("*").lower() in f"{rules.name_of(agent)} {agent.email_id}".lower()
        and (not department_ids or set(department_ids) & set(agent.associated_department_ids))
    ]
    return agents.show_page(world, page, found)


@api.get("/myinfo")
def get_own_agent(world: World) -> Json:
    """Get the support agent that you are signed in as."""
    return present.agent(world, rules.me(world))


@api.post("/agents/{agent_id}/deactivate")
def deactivate_agent(world: World, agent_id: str) -> None:
    """Deactivate a support agent who has left, which frees their seat. Their tickets stay assigned to them."""
    rules.change_agent(world, world.require(Agent, agent_id), status="DISABLED")


@api.post("/agents/activate", example={"agentIds": ["<former_agent_id>"]})
def activate_agents(world: World, body: Agents) -> None:
    """Reactivate support agents, if there are seats for them."""
    for id in body.agent_ids:
        rules.change_agent(world, world.require(Agent, id, field="agent_ids"), status="ACTIVE")


departments = Resource(api, present.ENVELOPE, Department, "/departments/{department_id}", present.department)
departments.listing("List the help desk's departments, which hold its tickets and agents.")
departments.get("Get a help desk department.")


@api.get("/departments/{department_id}/agents")
def list_department_agents(world: World, page: Page, department_id: str, status: AgentStatus | None = None) -> Any:
    """List the agents of a help desk department."""
    id = world.require(Department, department_id).id
    found = [agent for agent in every(world, Agent, status=status) if id in agent.associated_department_ids]
    return agents.show_page(world, page, found)


@api.post(
    "/departments/{department_id}/associateAgents",
    using={"department_id": "other_department_id"},
    example={"agentIds": ["<former_agent_id>"]},
)
def add_agents_to_department(world: World, department_id: str, body: Agents) -> None:
    """Add agents to a help desk department."""
    department = world.require(Department, department_id)
    for id in body.agent_ids:
        agent = world.require(Agent, id, field="agent_ids")
        rules.change_agent(world, agent, associated_department_ids=[*agent.associated_department_ids, department.id])


@api.post("/departments/{department_id}/dissociateAgents", example={"agentIds": ["<agent_id>"]})
def remove_agents_from_department(world: World, department_id: str, body: Agents) -> None:
    """Remove agents from a help desk department. Each must keep at least one."""
    department = world.require(Department, department_id)
    for id in body.agent_ids:
        agent = world.require(Agent, id, field="agent_ids")
        others = [other for other in agent.associated_department_ids if other != department.id]
        rules.change_agent(world, agent, associated_department_ids=others)


@api.get("/organizationFields", query={"module": "tickets"})
def list_fields(world: World, module: Module) -> Any:
    """List a module's custom fields with their API names and choices and, for tickets, the statuses."""
    custom = [APP.wire(field, omit=["module"], is_custom_field=True) for field in world.all(CustomField, module=module)]
    status = {
        "apiName": "status",
        "displayLabel": "Status",
        "type": "Picklist",
        "isCustomField": False,
        "allowedValues": [each.name for each in world.all(Status)],
        "statusMapping": [{"name": each.name, "mappingValue": each.type} for each in world.all(Status)],
    }
    return present.data([status, *custom] if module == "tickets" else custom)
