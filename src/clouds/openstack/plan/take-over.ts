/** Moves our marker onto what the former owner of a VM made for it. */
import type { Step } from '../../../api/operation.ts';
import { diskMarker } from '../../shared/markers.ts';
import { updatePort } from '../actions/ports.ts';
import { markFloatingIp } from '../actions/public-ips.ts';
import { markVolume } from '../actions/volumes.ts';
import { descriptionMarker } from '../markers.ts';
import { diskNameOf, isOwn, type Dependents } from '../observe.ts';
import type { FloatingIp, Port } from '../ports.ts';
import { isMarkedBy } from '../volumes.ts';

/** This has to be done while the server has its old marker, which alone tells whose they were. */
export function remarking(dependents: Dependents): Step[] {
  const { owner } = dependents.intent;
  const description = descriptionMarker(owner);
  const isBehind = (thing: Port | FloatingIp) =>
    isOwn(dependents, thing) && thing.description !== description;
  return [
    ...dependents.volumes
      .filter((volume) => diskNameOf(dependents, volume) !== undefined && !isMarkedBy(volume, owner))
      .map(({ id }) =>
        markVolume.step({ id, metadata: diskMarker(owner) }, { summary: `mark the volume ${id}` }),
      ),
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
