"""The parts of an Inspect log that are read. The parser skips the rest, such as transcripts."""

from typing import Any

from msgspec import Raw, Struct, field

from benchtui.sources.logs.model import Count


class Score(Struct):
    value: Any = None
    answer: str | None = None


class Choice(Struct):
    message: dict[str, Any] = {}


class Output(Struct):
    choices: list[Choice] = []


class Message(Struct, gc=False):
    role: str = ""


class Usage(Struct, gc=False):
    output_tokens: float = 0
    total_tokens: float = 0
    total_cost: float | None = None


class Sample(Struct):
    id: int | str
    epoch: Count = 1
    input: str | list[dict[str, Any]] | None = None
    choices: list[str] | None = None
    target: Any = None
    output: Output | None = None
    scores: dict[str, Score] | None = None
    score: Score | None = None  # before there could be several scorers
    error: Any = None
    invalidation: Any = None
    metadata: dict[str, Any] | None = None
    messages: list[Message] = []
    turn_count: int | None = None
    model_usage: dict[str, Usage] = {}
    total_time: float | None = None
    #: The limit that stopped it: an object in a sample, and its type in a summary.
    limit: Any = None
    #: Images and long texts, which messages refer to by their key here.
    attachments: dict[str, Raw] = {}


class Aggregate(Struct):
    name: str = "score"
    scorer: str | None = None
    reducer: str | None = None
    params: dict[str, Any] = {}
    metrics: dict[str, Score] = {}


class Headline(Struct):
    scorer: str | None = None
    score: str | None = None
    metric: str | None = None
    reducer: str | None = None

    def fits(self, aggregate: Aggregate) -> bool:
        pairs = (
            (self.scorer, aggregate.scorer),
            (self.score, aggregate.name),
            (self.reducer, aggregate.reducer),
        )
        return self.metric in (None, *aggregate.metrics) and all(own in (None, its) for own, its in pairs)


class Results(Struct):
    scores: list[Aggregate] = []
    headline: Headline | None = None


class Reduced(Score):
    sample_id: int | str | None = None


class Reduction(Struct):
    """Each item's epochs, as one of Inspect's reducers combined them."""

    scorer: str
    reducer: str | None = None
    samples: list[Reduced] = []


class Config(Struct):
    epochs_reducer: list[str] | None = None
    #: Versions that log this, even as false, count the scores of samples that ended in an error.
    score_on_error: bool | None = None

    @property
    def reducer(self) -> str:
        """The reducer of the figures that name none."""
        return next(iter(self.epochs_reducer or ()), "mean")


class Shard(Struct):
    shard: str
    log: str


class Shards(Struct):
    ledger: list[Shard] = []


class Evaluation(Struct):
    task: str
    task_id: str = ""
    task_file: str | None = None
    task_registry_name: str | None = None
    task_args: dict[str, Any] = {}
    task_args_passed: dict[str, Any] = {}
    created: str = ""
    model: str | None = None
    config: Config = field(default_factory=Config)
    headline_metric: Headline | None = None
    shards: Shards | None = None


class EvalLog(Struct):
    eval: Evaluation
    status: str = "started"
    invalidated: bool = False
    results: Results | None = None
    samples: list[Sample] | None = None
    reductions: list[Reduction] | None = None
