"""The options that requests share."""

from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from secco.damage.read import MOST_GROWTH, Marking
from secco.engine.method import Method, Quality, Render
from secco.errors import SeccoError
from secco.proof.record import Claim, Statement

Models = dict[str, Method]
"""By name; the first is the default. A request can name no other, and so no file."""
Text = Annotated[str, Field(max_length=100_000)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Filling(Strict):
    model: str | None = Field(default=None, description="One of /api/models. By default the first.")
    quality: Quality = "best"
    seed: int = Field(default=0, ge=0, lt=2**63)
    render: Render = "mimetic"

    def method(self, models: Models) -> Method:
        if (name := self.model or next(iter(models))) not in models:
            raise SeccoError(f"{name}: no such model. Use one of {', '.join(models)}.")
        return replace(models[name], quality=self.quality, seed=self.seed, render=self.render)


class Reading(Strict):
    invert_mask: bool = False
    resize_mask: bool = False
    grow: int = Field(default=0, ge=0, le=MOST_GROWTH)
    label: list[Text] = []

    def marking(self) -> Marking:
        return Marking(self.invert_mask, self.resize_mask, self.grow, tuple(filter(None, self.label)))


class Written(Strict):
    claim: Claim = "hypothesis"
    author: Text = ""
    sources: list[Text] = []
    reasoning: Text = ""

    def statement(self) -> Statement:
        return Statement(self.claim, self.author, tuple(self.sources), self.reasoning)
