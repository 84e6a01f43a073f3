"""The calls of the studio's own page. Whatever may take long is a job."""

from typing import Annotated, Any, Literal

import cv2
from fastapi import APIRouter, Body, Form, HTTPException, UploadFile
from fastapi.responses import Response
from numpy.typing import NDArray
from pydantic import Field

from secco.progress import Watch
from secco.proof.previews import shown
from secco.scan import Header
from secco.studio.project import tools
from secco.studio.project.export import export, export_mask
from secco.studio.project.library import Library
from secco.studio.project.project import Project
from secco.studio.project.views import SIDE
from secco.studio.server.choices import Filling, Models, Reading, Strict, Written
from secco.studio.server.jobs import Job, Jobs, Report, Wait, job_routes, saved

THUMBNAIL, THUMBNAIL_PIXELS = 320, 30_000_000

Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]
Point = tuple[Coordinate, Coordinate]


class Stroke(Strict):
    kind: Literal["stroke"]
    points: list[Point] = Field(min_length=1, max_length=20_000)
    width: float = Field(gt=0, le=100_000)
    erase: bool = False


class Polygon(Strict):
    kind: Literal["polygon"]
    points: list[Point] = Field(min_length=3, max_length=20_000)
    erase: bool = False


class Wand(Strict):
    kind: Literal["wand"]
    point: Point
    tolerance: float = Field(ge=0, le=100)
    erase: bool = False
    again: bool = False


class Grow(Strict):
    kind: Literal["grow"]
    pixels: int = Field(ge=-200, le=200)


class Detect(Strict):
    kind: Literal["detect"]
    sensitivity: float = Field(ge=0, le=1)


class Restore(Filling):
    kind: Literal["restore"]
    opaque: bool = False
    again: bool = False


class Plain(Strict):
    kind: Literal["clear", "mark-fills", "mark-transparency", "undo", "redo"]


Edit = Stroke | Polygon | Wand | Grow | Detect | Restore | Plain


class Importing(Reading):
    project: str
    mask: UploadFile


class Exporting(Strict):
    what: Literal["result", "dossier", "mask"]
    suffix: Literal["", ".png", ".tif", ".jpg"] = ""


def _apply(edit: Edit, project: Project, models: Models, watch: Watch) -> None:
    shape = project.scan.shape
    match edit:
        case Stroke():
            project.draw(tools.stroke(edit.points, edit.width, shape), watch, erase=edit.erase)
        case Polygon():
            project.draw(tools.polygon(edit.points, shape), watch, erase=edit.erase)
        case Wand():
            project.choose(edit.point, edit.tolerance, watch, erase=edit.erase, again=edit.again)
        case Grow():
            project.grow(edit.pixels, watch)
        case Detect():
            project.detect(edit.sensitivity, watch)
        case Restore():
            project.restore(edit.method(models), watch, again=edit.again, opaque=edit.opaque)
        case Plain(kind="clear"):
            project.clear(watch)
        case Plain(kind="mark-fills"):
            project.mark_fills(watch)
        case Plain(kind="mark-transparency"):
            project.mark_transparency(watch)
        case Plain(kind="undo"):
            project.undo(watch)
        case Plain(kind="redo"):
            project.redo(watch)


def library_routes(library: Library) -> APIRouter:
    routes = APIRouter()

    @routes.get("/files")
    def files(folder: str = "") -> dict[str, Any]:
        return library.listing(folder) | {"name": library.folder.name, "only": library.only and library.only.name}

    @routes.get("/thumbnail")
    def thumbnail(path: str) -> Response:
        picture = Header.read(library.locate(path))
        height, width, _ = picture.shape
        if height * width > THUMBNAIL_PIXELS:
            return Response(status_code=204)
        return _encoded(shown(picture.load(), (slice(0, height), slice(0, width)), THUMBNAIL), 60)

    @routes.post("/uploads")
    def upload(picture: UploadFile) -> dict[str, str]:
        return {"path": library.add(picture.file, picture.filename)}

    @routes.delete("/uploads", status_code=204)
    def remove(path: str) -> None:
        library.remove(path)

    return routes


def project_routes(library: Library, jobs: Jobs, models: Models) -> APIRouter:
    routes = APIRouter()

    @routes.post("/projects")
    async def open_project(path: Annotated[str, Body(embed=True)], wait: Wait = 0) -> Report:
        return await jobs.start(lambda job: library.open(path, job.watch).state()).settled(wait)

    @routes.post("/projects/{key}/edits")
    async def edit(key: str, edit: Annotated[Edit, Body(discriminator="kind")], wait: Wait = 0) -> Report:
        project = library.project(key)

        def work(job: Job) -> dict[str, Any]:
            _apply(edit, project, models, job.watch)
            return project.state()

        return await jobs.start(work).settled(wait)

    @routes.post("/masks")
    async def import_mask(form: Annotated[Importing, Form()], wait: Wait = 0) -> Report:
        project, job = library.project(form.project), Job(jobs.scratch)
        mask = await saved(form.mask, job, "mask")

        def work(job: Job) -> dict[str, Any]:
            reading = project.import_mask(mask, form.marking(), job.watch)
            mask.unlink()
            return project.state() | {"notices": [reading]}

        return await jobs.start(work, job).settled(wait)

    @routes.put("/projects/{key}/statement", status_code=204)
    def write_statement(key: str, written: Written) -> None:
        with (project := library.project(key)).alone():
            project.history.set_note("statement", written.model_dump())

    @routes.post("/projects/{key}/exports")
    async def export_project(key: str, wanted: Exporting, wait: Wait = 0) -> Report:
        project = library.project(key)

        def work(job: Job) -> dict[str, Any]:
            if wanted.what == "mask":
                export_mask(project, job.folder, job.watch)
                return {"notices": []}
            written = Written(**project.history.note("statement", {}))
            statement = written.statement() if wanted.what == "dossier" else None
            notices = export(project, job.folder, wanted.suffix, statement, job.watch)
            return {"notices": list(map(job.worded, notices))}

        return await jobs.start(work).settled(wait)

    @routes.get("/projects/{key}/tiles/{view}/{level}/{row}/{column}")
    def tile(key: str, view: Literal["before", "after", "outlined"], level: int, row: int, column: int) -> Response:
        project = library.project(key)
        shapes = project.views.shapes
        if not (
            0 <= level < len(shapes) and 0 <= row * SIDE < shapes[level][0] and 0 <= column * SIDE < shapes[level][1]
        ):
            raise HTTPException(404, "No such tile.")
        return _encoded(project.views.tile(project.layers, view, level, row, column), 600, exact=not level)

    routes.include_router(job_routes(jobs))
    return routes


def _encoded(rgb: NDArray, seconds: int, *, exact: bool = False) -> Response:
    jpeg = [cv2.IMWRITE_JPEG_QUALITY, 93, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    # Paint hardly deflates, and trying takes longer than sending it.
    png = [cv2.IMWRITE_PNG_COMPRESSION, 0, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]
    kind, settings = ("png", png) if exact else ("jpeg", jpeg)
    _, data = cv2.imencode(f".{kind}", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), settings)
    return Response(
        data.tobytes(), headers={"Cache-Control": f"private, max-age={seconds}"}, media_type=f"image/{kind}"
    )
