name: Simmer

on:
  # Anyone can comment. Simmer acts only for people with write access, and runs no fork's code.
  issue_comment: # zizmor: ignore[dangerous-triggers]
    types: [created]
  pull_request_review_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
  pull_request:
    # The label `simmer` starts a run, closing deletes run branches, and the rest are for `gate`.
    types: [labeled, closed, opened, reopened, synchronize]
  workflow_dispatch:
    inputs:
      pull-request:
        description: The pull request's number
        type: number
        required: true
      command:
        description: The command
        default: /simmer

permissions: {}

jobs:
  simmer:
    # Not named as Simmer's check run is: a job that is skipped satisfies a required check.
    name: Carry out the command
    # A fork's events carry no secrets, except for comments on the conversation tab.
    if: >-
      github.event_name == 'workflow_dispatch'
      || ((startsWith(github.event.comment.body || github.event.review.body, '/simmer')
          || contains(github.event.comment.body || github.event.review.body, ' /simmer')
          || contains(github.event.comment.body || github.event.review.body, fromJSON('"\n/simmer"')))
        && github.event.sender.type != 'Bot'
        && (github.event.issue.pull_request
          || github.event.pull_request.head.repo.id == github.event.repository.id))
      || (github.event_name == 'pull_request'
        && github.event.pull_request.head.repo.id == github.event.repository.id
        && (github.event.action != 'labeled' || github.event.label.name == 'simmer'))
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: write # run branches and landing
      pull-requests: write # comments and reactions
      checks: write # live progress
    # On the job, so that unrelated comments never join it. A stop, a close or a push gets its own group.
    concurrency:
      group: >-
        simmer-${{ github.event.issue.number || github.event.pull_request.number || inputs.pull-request }}-${{
        (startsWith(github.event.comment.body || github.event.review.body, '/simmer stop')
        || (github.event_name == 'pull_request' && github.event.action != 'labeled'))
        && github.run_id || 'runs' }}
    outputs:
      status: ${{ steps.simmer.outputs.status }}
    steps:
      - name: Look for a closed pull request's runs
        id: runs
        if: github.event.action == 'closed'
        env:
          GH_TOKEN: ${{ github.token }}
          REFS: repos/${{ github.repository }}/git/matching-refs
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          count() { gh api "$REFS/$1pr$NUMBER-run" --jq length; }
          if [ "$(count heads/simmer-) $(count simmer/)" = "0 0" ]; then
            echo none=true >> "$GITHUB_OUTPUT"
          fi
      # Only the default branch: outside Simmer, a pull request's code would run with the secrets.
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        if: steps.runs.outputs.none != 'true'
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - name: Look for a gate, without which a push needs nothing
        id: gate
        if: contains(fromJSON('["opened", "reopened", "synchronize"]'), github.event.action)
        run: grep -Eqsi '^[^#]*\bgate\b' .github/simmer.y*ml || echo none=true >> "$GITHUB_OUTPUT"
      # TOOLCHAINS
      - name: Allow namespaces, which give scripts a loopback of their own
        if: github.event.action != 'closed' && runner.environment == 'github-hosted'
        continue-on-error: true
        run: sudo -n sysctl -e -w kernel.apparmor_restrict_unprivileged_userns=0
      - uses: ACTION
        id: simmer
        if: steps.runs.outputs.none != 'true' && steps.gate.outputs.none != 'true'
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          command: ${{ inputs.command || (github.event.action == 'labeled' && '/simmer') || '' }}
          pull-request: ${{ inputs.pull-request }}
        # For an application that calls OpenAI, add that secret too, and these lines:
        #   endpoints: '{"openai": {"api": "openai", "key_env": "OPENAI_API_KEY"}}'
        # env:
        #   OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

  unanswered:
    name: Say that the job ended early
    needs: simmer
    # GitHub cancels a waiting job when another arrives. That one takes over a comment's command,
    # but it cannot know of a label or a dispatch.
    if: >-
      always() && !needs.simmer.outputs.status
      && (github.event_name != 'pull_request' || github.event.action == 'labeled')
      && (needs.simmer.result == 'failure'
        || (needs.simmer.result == 'cancelled' && !github.event.comment && !github.event.review))
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write # the comment
    steps:
      - name: Comment
        env:
          TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.issue.number || github.event.pull_request.number || inputs.pull-request }}
          ENDED: ${{ needs.simmer.result == 'failure' && 'failed' || 'was cancelled' }}
        run: |
          job="[Simmer's job]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID)"
          text="⚠️ $job $ENDED before it could answer. Run it again to carry out the command."
          curl --fail --silent --show-error --retry 3 --output /dev/null \
            --header @- --json "{\"body\": \"$text\"}" \
            "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" \
            <<< "Authorization: Bearer $TOKEN"
