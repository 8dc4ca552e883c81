question: a notebook's cell is edited
loss: A notebook cannot be edited
description: The tool for it may be deferred, so this also shows that a deferred tool can be loaded.
both_routes: true
files:
  book.ipynb:
    nbformat: 4
    nbformat_minor: 5
    metadata: {}
    cells:
      - { id: one, cell_type: code, source: before, metadata: {}, outputs: [], execution_count: null }
      - { id: two, cell_type: markdown, source: "{marker:kept}", metadata: {} }
solution:
  - read: book.ipynb
  - use: { edit_cell: { path: book.ipynb, cell: one, source: "{marker:edit}" } }
expect:
  - { observe: { file: book.ipynb }, markers: edit }
  - { observe: { file: book.ipynb }, markers: kept, called: the notebook's other cell }
