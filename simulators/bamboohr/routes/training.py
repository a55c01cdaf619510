from datetime import date
from decimal import Decimal
from typing import Annotated, Any

from simulators.bamboohr import present, rules
from simulators.bamboohr.records import TrainingRecord, TrainingType
from simulators.bamboohr.routes import api
from simulators.core import ApiError, CamelBody, Json, Money, Text, World, doc


class TypeChanges(CamelBody):
    name: Text | None = None
    description: str | None = None
    link_url: str | None = None
    required: bool = False
    due_from_hire_date: Annotated[int | None, doc("Days that a new hire has, if it is required", ge=0)] = None
    renewable: bool = False
    frequency: Annotated[int | None, doc("Months between renewals", ge=1)] = None


class NewType(TypeChanges):
    name: Text


class Cost(CamelBody):
    amount: Money
    currency: Annotated[str, doc(pattern="^[A-Z]{3}$")] = "USD"


class Completion(CamelBody):
    completed: date
    instructor: str | None = None
    hours: Annotated[Decimal | None, doc(ge=0)] = None
    credits: Annotated[Decimal | None, doc(ge=0)] = None
    cost: Cost | None = None
    notes: str | None = None

    def stored(self) -> dict[str, Any]:
        cost = {"cost": self.cost.amount, "currency": self.cost.currency} if self.cost else {}
        return self.given() | cost


class NewCompletion(Completion):
    type_id: Annotated[str, doc("The training type's id", name="type")]


def checked(world: World, type: TrainingType) -> TrainingType:
    if type.renewable and not type.frequency:
        raise ApiError("A renewable training needs a frequency.", reason="missing", field="frequency")
    if type.due_from_hire_date is not None and not type.required:
        raise ApiError("Only a required training can have dueFromHireDate.", field="dueFromHireDate")
    if len(world.all(TrainingType, name=type.name)) > 1:
        raise ApiError(f"A training named {type.name} already exists.", reason="conflict", field="name")
    return type


@api.get("/training/type")
def list_training_types(world: World) -> Json:
    """List the training courses and certifications by id, with whether each is required and when it must be renewed."""
    return {type.id: type for type in world.all(TrainingType)}


@api.post("/training/type", example={"name": "Forklift Licence", "renewable": True, "frequency": 36}, status=201)
def create_training_type(world: World, body: NewType) -> TrainingType:
    """Add a training course or certification to the catalogue."""
    return checked(world, world.create(TrainingType, **body.given()))


@api.put("/training/type/{training_type_id}", example={"required": True, "dueFromHireDate": 45})
def update_training_type(world: World, training_type_id: str, body: TypeChanges) -> TrainingType:
    """Change a training course's name, renewal period or whether it is mandatory."""
    return checked(world, world.update(world.require(TrainingType, training_type_id), **body.given()))


@api.delete("/training/type/{training_type_id}", using={"training_type_id": "unused_training_type_id"})
def delete_training_type(world: World, training_type_id: str) -> None:
    """Delete a training course that nobody has a record of."""
    type = world.require(TrainingType, training_type_id)
    if world.first(TrainingRecord, type_id=type.id):
        raise ApiError("Employees still have records of this training.", status=405)
    world.delete(type)


@api.get("/training/record/employee/{employee_id}")
def list_training_records(
    world: World, employee_id: str, type: Annotated[str | None, doc("A training type's id")] = None
) -> Json | list[Json]:
    """List the training and certifications that an employee has completed, by record id."""
    records = world.all(TrainingRecord, employee_id=rules.employee(world, employee_id).id)
    return {record.id: present.training_record(record) for record in records if type in (None, record.type_id)} or []


@api.post(
    "/training/record/employee/{employee_id}",
    example={"type": "<training_type_id>", "completed": "2027-03-02"},
    status=201,
)
def create_training_record(world: World, employee_id: str, body: NewCompletion) -> Json:
    """Record that an employee completed a training course or earned a certificate."""
    employee = rules.employee(world, employee_id)
    world.require(TrainingType, body.type_id, field="type")
    return present.training_record(world.create(TrainingRecord, employee_id=employee.id, **body.stored()))


@api.put("/training/record/{training_record_id}", example={"completed": "2027-03-03", "hours": 2}, status=201)
def update_training_record(world: World, training_record_id: str, body: Completion) -> Json:
    """Correct an employee's training record. `completed` is always required."""
    return present.training_record(world.update(world.require(TrainingRecord, training_record_id), **body.stored()))


@api.delete("/training/record/{training_record_id}")
def delete_training_record(world: World, training_record_id: str) -> None:
    """Remove a training completion from an employee's record."""
    world.delete(world.require(TrainingRecord, training_record_id))
