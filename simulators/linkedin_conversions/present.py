"""Records as the Conversions API shows them."""

from simulators.core import Json, World
from simulators.families.linkedin import urn
from simulators.linkedin_conversions import APP
from simulators.linkedin_conversions.records import CampaignConversion, Conversion, ConversionEvent


def conversion(world: World, rule: Conversion) -> Json:
    associations = world.all(CampaignConversion, conversion_id=rule.id)
    arrivals = [event.created_at for event in world.all(ConversionEvent, conversion_id=rule.id)]
    return APP.wire(
        rule,
        omit=["account_id", "currency", "created_at", "last_modified_at"],
        id=int(rule.id),
        account=urn("sponsoredAccount", rule.account_id),
        value=None if rule.value is None else {"amount": str(rule.value), "currencyCode": rule.currency},
        campaigns=[urn("sponsoredCampaign", association.campaign_id) for association in associations],
        last_callback_at=max(arrivals, default=None),
        created=rule.created_at,
        last_modified=rule.last_modified_at,
    )


def association(association: CampaignConversion) -> Json:
    return {
        "campaign": urn("sponsoredCampaign", association.campaign_id),
        "conversion": urn("llaPartnerConversion", association.conversion_id),
        "associatedAt": association.created_at,
    }
