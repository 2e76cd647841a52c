"""Scores of structural topologies: images (n, height, width) of density, 0 void and 1 solid."""

import numpy as np

from ....schemas.errors import BikeforgeError
from ..declarations import METRICS, NON_NEGATIVE, SHARE, metric
from ..inputs import Floats, Numbers, as_numbers, one_each, require_positive
from .diversity import dpp_score

SOLID = 0.5  # a pixel denser than this is material


@metric("topology", "point", "lower", (-1.0, np.inf))
def compliance_error(compliances: Numbers, reference_compliances: Numbers) -> Floats:
    """Compliance over that of the reference topology, less 1: negative if stiffer."""
    require_positive(compliances=compliances, reference_compliances=reference_compliances)
    compliances = as_numbers(compliances, "compliances").ravel()
    references = one_each(reference_compliances, len(compliances), "reference_compliances")
    return compliances / references - 1


@metric("topology", "point", "lower", NON_NEGATIVE)
def volume_fraction_error(images: Numbers, volume_fraction: Numbers) -> Floats:
    """Error in mean density, as a share of the volume fraction asked for."""
    require_positive(volume_fraction=volume_fraction)
    actual = _as_images(images).mean((1, 2))
    return np.abs(actual / one_each(volume_fraction, len(actual), "volume_fraction") - 1)


@metric("topology", "point", "lower", SHARE)
def load_violation(images: Numbers, loads: Numbers) -> Floats:
    """1 if a loaded pixel has no material, else 0.

    `loads` is an image that is not zero where a load acts: one for all topologies, or one for each.
    """
    images = _as_images(images)
    loaded = _matching(as_numbers(loads, "loads"), images, "loads") != 0
    return (loaded & (images <= SOLID)).any((1, 2)).astype(float)


@metric("topology", "point", "lower", SHARE)
def floating_material(images: Numbers, *, corners_join: bool = True) -> Floats:
    """1 if the material is in more than one piece, else 0."""
    return (floating_material_share(images, corners_join=corners_join) > 0).astype(float)


@metric("topology", "point", "lower", SHARE)
def floating_material_share(images: Numbers, *, corners_join: bool = True) -> Floats:
    """Share of the image's pixels that are material outside the largest piece.

    >>> floating_material_share([[[1, 1, 0, 1]]])
    array([0.25])
    """
    from scipy import ndimage

    joins = ndimage.generate_binary_structure(2, 2 if corners_join else 1)

    def share(solid: np.ndarray) -> float:
        pieces = np.empty(solid.shape, np.intp)
        ndimage.label(solid, joins, output=pieces)
        return (solid.sum() - np.bincount(pieces[solid]).max(initial=0)) / solid.size

    return np.array([share(solid) for solid in _as_images(images) > SOLID])


@metric("topology", "point", "higher", SHARE)
def distance_to_reference(images: Numbers, reference_images: Numbers) -> Floats:
    """Mean absolute pixel difference from the reference topology, a measure of novelty."""
    images, references = _as_images(images), _as_images(reference_images, "reference_images")
    return np.abs(images - _matching(references, images, "reference_images")).mean((1, 2))


@metric("topology", "set", "lower", METRICS[dpp_score.__name__].range)
def topology_diversity(images: Numbers, *, bandwidth: float = 1.0, seed: int = 0) -> float:
    """DPP score of the topologies of one condition, by root-mean-square pixel distance."""
    images = _as_images(images)
    pixels = images.reshape(len(images), -1) / np.sqrt(images[0].size)
    return dpp_score(pixels, bandwidth=bandwidth, seed=seed)


def _as_images(values: Numbers, name: str = "images") -> Floats:
    images = as_numbers(values, name)
    if images.ndim not in (2, 3):
        raise BikeforgeError(f"{name} must be (n, height, width), but its shape is {images.shape}")
    if images.min() < 0 or images.max() > 1:
        raise BikeforgeError(
            f"{name} must hold densities from 0 to 1, not {images.min():g} to {images.max():g}"
        )
    return images.reshape(-1, *images.shape[-2:])


def _matching(others: Floats, images: Floats, name: str) -> Floats:
    if others.shape not in (images.shape, images.shape[1:], (1, *images.shape[1:])):
        raise BikeforgeError(f"{name} has shape {others.shape}, but images has {images.shape}")
    return others
