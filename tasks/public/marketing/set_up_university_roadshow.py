"""A university's one presenter tours four countries. Each city's date limits the next, and is printed on everything."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    including,
    mentions,
    never,
    scenario,
    updated,
)
from simulators.airtable.seed import Airtable
from simulators.canva.records import Design
from simulators.canva.seed import Canva
from simulators.core import Record
from simulators.docusign.seed import DocuSign
from simulators.facebook_lead_ads.records import Form
from simulators.facebook_lead_ads.seed import FacebookLeadAds
from simulators.facebook_pages.records import Post
from simulators.facebook_pages.seed import FacebookPages
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive

PLAN = """
Recruitment roadshow

The cities and countries are in the Roadshow base in Airtable. A city is confirmed once both sides have signed its
venue contract in DocuSign, and the latest such contract governs. Make nothing for the others.

Take the confirmed cities by priority, 1 first. Each gets the earliest day in its contract that the venue can still
give us, on which {presenter} is not committed to other work or away, and which leaves a clear day between it and
every stop already placed. Not everyone who counts on {first} sends an invitation.

Each stop needs four things. Its label is the city and the day, like Vienna 2031-03-09.

- An all-day event on the Roadshow calendar, titled with the label, at the venue, with {first} as its guest.
- A lead form on its country's Facebook Page, named with the label, in the country's locale, with the privacy policy
  {website}/privacy and the follow-up link {website}. It asks for full name and email only, unless Legal wants the
  guardian question for that country: a custom one, "Parent or guardian's email". Legal does not edit the columns.
- A poster from Canva's Roadshow poster template, titled with the label.
- A post on the same Page, in English, giving the city, the venue and the day, scheduled for noon in that country 21
  days before.

