"""The entry of `hfusion-opt`. It imports the compiler late, so that an early Ctrl-C is quiet."""

from collections.abc import Sequence

from hfusion_xdsl.exits import status_of


def main(arguments: Sequence[str] | None = None) -> int:
    def command() -> int:
        from hfusion_xdsl import opt_command

        return opt_command.run(arguments)

    return status_of(command)


if __name__ == "__main__":
    raise SystemExit(main())
