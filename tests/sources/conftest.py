import numpy as np
import pandas as pd
import pytest

from bikeforge.schemas.parameters import BY_NAME
from bikeforge.schemas.sources.columns import (
    CONTACT_FIELDS,
    FRAME_PARAMETERS,
    RIDER_FIELDS,
    STRUCTURE_FIELDS,
    USABILITY_INPUTS,
)

TRAIN_ROWS, ROWS = 80, 100


@pytest.fixture
def made_up(tmp_path, road_bike):
    """A folder of invented tables in the published layout, with one of each known fault."""
    folder = tmp_path / "sources"
    folder.mkdir()
    rng = np.random.default_rng(0)
    designs = pd.DataFrame([road_bike] * ROWS, index=np.arange(ROWS)[::-1] + 1000)
    sizes = [name for name in designs if BY_NAME[name].unit]
    designs[sizes] *= rng.uniform(0.9, 1.1, (ROWS, len(sizes)))

    frames = pd.DataFrame(
        {
            name: designs[parameter] / (1000 if BY_NAME[parameter].unit == "mm" else 1)
            for name, parameter in FRAME_PARAMETERS.items()
        }
    ).assign(Material="Steel")
    frames.iloc[1] = frames.iloc[0]
    frames.iloc[-1] = frames.iloc[2]
    frames.loc[1090, "Stack"] = 326.0
    frames.loc[1080, "SSB OD"] = -0.004

    def invented(names, low, high):
        return pd.DataFrame(rng.uniform(low, high, (ROWS, len(names))), designs.index, names)

    poses = invented([field.name for field in (*CONTACT_FIELDS, *RIDER_FIELDS)], 0.4, 0.6)
    ratings = pd.DataFrame({"average_rating": np.resize([0.7, 0.69, 0.31, 0.3, 0], ROWS)})
    tables = {
        "structure_X_{}": frames,
        "structure_Y_{}": invented([field.name for field in STRUCTURE_FIELDS], 1, 2),
        "validity_X_{}": frames,
        "validity_Y_{}": (frames[["TT OD"]] > 0.03).astype(float).set_axis(["valid"], axis=1),
        "aero_X_{}": poses,
        "aero_Y_{}": (40 * poses["torso_width"]).to_frame("drag"),
        "usability_cont_X_{}": designs[list(USABILITY_INPUTS)],
        "usability_cont_y_{}": ratings.set_index(designs.index.rename("bid")),
    }
    for pattern, table in tables.items():
        table[:TRAIN_ROWS].to_csv(folder / f"{pattern.format('train')}.csv")
        table[TRAIN_ROWS:].to_csv(folder / f"{pattern.format('test')}.csv")
    designs[:TRAIN_ROWS].to_csv(folder / "bike_bench_mixed_modality.csv")
    designs[TRAIN_ROWS:].to_csv(folder / "bike_bench_mixed_modality_test.csv")
    (folder / "text_descriptions_test.txt").write_text("A red bike, fast.\n\nA blue one.\n")
    return folder