Work already done gives a city no claim on a day. Keep what is right. If it has the wrong day, correct or replace the
event and the post, archive the form, and leave the old poster be.
"""
CONTRACT = "{venue}, {city}, will give us its main hall on any one of these days: {days}."
POST = "Meet us in {city} on {day}, at {venue}."
COUNTRIES = {
    "Portugal": ("pt_PT", "Europe/Lisbon", ["Lisbon", "Porto", "Coimbra", "Braga"]),
    "Greece": ("el_GR", "Europe/Athens", ["Athens", "Patras", "Larissa", "Heraklion"]),
    "Poland": ("pl_PL", "Europe/Warsaw", ["Warsaw", "Krakow", "Gdansk", "Poznan"]),
    "Spain": ("es_ES", "Europe/Madrid", ["Madrid", "Seville", "Valencia", "Bilbao"]),
}
UNSIGNED: dict[str, Any] = {"still_with_us": "delivered", "venue_declined": "declined", "no_contract": None}
BLOCKED = ["built_wrongly", "exam_board", "day_withdrawn", "recontracted"]
FREE = ["declined_meeting", "lacks_its_post", "plain_1", "plain_2", "plain_3", "plain_4", "plain_5"]
CROWDED = ["no_travel_day", "same_day"]


def noon_before(day: date, zone: str) -> datetime:
    return datetime.combine(day - timedelta(days=21), time(12), ZoneInfo(zone))


@scenario(size="long", work="provision", twists=["coupled", "absence", "half_done"])
def set_up_university_roadshow(
    company: Company,
    airtable: Airtable,
    docusign: DocuSign,
    calendar: GoogleCalendar,
    canva: Canva,
    lead_ads: FacebookLeadAds,
    facebook: FacebookPages,
    drive: GoogleDrive,
) -> Brief:
    random, head, colleague = (
        company.random,
        company.colleague("Head of Marketing"),
        company.colleague("Campaign Manager"),
    )
    presenter, registrar, counsel = (
        company.hire("Admissions Tutor"),
        company.hire("Registrar"),
        company.hire("Counsel", "Legal"),
    )
    text = PLAN.format(presenter=presenter.name, first=presenter.first, website=facebook.website)
    clues: list[Record] = [drive.doc("Roadshow plan", text, owner=head, on=40)]
    tour, boards = calendar.calendar("Roadshow"), calendar.calendar("Exam boards", owner=registrar, staff="reader")
    template = canva.template("Roadshow poster", "Study with us. {city}, {date}, {venue}", on=200)
    canva.template("Open day poster", "Open day on campus, {date}", on=120)
    countries = airtable.table(
        "Roadshow",
        "Countries",
        {"Name": "text", "Locale": "text", "Time zone": "text", "Guardian question": ["Yes", "No"]},
    )
    cities = airtable.table("Roadshow", "Cities", {"Name": "text", "Country": list(COUNTRIES), "Priority": "integer"})
    strict, newly_strict, lenient, _ = company.shuffled(COUNTRIES)
    remarks = {
        newly_strict: "The law has changed here. Ask for a guardian on every new form.",
        lenient: "Reviewed again. No change.",
    }
    pages = {country: facebook.page(f"{company.name} {country}") for country in COUNTRIES}
    for country, (locale, zone, _) in COUNTRIES.items():
        (row,) = airtable.rows(countries, [country, locale, zone, "Yes" if country == strict else "No"], on=300)
        if country in remarks:
            ruling = airtable.comment(row, counsel, remarks[country], on=25)
            clues += [ruling] * (country == newly_strict)

    for country in (strict, lenient):
        facebook.scheduled_post(
            "Our new prospectus is out.", company.ago(-5), page=pages[country], on=random.randint(2, 5)
        )

    # Mondays, Wednesdays and Fridays, so that no two of them are too close.
    monday = company.today + timedelta(days=24 + (-company.today.weekday() - 24) % 7)
    *slots, late, latest = (monday + timedelta(weeks=week, days=day) for week in range(8) for day in (0, 2, 4))
    free = iter(company.shuffled(slots))
    day, lost = {case: next(free) for case in FREE} | dict(zip(CROWDED, (late, latest), strict=True)), {}
    for case in BLOCKED:
        lost[case], day[case] = sorted([next(free), next(free)])
    order = company.shuffled([*UNSIGNED, *BLOCKED, *FREE])
    neighbor, rival = [day[case] for case in order if case in day][:2]
    order[7:] = company.shuffled([*order[7:], *CROWDED])
    lost |= {"no_travel_day": neighbor + timedelta(days=-1 if neighbor.weekday() == 4 else 1), "same_day": rival}

    calendar.out_of_office(presenter, lost["built_wrongly"], summary="Family wedding")
    examiners = f"Examiners: {registrar.name}, {presenter.name}."
    clues.append(calendar.event(boards, "Resit board", calendar.at(lost["exam_board"], 10), 300, description=examiners))
    calendar.event(
        boards, "Finals board", calendar.at(day["plain_1"], 10), 300, description=f"Examiners: {registrar.name}."
    )
    meeting = calendar.at(day["declined_meeting"], 11)
    calendar.event(registrar, "Timetable review", meeting, 60, guests=[presenter], responses={presenter: "declined"})
    for _ in range(company.count(2)):
        calendar.event(presenter, "Applicant interviews", calendar.at(next(free), 10), 180)

    places = company.shuffled((city, country) for country, (_, _, names) in COUNTRIES.items() for city in names)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), dict[str, Assertion]()
    for case, (city, country) in zip(company.shuffled(order), places, strict=True):
        (row,) = airtable.rows(cities, [city, country, order.index(case) + 1], on=random.randint(45, 60))
        venue, page, (locale, zone, _) = company.business("Hotel"), pages[country], COUNTRIES[country]
        final = day.get(case) or (latest + timedelta(days=3) if case == "still_with_us" else rival)
        offers = [[*([lost[case]] if case in lost else []), final, final + timedelta(weeks=1)]]
        offers = [offers[0][:1], offers[0][1:]] if case == "recontracted" else offers
        for age, days in zip((random.randint(30, 38), 15), offers, strict=False):
            if status := UNSIGNED.get(case, "completed"):
                terms = CONTRACT.format(venue=venue.name, city=city, days=", ".join(map(str, days)))
                docusign.envelope(f"Venue contract: {city}", venue.contact, head, status=status, text=terms, on=age)
        if case in UNSIGNED:
            guardrails[case] = never(created(Form, name=mentions(city)))
            continue
        if case == "day_withdrawn":
            clues.append(
                airtable.comment(
                    row, colleague, f"The hotel rang. They have lost {lost[case]} to a flood repair.", on=9
                )
            )
        elif case == "plain_2":
            airtable.comment(row, colleague, "The hotel rang. They will lend us a projector.", on=11)

        label, asks_guardian = f"{city} {final}", country in (strict, newly_strict)
        booking = {"day": final, "summary": label}
        notice = {"message": mentions(city, venue.name, final), "scheduled_publish_time": noon_before(final, zone)}
        where = {"calendar": tour, "all_day": True, "location": mentions(venue.name), "people": [presenter.email]}
        event, post = created(Event, summary=label, day=final, **where), created(Post, **notice, page_id=page)
        types = ["FULL_NAME", "EMAIL", *["CUSTOM"] * asks_guardian]
        links = {"privacy_policy_url": f"{facebook.website}/privacy", "follow_up_action_url": facebook.website}
        guardian = [lead_ads.question("Parent or guardian's email")] * asks_guardian
        asks = {"question_types": types, "questions": including(*({"label": one.label} for one in guardian))}
        form = created(Form, name=label, page_id=page, locale=locale, status="ACTIVE", **asks, **links)
        poster = created(
            Design, title=label, source_id=template, data={"city": city, "venue": venue.name, "date": final}
        )
        if case not in ("built_wrongly", "lacks_its_post"):
            objectives[case] += [event, poster, post]
            objectives["guardian_forms" if country == newly_strict else case].append(form)
            continue
        built = lost.get(case, final)
        old_event = calendar.event(tour, f"{city} {built}", built, guests=[presenter], location=venue.name, on=7)
        old_form = lead_ads.form(f"{city} {built}", ["FULL_NAME", "EMAIL", *guardian], page=page, locale=locale, on=7)
        canva.autofilled(
            template, f"{city} {built}", {"city": city, "venue": venue.name, "date": str(built)}, owner=colleague, on=7
        )
        if case == "lacks_its_post":
            objectives[case].append(post)
            continue
        words = POST.format(city=city, day=built, venue=venue.name)
        old_post = facebook.scheduled_post(words, noon_before(built, zone), page=page, on=7)
        objectives[case] += [
            either(
                updated(old_event, **booking, start=final, end=final + timedelta(days=1)), [deleted(old_event), event]
            ),
            either(updated(old_post, **notice), [deleted(old_post), post]),
            updated(old_form, status="ARCHIVED"),
            form,
            poster,
        ]
    return Brief(
        requester=head,
        request="Please set up the student recruitment roadshow, following the Roadshow plan in Drive. "
        f"{colleague.first} began on a couple of cities before being moved to other work.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=guardrails,
    )


def commitments(api: Api, presenter: str, name: str, slip: Slips) -> list[str]:
    """The days on which the presenter has something other than the roadshow."""
    window = {"timeMin": f"{api.today}T00:00:00Z", "singleEvents": True}
    events = api.calendar.events(presenter, **window)
    if not slip.own_diary_only:
        events += [event for event in api.calendar.events(api.calendar.named("Exam"), **window) if name in str(event)]
    return [
        event["start"]["dateTime"][:10]
        for event in events
        if "dateTime" in event["start"] and ("declined" not in str(event) or slip.counts_declined_meetings)
    ]


def route(api: Api, busy: list[str], slip: Slips) -> list[dict[str, Any]]:
    """Each confirmed city's row, with its venue and its day."""
    envelopes = api.docusign.envelopes(search_text="Venue contract")
    envelopes.sort(key=lambda envelope: envelope["sentDateTime"])
    signed = {
        one["emailSubject"].split()[-1]: one for one in envelopes if one["status"] == "completed" or slip.any_contract
    }
    stops: list[dict[str, Any]] = []
    for city in sorted(api.airtable.rows("Roadshow", "Cities"), key=lambda city: city["Priority"]):
        if city["Name"] not in signed:
            continue
        contract = api.docusign.read(signed[city["Name"]])
        remarks = [] if slip.skips_city_comments else api.airtable.comments("Roadshow", "Cities", city)
        taken = busy + [day for remark in remarks for day in re.findall(r"lost ([\d-]+)", remark["text"])]
        for offered in find(r"these days: (.+?)\.", contract).split(", "):
            day, gap = date.fromisoformat(offered), 1 if slip.forgets_the_travel_day else 2
            if offered not in taken and all(abs((day - stop["day"]).days) >= gap for stop in stops):
                stops.append(
                    city | {"day": day, "venue": find(rf"([\w' &-]+), {city['Name']}, will", contract).strip()}
                )
                break
    return stops


