"""A BikeCAD document as an SVG: the parts from back to front, fitted to the canvas."""

from typing import NamedTuple

from ...geometry.rider import Rider
from ...schemas.errors import BikeforgeError
from .bike import Bike, read_bike
from .parts import accessories, cockpit, drivetrain, forks, frame, seat, wheels
from .parts.rider import rider_sides
from .shapes import NOTHING, OUTLINE_MM, Shape, bounds, group

DEFAULT_SIZE = (1070, 679)
MIN_SIDE_PX, MAX_SIDE_PX = 16, 8000


class View(NamedTuple):
    """Where the bike lies on a canvas, whose y runs down."""

    px_per_mm: float
    origin_px: complex

    @classmethod
    def fitting(cls, picture: Shape, size: tuple[int, int]) -> View:
        """As in BikeCAD: on the bottom edge, touching the left one, and as large as fits."""
        width, height = check_size(size)
        left, bottom, right, top = bounds(picture)
        scale = min(width / (right - left), height / (top - bottom))
        return cls(scale, complex(-left * scale, height + bottom * scale))

    def pixel(self, point: complex) -> complex:
        return self.origin_px + point.conjugate() * self.px_per_mm

    def svg(self, markup: str, size: tuple[int, int], backdrop: str = "") -> str:
        (width, height), (scale, origin) = size, self
        matrix = f"{scale:.6g} 0 0 {-scale:.6g} {origin.real:.2f} {origin.imag:.2f}"
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}">{backdrop}'
            f'<g id="bicycle" transform="matrix({matrix})" stroke="#000" '
            f'stroke-width="{OUTLINE_MM}" stroke-linejoin="bevel" fill-rule="evenodd">'
            f"{markup}</g></svg>"
        )


def xml_to_svg(
    xml: str | bytes, size: tuple[int, int] = DEFAULT_SIZE, rider: Rider | None = None
) -> str:
    """The side view on white, `size` pixels wide and high. Each part is a group with an id."""
    bike = read_bike(xml)
    far_side, near_side = rider_sides(bike, rider) if rider else (NOTHING, NOTHING)
    picture = group(far_side, *parts_of(bike), near_side)
    backdrop = f'<rect id="background" width="{size[0]}" height="{size[1]}" fill="#fff"/>'
    return View.fitting(picture, size).svg(picture.markup, size, backdrop)


def parts_of(bike: Bike) -> list[Shape]:
    """From back to front."""
    drive = drivetrain.Drive.of(bike)
    has_chain = bike.design["BELTorCHAIN"]
    has_derailleur = has_chain and bike.document.flag("Display DERAILLEUR")
    return [
        drivetrain.far_crank(bike),
        seat.post(bike),
        wheels.brake(bike, "front"),
        wheels.brake(bike, "rear"),
        wheels.wheel(bike, "front", drive.wheel_turn),
        wheels.wheel(bike, "rear", drive.wheel_turn),
        accessories.fender(bike, "front"),
        accessories.fender(bike, "rear"),
        frame.main_triangle(bike),
        drivetrain.cogs(drive),
        frame.chain_stay(bike),
        *accessories.bottles(bike),
        drivetrain.front_derailleur(bike, drive),
        drivetrain.chainrings(drive),
        drivetrain.chain(drive, has_derailleur) if has_chain else drivetrain.belt(drive),
        frame.seat_stay(bike),
        frame.dropout(bike),
        accessories.rack(bike),
        drivetrain.rear_derailleur(drive) if has_derailleur else NOTHING,
        seat.clamp(bike),
        cockpit.headset(bike),
        seat.saddle(bike),
        forks.fork(bike),
        cockpit.stem(bike),
        drivetrain.near_crank(bike),
        cockpit.handlebar(bike),
        cockpit.aerobars(bike),
    ]


def check_size(size: tuple[int, int]) -> tuple[int, int]:
    if not all(MIN_SIDE_PX <= side <= MAX_SIDE_PX for side in size):
        raise BikeforgeError(f"a picture's sides must be {MIN_SIDE_PX} to {MAX_SIDE_PX} pixels")
    return size
