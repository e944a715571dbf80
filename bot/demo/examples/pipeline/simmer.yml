profiles:
  extraction:
    workspace: pipeline/
    criteria:
      coverage: Finds every product that a note mentions.
      noise: Finds nothing else.
    validate: python3 validate.py
    output_contract: {type: array, items: {type: string}}
    evaluator: python3 evaluate.py
    metric: {pattern: 'f1: ([\d.]+)', goal: max}
    protect: [pipeline/notes.json]
    search_space:
      min_length: [6, 3]
      skip_first_word: ["no", "yes"]
    iterations: 3
