name: oracle
description: Applies the scenario's reference solution, with no model.
command: [sh, "{solution}"]
protocols: []
