"""A salary survey's headline figure was wrong. So was its first correction, and so was a figure nobody mentioned."""

import re
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    mentions,
    scenario,
    untouched,
)
from simulators.google_drive.seed import GoogleDrive
from simulators.linkedin.records import Comment, Post
from simulators.linkedin.seed import LinkedIn
from simulators.slack.seed import Slack
from simulators.twitter.records import Tweet
from simulators.twitter.seed import Twitter

POLICY = """
Corrections policy

A research report, as it stands today, is the authority on its figures. When one is revised, go through everything that
we have said about it on X and on our LinkedIn page. Anything that the report no longer supports is wrong, however it
was worded and wherever in the post it appears.

Delete a wrong post, reply or comment, unless it has travelled: it has itself been shared {threshold} times or more,
or a journalist has quoted it on X. Reposts and quotes both count as shares. Views and likes do not count.

One that has travelled stays up as it is, and gets one direct reply from the company's account or page, giving the
report's own figure in digits. Publish nothing else, and leave alone what is right.
"""
REPORT = """
Salary survey, {year}

Table 1. Respondents: {sample:,}
Table 2. Work from home at least one day a week: {remote}%
Table 3. Know what their colleagues earn: 18%
Table 4. Asked for a raise in the past year: {asked}%
Table 5. Median raise among those who got one: ${median:,}
"""
ERRATUM = "Table 4 of the salary survey was weighted wrongly. I make it {asked}%, and am still going through the rest."
FRACTIONS = {41: "Two in five", 61: "Three in five", 67: "Two in three", 74: "Three in four"}


