"""`secco evaluate`."""

import re
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from secco.cli.console import progress_bar, say
from secco.cli.options import Device
from secco.errors import SeccoError, needing


class Baseline(StrEnum):
    telea = "telea"
    ns = "ns"
    biharmonic = "biharmonic"
    patchmatch = "patchmatch"


def evaluate(
    data: Annotated[Path, Argument(help="A folder of undamaged pictures, searched to any depth.")],
    output: Annotated[Path, Option("--output", "-o", help="A new folder for the report.")] = Path("evaluation"),
    models: Annotated[
        list[str] | None, Option("--model", help="A shipped model or a bundle. Repeat to compare.", show_default="hmat")
    ] = None,
    quality: Literal["fast", "best", "both"] = "both",
    baselines: Annotated[list[Baseline] | None, Option("--baseline", help="A classical method.")] = None,
    results: Annotated[list[Path] | None, Option(help="A folder of another tool's results.")] = None,
    protocol: Annotated[
        Literal["hmat", "syformer"] | None,
        Option(help="A paper's size and bands.", show_default="hmat, or with --masks the pictures' own size"),
    ] = None,
    size: Annotated[int | None, Option(min=32, max=4096, help="Cut and scale pictures to this square.")] = None,
    coverage: Annotated[list[str] | None, Option(help="A band of percentages, such as 20-30.")] = None,
    damage: Annotated[
        Literal["brush", "boxes", "blobs", "cracks", "flaking"], Option(help="What to simulate.")
    ] = "brush",
    masks: Annotated[Path | None, Option(help="A folder with a mask for each picture, by name.")] = None,
    mask_pool: Annotated[Path | None, Option(help="A folder of masks to draw from, by coverage.")] = None,
    limit: Annotated[int | None, Option(min=1, help="Take only this many pictures, drawn by the seed.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    prepare: Annotated[
        bool, Option("--prepare", help="Only write damaged pictures and masks, for another tool.")
    ] = False,
    lpips: Annotated[bool, Option(help="Score LPIPS, which downloads VGG16.")] = True,
    fid: Annotated[bool, Option(help="Score FID, which downloads Inception v3.")] = True,
    vgg: Annotated[Path | None, Option(help="VGG16 as a local safetensors file.")] = None,
    inception: Annotated[Path | None, Option(help="Inception v3 as a local safetensors file.")] = None,
    threads: Annotated[int | None, Option(min=1, help="Cores for restoring.", show_default="all")] = None,
    device: Device = "cpu",
    overwrite: Annotated[bool, Option("--overwrite", help="Write into a folder that is not empty.")] = False,
) -> None:
    """Damage pictures, fill them, and score the fills against the originals."""
    with needing("train"):
        import torch

        from secco.evaluation import folder, learned, methods, report
        from secco.evaluation.cases import PROTOCOLS, Cases
        from secco.evaluation.study import Study

    _check_output(output, [data, masks, mask_pool, *(results or ())], overwrite)
    if masks and coverage:
        raise SeccoError("--masks fixes each picture's damage. To draw masks by --coverage, use --mask-pool.")
    rules = replace(PROTOCOLS[protocol or "hmat"], damage=damage)
    rules = replace(rules, bands=tuple(map(_band, coverage or ())) or rules.bands)
    rules = replace(rules, size=size or (None if masks and not protocol else rules.size))
    cases = Cases(data, rules, masks=masks, pool=mask_pool, seed=seed, limit=limit)

    with progress_bar() as bar:
        task = bar.add_task(data.name, total=len(cases))
        if prepare:
            folder.prepare(cases, output, lambda: bar.advance(task))
            say(f"Wrote {output / 'images'} and {output / 'masks'}. Score fills of them with --results.")
            return
        qualities: list[Literal["fast", "best"]] = ["fast", "best"] if quality == "both" else [quality]
        names = models or ([] if baselines or results else ["hmat"])
        compared = [methods.network(name, each, seed, threads, device) for name in names for each in qualities]
        with needing("bench"):
            compared += [methods.baseline(name.value) for name in baselines or ()]
        compared += [methods.stored(each, cases) for each in results or ()]
        place = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        judges = learned.Lpips(vgg, place) if lpips else None, learned.Inception(inception, place) if fid else None
        record = folder.conduct(Study(cases, compared, *judges), output, lambda: bar.advance(task))

    rows = report.table(record)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())
    say("\n".join(["", *report.notes(record), f"Wrote {output / folder.REPORT} and {output / folder.SCORES}"]))


def _band(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d+)\s*[-–]\s*(\d+)\s*%?\s*", text)
    if not found or not 0 < int(found[1]) < int(found[2]) <= 95:
        raise SeccoError(
            f"--coverage takes a rising range of whole percentages from 1 to 95, such as 20-30, not {text!r}."
        )
    return int(found[1]), int(found[2])


def _check_output(output: Path, inputs: list[Path | None], overwrite: bool) -> None:
    written = [(output / name).resolve() for name in ("masks", "images")]
    for given in filter(None, inputs):
        if any(path.is_relative_to(given.resolve()) or given.resolve().is_relative_to(path) for path in written):
            raise SeccoError(f"{output}: would mix with the inputs in {given}. Choose another folder with -o.")
    if output.exists() and any(output.iterdir()) and not overwrite:
        raise SeccoError(f"{output}: is not empty. Add --overwrite, or choose another folder with -o.")
