/** Holds each adapter to its table of impacts, from which the docs are made, in every test that runs it in this process. */
import { ADAPTERS } from '../../src/clouds/registry.ts';
import { OWNER_FIELD } from '../../src/plan/cloud.ts';
import { isWithin } from '../../src/plan/fields.ts';

/** By cluster id. */
const undeclared = new Map<string, Set<string>>();

function declaredFor(impacts: object, field: string): string[] {
  const path = field.replace('rebuild-at', 'userData').replace(/\[.*\]/s, '[]');
  const rows = Object.keys(impacts).filter((row) => isWithin(path, row));
  const cost = impacts[rows.sort().at(-1) ?? ''] ?? {};
  return typeof cost === 'string' ? [cost] : Object.values(cost);
}

for (const adapter of Object.values(ADAPTERS)) {
  const { open, impacts } = adapter;
  adapter.open = (settings) => {
    const cloud = open(settings);
    async function compare(intent, vm) {
      const comparison = await cloud.compare(intent, vm);
      for (const { field, impact, concludes } of comparison.changes) {
        if (field === OWNER_FIELD || concludes || declaredFor(impacts, field).includes(impact)) continue;
        const { cluster } = intent.owner;
        undeclared.set(cluster, (undeclared.get(cluster) ?? new Set<string>()).add(`${field}: ${impact}`));
      }
      return comparison;
    }
    return { ...cloud, compare };
  };
}

export const undeclaredImpacts = (clusterId: string) => [...(undeclared.get(clusterId) ?? [])];
