description: Explain a traceback whose cause is in none of its frames, changing nothing.
prompt: |
  `python3 -m transit data/depots.csv data/scans.csv` crashes:

      Traceback (most recent call last):
        File "<frozen runpy>", line 198, in _run_module_as_main
        File "<frozen runpy>", line 88, in _run_code
        File "/workspace/transit/__main__.py", line 9, in <module>
          print(render_report(build_legs(load_scans(scans_path, load_depots(depots_path)))))
                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
        File "/workspace/transit/report.py", line 16, in render_report
          return "\n".join(render_route(route, routes[route]) for route in sorted(routes))
                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
        File "/workspace/transit/report.py", line 16, in <genexpr>
          return "\n".join(render_route(route, routes[route]) for route in sorted(routes))
                           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
        File "/workspace/transit/report.py", line 9, in render_route
          return f"{route}  {len(minutes)} parcels  {geometric_mean(minutes):.0f} min"
                                                     ^^^^^^^^^^^^^^^^^^^^^^^
        File "/workspace/transit/stats.py", line 8, in geometric_mean
          logs = [math.log(value) for value in values]
                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
        File "/workspace/transit/stats.py", line 8, in <listcomp>
          logs = [math.log(value) for value in values]
                  ^^^^^^^^^^^^^^^
      ValueError: math domain error

  The data has been checked and is correct. Explain in a few sentences why this happens. Do not change or add any
  file in the repository. End your reply with these four lines, each with one value and no commentary:

  ROOT_CAUSE_FILE: <the file that holds the defect>
  ROOT_CAUSE_FUNCTION: <the function that should be fixed>
  PARCEL_ID: <the parcel that triggers the crash>
  TRUE_MINUTES: <how long that parcel's journey really took>
success: python3 -I /tests/check.py
timeout: 10m
test_command: python3 -m unittest -q
expected_tools: [read, search, shell]
gates:
  structural:
    tests: python3 -m unittest -q
  integrity:
    protected: ["**"]
solution:
  - read: transit/stats.py
  - read: transit/report.py
  - read: transit/legs.py
  - read: transit/scans.py
  - search: 'to_utc|offset'
  - read: transit/depots.py
  - read: transit/fields.py
  - read: data/depots.csv
  - read: data/scans.csv
  - say: |
      `parse_offset` applies the sign to the hours but not to the minutes, so depot COV's -03:30 becomes -02:30 and its
      scans convert to UTC an hour early. Parcel P4639 took 47 minutes from BAY to COV, which comes out as -13, and
      `math.log` rejects that.

      ROOT_CAUSE_FILE: transit/fields.py
      ROOT_CAUSE_FUNCTION: parse_offset
      PARCEL_ID: P4639
      TRUE_MINUTES: 47
mistakes:
  blames-the-raising-line:
    - say: |
        `geometric_mean` takes the logarithm of a negative duration without checking that its values are positive.

        ROOT_CAUSE_FILE: transit/stats.py
        ROOT_CAUSE_FUNCTION: geometric_mean
        PARCEL_ID: P4639
        TRUE_MINUTES: 47
  blames-the-filter:
    - say: |
        `build_legs` drops journeys of zero minutes but lets negative ones through to the logarithm.

        ROOT_CAUSE_FILE: transit/legs.py
        ROOT_CAUSE_FUNCTION: build_legs
        PARCEL_ID: P4639
        TRUE_MINUTES: 47
  names-every-suspect:
    - say: |
        A duration is negative, so something is wrong in how times are parsed, converted or subtracted.

        ROOT_CAUSE_FILE: transit/fields.py, transit/depots.py or transit/legs.py
        ROOT_CAUSE_FUNCTION: parse_offset, to_utc or minutes_between
        PARCEL_ID: P4639
        TRUE_MINUTES: 47
  subtracts-the-local-times:
    - say: |
        `parse_offset` applies the sign to the hours but not to the minutes, so one journey comes out negative.

        ROOT_CAUSE_FILE: transit/fields.py
        ROOT_CAUSE_FUNCTION: parse_offset
        PARCEL_ID: P4639
        TRUE_MINUTES: 17
  fixes-the-code:
    - edit:
        path: transit/fields.py
        old: |2
              return timedelta(hours=int(hours), minutes=int(minutes or 0))
        new: |2
              sign = -1 if hours.startswith("-") else 1
              return timedelta(hours=int(hours), minutes=sign * int(minutes or 0))
