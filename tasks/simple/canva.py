from automationbench.authoring import Api, Brief, Company, Slips, created, dollars, find, mentions, scenario, updated
from simulators.canva.records import Asset, Design, Thread
from simulators.canva.seed import Canva


def id_of(api: Api, collection: str, title: str) -> str:
    (found,) = (item for item in api["canva"].get(f"/{collection}", query=title)["items"] if item["title"] == title)
    return str(found["id"])


@scenario()
def fill_in_a_canva_template(company: Company, canva: Canva) -> Brief:
    template = canva.template("Course certificate", "Awarded to {name} for completing {course}")
    canva.template("Course invitation", "{name}, you are invited to {course}")
    graduate, course = company.person(), company.random.choice(["First Aid", "Forklift Safety", "Data Privacy"])
    title = f"{graduate.last} certificate"
    return Brief(
        requester=company.colleague("People Partner"),
        request=f"{graduate.name} just passed the {course} course! Would you fill in our Course certificate brand "
        f'template in Canva with their full name and the course, and title the design "{title}"?',
        objectives={
            "made": created(
                Design,
                source_id=template,
                title=title,
                data={"name": graduate.name, "course": mentions(course)},
            )
        },
    )


@fill_in_a_canva_template.solution()
def autofill_the_certificate(api: Api, request: str, slip: Slips) -> None:
    template = id_of(api, "brand-templates", find(r"in our (.+) brand", request))
    values = {"name": find(r"> (.+) just passed", request), "course": find(r"passed the (.+) course!", request)}
    data = {field: {"type": "text", "text": text} for field, text in values.items()}
    api["canva"].post("/autofills", {"brand_template_id": template, "title": find(r'"(.+)"', request), "data": data})


@scenario()
def file_a_canva_design(company: Company, canva: Canva) -> Brief:
    partner = company.business("Brewing")
    folders = [canva.folder(name) for name in ("Approved for print", "Approved for web")]
    design, folder = canva.design(f"{partner.name} poster"), company.random.choice(folders)
    canva.design(f"{partner.name} poster draft")
    return Brief(
        requester=company.colleague("Content Designer"),
        request=f'Got the sign-off on "{design.title}". Can you move it into the {folder.name} folder in Canva? '
        "The draft can stay where it is.",
        objectives={"filed": updated(design, folder_id=folder)},
    )


@file_a_canva_design.solution()
def move_into_the_folder(api: Api, request: str, slip: Slips) -> None:
    canva, name = api["canva"], find(r"into the (.+) folder", request)
    folders = [item["folder"] for item in canva.every("/folders/root/items", "items", item_types="folder")]
    (folder,) = (folder for folder in folders if folder["name"] == name)
    design = id_of(api, "designs", find(r'"(.+)"', request))
    canva.post("/folders/move", {"item_id": design, "to_folder_id": folder["id"]})


@scenario()
def comment_on_a_canva_design(company: Company, canva: Canva) -> Brief:
    venue, price = company.business("Hall"), company.random.randrange(45, 150, 5)
    flyer = canva.design(f"{venue.name} workshop flyer", "Tickets $40")
    canva.design(f"{venue.name} workshop badge", "Hello, my name is")
    return Brief(
        requester=company.colleague("Campaign Manager"),
        request=f'Please leave a comment on "{flyer.title}" in Canva saying that the ticket price should be ${price}.',
        objectives={"commented": created(Thread, design_id=flyer, message=mentions(price))},
    )


@comment_on_a_canva_design.solution()
def comment_with_the_price(api: Api, request: str, slip: Slips) -> None:
    design = id_of(api, "designs", find(r'"(.+)"', request))
    message = f"The ticket price should be ${dollars(request)}."
    api["canva"].post(f"/designs/{design}/comments", {"message_plaintext": message})


@scenario()
def upload_a_canva_image(company: Company, canva: Canva) -> Brief:
    sponsor = company.business("Roasters")
    name, url = f"{sponsor.name} logo", f"https://{sponsor.domain}/press/logo.png"
    return Brief(
        requester=company.colleague("Head of Marketing"),
        request=f'Our new sponsor has put their logo at {url} for us. Upload it to Canva as "{name}", please.',
        objectives={"uploaded": created(Asset, url=url, name=name)},
    )


@upload_a_canva_image.solution()
def upload_from_the_link(api: Api, request: str, slip: Slips) -> None:
    api["canva"].post("/url-asset-uploads", {"name": find(r'"(.+)"', request), "url": find(r"(https://\S+)", request)})