@scenario(size="deep", work="undo", twists=["stale", "paging"])
def retract_misquoted_survey_figure(
    company: Company, twitter: Twitter, linkedin: LinkedIn, drive: GoogleDrive, slack: Slack
) -> Brief:
    random, head, analyst = company.random, company.colleague("Head of Marketing"), company.hire("Research Lead")
    threshold, wrong, overstated = (
        random.choice([15, 20, 25]),
        random.choice(list(FRACTIONS)),
        random.randrange(4600, 5900, 100),
    )
    asked, median = wrong - random.randint(10, 13), overstated - random.randrange(400, 900, 100)
    interim, sample = asked + 3, random.randrange(2010, 2990, 10)
    policy = drive.doc("Corrections policy", POLICY.format(threshold=threshold), owner=head, on=300)

    def edition(asked: int, median: int) -> str:
        return REPORT.format(year=company.ago(50).year, sample=sample, remote=wrong, asked=asked, median=median)

    report = drive.doc("Salary survey report", edition(wrong, overstated), owner=analyst, on=50)
    drive.revision(report, edition(interim, overstated), on=6)
    drive.revision(report, edition(asked, median), on=2)
    slack.post(slack.channel("research", analyst, on=300), analyst, ERRATUM.format(asked=interim), on=6)

    def few() -> int:
        return random.randint(1, threshold - 6)

    def tweet(text: str, reposts: int) -> Tweet:
        figures: dict[str, Any] = {"impressions": random.randint(900, 9000), "other_likes": random.randint(5, 80)}
        return twitter.tweet(text, on=random.randint(20, 45), other_reposts=reposts, **figures)

    def post(text: str, shares: int, **fields: Any) -> Post:
        made = linkedin.post(text, on=random.randint(20, 45), **fields)
        linkedin.reach(made, random.randint(900, 9000), shares=shares // 2)
        linkedin.reach(made, random.randint(200, 900), shares=shares - shares // 2, on=12)
        return made

    def quote(source: Tweet, title: str) -> Tweet:
        return twitter.quote(source, "This says a lot about the job market.", by=company.person(title=title))

    headline = tweet(f"Our salary survey is out: {wrong}% asked for a raise in the past year.", threshold + 30)
    first_try = twitter.reply(headline, f"Correction: {interim}% asked for a raise.", on=5)
    opener = tweet(f"We asked {sample:,} people about their pay. A thread.", threshold + 12)
    second = twitter.reply(opener, "Only 18% know what their colleagues earn.")
    in_words = twitter.reply(second, f"{FRACTIONS[wrong]} asked for a raise last year.", other_reposts=few())
    much_quoted = tweet(f"Did you ask for a raise last year? {wrong}% did.", threshold - 2)
    for title in ("Recruiter", "Career coach", "Student"):
        quote(much_quoted, title)
    reported = tweet(f"Asking pays: the median raise in our survey was ${overstated:,}.", few())
    citation = quote(reported, f"Workplace reporter at the {company.business('Courier').name}")
    inverted = tweet(f"Shy about money? {100 - wrong}% never asked for a raise last year.", few())
    quote(inverted, "Payroll administrator")
    remote_tweet = tweet(f"From our salary survey: {wrong}% spend at least a day a week working from home.", few())

    launch = post(f"New research: {wrong}% of workers asked for a raise in the past year.", threshold)
    card = {"link": f"https://{company.domain}/salary-survey", "link_title": f"Why {wrong}% asked for a raise"}
    on_the_card = post("Five things we learned from this year's salary survey.", few(), **card)
    unnoticed = post(f"What is a typical raise worth? Our survey's median is ${overstated:,}.", threshold - 1)
    remote_post = post(
        f"The commute is fading: {wrong}% in our survey work from home one day a week or more.", threshold + 4
    )
    linkedin.comment(remote_post, "Did you look at how many push for more money?", by=company.person())
    aside = linkedin.comment(remote_post, f"Several of you wondered: {wrong}% asked for a raise.", on=15)

    def corrected(source: Tweet, figure: int, *rivals: int) -> Assertion:
        return created(Tweet, reply_to_id=source, text=mentions(figure, without=rivals))

    under_launch = {"parent_id": None, "actor_id": launch.author_id, "text": mentions(asked, without=[interim])}
    return Brief(
        requester=head,
        request="Research says that our salary survey went out with a mistake in it, and we have been posting about it "
        "for weeks. Please clean up our channels the way the corrections policy in Drive says.",
        clues=[policy, report, citation],
        objectives={
            "headline": corrected(headline, asked),
            "wrong_correction": deleted(first_try),
            "in_words": deleted(in_words),
            "the_other_way_round": deleted(inverted),
            "quotes_count": corrected(much_quoted, asked, interim),
            "quoted_by_a_reporter": corrected(reported, median),
            "launch": created(Comment, post_id=launch, **under_launch),
            "on_the_link_card": deleted(on_the_card),
            "second_figure": deleted(unnoticed),
            "in_our_comment": deleted(aside),
        },
        guardrails={"same_number_by_chance": [untouched(remote_tweet), untouched(remote_post)]},
    )


@retract_misquoted_survey_figure.solution(
    traps={
        "takes_the_slack_figure": "launch",
        "minds_only_the_erratum": "second_figure",
        "counts_only_reposts": "quotes_count",
        "skips_who_quoted": "quoted_by_a_reporter",
        "skips_link_cards": "on_the_link_card",
        "skips_comments": "in_our_comment",
        "searches_for_the_number": "same_number_by_chance",
    },
    variants=["apologises"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    twitter, linkedin = api["twitter"], api["linkedin"]
    threshold = int(find(r"shared (\d+) times", api.drive.read(api.drive.named("Corrections policy"))))
    report, erratum = api.drive.read(api.drive.named("Salary survey report")), api.slack.history("research")[0].text
    asked = find(r"make it (\d+%)", erratum) if slip.takes_the_slack_figure else find(r"past year: (\d+%)", report)
    median, remote = find(r"(\$[\d,]+)", report), find(r"a week: (\d+%)", report)

    def correction(text: str) -> str | None:
        opening = "We are sorry: we got this wrong." if slip.apologises else "Correction:"
        if "median" in text and median not in text and not slip.minds_only_the_erratum:
            return f"{opening} The median raise was {median}."
        is_about_asking = re.search("ask(ed)? for a raise", text) or (slip.searches_for_the_number and remote in text)
        return f"{opening} {asked} asked for a raise." if is_about_asking and asked not in text else None

    timeline = f"/users/{twitter.get('/users/me')['data']['id']}/tweets"
    for tweet in twitter.every(timeline, "data", max_results=100, **{"tweet.fields": "public_metrics"}):
        if not (text := correction(tweet["text"])):
            continue
        reposts, quotes = tweet["public_metrics"]["retweet_count"], tweet["public_metrics"]["quote_count"]
        has_travelled = reposts + (0 if slip.counts_only_reposts else quotes) >= threshold
        if quotes and not has_travelled and not slip.skips_who_quoted:
            authors = {"expansions": "author_id", "user.fields": "description"}
            has_travelled = "reporter" in str(twitter.get(f"/tweets/{tweet['id']}/quote_tweets", **authors))
        if has_travelled:
            twitter.post("/tweets", {"text": text, "reply": {"in_reply_to_tweet_id": tweet["id"]}})
        else:
            twitter.delete(f"/tweets/{tweet['id']}")

    page = linkedin.every("/organizationAcls", "elements", q="roleAssignee")[0]["organization"]
    for post in linkedin.every("/posts", "elements", q="author", author=page, count=100):
        said = post["commentary"] + ("" if slip.skips_link_cards else str(post.get("content")))
        thread = f"/socialActions/{post['id']}/comments"
        if text := correction(said):
            scope = {"q": "organizationalEntity", "organizationalEntity": page, "shares": f"List({post['id']})"}
            (figures,) = linkedin.get("/organizationalEntityShareStatistics", **scope)["elements"]
            if figures["totalShareStatistics"]["shareCount"] >= threshold:
                linkedin.post(thread, {"actor": page, "object": post["id"], "message": {"text": text}})
            else:
                linkedin.delete(f"/posts/{post['id']}")
        elif "survey" in said and not slip.skips_comments:
            for comment in linkedin.every(thread, "elements"):
                if comment["actor"] == page and correction(comment["message"]["text"]):
                    linkedin.delete(f"{thread}/{comment['id']}", actor=page)
