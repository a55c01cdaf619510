"""SOQL and SOSL, the query and search languages."""
