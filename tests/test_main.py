import pydantic
import pytest
from click.testing import CliRunner

from bikeforge.cli.commands.status import status
from bikeforge.cli.main import main


@pytest.mark.parametrize(
    ("fault", "quiet"), [(KeyboardInterrupt, True), (ZeroDivisionError, False)]
)
def test_only_a_wrapped_ctrl_c_ends_without_a_trace(fault, quiet, monkeypatch):
    class Interrupted(pydantic.BaseModel):
        @pydantic.model_serializer
        def serialise(self):
            raise fault

    monkeypatch.setattr(status, "callback", lambda out: Interrupted().model_dump())
    result = CliRunner().invoke(main, ["status", "out"])
    assert result.exit_code == 1
    assert ("Aborted" in result.output) == isinstance(result.exception, SystemExit) == quiet


def test_a_deprecation_that_our_code_causes_fails_a_test():
    warn = 'import warnings; warnings.warn("old", DeprecationWarning)'
    with pytest.raises(DeprecationWarning):
        exec(warn, {"__name__": "bikeforge.pipeline.stages"})
