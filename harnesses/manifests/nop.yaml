name: nop
description: Does nothing.
command: ["true"]
protocols: []
