/** The steps that remove a server, and its ports and addresses. */
import type { Step } from '../../../api/operation.ts';
import type { Removal } from '../../../plan/cloud.ts';
import type { VmRemoval } from '../../../plan/disks/model.ts';
import { deletingVm } from '../../shared/actions.ts';
import { deleteServer, purgeServer } from '../actions/delete.ts';
import { powerRoute } from '../actions/power.ts';
import { attachedPorts, type Dependents } from '../observe.ts';
import { volumesOf, type Server } from '../server.ts';
import { deleting, detaching, isDeletable } from './ports.ts';
import { isReleasable, releasing } from './public-ips.ts';

/** What the spec asks to have done first. None of it holds the deletion up. */
function stepsBeforeDelete(dependents: Dependents, server: Server): Step[] {
  const { stopBeforeDelete, detachPortsBeforeDelete } = dependents.intent.spec.openstack ?? {};
  // The deletion has to wait for a lock anyway, but not for a task that may never end.
  if (server.task !== undefined || !['idle', 'held'].includes(server.activity.kind)) return [];
  const stop =
    stopBeforeDelete && server.power === 'Running'
      ? powerRoute('Running', 'Stopped').map(({ step }) => step)
      : [];
  const detachments = detachPortsBeforeDelete ? attachedPorts(dependents).map(detaching) : [];
  return [...stop, ...detachments].map((step) => ({ ...step, optional: true }));
}

const purging = (id: string) => purgeServer.step({ id }, { summary: `purge the VM ${id}` });

/** A soft-deleted VM of ours may hold a volume that is to be erased. It is purged, unless it would take another along. */
export function purgeFormer(
  { softDeleted }: Dependents,
  { mayErase }: VmRemoval,
): Pick<Removal, 'steps' | 'obstacles'> {
  const holders = softDeleted.filter((former) => volumesOf(former).some(({ id }) => mayErase.includes(id)));
  const risky = holders.filter((former) =>
    volumesOf(former).some(
      ({ id, delete_on_termination }) => delete_on_termination && !mayErase.includes(id),
    ),
  );
  return {
    steps: holders.map(({ id }) => ({ ...purging(id), erases: true })),
    obstacles: risky.map(({ id }) => ({
      field: 'dataDisks',
      reason: 'InUse',
      message: `the soft-deleted VM ${id} holds a volume that is to be erased, and one that is to stay. Restore that VM, or detach them.`,
    })),
  };
}

export function serverDeletion(dependents: Dependents, server: Server, removal: VmRemoval): Step[] {
  const { protection, mayErase, hasSuccessor } = removal;
  const { id } = server;
  const deletion = deleteServer.step(
    { id, force: dependents.intent.spec.openstack?.forceDelete, mayErase },
    deletingVm(id),
  );
  // The guest goes on unharmed if Nova refuses to spare a volume. A soft deletion would not free what the VM holds.
  const purge = hasSuccessor || mayErase.length > 0 ? [purging(id)] : [];
  return [...protection, ...stepsBeforeDelete(dependents, server), deletion, ...purge];
}

export function networkCleanup(dependents: Dependents): Step[] {
  return [
    ...dependents.floatingIps.filter((address) => isReleasable(dependents, address)).map(releasing),
    ...dependents.ports.filter((port) => isDeletable(dependents, port)).map(deleting),
  ];
}
