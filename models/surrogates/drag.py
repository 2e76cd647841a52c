"""The air's drag on a rider, from their size and where the bike holds them."""

import torch
from torch import Tensor
from torch.nn import functional

from ...geometry.rider import HIP_ABOVE_SADDLE_MM, ContactPoints, Rider
from ...schemas.sources import PreparedSources
from ...schemas.sources.columns import CONTACT_FIELDS, RIDER_FIELDS
from ..parity import parity_histogram
from .base import Assessment, Surrogate, in_chunks
from .layers import Ensemble, Extent, Standardiser, add_constants
from .training import Schedule, columns, is_train, r_squared, train

DRAG_INPUTS = tuple(field.name for field in (*CONTACT_FIELDS, *RIDER_FIELDS))
# The table's hip is the saddle's top, with this added to its distance behind the bottom bracket.
TABLE_HIP_OFFSET_MM = 200.0

MEMBERS, HIDDEN = 8, (64, 64, 64)
SCHEDULE = Schedule(epochs=100, batch_rows=128, learning_rate=3e-3, weight_decay=0.1)
# The simulated drag ripples with the hand's position, which soft steps let a small network follow.
HAND_STEPS_M, HAND_STEP_WIDTH_M = (0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65), 0.03
_FEATURES = len(DRAG_INPUTS) + 7 + len(HAND_STEPS_M)


class DragSurrogate(Surrogate):
    """Predicts the drag in N on a rider in a 10 m/s headwind, as an (n,) tensor.

    It takes `geometry.rider`'s contact points and rider, in mm, and converts them to the drag
    table's convention. Each input is held within its training range, and the result stays within
    the range of the simulated drags.
    """

    NAME, DATASET = "drag", "drag"
    to_metres: Tensor
    table_offsets_m: Tensor
    hand_steps_m: Tensor
    drag_range_n: Tensor

    def __init__(self) -> None:
        super().__init__()
        offsets_mm = {"hip_x": TABLE_HIP_OFFSET_MM, "hip_y": -HIP_ABOVE_SADDLE_MM}
        add_constants(
            self,
            torch.float64,
            to_metres=[-1e-3 if name == "hip_x" else 1e-3 for name in DRAG_INPUTS],
            table_offsets_m=[offsets_mm.get(name, 0) / 1000 for name in DRAG_INPUTS],
        )
        add_constants(self, torch.float32, hand_steps_m=HAND_STEPS_M)
        self.extent = Extent(len(DRAG_INPUTS))
        self.standardise = Standardiser(_FEATURES)
        self.network = Ensemble(MEMBERS, (_FEATURES, *HIDDEN, 1))
        self.register_buffer("drag_range_n", torch.zeros(2))

    def forward(self, contacts: ContactPoints, rider: Rider) -> Tensor:
        return self.from_table(self.table_inputs(contacts, rider))

    def outside(self, contacts: ContactPoints, rider: Rider) -> Tensor:
        """Whether each pose and rider lies outside the training data."""
        return self.extent(self.table_inputs(contacts, rider))

    def table_inputs(self, contacts: ContactPoints, rider: Rider) -> Tensor:
        """The (n, 11) inputs as the drag table has them, in the order of `DRAG_INPUTS`.

        Values may be floats, arrays or tensors, for one pose or rider or for n.
        """
        hand, hip = contacts.hand, contacts.hip
        lengths_mm = (getattr(rider, f"{field.name}_mm") for field in RIDER_FIELDS)
        values = [
            torch.as_tensor(value, dtype=self.to_metres.dtype, device=self.to_metres.device)
            for value in (hand.x, hand.y, hip.x, hip.y, contacts.crank_mm, *lengths_mm)
        ]
        inputs_mm = torch.stack(torch.broadcast_tensors(*values), -1).view(-1, len(values))
        return self.table_offsets_m.addcmul(inputs_mm, self.to_metres)

    def from_table(self, inputs: Tensor) -> Tensor:
        """The drag for (n, 11) inputs in the table's own convention, in metres."""
        return in_chunks(self._drag_n, inputs).to(inputs.dtype)

    def _drag_n(self, inputs: Tensor) -> Tensor:
        shares = self.network.forward(self.standardise.forward(self._features(inputs))).sigmoid()
        return torch.lerp(self.drag_range_n[0], self.drag_range_n[1], shares.mean((0, 2)))

    def _features(self, inputs: Tensor) -> Tensor:
        """The inputs, and the pose that they lead to: most of the drag is the torso's slope."""
        box = self.extent.box
        held = inputs.to(box.low.dtype).clamp(box.low, box.high)
        hand_x, hand_y, hip_x, hip_y, _, _, _, arm, torso, _, width = held.unbind(1)
        forward, up = hand_x + hip_x, hand_y - hip_y
        span = forward.hypot(up)
        cosine = (span.square() + (torso - arm) * (torso + arm)) / (span * (torso + torso))
        slope = cosine.clamp(-0.999, 0.999).acos() + up.atan2(forward)
        rise = torso * slope.sin()
        arm_drop = rise - up
        arm_slope = arm_drop.atan2(forward.addcmul(torso, slope.cos(), value=-1))
        pose = torch.stack([span, up, slope, rise, rise * width, arm_drop, arm_slope], 1)
        steps = ((hand_x.unsqueeze(1) - self.hand_steps_m) / HAND_STEP_WIDTH_M).tanh()
        return torch.cat([held, pose, steps], 1)

    def fit(self, inputs: Tensor, drag_n: Tensor, effort: float, seed: int) -> None:
        self.extent.fit(inputs)
        features = self._features(inputs)
        self.standardise.fit(features)
        self.drag_range_n.copy_(torch.stack(drag_n.aminmax()))
        low, high = self.drag_range_n
        standard, shares = self.standardise(features), ((drag_n - low) / (high - low)).float()

        def loss(rows: Tensor) -> Tensor:
            predicted = self.network(standard[rows]).squeeze(2).sigmoid()
            return functional.smooth_l1_loss(predicted, shares[rows], beta=0.05)

        train(self.network, loss, torch.arange(len(inputs)), SCHEDULE, effort, seed)


def fit(prepared: PreparedSources, effort: float, seed: int) -> tuple[DragSurrogate, Assessment]:
    table = prepared.tables[DragSurrogate.DATASET]
    inputs, drag_n = columns(table, DRAG_INPUTS), columns(table, ["drag"])[:, 0]
    in_train = is_train(table)
    model = DragSurrogate()
    model.fit(inputs[in_train], drag_n[in_train], effort, seed)
    true, predicted = drag_n[~in_train], model.from_table(inputs[~in_train])
    scores = {
        "test_r2": float(r_squared(true, predicted)),
        "test_mean_error_n": float((predicted - true).abs().mean()),
    }
    return model, Assessment(scores, [parity_histogram("Drag (N)", true, predicted)])
