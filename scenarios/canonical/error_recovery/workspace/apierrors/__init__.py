"""The API's errors."""
