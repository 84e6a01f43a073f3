"""Orders spread over a Dask cluster, whose workers see the same files at the same paths."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from distributed import Client, as_completed, get_worker

from secco.bundle import SHIPPED
from secco.engine.archive import Outcome, attempt
from secco.engine.order import Order
from secco.errors import SeccoError, briefly
from secco.runtime import cores

CONNECT_SECONDS = 10


def spread(orders: list[Order], address: str, notify: Callable[[str], None]) -> Iterator[tuple[Order, Outcome]]:
    """Outcomes as they come. Dask gives a lost worker's orders to another, and receipts make that safe."""
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise SeccoError(f"{address}: no Dask scheduler answers. Start `dask scheduler` and use its address.") from None
    with client:
        if not client.nthreads():
            notify(f"{address}: has no workers yet. Waiting for `dask worker {address}`.")
        futures = {client.submit(_on_worker, _portable(order), pure=False): order for order in orders}
        for future in as_completed(futures, loop=client.loop):
            order = futures[future]
            try:
                yield order, future.result()
            except Exception as error:  # workers that died on it time and again, a lost scheduler, another version
                fault = f"{order.image}: failed on the cluster ({briefly(error)}). See the workers' logs."
                yield order, SeccoError(fault)


def _portable(order: Order) -> Order:
    """Workers have their own working folders, and their own copies of the shipped models."""
    paths: dict = {name: path.absolute() for name, path in vars(order).items() if isinstance(path, Path)}
    if (bundle := order.method.bundle) and bundle.path.parent != SHIPPED:
        paths["method"] = replace(order.method, model=bundle.path.absolute())
    return replace(order, **paths)


def _on_worker(order: Order) -> Outcome:
    threads = order.method.threads or max(1, cores() // get_worker().state.nthreads)
    return attempt(replace(order, method=replace(order.method, threads=threads)))
