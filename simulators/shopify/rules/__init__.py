"""Shopify's business rules. The routes and the seed builders both go through here."""
