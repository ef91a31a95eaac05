/** Moves our marker onto the ports and addresses that the former owner of a VM made for it. */
import type { Step } from '../../../api/operation.ts';
import { updatePort } from '../actions/ports.ts';
import { markFloatingIp } from '../actions/public-ips.ts';
import { descriptionMarker } from '../markers.ts';
import { isOwn, type Dependents } from '../observe.ts';
import type { FloatingIp, Port } from '../ports.ts';

/** This has to be done while the server has its old marker, which alone tells whose they were. */
export function remarking(dependents: Dependents): Step[] {
  const { owner } = dependents.intent;
  const description = descriptionMarker(owner);
  const isBehind = (thing: Port | FloatingIp) =>
    isOwn(dependents, thing) && thing.description !== description;
  return [
    ...dependents.ports
      .filter(isBehind)
      .map(({ id }) => updatePort.step({ port: { id }, description }, { summary: `mark the port ${id}` })),
    ...dependents.floatingIps
      .filter(isBehind)
      .map(({ id }) =>
        markFloatingIp.step({ id, description }, { summary: `mark the floating address ${id}` }),
      ),
  ];
}
