"""Trains a small network to read a bike's parameters from its picture.

python examples/picture_to_parameters.py OUT [EPOCHS]
"""

import sys

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from bikeforge.pipeline import load

TARGETS = ["Stack", "Seat tube length", "Saddle height", "Head angle", "FIRST color R_RGB"]


def small_network() -> nn.Module:
    layers = []
    for inputs, outputs in ((3, 16), (16, 32), (32, 64), (64, 64)):
        layers += [nn.Conv2d(inputs, outputs, 3, 2, 1), nn.BatchNorm2d(outputs), nn.ReLU()]
    head = nn.Linear(64 * 4 * 4, 128), nn.ReLU(), nn.Linear(128, len(TARGETS))
    return nn.Sequential(*layers, nn.Flatten(), *head)


def targets(batch: dict[str, Tensor]) -> Tensor:
    return torch.stack([batch[name] for name in TARGETS], 1).float()


def main(out: str, epochs: int = 10) -> None:
    torch.manual_seed(0)
    train, test = (load(out, columns=["image", *TARGETS], split=s) for s in ("train", "test"))
    known = torch.cat([targets(b) for b in load(out, columns=TARGETS, split="train").to_torch()])
    median, spread = known.median(0).values, known.std(0).clamp(min=1e-6)

    batches = train.to_torch(32, image_size=64, shuffle=True)
    loader = DataLoader(batches, batch_size=None)  # add num_workers for a large dataset
    network = small_network()
    optimiser = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, epochs * len(batches))
    for epoch in range(epochs):
        batches.set_epoch(epoch)
        for batch in loader:
            optimiser.zero_grad()
            wanted = (targets(batch) - median) / spread
            nn.functional.l1_loss(network(batch["image"] / 255), wanted).backward()
            optimiser.step()
            schedule.step()

    network.eval().requires_grad_(False)
    pairs = [(network(b["image"] / 255), targets(b)) for b in test.to_torch(image_size=64)]
    guesses, truth = map(torch.cat, zip(*pairs, strict=True))
    errors = [(guess - truth).abs().mean(0) for guess in (median + spread * guesses, median)]
    print(f"Mean absolute test error on {len(truth)} designs (and of guessing the median):")
    for name, error, plain in zip(TARGETS, *errors, strict=True):
        print(f"  {name}: {error:.1f} ({plain:.1f})")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
