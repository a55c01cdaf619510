from automationbench.authoring import ANY, Api, Brief, Company, Slips, created, find, scenario, told, updated
from simulators.slack.records import Channel, Pin
from simulators.slack.seed import Slack


@scenario()
def announce_in_a_slack_channel(company: Company, slack: Slack) -> Brief:
    requester, code = company.colleague("Office Manager"), company.random.randint(3000, 9999)
    channel, _ = (slack.channel(f"{site}-annex", requester) for site in company.shuffled(["north", "south"]))
    return Brief(
        requester=requester,
        request=f"Could you let #{channel.name} on Slack know that the code for the bike shed is now {code}?",
        objectives={"announced": told(f"#{channel.name}", code)},
        listing_is_harmless="The request gives the only code.",
    )


@announce_in_a_slack_channel.solution()
def post_the_code(api: Api, request: str, slip: Slips) -> None:
    api.slack.send(find(r"(#\S+)", request), "The bike shed's code is now " + find(r"now (\d+)", request) + ".")


@scenario()
def invite_a_colleague_to_a_slack_channel(company: Company, slack: Slack) -> Brief:
    lead, newcomer = company.colleague("Head of Engineering"), company.hire("Data Engineer", "Engineering")
    company.hire("Facilities Assistant", first=newcomer.first)
    channel = slack.channel("search-rebuild", lead)
    return Brief(
        requester=lead,
        request=f"{newcomer.name} is joining the project. Add them to #{channel.name} in Slack, would you?",
        objectives={"invited": updated(channel, members=[lead.email, newcomer.email])},
        allowed=[updated(channel, member_ids=ANY)],
    )


@invite_a_colleague_to_a_slack_channel.solution()
def invite_by_name(api: Api, request: str, slip: Slips) -> None:
    (user,) = (found for found in api.slack.people.values() if found["real_name"] == find("> (.+) is joining", request))
    api.slack.post(
        "/conversations.invite", {"channel": api.slack.channel(find(r"(#\S+)", request)), "users": user["id"]}
    )


@scenario()
def create_a_private_slack_channel(company: Company, slack: Slack) -> Brief:
    requester, name = company.colleague("CFO"), "deal-" + company.business("Holdings").name.split()[0].lower()
    return Brief(
        requester=requester,
        request=f"I need a private Slack channel called #{name} with just the two of us in it for now.",
        objectives={"channel": created(Channel, name=name, is_private=True, members=[requester.email])},
    )


@create_a_private_slack_channel.solution()
def create_and_invite(api: Api, request: str, slip: Slips) -> None:
    channel = api.slack.post("/conversations.create", {"name": find(r"#(\S+)", request), "is_private": True})["channel"]
    requester = api.slack.people[find("<(.+?)>", request)]
    api.slack.post("/conversations.invite", {"channel": channel["id"], "users": requester["id"]})


@scenario()
def pin_a_slack_message(company: Company, slack: Slack) -> Brief:
    author, channel = company.colleague("Campaign Manager"), slack.channel("trade-show")
    cities = company.shuffled(["Atlanta", "Boston", "Phoenix", "Seattle"])
    posts = {
        city: slack.post(channel, author, f"For {city} we are at booth {company.random.randint(100, 900)}.")
        for city in cities
    }
    city = company.random.choice(cities)
    return Brief(
        requester=author,
        request=f"Everyone keeps asking! Please pin my Slack message about the {city} booth in #{channel.name}.",
        objectives={"pinned": created(Pin, message_id=posts[city])},
    )


@pin_a_slack_message.solution()
def pin_the_post(api: Api, request: str, slip: Slips) -> None:
    name, city = find(r"#([\w-]+)", request), find(r"the (\w+) booth", request)
    (post,) = (found for found in api.slack.history(name) if city in found.text)
    api.slack.post("/pins.add", {"channel": api.slack.channel(name), "timestamp": post.ts})


@scenario()
def archive_a_slack_channel(company: Company, slack: Slack) -> Brief:
    manager, client = company.colleague("Account Manager"), company.business("Hotels").name.split()[0].lower()
    jobs = company.shuffled(["pilot", "migration", "training", "rollout", "support"])
    finished = company.random.choice([slack.channel(f"{client}-{job}", manager) for job in jobs])
    return Brief(
        requester=manager,
        request=f"That's a wrap on #{finished.name}, so go ahead and archive it in Slack. No need for a farewell post.",
        objectives={"archived": updated(finished, is_archived=True)},
    )


@archive_a_slack_channel.solution()
def archive_by_name(api: Api, request: str, slip: Slips) -> None:
    api.slack.post("/conversations.archive", {"channel": api.slack.channel(find(r"#([\w-]+)", request))})
