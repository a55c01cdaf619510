"""An import doubled many candidates, a coordinator began to merge them, and the candidate list tells half of it."""

import re
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    scenario,
    untouched,
    updated,
)
from simulators.core import Person
from simulators.notion.seed import Notion
from simulators.recruitee.records import Candidate, Offer, Placement
from simulators.recruitee.seed import Recruitee

HANDBOOK = """
## Duplicate profiles
Names prove nothing either way. Profiles are one person when anything that we hold on them ties them to the same
personal phone, mailbox or web page. An agency's mailbox or a household's phone is not personal.

The profile with evaluations survives, and otherwise the oldest. It must end with all the tags and jobs of that
person's profiles, each job at the furthest stage that any of them reached. A rejection comes over with its reason.
Then delete the others. Candidates hear nothing of this.

The tag Duplicate is only a marker for work in hand: no surviving profile may carry it. Whoever takes over a clean-up
answers for all of it, so finish any merge that was left incomplete and take back anything that was wrongly copied.
"""
TAGS = ["Forklift licence", "Nights", "Spanish", "Relocating", "First aid", "Weekends", "Own transport"]
LETTERS = ["I have four years in warehouses.", "I can start at once.", "I live ten minutes from your depot."]
JUNIOR = "This would be my first job. My father, whose name I share, has applied to you too. The number is our house's."
CALLED = "Screening call. Has applied to us before, from {0}, and no longer reads that mailbox."
COPIED = "Import clean-up: copied the tag {0} here from the imported profile of the same name."


