"""Split bills exactly."""
