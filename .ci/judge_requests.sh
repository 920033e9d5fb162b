#!/usr/bin/env bash
# Checks the request bodies that the provider tests saved, with the providers' own Python SDKs.
#
# Usage: judge_requests.sh PYTHON JUDGES BODIES
#   PYTHON  an interpreter that has the judges' requirements
#   JUDGES  the folder with judge_<provider>.py
#   BODIES  the folder that TOOL_CORE_JUDGE_OUT named when the tests ran
set -euo pipefail
shopt -s failglob

python=$1 judges=$2 bodies=$3
status=0
for provider in openai-chat openai-responses anthropic mistral gemini gemini-interactions bedrock; do
    files=("$bodies/$provider"/*.json)
    if verdicts=$("$python" -B "$judges/judge_${provider//-/_}.py" "${files[@]}"); then
        echo "$provider: ${#files[@]} requests accepted"
    else
        grep -v ' ok$' <<<"$verdicts" >&2 || true
        status=1
    fi
done
exit $status
