"""The leaderboard and the evidence for it. See docs/reference/leaderboards.md."""
