from simulators.airtable import APP
from simulators.core import Router

TABLE = "/{base_id}/{table_id_or_name}"
RECORD = TABLE + "/{record_id}"

api = Router(APP, "/v0")
