question: tools on offer
loss: The ordinary task is not done
description: The count judges nothing, because the fingerprint says which tools are lost.
expect:
  - { observe: passed, is: true }
finding: { observe: tool_count }
