#!/usr/bin/env bash
# All of the fault suite, of which `npm test` runs a sample. docs/reliability.md has the method.
set -euo pipefail
export DROVER_FAULT_CASES=all DROVER_FAULT_HISTORIES=${DROVER_FAULT_HISTORIES:-40}

for cloud in openstack gce yandex stackit huawei-iec; do
  DROVER_TEST_PROVIDER=$cloud npx mocha "test/faults/*.test.ts"
done

if [[ -n ${DROVER_TEST_NAMES:-} ]]; then
  npx mocha --require test/support/real-cloud.ts test/faults/crash-points.test.ts
else
  echo "No process was killed on a real OpenStack, since DROVER_TEST_NAMES is not set."
fi
