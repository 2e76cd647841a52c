"""A BikeCAD document as a drawing."""
