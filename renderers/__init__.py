"""BikeCAD XML, SVG and PNG."""
