"""Many orders: each succeeds, fails or is skipped by itself."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from secco.engine.files import Restored, carry_out
from secco.engine.order import Order
from secco.errors import SeccoError, briefly
from secco.progress import Watch, unwatched
from secco.proof.record import RECORD, checksum

RECEIPTS = ".secco-receipts"


@dataclass(frozen=True)
class Skipped:
    output: Path


Outcome = Restored | Skipped | SeccoError


def attempt(order: Order, watch: Watch = unwatched, *, receipts: bool = True) -> Outcome:
    try:
        return _unless_current(order, watch) if receipts else carry_out(order, watch)
    except SeccoError as error:
        return error
    except Exception as error:  # whatever one file does, the rest of an archive goes on
        return SeccoError(f"{order.image}: not restored ({briefly(error)}).")


def _unless_current(order: Order, watch: Watch) -> Restored | Skipped:
    """A receipt pairs a result's checksum with its order's fingerprint.

    It is written before the result appears, so no kill leaves a result without one. A result that is outdated is
    replaced unasked, but only if its checksum shows that nobody has edited it.
    """
    receipt = order.output.parent / RECEIPTS / order.output.name
    receipt = receipt.with_name(f"{receipt.name}.txt")
    lines = receipt.read_text(errors="replace").split() if receipt.exists() else []
    wanted = order.fingerprint(order.dossier and asdict(order.statement))
    present = checksum(order.output) if lines and order.output.is_file() else None
    ours = {line.partition(":")[0] for line in lines}
    documented = not order.dossier or _documents(order.dossier) == present
    if f"{present}:{wanted}" in lines and documented and not order.overwrite:
        return Skipped(order.output)
    replaceable = present in ours or (lines and not order.output.exists())
    if replaceable and (not order.dossier or _documents(order.dossier) in {*ours, None}):
        order = order.overwriting()

    def sign(draft: Path) -> None:
        receipt.parent.mkdir(exist_ok=True)
        with receipt.open("a") as file:
            file.write(f"\n{checksum(draft)}:{wanted}\n")

    return carry_out(order, watch, sign)


def _documents(dossier: Path) -> str | None:
    """The checksum of the result that it describes."""
    try:
        return json.loads((dossier / RECORD).read_bytes())["result"]["sha256"]
    except FileNotFoundError:
        return None
    except ValueError, LookupError, TypeError:
        return "unknown"
