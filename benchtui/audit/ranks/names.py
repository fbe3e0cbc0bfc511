"""The names of the leaderboard's tables, apart from the code that makes them, which is slow to import."""

MAIN_TABLES = ("models", "reversals", "gates", "exclusion_reversals", "key_reversals")
TABLES = (
    *MAIN_TABLES,
    "rules",
    "ungraded",
    "dollars",
    "progress",
    "drivers",
    "tests",
    "components",
    "frequencies",
    "stability",
    "sweep",
    "flips",
    "correlations",
    "omissions",
    "capabilities",
    "pareto",
)
