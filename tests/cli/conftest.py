import sys

import pytest

from secco.cli.main import main


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run `secco` in this process, giving its exit status and all that it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["secco", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return run
