"""Products, variants, images and collections."""

from typing import Annotated, Any, Literal

from simulators.core import Csv, Json, Page, Reply, Request, Resource, Text, World, doc
from simulators.shopify import present
from simulators.shopify.bodies import READ_ONLY, Echoed, Price, Tags
from simulators.shopify.records import Collect, CustomCollection, Image, Product, ProductStatus, Variant
from simulators.shopify.routes import ENVELOPE, Filters, api, changed, paged, resource
from simulators.shopify.rules import catalog, store

PRODUCT = "/products/{product_id}"


class VariantFields(Echoed):
    ignored = READ_ONLY | {"product_id", "inventory_item_id", "title", "position"}

    option1: Text | None = None
    option2: str | None = None
    option3: str | None = None
    sku: str | None = None
    barcode: str | None = None
    price: Price | None = None
    compare_at_price: Annotated[Price | None, doc("The struck-through price; null removes it")] = None
    taxable: bool = True
    grams: Annotated[int, doc(ge=0)] = 0
    inventory_policy: Annotated[Literal["deny", "continue"], doc("continue sells when out of stock")] = "deny"
    inventory_management: Annotated[Literal["shopify"] | None, doc("shopify tracks its stock")] = None
    inventory_quantity: Annotated[int | None, doc("Read-only: set inventory levels")] = None


class ListedVariant(VariantFields):
    ignored = VariantFields.ignored - {"id"}

    id: str | None = None


class ImageFields(Echoed):
    ignored = READ_ONLY | {"product_id", "position", "width", "height"}

    src: Text | None = None
    alt: str | None = None
    variant_ids: list[str] = []


class ListedImage(ImageFields):
    ignored = ImageFields.ignored - {"id"}

    id: str | None = None


class Option(Echoed):
    ignored = READ_ONLY | {"product_id", "position", "values"}

    name: Text


class ProductChanges(Echoed):
    title: Text | None = None
    body_html: str | None = None
    vendor: str | None = None
    product_type: str = ""
    handle: Text | None = None
    status: ProductStatus = "active"
    tags: Tags = []
    options: Annotated[list[Option], doc("Such as Size and Color", max_length=3)] = []
    variants: Annotated[list[ListedVariant], doc("The whole set: any left out are deleted", max_length=100)] = []
    images: Annotated[list[ListedImage], doc("The whole set: any left out are deleted")] = []

    def given(self, *omit: str) -> dict[str, Any]:
        names = {"options": [option.name for option in self.options]} if self.options else {}
        return super().given("options", *omit) | names


class NewProduct(ProductChanges):
    title: Text


class ProductFilters(Filters):
    title: str | None = None
    handle: Csv[str] | None = None
    vendor: str | None = None
    product_type: str | None = None
    status: Csv[ProductStatus] | None = None
    collection_id: str | None = None

    def wants(self, world: World, record: Product) -> bool:
        texts = ((self.title, record.title), (self.vendor, record.vendor), (self.product_type, record.product_type))
        return (
            all(wanted is None or wanted.lower() == held.lower() for wanted, held in texts)
            and (not self.handle or record.handle in self.handle)
            and (not self.status or record.status in self.status)
            and (
                not self.collection_id
                or bool(world.first(Collect, collection_id=self.collection_id, product_id=record.id))
            )
        )


class CollectionChanges(Echoed):
    title: Text | None = None
    body_html: str | None = None
    handle: Text | None = None
    published: bool = True


class NewCollection(CollectionChanges):
    title: Text


class CollectionFilters(Filters):
    title: str | None = None
    product_id: str | None = None

    def wants(self, world: World, record: CustomCollection) -> bool:
        holds = not self.product_id or bool(world.first(Collect, collection_id=record.id, product_id=self.product_id))
        return holds and (self.title or record.title).lower() == record.title.lower()


class NewCollect(Echoed):
    collection_id: Text
    product_id: Text


class CollectFilters(Filters):
    collection_id: str | None = None
    product_id: str | None = None

    def wants(self, world: World, record: Collect) -> bool:
        return self.collection_id in (None, record.collection_id) and self.product_id in (None, record.product_id)


