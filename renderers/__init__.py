"""A design as a BikeCAD document, the document as an SVG, and the SVG as a PNG."""

from .bikecad.document import complete_document, read_document
from .bikecad.doubts import uncertain_parameters
from .bikecad.reading import xml_to_design
from .bikecad.writing import design_to_xml
from .files import Report, convert_files, render_files
from .masks import KEY_POINT_NAMES, PART_NAMES, key_points, part_mask
from .raster.rasterisers import DEFAULT_RASTERISER, RASTERISERS, svg_to_png
from .raster.sheets import contact_sheet
from .svg.drawing import DEFAULT_SIZE, xml_to_svg

__all__ = [
    "DEFAULT_RASTERISER",
    "DEFAULT_SIZE",
    "KEY_POINT_NAMES",
    "PART_NAMES",
    "RASTERISERS",
    "Report",
    "complete_document",
    "contact_sheet",
    "convert_files",
    "design_to_xml",
    "key_points",
    "part_mask",
    "read_document",
    "render_files",
    "svg_to_png",
    "uncertain_parameters",
    "xml_to_design",
    "xml_to_svg",
]
