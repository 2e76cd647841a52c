"""The parts of a bicycle as shapes, each function drawing one from a `Bike`."""
