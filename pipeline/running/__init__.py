"""What is due, and running it: the one loop behind builds, leaderboards and studies."""
