from dataclasses import replace
from typing import Annotated, Literal

from simulators.canva import APP, present, rules
from simulators.canva.records import Asset, Folder
from simulators.canva.routes import Order, Title, api, in_order
from simulators.core import Body, Csv, Json, Page, Text, World, doc

Short = Annotated[Text, doc(max_length=50)]
FolderId = Annotated[str, doc("A folder's id, root or uploads")]


class Naming(Body):
    name: Title


class NewFolder(Naming):
    parent_folder_id: FolderId


class Move(Body):
    item_id: str
    to_folder_id: FolderId


class AssetChanges(Body):
    name: Short | None = None
    tags: Annotated[list[Short], doc("Replaces all the tags", max_length=50)] = []


@api.get("/folders/{folder_id}/items", using={"folder_id": "root"}, paging=replace(APP.paging, default=50))
def list_folder_items(
    world: World,
    page: Page,
    folder_id: str,
    item_types: Csv[Literal["design", "folder", "image", "brand_template"]] | None = None,
    sort_by: Order | Literal["created_ascending", "created_descending"] = "modified_descending",
) -> Json:
    """List the designs, subfolders and images in a folder. The top level is `root`, and images start in `uploads`."""
    rules.require_folder(world, folder_id)
    types = item_types or ("design", "folder", "image")
    items = [item for item in rules.contents(world, folder_id) if present.item(item)["type"] in types]
    return present.listing(page, in_order(items, sort_by), present.item)


@api.get("/folders/{folder_id}")
def get_folder(world: World, folder_id: str) -> Json:
    """Read a design folder's name and dates."""
    return {"folder": present.folder(rules.live(world, Folder, folder_id))}


@api.post("/folders", example={"name": "Spring launch", "parent_folder_id": "root"})
def create_folder(world: World, body: NewFolder) -> Json:
    """Create a folder for designs and images."""
    return {"folder": present.folder(rules.create(world, Folder, name=body.name, folder_id=body.parent_folder_id))}


@api.patch("/folders/{folder_id}", example={"name": "Approved artwork"}, read_back="get_folder")
def rename_folder(world: World, folder_id: str, body: Naming) -> Json:
    """Rename a design folder."""
    return {"folder": present.folder(rules.change(world, rules.live(world, Folder, folder_id), name=body.name))}


@api.delete("/folders/{folder_id}", status=204)
def delete_folder(world: World, folder_id: str) -> None:
    """Delete a design folder. What you own in it goes to the trash, and other people's work to the top level."""
    rules.delete_folder(world, rules.live(world, Folder, folder_id))


@api.post("/folders/move", example={"item_id": "<design_id>", "to_folder_id": "<folder_id>"}, status=204)
def move_item(world: World, body: Move) -> None:
    """Move a design, image or folder into a folder."""
    rules.move(world, body.item_id, body.to_folder_id)


@api.get("/assets/{asset_id}")
def get_asset(world: World, asset_id: str) -> Json:
    """Read an uploaded image's name and tags. To find images, list a folder such as `uploads`."""
    return {"asset": present.asset(rules.live(world, Asset, asset_id))}


@api.patch("/assets/{asset_id}", example={"tags": ["team", "portrait"]}, read_back="get_asset")
def update_asset(world: World, asset_id: str, body: AssetChanges) -> Json:
    """Rename or tag an uploaded image."""
    return {"asset": present.asset(rules.change(world, rules.live(world, Asset, asset_id), **body.given()))}


@api.delete("/assets/{asset_id}", status=204)
def delete_asset(world: World, asset_id: str) -> None:
    """Move an uploaded image to the trash. Designs that already use it keep it."""
    world.update(rules.live(world, Asset, asset_id), trashed=True)


@api.get("/users/me")
def get_current_user(world: World) -> Json:
    """Get your own Canva user id and team id."""
    return {"team_user": present.team_user(rules.me(world).id)}


@api.get("/users/me/profile")
def get_profile(world: World) -> Json:
    """Get your own display name in Canva."""
    return {"profile": {"display_name": rules.me(world).display_name}}
