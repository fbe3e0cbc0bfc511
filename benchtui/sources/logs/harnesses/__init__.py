"""The harnesses whose logs are read. Each is a module with a `HARNESS` record, and a name here."""

from importlib import import_module

from benchtui.sources.logs.model import Harness


def harnesses() -> list[Harness]:
    modules: tuple[str, ...] = ("lm_eval", "olmes", "inspect_ai", "helm", "lighteval", "every_eval_ever")
    modules += ("harbor", "terminal_bench", "swe_bench", "tau_bench")
    return [import_module(f"{__name__}.{name}").HARNESS for name in modules]
