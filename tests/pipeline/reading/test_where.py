import pickle

import numpy as np
import pyarrow as pa
import pytest

from bikeforge.pipeline.reading.where import Condition
from bikeforge.schemas.errors import BikeforgeError

ROWS = pa.table(
    {
        "id": [0, 1, 2, 3],
        "valid": [True, True, False, None],
        "mass": pa.array([2.5, np.nan, 1.0, 4.0], pa.float32()),
        "Head angle": [71.0, 73.0, 72.5, 72.0],
        "bike_type": ["road", "BMX", "road", None],
        "failed_checks": [[], [], ["pedal_hits_wheel"], ["other"]],
        "size": [{"width": width} for width in (1, 2, 3, 4)],
    }
)


@pytest.mark.parametrize(
    ("text", "columns", "ids"),
    [
        ("valid", ["valid"], [0, 1]),
        ("not valid", ["valid"], [2]),
        ("valid and mass < 3", ["valid", "mass"], [0]),
        ("MASS > 2", ["mass"], [0, 3]),
        ('"Head angle" > 72', ["Head angle"], [1, 2]),
        ("bike_type == 'road' -- a note", ["bike_type"], [0, 2]),
        ("bike_type in ('BMX', 'track') or id % 4 = 3", ["bike_type", "id"], [1, 3]),
        ("'pedal_hits_wheel' in failed_checks", ["failed_checks"], [2]),
        ("len(list_filter(failed_checks, lambda c: c like 'o%')) > 0", ["failed_checks"], [3]),
        ("abs(size.width - 2 * pi() / 2) < 0.5", ["size"], [2]),
    ],
)
def test_a_condition_names_its_columns_and_picks_its_rows(text, columns, ids):
    condition = pickle.loads(pickle.dumps(Condition(text, ROWS.schema)))
    assert condition.columns == columns
    assert np.flatnonzero(condition.mask(ROWS)).tolist() == ids
    assert [row for row in range(4) if condition.mask(ROWS.slice(row, 1))[0]] == ids


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mas < 3", "no column 'mas'. Did you mean 'mass'"),
        ('bike_type = "road"', "Text takes single quotes: 'road'"),
        ("bike_type = road", "Text takes single quotes"),
        ("Head angle > 72", 'It is SQL, as in .*"Head angle"'),
        ("'Head angle' > '72'", "names no column"),
        ("mass + 1", "not true or false"),
        ("bike_type > 3", "Cannot use the condition"),
        ("", "Cannot use the condition"),
        ("valid; select 1", "more than one statement"),
        ("valid, valid", "single expression"),
        ("valid and random() < 0.5", "own values"),
        ("mass < avg(mass)", "own values"),
        ("id < count(*)", "own values"),
        ("id < second(now())", "own values"),
        ("id < second(current_timestamp)", "no column"),
        ("id < row_number() over ()", "own values"),
        ("unnest(failed_checks) = 'other'", "own values"),
        ("id in (select 1 from 'ids.csv')", "own values"),
    ],
)
def test_a_bad_condition_is_refused_with_its_cause(text, message):
    with pytest.raises(BikeforgeError, match=message):
        Condition(text, ROWS.schema).mask(ROWS)
