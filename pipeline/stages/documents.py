"""The stage that writes each design as BikeCAD XML."""

import pyarrow as pa

from ...renderers import design_to_xml
from ...schemas.dataset import CAD
from ...schemas.errors import BikeforgeError
from .declaration import Details, stage


@stage(reads=["designs"], batch_rows=500, thread_safe=True)
def cad(designs: pa.Table, details: Details | None = None) -> pa.Table:
    """A design whose frame cannot exist gets a null, and its reason goes into `details`."""
    documents, undrawn = [], ({} if details is None else details).setdefault("undrawn", {})
    for design in designs.to_pylist():
        try:
            documents.append(design_to_xml(design))
        except BikeforgeError as error:
            documents.append(None)
            undrawn[str(design["id"])] = str(error)
    return pa.table([designs["id"], documents], schema=CAD)
