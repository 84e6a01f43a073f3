"""Restoring for programs: secco's own calls, and IOPaint's."""

import base64
import binascii
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import cv2
from fastapi import APIRouter, Form, HTTPException, Request, UploadFile
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from starlette.background import BackgroundTask

from secco.damage.write import write_mask
from secco.engine.files import carry_out, default_output
from secco.engine.order import Order
from secco.errors import SeccoError
from secco.proof.dossier import zip_dossier
from secco.raster import strips
from secco.scan import Header, read_samples
from secco.scan.formats import format_of
from secco.studio.server.choices import Filling, Models, Reading, Written
from secco.studio.server.jobs import Job, Jobs, Report, Wait, job_routes, saved

FIELDS = {"--source": "sources", "--dossier DIR": "dossier=true", "--mask": "the field mask"} | {
    f"--{name}": name.replace("-", "_") for name in ("invert-mask", "resize-mask", "grow", "label")
}
"""Messages name the command line's options."""
PICTURE: dict[int | str, dict[str, Any]] = {200: {"content": {"image/*": {}}, "description": "The restored picture"}}


class Restoring(Filling, Reading):
    image: UploadFile
    mask: UploadFile | None = Field(default=None, description="A picture or annotations. By default, the transparency.")
    format: Literal["png", "tif", "webp", "jp2", "jpg", "avif"] | None = Field(
        default=None, description="By default lossless."
    )


class Ordering(Restoring, Written):
    dossier: bool = False


class Inpainting(BaseModel):
    """IOPaint's other fields are ignored."""

    image: str = Field(description="Base64, bare or as a data URL.")
    mask: str = Field(description="The same. Above 127 is the hole.")


def restoring_routes(jobs: Jobs, models: Models) -> APIRouter:
    routes = APIRouter()

    async def ordered(form: Restoring) -> Job:
        method, job = form.method(models), Job(jobs.scratch)
        jobs.check_room()
        image, mask = await saved(form.image, job, "image"), await saved(form.mask, job, "mask") if form.mask else None

        def work(job: Job) -> dict[str, Any]:
            output = job.folder / default_output(image, f".{form.format}" if form.format else "").name
            dossier = job.folder / f"{image.stem}-dossier" if isinstance(form, Ordering) and form.dossier else None
            try:
                statement = (form if isinstance(form, Ordering) else Written()).statement()
                done = carry_out(Order(image, mask, output, dossier, method, form.marking(), statement), job.watch)
            except SeccoError as error:
                raise SeccoError(_for_http(str(error))) from None
            if dossier:
                zip_dossier(dossier)
            notices = [_for_http(job.worded(notice)) for notice in done.notices]
            return {"output": output.name, "coverage": done.coverage, "reading": done.reading, "notices": notices}

        return jobs.start(work, job)

    async def answered(job: Job, request: Request, seed: int) -> FileResponse:
        async def forget() -> None:
            jobs.forget(job)

        while not job.ended.done():
            await job.settled(0.5)
            job.cancelled |= await request.is_disconnected()
        if job.report.result is None:
            await forget()
            raise HTTPException(job.report.status or 409, job.report.error or "The job was cancelled.")
        name, headers = job.report.result["output"], {"X-Seed": str(seed)}
        return FileResponse(job.folder / name, filename=name, headers=headers, background=BackgroundTask(forget))

    @routes.get("/models")
    def list_models() -> list[str]:
        """The names that `model` takes. The first is the default."""
        return list(models)

    @routes.post("/restore", response_class=FileResponse, responses=PICTURE)
    async def restore(form: Annotated[Restoring, Form(media_type="multipart/form-data")], request: Request) -> Any:
        """Restore a picture as `secco restore` does, and answer with the file."""
        return await answered(await ordered(form), request, form.seed)

    @routes.post("/jobs", status_code=202)
    async def start_job(form: Annotated[Ordering, Form(media_type="multipart/form-data")], wait: Wait = 0) -> Report:
        """The same in the background, and with a dossier if one is asked for."""
        return await (await ordered(form)).settled(wait)

    @routes.post("/v1/inpaint", response_class=FileResponse, responses=PICTURE)
    async def inpaint(body: Inpainting, request: Request) -> Any:
        """IOPaint's call. The answer has the input's format, so a JPEG is re-encoded."""

        def work(job: Job) -> dict[str, Any]:
            image, mask = _decoded(body.image, job.folder / "image"), _decoded(body.mask, job.folder / "mask")
            output = job.folder / f"restored{format_of(image).suffixes[0]}"
            carry_out(Order(image, _as_iopaint_reads(mask, image), output, method=Filling().method(models)), job.watch)
            return {"output": output.name}

        return await answered(jobs.start(work), request, 0)

    routes.include_router(job_routes(jobs))
    return routes


def _for_http(message: str) -> str:
    return re.sub(rf"(?<= )({'|'.join(FIELDS)})\b", lambda found: FIELDS[found[0]], message)


def _decoded(text: str, path: Path) -> Path:
    try:
        path.write_bytes(base64.b64decode(text.rpartition(",")[2]))
    except binascii.Error, ValueError:
        raise SeccoError(f"{path.name}: is not base64. Send the file's bytes in base64, or a data URL.") from None
    return path


def _as_iopaint_reads(mask: Path, image: Path) -> Path:
    """By brightness alone, and against a fixed level."""
    picture, size = Header.read(image), Header.read(mask).shape[:2]
    if size != picture.shape[:2]:
        sizes = f"mask is {size[1]}×{size[0]}, but image is {picture.shape[1]}×{picture.shape[0]}"
        raise SeccoError(f"The sizes differ: {sizes}. Send a mask of the image's size.")
    samples, colours = read_samples(mask, mask.parent)
    parts = (cv2.cvtColor(colours.to_bytes(samples[box]), cv2.COLOR_RGB2GRAY) > 127 for box in strips(size))
    if write_mask(hole := mask.with_suffix(".png"), picture, parts) == size[0] * size[1]:
        raise SeccoError("mask: is white all over, which leaves no paint to go by. Make only the hole white.")
    return hole
