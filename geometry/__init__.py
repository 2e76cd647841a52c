"""Where a design's points are, its closed-form checks and the rider's joints."""