@scenario(size="batch", work="deduplicate", twists=["identity", "paging", "half_done"])
def fold_duplicate_candidate_profiles(company: Company, recruitee: Recruitee, notion: Notion) -> Brief:
    random, recruiter, coordinator = company.random, company.colleague("Recruiter"), company.hire("Talent Coordinator")
    handbook = notion.page("Recruiting handbook", HANDBOOK, by=recruiter, on=400)
    picker, driver, planner = (
        recruitee.job(title, on=140) for title in company.shuffled(["Picker", "Van Driver", "Route Planner"])
    )
    first_tag, second_tag, third_tag, *_ = company.shuffled(TAGS)
    pages, survivors = company.numbers("https://linkedin.example/in/"), list[Candidate]()
    recruitee.pipeline("Apprenticeships", "Trial day")
    recruitee.reason("Failed the driving test")
    recruitee.job("Apprentice Mechanic", on=9)

    def old(person: Person, stage: str = "Applied", *, job: Offer = picker, **fields: Any) -> Placement:
        fields = {"cover_letter": random.choice(LETTERS), "social_links": [next(pages)], **fields}
        return recruitee.applicant(person, job, stage, on=random.randint(30, 130), **fields)

    def imported(person: Person, job: Offer = driver, stage: str = "Applied", **fields: Any) -> Candidate:
        phone = f"({person.phone[2:5]}) {person.phone[5:8]}-{person.phone[8:]}"
        fields = {"phones": [phone], "cover_letter": random.choice(LETTERS), "sources": ["Import"], **fields}
        made = recruitee.candidate(person, on=random.randint(16, 18), **fields)
        recruitee.place(made, job, stage)
        return made

    def new_mailbox(person: Person) -> Person:
        return person.but(email=f"{person.first[0]}{person.last}{random.randint(10, 99)}@post.example".lower())

    def new_phone(person: Person) -> Person:
        return person.but(phone=company.person().phone)

    def gains(survivor: Placement | Candidate, job: Offer, stage: str = "Applied", **fields: Any) -> Assertion:
        survivors.append(recruitee.profile(survivor) if isinstance(survivor, Placement) else survivor)
        fields = fields or {"disqualified": False}
        stage_id = recruitee.stage(job, stage)
        return created(Placement, candidate_id=survivors[-1], offer_id=job, stage_id=stage_id, **fields)

    objectives: dict[str, list[Assertion]] = {"same_phone": []}
    for person in [company.person() for _ in range(company.count(1))]:
        original, twin = old(person, tags=[first_tag]), imported(new_mailbox(person), tags=[second_tag])
        objectives["same_phone"] += [gains(original, driver), deleted(twin)]
        objectives["same_phone"].append(updated(survivors[-1], tags=[first_tag, second_tag]))

    original = old(person := company.person(), tags=["Duplicate"])
    twin = imported(new_phone(person), picker, "On-site interview")
    survivors.append(recruitee.profile(original))
    further = updated(original, stage_id=recruitee.stage(picker, "On-site interview"))
    objectives["further_stage"] = [further, updated(survivors[-1], tags=[]), deleted(twin)]

    rejected = recruitee.disqualify(old(person := company.person(), "Phone interview"), "Salary expectations", on=25)
    twin = imported(new_phone(person), planner, tags=["Duplicate"])
    recruitee.evaluation(recruitee.place(twin, driver, "Phone interview"), recruiter, "yes", on=10)
    rejection = gains(twin, picker, "Phone interview", disqualify_reason_id=recruitee.reason("Salary expectations"))
    objectives["evaluated_import"] = [rejection, updated(twin, tags=[]), deleted(recruitee.profile(rejected))]

    # The coordinator deleted these three imports. Only the first merge was whole.
    finished = old(person := company.person())
    imported(new_phone(person), picker, deleted=True)
    survivors.append(recruitee.profile(finished))
    recruitee.note(survivors[-1], coordinator, "Import clean-up: merged.", on=6)
    original = old(person := company.person())
    hasty = imported(new_phone(person), planner, "Phone interview", deleted=True)
    objectives["deleted_too_soon"] = [gains(original, planner, "Phone interview")]
    original = old(person := company.person())
    bridge = imported(person := new_phone(person), picker, deleted=True)
    twin = imported(new_mailbox(person))
    objectives["joined_by_a_deleted_profile"] = [gains(original, driver), deleted(twin)]

    original = old(person := company.person(), social_links=[page := next(pages)])
    married = imported(company.person(first=person.first), planner, social_links=[page])
    objectives["new_surname"] = [gains(original, planner), deleted(married)]
    original = old(person := company.person())
    twin = imported(company.person(first=person.first))
    called = recruitee.note(twin, recruiter, CALLED.format(person.email), on=12)
    objectives["old_mailbox_in_a_note"] = [gains(original, driver), deleted(twin)]

    miscopied = recruitee.profile(old(person := company.person(), tags=[first_tag, third_tag]))
    namesake = imported(new_phone(new_mailbox(person)), tags=[third_tag], social_links=[next(pages)])
    copied = recruitee.note(miscopied, coordinator, COPIED.format(third_tag), on=6)
    objectives["tag_copied_to_a_namesake"] = [updated(miscopied, tags=[first_tag])]

    father = recruitee.profile(old(person := company.person(), cover_letter="I have thirty years in warehouses."))
    son = imported(new_mailbox(person), cover_letter=JUNIOR, social_links=[next(pages)])
    spouse = recruitee.profile(old(person := company.person()))
    partner = company.person(first="Ines" if person.first == "Noor" else "Noor", last=person.last)
    household = [spouse, imported(partner.but(phone=person.phone), social_links=[next(pages)])]
    agency = f"candidates@{company.business('Staffing').domain}"
    temps = [recruitee.profile(old(company.person(), emails=[agency])), imported(company.person(), emails=[agency])]
    for _ in range(company.count(2)):
        imported(company.person(), planner, social_links=[next(pages)])
        old(company.person(), job=driver, tags=[random.choice(TAGS)])

    details = dict.fromkeys(("name", "emails", "phones", "social_links", "sources"), ANY)
    return Brief(
        requester=recruiter,
        request=f"The job-board import left us with lots of people in Recruitee twice. {coordinator.first} made a "
        "start before going on holiday. Could you take over, and clean it up the way the recruiting handbook says?",
        clues=[hasty, bridge, called, copied],
        rules=[handbook],
        objectives=objectives,
        guardrails={
            "father_and_son": [untouched(father), untouched(son)],
            "namesake": untouched(namesake),
            "shared_details": [untouched(one) for one in (*household, *temps)],
        },
        allowed=[updated(survivor, **details) for survivor in survivors],
    )


