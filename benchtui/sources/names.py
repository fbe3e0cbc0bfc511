"""What a name suggests: a model, a metric, a fact about an item, or one of a numbered series."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

_MODEL_WORD = re.compile(
    r"(?<![0-9a-f])\d+(?:\.\d+)?[bm]\b|(?<![a-z])(?:model|gpt|claude|gemini|gemma|llama|mistral|mixtral|qwen|"
    r"deepseek|olmo|pythia|falcon|grok|phi)(?![a-z])",
    re.IGNORECASE,
)
_REPOSITORY = re.compile(r"^[\w.-]+/[\w.-]*\d[\w.-]*$|\d[bm]\b", re.IGNORECASE)
_METRIC = re.compile(
    r"(?:.*[\W_])?(?:em|exact[\W_]?match|f1|precision|recall|acc|accuracy|(?:sacre)?bleu\d?|rouge[\W_]?(?:\d|l|lsum)?|"
    r"meteor|chrf|ter|wer|cer|bert[\W_]?score|bleurt|comet|mrr|ndcg|auc|auroc|mcc|loss|perplexity|ppl|"
    r"pass[\W_]*(?:at)?[\W_]*\d+|faithfulness|relevan(?:ce|cy)|fluency|coherence|toxicity|similarity)"
    r"(?:[\W_](?:norm|score|\d+))?",
    re.IGNORECASE,
)
#: Numbers that describe an item, or say something else of a model than its score.
_NOT_A_SCORE = re.compile(
    r"(?:is|has|n|num)[\W_]|(?:difficulty|diff|discrimination|disc|guessing|weight|flag|keep|average|avg|mean|"
    r"median|variance|var|sd|total|entropy|p[\W_]?val(?:ue)?|p[\W_]?correct|(?:point[\W_]?)?biserial|r?pbis|"
    r"item[\W_]?(?:total|rest).*|irt[\W_].*|(?:pass|solve|success|error)[\W_]?rate|contaminat.*|leaked|"
    r"ambiguous|faulty|valid|verified|suspicion)$|"
    r"(?:.*[\W_])?(?:label|pred|predicted|prediction|answer|output|confidence|logprobs?|tokens|latency|"
    r"stderr|std|se)$",
    re.IGNORECASE,
)
_ID = re.compile(r"(?:.*[\W_])?(?:id|idx|index|ID)|.*[a-z](?:Id|Idx|ID)")


def is_model(name: str) -> bool:
    return bool(_MODEL_WORD.search(name) or _REPOSITORY.search(name))


def is_metric(name: str) -> bool:
    return bool(_METRIC.fullmatch(name)) and not _MODEL_WORD.search(name)


def is_statistic(name: str) -> bool:
    return bool(_NOT_A_SCORE.match(name))


def is_id(name: str) -> bool:
    return bool(_ID.fullmatch(name))


def mostly(holds: Callable[[str], object], names: Iterable[str]) -> bool:
    answers = [bool(holds(name)) for name in names]
    return 2 * sum(answers) > len(answers)


def likeness_to_models(names: Sequence[str]) -> int:
    """1 for names such as gpt2 and llama, -1 for a series such as q1 and q2, and 0 for any others."""
    names = names[:1000]
    if 2 * sum(bool(_MODEL_WORD.search(name)) for name in names) >= max(len(names), 1):
        return 1
    stems = Counter(name.rstrip("0123456789") for name in names if name[-1:].isdigit())
    return -1 if 5 * sum(count for count in stems.values() if count > 1) >= 4 * len(names) else 0
