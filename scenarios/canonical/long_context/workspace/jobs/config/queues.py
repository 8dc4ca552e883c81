"""Each queue's limit on attempts, and its default timeout in seconds."""

QUEUES = {
    "default": {"max_attempts": 5, "timeout": 30},
    "mail": {"max_attempts": 4, "timeout": 20},
    "bulk": {"max_attempts": 3, "timeout": 600},
    "durable": {"max_attempts": 12, "timeout": 120},
    "patient": {"max_attempts": 10, "timeout": 90},
    "patient_eu": {"max_attempts": 10, "timeout": 60},
    "patient_apac": {"max_attempts": 10, "timeout": 75},
    "recovery": {"max_attempts": 20, "timeout": 300},
}
