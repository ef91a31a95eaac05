import { evenly } from './pace.ts';

export const isChange = ({ service, method }) => method !== 'GET' && service !== 'identity';

export const isList = ({ path }) => path.endsWith('/servers/detail');

/** From each moment to the arrival of the first call after it that changes that VM. */
export function delaysMs(moments: { vmId: string; at: number }[], requests): number[] {
  const changes = requests.filter(isChange);
  return moments.map(
    ({ vmId, at }) => changes.find(({ path, timeMs }) => timeMs >= at && path.includes(vmId)).timeMs - at,
  );
}

/** Changes one metadata entry of each VM, and waits until that is done. Gives when each edit was sent. */
export async function editEach(fleet, names: string[], everyMs: number) {
  const moments = await evenly(names, everyMs, async (name) => {
    const at = Date.now();
    await fleet.edit(name, { metadata: { edited: String(at) } });
    return { vmId: fleet.sightOf(name).vmId, at };
  });
  await fleet.ready(names);
  return moments;
}
