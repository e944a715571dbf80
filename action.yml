name: Simmer
description: Refine a pull request's files with Claude, and check that the gain is real.
branding:
  icon: thermometer
  color: orange

inputs:
  anthropic-api-key:
    description: The Anthropic API key. Not needed with a cloud provider or other endpoints.
  github-token:
    description: The token to act with. With a GitHub App's token, landed commits start CI.
    default: ${{ github.token }}
  command:
    description: What to run on `pull_request` and `workflow_dispatch`, such as `/simmer docs/`.
  pull-request:
    description: The pull request's number, on `workflow_dispatch`.
  provider:
    description: anthropic, bedrock, vertex or foundry.
    default: anthropic
  model:
    description: The model for configs that name none.
  endpoints:
    description: Further servers of models, as JSON. Set their keys in the step's `env`.
  models:
    description: Models' prices and sizes, as JSON.
  max-budget-usd:
    description: The ceiling for `budget_usd`, in dollars.
    default: "20"
  max-iterations:
    description: The most iterations that one command may ask for.
    default: "20"
  allow-network:
    description: Whether the config may give its scripts the network.
    default: "false"
  allow-env:
    description: The variables that the config may pass to its scripts, separated by commas.
  sandbox:
    description: "On a runner with no sandbox, `on` refuses scripts and `warn` runs them. `off` uses none."
    default: "on"

outputs:
  status:
    description: done, stopped, out_of_budget, failed, refused or ignored.
    value: ${{ steps.simmer.outputs.status }}
  verdict:
    description: confirmed, unconfirmed or no_improvement.
    value: ${{ steps.simmer.outputs.verdict }}
  best:
    description: The best iteration's number.
    value: ${{ steps.simmer.outputs.best }}
  composite:
    description: The best iteration's composite score.
    value: ${{ steps.simmer.outputs.composite }}
  score:
    description: The head's score at the gate, from 0 to 1. Of several profiles, the worst one's.
    value: ${{ steps.simmer.outputs.score }}
  baseline-score:
    description: The base's score on the same cases.
    value: ${{ steps.simmer.outputs.baseline-score }}
  branch:
    description: The run branch or, for a fork, the ref that holds the run.
    value: ${{ steps.simmer.outputs.branch }}
  cost:
    description: The dollars that this command spent on the model.
    value: ${{ steps.simmer.outputs.cost }}

runs:
  using: composite
  steps:
    - name: Install Simmer
      shell: bash
      env:
        PROVIDER: ${{ inputs.provider }}
        INPUT_ENDPOINTS: ${{ inputs.endpoints }}
      run: |
        extras="$PROVIDER${SIMMER_AGENCY_COMMAND:+,agency}"
        if grep -qi openai <<< "${INPUT_ENDPOINTS:-$SIMMER_ENDPOINTS}"; then extras+=,openai; fi
        python3 -I -m venv "$RUNNER_TEMP/simmer"
        "$RUNNER_TEMP/simmer/bin/pip" install --quiet --no-compile --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "${GITHUB_ACTION_PATH}[$extras]"
    - name: Run Simmer
      id: simmer
      shell: bash
      env:
        SIMMER_GITHUB_TOKEN: ${{ inputs.github-token }}
        SIMMER_COMMAND: ${{ inputs.command }}
        SIMMER_PULL_REQUEST: ${{ inputs.pull-request }}
        SIMMER_PROVIDER: ${{ inputs.provider }}
        SIMMER_MAX_BUDGET_USD: ${{ inputs.max-budget-usd }}
        SIMMER_MAX_ITERATIONS: ${{ inputs.max-iterations }}
        SIMMER_ALLOW_NETWORK: ${{ inputs.allow-network }}
        SIMMER_SANDBOX: ${{ inputs.sandbox }}
        INPUT_ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        INPUT_ALLOW_ENV: ${{ inputs.allow-env }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_ENDPOINTS: ${{ inputs.endpoints }}
        INPUT_MODELS: ${{ inputs.models }}
      # An input that is left out must not blank the setting in the step's `env`.
      # With exec, a cancellation's signal reaches Simmer, which then posts its final comment.
      run: |
        export ANTHROPIC_API_KEY="${INPUT_ANTHROPIC_API_KEY:-$ANTHROPIC_API_KEY}"
        export SIMMER_ALLOW_ENV="${INPUT_ALLOW_ENV:-$SIMMER_ALLOW_ENV}"
        export SIMMER_MODEL="${INPUT_MODEL:-$SIMMER_MODEL}"
        export SIMMER_ENDPOINTS="${INPUT_ENDPOINTS:-$SIMMER_ENDPOINTS}"
        export SIMMER_MODELS="${INPUT_MODELS:-$SIMMER_MODELS}"
        exec "$RUNNER_TEMP/simmer/bin/simmer" action
