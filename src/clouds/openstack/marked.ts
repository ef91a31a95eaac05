/** All that carries a cluster's marker, servers apart. */
import type { MarkedResource } from '../../plan/cloud.ts';
import { MARKER_KEYS } from '../../plan/owner.ts';
import { markedBy } from '../shared/markers.ts';
import { timeOf } from './facts.ts';
import { markerIn } from './markers.ts';
import type { FloatingIp, Port } from './ports.ts';
import type { OpenStackClient } from './session/client.ts';
import type { Volume } from './volumes.ts';

export async function listMarked(api: OpenStackClient, cluster: string): Promise<MarkedResource[]> {
  const volume = ({ id, name, size, created_at, metadata }: Volume) =>
    markedBy(cluster, metadata, {
      kind: 'disk',
      id,
      name: name ?? undefined,
      size: `${size} GiB`,
      createdAt: timeOf(created_at),
    });
  const port = ({ id, description, created_at: createdAt }: Port) =>
    markedBy(cluster, markerIn(description), { kind: 'port', id, createdAt });
  const address = ({ floating_ip_address: id, description, created_at: createdAt }: FloatingIp) =>
    markedBy(cluster, markerIn(description), { kind: 'address', id, createdAt });

  const metadata = JSON.stringify({ [MARKER_KEYS.cluster]: cluster });
  const fields = ['id', 'description', 'created_at'];
  const hasVolumes = await api.hasService('volume');
  const lists = await Promise.all([
    hasVolumes
      ? api.list('volume', '/volumes/detail', 'volumes', {
          query: { metadata },
          map: volume,
          background: true,
        })
      : [],
    // Neutron cannot search within a description.
    api.list('network', '/ports', 'ports', { query: { fields }, map: port, background: true }),
    api.list('network', '/floatingips', 'floatingips', { map: address, background: true }),
  ]);
  return lists.flat(2);
}

const NOUNS = { vm: ['server'], disk: ['volume'], port: ['port'], address: ['floating', 'ip'] };

export const deleteCommand = ({ kind, id }: MarkedResource) => ['openstack', ...NOUNS[kind], 'delete', id];