@fold_duplicate_candidate_profiles.solution(
    traps={
        "lists_live_profiles": "deleted_too_soon",
        "skips_web_pages": "new_surname",
        "skips_the_imports_notes": "old_mailbox_in_a_note",
        "skips_the_namesakes_notes": "tag_copied_to_a_namesake",
        "skips_cover_letters": "father_and_son",
    },
    variants=["copies_addresses"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    recruitee, (handbook,) = (
        api["recruitee"],
        api["notion"].post("/search", {"query": "Recruiting handbook"})["results"],
    )
    marker = find(r"The tag (\w+) is", api["notion"].get(f"/pages/{handbook['id']}/markdown")["markdown"])
    live = recruitee.every("/candidates", "candidates")
    gone = [] if slip.lists_live_profiles else recruitee.every("/candidates", "candidates", deleted=True)
    templates = recruitee.get("/pipeline_templates")["pipeline_templates"]
    stages = [stage["id"] for template in templates for stage in template["stages"]]
    imports = [one for one in live if "Import" in one["sources"]]
    first_names = [one["name"].split()[0] for one in imports]
    suspects = [one for one in live + gone if one["name"].split()[0] in first_names or one in gone]
    suspects += [one for one in live if one not in suspects and any(one["name"] == other["name"] for other in gone)]

    def notes(id: int) -> str:
        return str(recruitee.get(f"/candidates/{id}/notes"))

    def identifiers(one: Any) -> list[str]:
        profile = recruitee.get(f"/candidates/{one['id']}")["candidate"] if one in live else {}
        is_shared = "our house's" in (profile.get("cover_letter") or "") and not slip.skips_cover_letters
        # A phone goes with a first name, as a household's is not personal.
        phones = [one["name"].split()[0] + re.sub(r"\D", "", phone)[-10:] for phone in one["phones"] if not is_shared]
        mailboxes = [email for email in one["emails"] if not email.startswith("candidates@")]
        if one in imports and not slip.skips_the_imports_notes:
            mailboxes += re.findall(r"before, from (\S+),", notes(one["id"]))
        return phones + mailboxes + ([] if slip.skips_web_pages else profile.get("social_links", []))

    people: list[list[Any]] = []
    known = {one["id"]: {*identifiers(one)} for one in suspects}
    for one in suspects:
        same = [group for group in people if any(known[one["id"]] & known[other["id"]] for other in group)]
        people = [group for group in people if group not in same]
        people.append([one, *(other for group in same for other in group)])

    def tag(candidate: Any, wanted: list[str]) -> None:
        path = f"/candidates/{candidate['id']}/tags"
        if missing := [name for name in wanted if name not in candidate["tags"]]:
            recruitee.post(path, {"tags": missing})
        for name in (name for name in candidate["tags"] if name not in wanted):
            recruitee.delete(path, tag=name)

    for profiles in people:
        standing = [one for one in profiles if one in live]
        survivor = min(standing, key=lambda one: (one["positive_ratings"] is None, one["created_at"]), default=None)
        if survivor is None:
            continue
        has_namesake = any(one["name"] == survivor["name"] and one not in profiles for one in imports)
        history = notes(survivor["id"]) if has_namesake and not slip.skips_the_namesakes_notes else ""
        unwanted = [marker, *re.findall(r"copied the tag (.+?) here", history)]
        tag(survivor, [name for one in profiles for name in one["tags"] if name not in unwanted])
        held = {placement["offer_id"]: placement for placement in survivor["placements"]}
        for placement in (placement for one in profiles if one != survivor for placement in one["placements"]):
            place = {"candidate_id": survivor["id"], "offer_id": placement["offer_id"]}
            stage, reason = {"stage_id": placement["stage_id"]}, placement.get("disqualify_reason_id")
            if not (own := held.get(placement["offer_id"])):
                made = recruitee.post("/placements", place | stage)["placement"]
                if reason:
                    recruitee.patch(f"/placements/{made['id']}/disqualify", {"disqualify_reason_id": reason})
            elif stages.index(placement["stage_id"]) > stages.index(own["stage_id"]):
                recruitee.patch(f"/placements/{own['id']}/change_stage", stage)
        for other in (one for one in standing if one != survivor):
            recruitee.delete(f"/candidates/{other['id']}")
            if slip.copies_addresses:
                emails = list(dict.fromkeys(survivor["emails"] + other["emails"]))
                recruitee.patch(f"/candidates/{survivor['id']}", {"candidate": {"emails": emails}})
