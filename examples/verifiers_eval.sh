#!/bin/sh
# One rollout through verifiers: sh examples/verifiers_eval.sh MODEL BASE_URL KEY_VARIABLE [more flags]
# Its defaults are a hosted model, a hosted sandbox and an upload of the results. These flags keep it all here.
model=$1 url=$2 variable=$3
shift 3
exec vf-eval automationbench_verifiers -n 1 -r 1 --no-push --no-rich \
  --model "$model" --client.base-url "$url" --client.api-key-var "$variable" \
  --env.agent.harness.id null --env.agent.runtime.type subprocess "$@"
