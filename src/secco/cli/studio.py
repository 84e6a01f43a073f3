"""`secco studio`."""

import re
import socket
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from secco.cli.console import say
from secco.cli.options import Device
from secco.errors import SeccoError, needing


def studio(
    place: Annotated[Path, Argument(metavar="[IMAGE|DIR]", help="A picture, or a folder of them.")] = Path(),
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8080,
    host: Annotated[str, Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[str | None, Option(envvar="SECCO_TOKEN", help="A secret that every call must carry.")] = None,
    bundles: Annotated[
        list[str] | None, Option("--model", help="A bundle to offer before the shipped models. May be repeated.")
    ] = None,
    projects: Annotated[
        Path | None, Option(help="Where work and uploads are kept.", show_default=".secco-studio, in the folder")
    ] = None,
    device: Device = "cpu",
    browser: Annotated[bool, Option(help="Open the page.")] = True,
) -> None:
    """Mark and restore damage in a browser, and serve the HTTP API."""
    with needing("studio"):
        import uvicorn

        from secco.studio.project.library import Library
        from secco.studio.server.app import create_app
        from secco.studio.server.guard import is_loopback
    from secco.bundle import Bundle, shipped

    if token is None and not is_loopback(host):
        raise SeccoError(f"{host}: others could reach that address. Give a secret with --token or SECCO_TOKEN.")
    if token is not None and not re.fullmatch(r"[\w.~-]{16,}", token, re.ASCII):
        raise SeccoError("A token is 16 or more letters, digits, '-' or '_'. `openssl rand -hex 16` makes one.")
    models: dict[str, Path] = {}
    for path in [*(Bundle.open(bundle).path.resolve() for bundle in bundles or ()), *shipped().values()]:
        if models.setdefault(path.stem, path).resolve() != path.resolve():
            raise SeccoError(f"{models[path.stem]}: has the name of another model. Rename it.")
    app = create_app(Library(place, projects), models, token, device)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SeccoError(
            f"{host}:{port}: cannot be used ({error.strerror}). Choose another --port or --host."
        ) from None

    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    address = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}/"
    say(f"The studio is at {address}{'?token=TOKEN' if token else ''} (Ctrl-C stops it; work is saved as you go)")
    if browser and not token:  # other users could read a token from the browser's command line
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run([listener])