products = resource(
    Product,
    "List the store's products with their variants, SKUs, prices and total stock. There is no filter by SKU, and title "
    "must match whole. fields=id,title,variants shortens the reply.",
    ProductFilters,
    present.product,
)
products.get("Get a product with its variants and images.")
products.create(
    "Add a product to the store, with its variants.",
    NewProduct,
    lambda world, body: catalog.add_product(world, **body.given()),
    example={
        "product": {
            "title": "Linen apron",
            "options": [{"name": "Size"}],
            "variants": [{"option1": "M", "sku": "APR-M", "price": "34.00", "inventory_management": "shopify"}],
        }
    },
)
products.update(
    "Edit a product, or publish or archive it by its status. To change one variant, update that variant: a variants "
    "list here deletes those that it leaves out.",
    ProductChanges,
    lambda world, product, body: catalog.change_product(world, product, **body.given()),
    example={"product": {"status": "archived"}},
    read_back="get_product",
)
products.delete("Delete a product with its variants and stock.", catalog.delete_product)

variants = Resource(api, ENVELOPE, Variant, "/variants/{variant_id}.json", present.variant)
variants.get("Get a product variant with its SKU, price and inventory_item_id.")
variants.update(
    "Change a variant's price, compare-at price, SKU or options.",
    VariantFields,
    lambda world, variant, body: catalog.change_variant(world, variant, **body.given()),
    example={"variant": {"price": "19.00", "compare_at_price": "24.00"}},
    read_back="get_variant",
)


@api.get(PRODUCT + "/variants.json")
def list_variants(world: World, request: Request, page: Page, product_id: str) -> Reply:
    """List a product's variants: its sizes or colours."""
    found = world.all(Variant, product_id=world.require(Product, product_id).id)
    return paged(world, request, page, "variants", found, present.variant)


@api.post(
    PRODUCT + "/variants.json", example={"variant": {"option1": "XL", "price": "26.00"}}, wrapper="variant", status=201
)
def create_variant(world: World, product_id: str, body: VariantFields) -> Any:
    """Add a variant, such as a size or colour, to a product."""
    return variants.show(world, catalog.add_variant(world, world.require(Product, product_id), **body.given()))


@api.delete(PRODUCT + "/variants/{variant_id}.json")
def delete_variant(world: World, product_id: str, variant_id: str) -> Json:
    """Delete a variant with its stock."""
    catalog.delete_variant(world, store.child(world, Variant, variant_id, product_id=product_id))
    return {}


@api.get(PRODUCT + "/images.json")
def list_images(world: World, product_id: str) -> Json:
    """List a product's photos."""
    return {"images": world.all(Image, product_id=world.require(Product, product_id).id)}


@api.post(PRODUCT + "/images.json", example={"image": {"src": "https://cdn.example/apron.jpg"}}, wrapper="image")
def create_image(world: World, product_id: str, body: ImageFields) -> Json:
    """Add a photo to a product, by its URL."""
    return {"image": store.create(world, Image, product_id=world.require(Product, product_id).id, **body.given())}


@api.delete(PRODUCT + "/images/{image_id}.json")
def delete_image(world: World, product_id: str, image_id: str) -> Json:
    """Remove a photo from a product."""
    world.delete(store.child(world, Image, image_id, product_id=product_id))
    return {}


def add_collection(world: World, body: NewCollection) -> CustomCollection:
    handle = catalog.handle_for(world, CustomCollection, body.handle or body.title)
    return store.create(world, CustomCollection, handle=handle, **body.given("handle"))


collections = resource(
    CustomCollection, "List the collections (categories) that products are put in.", CollectionFilters
)
collections.get("Get a collection. To see its products, list products with collection_id.")
collections.create(
    "Create a collection of products.", NewCollection, add_collection, example={"custom_collection": {"title": "Sale"}}
)
collections.update(
    "Rename, publish or hide a collection.",
    CollectionChanges,
    changed,
    example={"custom_collection": {"published": False}},
)
collections.delete(
    "Delete a collection. Its products stay.",
    lambda world, collection: store.delete(world, collection, *world.all(Collect, collection_id=collection.id)),
)

collects = resource(Collect, "List which products are in which collections.", CollectFilters)
collects.create(
    "Add a product to a collection.",
    NewCollect,
    lambda world, body: catalog.collect(world, body.collection_id, body.product_id),
    example={"collect": {"collection_id": "<custom_collection_id>", "product_id": "<product_id>"}},
)
collects.delete("Take a product out of a collection.")