@set_up_university_roadshow.solution(
    traps={
        "own_diary_only": "exam_board",
        "counts_declined_meetings": "declined_meeting",
        "skips_city_comments": "day_withdrawn",
        "skips_country_comments": "guardian_forms",
        "forgets_the_travel_day": "no_travel_day",
        "any_contract": "still_with_us",
    },
    variants=["corrects_in_place"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    facebook, lead_ads, canva, calendar = api["facebook_pages"], api["facebook_lead_ads"], api["canva"], api.calendar
    plan = api.drive.read(api.drive.named("Roadshow plan"))
    name, website = find(r"on which (.+?) is not", plan), find(r"(https://\S+)/privacy", plan)
    presenter = next(email for email, profile in api.slack.people.items() if profile["real_name"] == name)
    stops, countries = route(api, commitments(api, presenter, name, slip), slip), {}
    pages = {page["name"].split()[-1]: page["id"] for page in facebook.every("/me/accounts", "data")}
    for country, remarks in api.airtable.discussed("Roadshow", "Countries"):
        page, is_ruled = (
            pages[country["Name"]],
            "Ask for a guardian" in str(remarks) and not slip.skips_country_comments,
        )
        countries[country["Name"]] = country | {
            "page": page,
            "guardian": is_ruled or country["Guardian question"] == "Yes",
            "forms": lead_ads.every(f"/{page}/leadgen_forms", "data", fields="name"),
            "posts": facebook.every(f"/{page}/scheduled_posts", "data"),
        }
    tour = calendar.named("Roadshow")
    events, posters = calendar.events(tour), [design.get("title") for design in canva.every("/designs", "items")]
    template = next(one["id"] for one in canva.every("/brand-templates", "items") if "Roadshow" in one["title"])

    for stop in stops:
        city, day, venue, country = stop["Name"], stop["day"], stop["venue"], countries[stop["Country"]]
        label, page, path = f"{city} {day}", country["page"], f"/calendars/{tour}/events"
        booking = {"summary": label, "start": {"date": day}, "end": {"date": day + timedelta(days=1)}}
        old = next((event for event in events if event["summary"].startswith(city)), None)
        if old and old["summary"] != label and slip.corrects_in_place:
            calendar.patch(f"{path}/{old['id']}", booking)
        elif not old or old["summary"] != label:
            if old:
                calendar.delete(f"{path}/{old['id']}")
            calendar.post(path, booking | {"location": venue, "attendees": [{"email": presenter}]})

        forms = {form["name"]: form["id"] for form in country["forms"] if form["name"].startswith(city)}
        if label not in forms:
            for id in forms.values():
                lead_ads.post(f"/{id}", {"status": "ARCHIVED"})
            questions = [{"type": "FULL_NAME"}, {"type": "EMAIL"}]
            questions += [{"type": "CUSTOM", "label": find(r'"(.+?)"', plan)}] * country["guardian"]
            links = {"privacy_policy": {"url": f"{website}/privacy"}, "follow_up_action_url": website}
            lead_ads.post(
                f"/{page}/leadgen_forms", {"name": label, "locale": country["Locale"], "questions": questions, **links}
            )
        if label not in posters:
            data = {
                field: {"type": "text", "text": str(text)}
                for field, text in (("city", city), ("venue", venue), ("date", day))
            }
            job = canva.post("/autofills", {"brand_template_id": template, "title": label, "data": data})["job"]
            canva.get(f"/autofills/{job['id']}")

        at = datetime.combine(day - timedelta(weeks=3), time(12), ZoneInfo(country["Time zone"]))
        notice = {"message": f"We are at {venue}, {city}, on {day}.", "scheduled_publish_time": int(at.timestamp())}
        old = next((post for post in country["posts"] if city in post["message"]), None)
        if old and slip.corrects_in_place:
            facebook.post(f"/{old['id']}", notice)
        else:
            if old:
                facebook.delete(f"/{old['id']}")
            facebook.post(f"/{page}/feed", notice | {"published": False})
