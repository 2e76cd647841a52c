"""The 50 criteria, under their authors' names and in their order."""

from dataclasses import dataclass

RULES = "leaderboard"


@dataclass(frozen=True)
class Criterion:
    """An objective, which is minimised and has a reference value, or a constraint, met at <= 0."""

    name: str
    reference: float | None = None
    hidden: bool = False  # from methods in the masked category


CRITERIA = (
    Criterion("Usability Score", reference=1.0059241),
    Criterion("Drag Force (N)", reference=27.861992),
    Criterion("Knee Angle Error (deg.)", reference=127.78383),
    Criterion("Hip Angle Error (deg.)", reference=47.41717),
    Criterion("Arm Angle Error (deg.)", reference=54.18302),
    Criterion("Arm Too Long for Bike"),
    Criterion("Saddle Too Far From Handle"),
    Criterion("Torso Too Long for Bike"),
    Criterion("Saddle Too Far From Crank"),
    Criterion("Upper Leg Too Long for Bike"),
    Criterion("Lower Leg Too Long for Bike"),
    Criterion("Cosine Distance To Embedding", reference=0.39972186),
    Criterion("Mass (kg)", reference=14.34326),
    Criterion("Planar Compliance Score", reference=9.962891),
    Criterion("Transverse Compliance Score", reference=8.808648),
    Criterion("Eccentric Compliance Score", reference=8.635697),
    Criterion("Planar Safety Factor"),
    Criterion("Eccentric Safety Factor"),
    Criterion("Predicted Frame Validity", hidden=True),
    Criterion("Saddle Height Too Small", hidden=True),
    Criterion("Saddle Collides With Seat Tube", hidden=True),
    Criterion("Saddle Too Short"),
    Criterion("Head Angle Over Limit", hidden=True),
    Criterion("Seat Angle Over Limit", hidden=True),
    Criterion("Seat Post Too Short", hidden=True),
    Criterion("Seat Post Too Long", hidden=True),
    Criterion("Rear Wheel Inner Diameter Too Small", hidden=True),
    Criterion("Front Wheel Inner Diameter Too Small", hidden=True),
    Criterion("Seat Tube Extension Longer Than Seat Tube", hidden=True),
    Criterion("Head Tube Upper Extension And Lower Extension Overlap", hidden=True),
    Criterion("Seat Stay Junction Longer Than Seat Tube", hidden=True),
    Criterion("Non-negative Parameter Is Negative", hidden=True),
    Criterion("Chain Stay Smaller Than Rear Wheel Radius", hidden=True),
    Criterion("Chain Stay Shorter Than BB Drop", hidden=True),
    Criterion("Seat Stay Smaller Than Rear Wheel Radius", hidden=True),
    Criterion("Seat Tube Collides With Rear Wheel"),
    Criterion("Down Tube Can't Reach Head Tube", hidden=True),
    Criterion("Rear Wheel Cutout Severs Seat Tube", hidden=True),
    Criterion("Foot Collides With Front Wheel"),
    Criterion("Crank Hits Ground In Lowest Position", hidden=True),
    Criterion("RGB Value Greater Than 255", hidden=True),
    Criterion("Chain Stays Intersect", hidden=True),
    Criterion("Tube Wall Thickness Exceeds Radius", hidden=True),
    Criterion("Seat Tube Too Narrow For Seat Post"),
    Criterion("Down Tube Improperly Joins Head Tube"),
    Criterion("Top Tube Improperly Joins Head Tube", hidden=True),
    Criterion("Top Tube Improperly Joins Seat Tube"),
    Criterion("Down Tube Collides With Front Wheel", hidden=True),
    Criterion("Saddle Hits Top Tube", hidden=True),
    Criterion("Saddle Hits Head Tube", hidden=True),
)
CRITERION_NAMES = tuple(c.name for c in CRITERIA)
VISIBLE_NAMES = tuple(c.name for c in CRITERIA if not c.hidden)
REFERENCE_POINT = {c.name: c.reference for c in CRITERIA if c.reference is not None}
OBJECTIVE_NAMES = tuple(REFERENCE_POINT)
CONSTRAINT_NAMES = tuple(name for name in CRITERION_NAMES if name not in REFERENCE_POINT)
# What the structure network predicts, before its two safety factors.
FRAME_OBJECTIVES = OBJECTIVE_NAMES[-4:]
