"""The error that users see."""


class BikeforgeError(ValueError):
    """Bad input or a bad state of affairs. The message names the cause and, if known, the fix."""
