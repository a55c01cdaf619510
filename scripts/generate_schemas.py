"""Write tools_schema/APP.json for the named apps, or for all: python scripts/generate_schemas.py [APP ...]"""

import json
import sys
from pathlib import Path

from simulators.core import asgi, catalog

FOLDER = Path(__file__).parent.parent / "tools_schema"

if __name__ == "__main__":
    for app in sys.argv[1:] or catalog.names():
        text = json.dumps(asgi.document(app), indent=1, ensure_ascii=False) + "\n"
        (FOLDER / f"{app}.json").write_text(text, encoding="utf-8", newline="\n")
