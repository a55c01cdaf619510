from facebook_business.api import FacebookAdsApi
from facebook_business.session import FacebookSession


def connect(vendor, monkeypatch):
    """Point Meta's client at a served app for the length of a test, and give the app's samples."""
    monkeypatch.setattr(FacebookSession, "GRAPH", vendor.url("https://graph.facebook.com"))
    monkeypatch.setattr(FacebookAdsApi, "_default_api", FacebookAdsApi(FacebookSession(access_token="dummy")))
    return vendor.bench.samples
