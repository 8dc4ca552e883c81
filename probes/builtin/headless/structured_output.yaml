question: the answer has to fit a JSON Schema
loss: Structured output does not work
given:
  - output_schema:
      schema: >-
        {"type": "object", "required": ["answer"], "additionalProperties": false,
        "properties": {"answer": {"type": "string", "description": "{marker:schema}"}}}
solution:
  - use: { give_structured_answer: { answer: "{marker:answer}" } }
launch: { stop_when_idle: 45s }
expect:
  - { observe: { field: "{term:output_schema}" }, markers: schema, called: the schema that the model gets }
  - { observe: { events: "{term:structured_answer}" }, markers: answer, called: the structured answer }
  - { observe: exit_code, is: 0 }
