from typing import Annotated

from simulators.calendly import present, uris
from simulators.calendly.records import RoutingForm, Submission
from simulators.calendly.routes import OrganizationUri, Sort, api
from simulators.core import Json, Page, World, doc


@api.get("/routing_forms", query={"organization": "<organization>"})
def list_routing_forms(world: World, page: Page, organization: OrganizationUri, sort: Sort = None) -> Json:
    """List the routing forms, which screen people before they book."""
    uris.check_organization(organization)
    return present.collection(world, page, world.all(RoutingForm), present.routing_form, sort)


@api.get("/routing_forms/{form_id}")
def get_routing_form(world: World, form_id: str) -> Json:
    """Read a routing form's questions."""
    return {"resource": present.routing_form(world, world.require(RoutingForm, form_id))}


@api.get("/routing_form_submissions", query={"form": "<form>"})
def list_submissions(
    world: World, page: Page, form: Annotated[str, doc("A routing form's full URI")], sort: Sort = None
) -> Json:
    """List the answers given to a routing form. submitter is null for someone who did not go on to book."""
    submissions = world.all(Submission, form_id=uris.resolve(world, RoutingForm, form, "form").id)
    return present.collection(world, page, submissions, present.submission, sort)


@api.get("/routing_form_submissions/{submission_id}")
def get_submission(world: World, submission_id: str) -> Json:
    """Read one person's answers to a routing form."""
    return {"resource": present.submission(world, world.require(Submission, submission_id))}
