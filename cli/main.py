"""The `bikeforge` entry point."""

import pkgutil
from importlib import import_module

import click

from ..schemas.errors import BikeforgeError
from . import commands


class Bikeforge(click.Group):
    """Finds each command in the module of its name, and reports users' errors without a trace."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone
        except FileNotFoundError as error:
            cause = f"{error.filename} does not exist." if error.filename else str(error)
            raise click.ClickException(cause) from error
        except (BikeforgeError, OSError, MemoryError) as error:
            raise click.ClickException(str(error) or "There is not enough memory.") from error
        except Exception as error:
            # pydantic turns Ctrl-C into an error of its own, and may keep only the name.
            if KeyboardInterrupt.__name__ in str(error):
                raise click.Abort from error
            raise


@click.group(cls=Bikeforge, context_settings={"show_default": True, "max_content_width": 100})
@click.version_option(package_name="bikeforge")
def main() -> None:
    """Build the Bike-Bench datasets, and score generative models of bicycles."""
