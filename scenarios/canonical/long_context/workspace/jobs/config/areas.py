"""The areas whose routes and policies are loaded."""

AREAS = [
    "accounts",
    "billing",
    "cards",
    "catalog",
    "coupons",
    "disputes",
    "inventory",
    "orders",
    "payments",
    "payouts",
    "refunds",
    "returns",
    "shipping",
    "subscriptions",
    "support",
]
