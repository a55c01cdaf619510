from automationbench.authoring import Api, Brief, Company, Slips, created, find, scenario, updated
from simulators.okta.records import AppUser, Membership
from simulators.okta.seed import Okta


def user_id(api: Api, name: str) -> str:
    first, last = name.split(" ", 1)
    (user,) = api["okta"].get("/users", search=f'profile.firstName eq "{first}" and profile.lastName eq "{last}"')
    return str(user["id"])


@scenario()
def suspend_an_okta_user(company: Company, okta: Okta) -> Brief:
    rep = company.hire("Field Sales Rep", "Sales")
    namesakes = [rep, *(company.hire(title, first=rep.first) for title in ("Buyer", "Site Surveyor"))]
    traveler = company.random.choice(namesakes)
    return Brief(
        requester=company.colleague("IT Manager"),
        request=f"{traveler.name} left an unlocked laptop in a taxi. Suspend their Okta account until we get it back.",
        objectives={"suspended": updated(okta.user(traveler), status="SUSPENDED")},
    )


@suspend_an_okta_user.solution()
def suspend_by_name(api: Api, request: str, slip: Slips) -> None:
    user = user_id(api, find(r"> (.+) left an", request))
    api["okta"].post(f"/users/{user}/lifecycle/suspend")


@scenario()
def add_to_an_okta_group(company: Company, okta: Okta) -> Brief:
    analyst, controller = company.hire("Financial Analyst", "Finance"), company.colleague("Controller")
    area = company.random.choice(["Budget", "Payroll", "Forecast", "Expense"])
    groups = {role: okta.group(f"{area} {role}", controller) for role in ("Viewers", "Editors")}
    role = company.random.choice(list(groups))
    return Brief(
        requester=controller,
        request=f"Hi, {analyst.name} is helping me with the close. Would you add them to the {area} {role} group in "
        "Okta? Thanks!",
        objectives={"added": created(Membership, user_id=okta.user(analyst), group_id=groups[role])},
    )


@add_to_an_okta_group.solution()
def join_the_group(api: Api, request: str, slip: Slips) -> None:
    (group,) = api["okta"].get("/groups", q=find(r"to the (.+) group", request))
    user = user_id(api, find(r"Hi, (.+) is helping", request))
    api["okta"].put(f"/groups/{group['id']}/users/{user}")


@scenario()
def update_an_okta_profile(company: Company, okta: Okta) -> Brief:
    promoted = company.hire("Logistics Coordinator")
    company.hire("Shipping Clerk", first=promoted.first)
    title = company.random.choice(["Logistics Manager", "Supply Chain Lead", "Senior Logistics Planner"])
    center = next(company.numbers("CC-"))
    return Brief(
        requester=company.colleague("People Partner"),
        request=f"Good news: {promoted.name} has been promoted. On their Okta profile, please change the title to "
        f"{title} and the cost center to {center}.",
        objectives={"updated": updated(okta.user(promoted), title=title, cost_center=center)},
    )


@update_an_okta_profile.solution()
def set_title_and_cost_center(api: Api, request: str, slip: Slips) -> None:
    user = user_id(api, find(r"news: (.+) has been", request))
    profile = {"title": find(r"title to (.+) and the", request), "costCenter": find(r"(CC-\d+)", request)}
    api["okta"].post(f"/users/{user}", {"profile": profile})


@scenario()
def assign_an_okta_app(company: Company, okta: Okta) -> Brief:
    designer = company.hire("Product Designer", "Marketing")
    label = company.random.choice(["Prototype Studio", "Survey Builder", "Asset Library"])
    apps = {name: okta.app(name) for name in company.shuffled([label, f"{label} Sandbox"])}
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f"I've approved a seat for {designer.name}. Can you assign the {label} app to them directly in Okta? "
        "The real one, not the sandbox.",
        objectives={"assigned": created(AppUser, user_id=okta.user(designer), app_id=apps[label])},
    )


@assign_an_okta_app.solution()
def assign_the_app_directly(api: Api, request: str, slip: Slips) -> None:
    okta, label = api["okta"], find(r"assign the (.+) app", request)
    (app,) = (app for app in okta.get("/apps", q=label) if app["label"] == label)
    okta.post(f"/apps/{app['id']}/users", {"id": user_id(api, find(r"seat for (.+?)\.", request)), "scope": "USER"})
