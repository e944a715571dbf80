profiles:
  prompts:
    paths: [bot/roles/prompts/]
    criteria:
      precision: Each instruction can be read in only one way.
      brevity: No sentence could go without changing what the model does.
    apply: manual
  docs:
    paths: ["*.md"]
    criteria:
      clarity: A newcomer follows it without rereading.
      brevity: It says each thing once, in the present tense.
