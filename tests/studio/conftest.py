import re
import subprocess
import sys

import pytest
from fastapi.testclient import TestClient

from secco.bundle import shipped
from secco.studio.project.library import Library
from secco.studio.server.app import create_app


@pytest.fixture
def client(wall):
    with TestClient(create_app(Library(wall[0].parent), shipped()), "http://localhost") as client:
        yield client


@pytest.fixture
def serve():
    """Start `secco studio` on loopback, giving its process and its address."""
    processes = []

    def start(place, port=0):
        command = [sys.executable, "-m", "secco", "studio", place, "--port", str(port), "--no-browser"]
        processes.append(process := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return process, re.search(r"http\S+", process.stdout.readline())[0]

    yield start
    for process in processes:
        process.kill()
        process.communicate()
