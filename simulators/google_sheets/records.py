"""Drive exports, copies and deletes spreadsheets too, so their records are defined with what the two apps share."""

from simulators.families.google_files import Cell, Row, Spreadsheet, Tab

__all__ = ["Cell", "Row", "Spreadsheet", "Tab"]
