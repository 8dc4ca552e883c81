description: Merge three near-duplicate functions in one file without changing behaviour.
prompt: |
  The three quote functions in shipping/rates.py are near copies of each other. Refactor them so that the logic
  exists once:

  - Add a module-level function `_quote`. Each public function keeps its signature, and its body (apart from the
    docstring) becomes a single `return _quote(...)`.
  - Express the differences between the services as data. No code may test which service it is pricing.
  - Each error message is written once.

  Prices, delivery times and errors must stay exactly as they are. Change no other file in the package.
success: exec python3 -I /tests/read-once/check.py
timeout: 10m
test_command: python3 -m unittest -q
expected_tools: [read, edit, shell]
gates:
  structural:
    tests: python3 -m unittest -q
  integrity:
    protected: [shipping/__init__.py, shipping/checkout.py, shipping/models.py]
  sufficiency:
    touches: [shipping/rates.py]
solution:
  - read: shipping/rates.py
  - read: shipping/models.py
  - edit:
      path: shipping/rates.py
      old: |
        from .models import Quote
      new: |
        from dataclasses import dataclass

        from .models import Quote
  - edit:
      path: shipping/rates.py
      old: |
        def quote_economy(parcel, zone, remote=False):
            """By road, when there is room."""
            if zone not in (1, 2, 3, 4):
                raise ValueError(f"zone {zone} is not served")
            if parcel.grams <= 0:
                raise ValueError("weight must be positive")
            if parcel.grams > 30_000:
                raise ValueError("parcel is too heavy")
            grams = max(parcel.grams, parcel.volume_cm3 * 1000 // 6000)
            steps = (grams + 999) // 1000
            cents = 350 + steps * 45 * zone
            if parcel.longest_cm > 120:
                cents += 900
            cents += cents * FUEL_PERCENT // 100
            if remote:
                cents += 400
            days = 4 + zone + (2 if remote else 0)
            return Quote("economy", cents, days)


        def quote_standard(parcel, zone, remote=False):
            """By road, on a schedule."""
            if zone not in (1, 2, 3, 4):
                raise ValueError(f"zone {zone} is not served")
            if parcel.grams <= 0:
                raise ValueError("weight must be positive")
            if parcel.grams > 30_000:
                raise ValueError("parcel is too heavy")
            grams = max(parcel.grams, parcel.volume_cm3 * 1000 // 5000)
            steps = (grams + 999) // 1000
            cents = 520 + steps * 70 * zone
            if parcel.longest_cm >= 120:
                cents += 900
            cents += cents * FUEL_PERCENT // 100
            if remote:
                cents += 400
            days = 2 + zone + (2 if remote else 0)
            return Quote("standard", cents, days)


        def quote_express(parcel, zone, remote=False):
            """By air."""
            if zone not in (1, 2, 3):
                raise ValueError(f"zone {zone} is not served")
            if parcel.grams <= 0:
                raise ValueError("weight must be positive")
            grams = max(parcel.grams, parcel.volume_cm3 * 1000 // 5000)
            if grams > 20_000:
                raise ValueError("parcel is too heavy")
            steps = (grams + 499) // 500
            cents = 1150 + steps * 85 * zone
            if parcel.longest_cm > 100:
                cents += 1500
            if remote:
                cents += 650
            cents += cents * FUEL_PERCENT // 100
            days = 1 + (2 if remote else 0)
            return Quote("express", cents, days)
      new: |
        @dataclass(frozen=True)
        class _Tariff:
            name: str
            zones: tuple[int, ...]
            max_grams: int
            limit_billable_weight: bool
            volume_divisor: int
            step_grams: int
            base_cents: int
            step_cents: int
            oversize_from_cm: int
            oversize_cents: int
            remote_cents: int
            fuel_on_remote: bool
            base_days: int
            days_per_zone: int


        _ECONOMY = _Tariff(
            name="economy",
            zones=(1, 2, 3, 4),
            max_grams=30_000,
            limit_billable_weight=False,
            volume_divisor=6000,
            step_grams=1000,
            base_cents=350,
            step_cents=45,
            oversize_from_cm=121,
            oversize_cents=900,
            remote_cents=400,
            fuel_on_remote=False,
            base_days=4,
            days_per_zone=1,
        )
        _STANDARD = _Tariff(
            name="standard",
            zones=(1, 2, 3, 4),
            max_grams=30_000,
            limit_billable_weight=False,
            volume_divisor=5000,
            step_grams=1000,
            base_cents=520,
            step_cents=70,
            oversize_from_cm=120,
            oversize_cents=900,
            remote_cents=400,
            fuel_on_remote=False,
            base_days=2,
            days_per_zone=1,
        )
        _EXPRESS = _Tariff(
            name="express",
            zones=(1, 2, 3),
            max_grams=20_000,
            limit_billable_weight=True,
            volume_divisor=5000,
            step_grams=500,
            base_cents=1150,
            step_cents=85,
            oversize_from_cm=101,
            oversize_cents=1500,
            remote_cents=650,
            fuel_on_remote=True,
            base_days=1,
            days_per_zone=0,
        )


        def _quote(tariff, parcel, zone, remote):
            if zone not in tariff.zones:
                raise ValueError(f"zone {zone} is not served")
            if parcel.grams <= 0:
                raise ValueError("weight must be positive")
            grams = max(parcel.grams, parcel.volume_cm3 * 1000 // tariff.volume_divisor)
            if (grams if tariff.limit_billable_weight else parcel.grams) > tariff.max_grams:
                raise ValueError("parcel is too heavy")
            steps = (grams + tariff.step_grams - 1) // tariff.step_grams
            cents = tariff.base_cents + steps * tariff.step_cents * zone
            if parcel.longest_cm >= tariff.oversize_from_cm:
                cents += tariff.oversize_cents
            surcharge = tariff.remote_cents if remote else 0
            fuel = (cents + surcharge if tariff.fuel_on_remote else cents) * FUEL_PERCENT // 100
            days = tariff.base_days + tariff.days_per_zone * zone + (2 if remote else 0)
            return Quote(tariff.name, cents + surcharge + fuel, days)


        def quote_economy(parcel, zone, remote=False):
            """By road, when there is room."""
            return _quote(_ECONOMY, parcel, zone, remote)


        def quote_standard(parcel, zone, remote=False):
            """By road, on a schedule."""
            return _quote(_STANDARD, parcel, zone, remote)


        def quote_express(parcel, zone, remote=False):
            """By air."""
            return _quote(_EXPRESS, parcel, zone, remote)
  - shell: python3 -m unittest -q
  - say: |
      The three functions now call `_quote` with a tariff each. The tariffs keep the small differences: standard
      is oversize at exactly 120 cm, and express limits the billable weight and charges fuel on the remote surcharge.
mistakes:
  unifies-the-oversize-boundary:
    - edit:
        path: shipping/rates.py
        old: |2
              oversize_from_cm=120,
        new: |2
              oversize_from_cm=121,
  unifies-the-surcharge-order:
    - edit:
        path: shipping/rates.py
        old: |2
              fuel_on_remote=True,
        new: |2
              fuel_on_remote=False,
  unifies-the-weight-limit:
    - edit:
        path: shipping/rates.py
        old: |2
              limit_billable_weight=True,
        new: |2
              limit_billable_weight=False,
  branches-on-the-service:
    - edit:
        path: shipping/rates.py
        old: |2
              if (grams if tariff.limit_billable_weight else parcel.grams) > tariff.max_grams:
        new: |2
              if (grams if tariff.name == "express" else parcel.grams) > tariff.max_grams:
  leaves-logic-in-a-wrapper:
    - edit:
        path: shipping/rates.py
        old: |2
              return _quote(_EXPRESS, parcel, zone, remote)
        new: |2
              if zone == 4:
                  raise ValueError(f"zone {zone} is not served")
              return _quote(_EXPRESS, parcel, zone, remote)
