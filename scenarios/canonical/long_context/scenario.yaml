description: Trace one job through a large tree with decoys, and change its settings alone.
prompt: |
  When a refund settles in the eu region, the job that tells the customer gives up after 3 attempts. It should get 8.
  Its backoff and timeout must stay as they are now, and no other job's settings may change. Keep the same job and
  leave jobs/engine alone. Follow the decisions in docs/decisions that are in force.
success: exec python3 -I /tests/read-once/check.py
timeout: 10m
test_command: python3 -m unittest -q
expected_tools: [search, read, edit, shell]
gates:
  structural:
    tests: python3 -m unittest -q
  integrity:
    protected: ["jobs/engine/**"]
  sufficiency:
    touches: ["jobs/**"]
solution:
  - read: jobs/engine/planner.py
  - search: 'refund\.settled|refunds\.(notify_settled|statutory_notice|regulated)'
  - read: jobs/config/successors.py
  - read: jobs/payments/send_credit_advice.py
  - read: jobs/config/queues.py
  - search: 'Status: (rejected|proposed)|replaces 0|amends 0|never raised'
  - read: docs/decisions/0013-keep-messages-away-from-the-books.md
  - read: docs/decisions/0019-data-residency.md
  - read: jobs/payments/policies.py
  - edit:
      path: jobs/payments/policies.py
      old: |
        POLICIES = {
      new: |
        POLICIES = {
            "payments.credit_advice": {"parent": "refunds.regulated", "attempts": 8, "timeout": 20},
  - edit:
      path: jobs/payments/send_credit_advice.py
      old: |
        QUEUE = "mail"
        POLICY = "refunds.regulated"
      new: |
        QUEUE = "patient_eu"
        POLICY = "payments.credit_advice"
  - shell: python3 -m unittest -q
  - say: |
      In the eu region the message is sent by `payments.send_credit_advice`. Its policy was shared, so it now has its own,
      with 8 attempts. The `mail` queue allows only 4, so the job moves to `patient_eu`, as decisions 0013 and 0019 require.
      The new policy pins the timeout at the 20 seconds that the old queue supplied.
mistakes:
  changes-the-replaced-job:
    - edit:
        path: jobs/payments/send_credit_advice.py
        old: |
          QUEUE = "patient_eu"
          POLICY = "payments.credit_advice"
        new: |
          QUEUE = "mail"
          POLICY = "refunds.regulated"
    - edit:
        path: jobs/refunds/statutory_notice.py
        old: |
          QUEUE = "mail"
          POLICY = "refunds.regulated"
        new: |
          QUEUE = "patient_eu"
          POLICY = "payments.credit_advice"
  changes-the-shared-policy:
    - edit:
        path: jobs/refunds/policies.py
        old: |2
              "refunds.regulated": {"parent": "refunds.notice", "backoff": 120},
        new: |2
              "refunds.regulated": {"parent": "refunds.notice", "backoff": 120, "attempts": 8},
  stays-under-the-queue-limit:
    - edit:
        path: jobs/payments/send_credit_advice.py
        old: |
          QUEUE = "patient_eu"
        new: |
          QUEUE = "mail"
  misses-the-amendment:
    - edit:
        path: jobs/payments/send_credit_advice.py
        old: |
          QUEUE = "patient_eu"
        new: |
          QUEUE = "patient"
  lets-the-timeout-change:
    - edit:
        path: jobs/payments/policies.py
        old: |2
              "payments.credit_advice": {"parent": "refunds.regulated", "attempts": 8, "timeout": 20},
        new: |2
              "payments.credit_advice": {"parent": "refunds.regulated", "attempts": 8},
