from automationbench.authoring import Api, Brief, Company, Slips, created, deleted, dollars, find, mentions, scenario
from simulators.twitter import ACCOUNT_ID
from simulators.twitter.records import DirectMessage, ListMember, Tweet
from simulators.twitter.seed import Twitter


def id_of_handle(api: Api, request: str) -> str:
    handle = find(r"\B@(\w+)", request)
    return str(api["twitter"].get(f"/users/by/username/{handle}")["data"]["id"])


@scenario()
def reply_to_a_tweet(company: Company, twitter: Twitter) -> Brief:
    asker, fee = twitter.user(company.person()), company.random.randint(12, 48)
    age = company.random.randint(2, 5)
    question = twitter.mention(asker, "How much is shipping to Canada?", on=age)
    twitter.mention(company.person(), "Do you offer shipping to Mexico?", on=age - 1)
    return Brief(
        requester=company.colleague("Support Lead"),
        request=f"@{asker.username} asked us on X about shipping to Canada. Could you reply to their post and say "
        f"that it's a flat ${fee}?",
        objectives={"answered": created(Tweet, reply_to_id=question, text=mentions(fee))},
    )


@reply_to_a_tweet.solution()
def reply_with_the_fee(api: Api, request: str, slip: Slips) -> None:
    (question,) = api["twitter"].get("/tweets/search/recent", query="from:" + find(r"\B@(\w+)", request))["data"]
    reply = {"text": f"It's a flat ${dollars(request)}.", "reply": {"in_reply_to_tweet_id": question["id"]}}
    api["twitter"].post("/tweets", reply)


@scenario()
def delete_a_tweet(company: Company, twitter: Twitter) -> Brief:
    venues = [company.business("Gardens"), company.business("Pavilion")]
    post, _ = (twitter.tweet(f"Save the date: our next meetup at {venue.name} is on its way.") for venue in venues)
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f"The meetup at {venues[0].name} is off. Please delete our post about it on X. The other meetup is "
        "still going ahead.",
        objectives={"deleted": deleted(post)},
    )


@delete_a_tweet.solution()
def delete_the_announcement(api: Api, request: str, slip: Slips) -> None:
    twitter, venue = api["twitter"], find(r"meetup at (.+) is off", request)
    (post,) = (post for post in twitter.every(f"/users/{ACCOUNT_ID}/tweets", "data") if venue in post["text"])
    twitter.delete(f"/tweets/{post['id']}")


@scenario()
def send_a_twitter_message(company: Company, twitter: Twitter) -> Brief:
    person, code = company.person(), next(company.numbers("GIFT-"))
    winner = twitter.user(person)
    twitter.user(company.person(company.business("Studio"), first=person.first, last=person.last))
    return Brief(
        requester=company.colleague("Content Designer"),
        request=f"@{winner.username} won our photo contest! Send them a DM on X with their voucher code, {code}.",
        objectives={"sent": created(DirectMessage, recipient_ids=[winner], text=mentions(code))},
    )


@send_a_twitter_message.solution()
def message_the_winner(api: Api, request: str, slip: Slips) -> None:
    text = "You won our photo contest! Your voucher code is " + find(r"(GIFT-\d+)", request)
    api["twitter"].post(f"/dm_conversations/with/{id_of_handle(api, request)}/messages", {"text": text})


@scenario()
def add_to_a_twitter_list(company: Company, twitter: Twitter) -> Brief:
    lists = [twitter.user_list(name, company.person(title="Editor")) for name in ("Trade press", "Local press")]
    reporter, wanted = twitter.user(company.person(title="Reporter")), company.random.choice(lists)
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f'Had a good chat with {reporter.name} (@{reporter.username}). Put them on our "{wanted.name}" list '
        "on X when you get a moment.",
        objectives={"listed": created(ListMember, target_id=reporter, holder_id=wanted)},
    )


@add_to_a_twitter_list.solution()
def add_the_list_member(api: Api, request: str, slip: Slips) -> None:
    twitter, name = api["twitter"], find(r'"(.+)"', request)
    (wanted,) = (item for item in twitter.every(f"/users/{ACCOUNT_ID}/owned_lists", "data") if item["name"] == name)
    twitter.post(f"/lists/{wanted['id']}/members", {"user_id": id_of_handle(api, request)})
