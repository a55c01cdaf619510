from typing import Annotated

from simulators.bamboohr import present, rules
from simulators.bamboohr.records import File, FileCategory
from simulators.bamboohr.routes import YesNo, api
from simulators.core import ApiError, CamelBody, Json, NotFound, Reply, Request, Text, World, doc

COMPANY_FILE = {"file_id": "company_file_id"}


class Upload(CamelBody):
    file_name: Text
    category: Annotated[str, doc("The category's id")]
    file: Annotated[Text, doc("The content, as text")]
    share: Annotated[YesNo, doc("Whether employees can see it")] = "no"


class FileChanges(CamelBody):
    name: Text | None = None
    category_id: str | None = None
    share_with_employee: YesNo | None = None


def held_file(world: World, employee_id: str | None, file_id: str) -> File:
    file = world.require(File, file_id)
    if file.employee_id != (employee_id and rules.employee(world, employee_id).id):
        raise NotFound("file", file_id)
    return file


def upload(world: World, request: Request, employee_id: str | None, body: Upload) -> Reply:
    shared = body.share == "yes"
    file = rules.upload(world, employee_id, body.category, name=body.file_name, text=body.file, shared=shared)
    return Reply(None, 201, {"Location": f"{request.origin}{request.path.rstrip('/')}/{file.id}"})


def change(world: World, file: File, body: FileChanges) -> None:
    category = rules.file_category(world, body.category_id or file.category_id, file.employee_id)
    shared = body.share_with_employee == "yes" if body.share_with_employee else file.shared
    world.update(file, name=body.name or file.name, category_id=category.id, shared=shared)


def add_categories(world: World, owner: str, names: list[str]) -> None:
    for name in names:
        if world.first(FileCategory, name=name, owner=owner):
            raise ApiError(f"The category {name} already exists.", reason="conflict")
        world.create(FileCategory, name=name, owner=owner)


@api.get("/employees/{employee_id}/files/view")
def list_employee_files(world: World, employee_id: str) -> Json:
    """List the documents in an employee's personnel file by category: contracts, letters, certificates, scans."""
    employee = rules.employee(world, employee_id)
    return {"employee": {"id": int(employee.id)}, "categories": present.file_categories(world, employee.id)}


@api.get("/employees/{employee_id}/files/{file_id}")
def download_employee_file(world: World, employee_id: str, file_id: str) -> Reply:
    """Read the content of a document in an employee's file."""
    return Reply(held_file(world, employee_id, file_id).text, media_type="text/plain")


@api.post(
    "/employees/{employee_id}/files",
    example={"fileName": "Promotion letter.txt", "category": "<category_id>", "file": "Congratulations."},
    status=201,
)
def upload_employee_file(world: World, request: Request, employee_id: str, body: Upload) -> Reply:
    """Add a document to an employee's personnel file. The form may be sent as multipart or as JSON."""
    return upload(world, request, rules.employee(world, employee_id).id, body)


@api.post("/employees/{employee_id}/files/{file_id}", example={"shareWithEmployee": "yes"})
def update_employee_file(world: World, employee_id: str, file_id: str, body: FileChanges) -> None:
    """Rename an employee's document, move it to another category, or share it with or hide it from the employee."""
    change(world, held_file(world, employee_id, file_id), body)


@api.delete("/employees/{employee_id}/files/{file_id}")
def delete_employee_file(world: World, employee_id: str, file_id: str) -> None:
    """Delete a document from an employee's file for good."""
    world.delete(held_file(world, employee_id, file_id))


@api.post("/employees/files/categories", example=["Work Permits"], status=201)
def add_employee_file_categories(world: World, body: list[Text]) -> None:
    """Add categories (folders) for employees' documents."""
    add_categories(world, "employee", body)


@api.get("/files/view")
def list_company_files(world: World) -> Json:
    """List the company's HR documents by category, such as the handbook, policies and forms."""
    return {"categories": present.file_categories(world, None)}


@api.get("/files/{file_id}", using=COMPANY_FILE)
def download_company_file(world: World, file_id: str) -> Reply:
    """Read the content of a company HR document."""
    return Reply(held_file(world, None, file_id).text, media_type="text/plain")


@api.post(
    "/files",
    example={"fileName": "Parking map.txt", "category": "<company_category_id>", "file": "Level 2.", "share": "yes"},
    status=201,
)
def upload_company_file(world: World, request: Request, body: Upload) -> Reply:
    """Add a company HR document. The form may be sent as multipart or as JSON."""
    return upload(world, request, None, body)


@api.post("/files/{file_id}", example={"name": "Old floor plan.txt"}, using=COMPANY_FILE)
def update_company_file(world: World, file_id: str, body: FileChanges) -> None:
    """Rename a company HR document, move it to another category, or share it with or hide it from employees."""
    change(world, held_file(world, None, file_id), body)


@api.delete("/files/{file_id}", using=COMPANY_FILE)
def delete_company_file(world: World, file_id: str) -> None:
    """Delete a company HR document for good."""
    world.delete(held_file(world, None, file_id))


@api.post("/files/categories", example=["Benefits"], status=201)
def add_company_file_categories(world: World, body: list[Text]) -> None:
    """Add categories (folders) for company HR documents."""
    add_categories(world, "company", body)
