"""The server, assembled."""

import mimetypes
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from secco.engine.method import Method
from secco.errors import SeccoError
from secco.runtime import Device
from secco.studio.project.library import Library
from secco.studio.server.editing import library_routes, project_routes
from secco.studio.server.guard import Guard
from secco.studio.server.jobs import Jobs, status_of
from secco.studio.server.restoring import restoring_routes

PAGE = Path(__file__).parents[1] / "page"
TYPES = {".js": "text/javascript", ".webp": "image/webp", ".avif": "image/avif", ".jp2": "image/jp2"}
"""Python takes these from the system, which may lack them or have them wrong."""
CAUSES = {
    400: "A bad file",
    401: "No token",
    403: "A foreign Host or Origin",
    413: "Too large a request",
    422: "A bad or unknown field",
    429: "A full queue",
}


class Refusal(BaseModel):
    detail: str


def create_app(library: Library, bundles: dict[str, Path], token: str | None = None, device: Device = "cpu") -> FastAPI:
    models = {name: Method(path, device=device) for name, path in bundles.items()}
    (default := next(iter(models.values()))).prepare()
    for suffix, kind in TYPES.items():
        mimetypes.add_type(kind, suffix)
    # The page has a queue of its own, so that a stroke never waits behind a program's jobs.
    restoring, editing = Jobs(2), Jobs(4, library.scratch)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        (warming := threading.Thread(target=default.warm_up)).start()
        async with restoring.serving(), editing.serving():
            yield
        warming.join()

    # FastAPI's own pages for the schema load their scripts from the internet.
    app = FastAPI(title="secco", version=version("secco"), docs_url=None, redoc_url=None, lifespan=lifespan)
    refusals: dict[int | str, Any] = {code: {"model": Refusal, "description": why} for code, why in CAUSES.items()}
    app.include_router(restoring_routes(restoring, models), prefix="/api", responses=refusals)
    for routes in (library_routes(library), project_routes(library, editing, models)):
        app.include_router(routes, prefix="/api/studio", include_in_schema=False)
    app.mount("/page", StaticFiles(directory=PAGE))
    app.add_route("/", lambda request: FileResponse(PAGE / "index.html"), include_in_schema=False)
    app.add_middleware(Guard, token=token)

    @app.exception_handler(SeccoError)
    @app.exception_handler(OSError)
    def refuse(request: Request, error: Exception) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, status_of(error))

    @app.exception_handler(RequestValidationError)
    def refuse_fields(request: Request, error: RequestValidationError) -> JSONResponse:
        """FastAPI's own answer would send the whole input back."""
        return JSONResponse({"detail": "; ".join(map(_worded, error.errors()[:5]))}, 422)

    return app


def _worded(fault: dict[str, Any]) -> str:
    cause = "Send a file, as curl does with @" if "UploadFile" in fault["msg"] else fault["msg"]
    if isinstance(fault.get("input"), bytes):
        cause = "Send JSON, with Content-Type: application/json"
    return f"{'.'.join(map(str, fault['loc'][1:] or fault['loc']))}: {cause}"
