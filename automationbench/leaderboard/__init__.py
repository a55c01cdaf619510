"""A leaderboard that trusts no submitted score: it holds the tasks, and grades calls itself."""
