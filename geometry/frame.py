"""The landmarks of a frame, solved from its parameters."""

from dataclasses import dataclass

from .arrays import Array, Columns, Point, namespace, safe_sqrt

CRANK_LENGTH_MM = 172.5


@dataclass(frozen=True)
class Frame:
    """Points on the tubes' centre lines. The two axes are unit vectors that point up."""

    head_axis: Point
    seat_axis: Point
    rear_axle: Point
    front_axle: Point
    rear_radius_mm: Array
    front_radius_mm: Array
    head_top: Point
    head_bottom: Point
    seat_top: Point
    top_tube_front: Point
    top_tube_rear: Point
    down_tube_front: Point
    seat_stay_top: Point


def tube_axis(angle_deg: Array) -> Point:
    """The direction up a tube that leans back at `angle_deg` to the ground."""
    xp = namespace(angle_deg)
    angle_rad = xp.deg2rad(angle_deg)
    sine = xp.sin(angle_rad)
    # Lengths get divided by this sine, so a level tube must not make it zero.
    return Point(-xp.cos(angle_rad), sine + 1e-6 * (abs(sine) < 1e-7))


def solve_frame(design: Columns) -> Frame:
    """Place the frame. Every point is finite, even where the design cannot be built."""
    head_axis, seat_axis = tube_axis(design["Head angle"]), tube_axis(design["Seat angle"])
    rear_radius_mm = design["Wheel diameter rear"] / 2
    front_radius_mm = design["Wheel diameter front"] / 2
    drop_mm = design["BB textfield"]
    head_length_mm = design["Head tube length textfield"]
    above_down_tube_mm = head_length_mm - design["Head tube lower extension2"]

    joint_y = design["Stack"] - above_down_tube_mm * head_axis.y
    down_tube_front = Point(safe_sqrt(design["DT Length"] ** 2 - joint_y**2), joint_y)
    head_top = down_tube_front + head_axis * above_down_tube_mm
    seat_top = seat_axis * design["Seat tube length"]

    axle_y = drop_mm - rear_radius_mm + front_radius_mm
    axle_x = down_tube_front.x + (design["FORK0R"] - (joint_y - axle_y) * head_axis.x) / head_axis.y
    return Frame(
        head_axis=head_axis,
        seat_axis=seat_axis,
        rear_axle=Point(-safe_sqrt(design["CS textfield"] ** 2 - drop_mm**2), drop_mm),
        front_axle=Point(axle_x, axle_y),
        rear_radius_mm=rear_radius_mm,
        front_radius_mm=front_radius_mm,
        head_top=head_top,
        head_bottom=head_top - head_axis * head_length_mm,
        seat_top=seat_top,
        top_tube_front=head_top - head_axis * design["Head tube upper extension2"],
        top_tube_rear=seat_top - seat_axis * design["Seat tube extension2"],
        down_tube_front=down_tube_front,
        seat_stay_top=seat_top - seat_axis * design["Seat stay junction0"],
    )


def saddle_point(frame: Frame, saddle_height_mm: Array) -> Point:
    """The point of the saddle's top that `Saddle height` measures, on a set-back post."""
    axis = frame.seat_axis
    ahead_mm = -21 - 12.8 * axis.y - 54.5 * axis.x
    return axis.clockwise * ahead_mm + axis * safe_sqrt(saddle_height_mm**2 - ahead_mm**2)


def bar_centre(frame: Frame) -> Point:
    """The handlebar's clamp, on the standard headset, spacers and 100 mm stem."""
    return frame.head_top + frame.head_axis * 39.0 + frame.head_axis.clockwise * 99.6
