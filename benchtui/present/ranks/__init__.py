"""The leaderboard and its evidence as a document."""
