"""BikeCAD documents: writing a design as one, and reading one back."""
