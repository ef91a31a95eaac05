import type { MarkedResource } from '../../plan/cloud.ts';
import { MARKER_KEYS } from '../../plan/owner.ts';
import { markedBy } from '../shared/markers.ts';
import { timeOf } from './facts.ts';
import { markerIn } from './markers.ts';
import type { FloatingIp, Port } from './ports.ts';
import { OpenStackClient } from './session/client.ts';
import type { Service } from './session/services.ts';
import type { Query } from './session/urls.ts';
import type { Volume } from './volumes.ts';

/** All that carries a cluster's marker, servers apart. */
export async function listMarked(api: OpenStackClient, cluster: string): Promise<MarkedResource[]> {
  const list = async <Raw>(
    service: Service,
    path: string,
    key: string,
    query: Query,
    map: (raw: Raw) => MarkedResource[],
  ) => (await api.list(service, path, key, { query, map, background: true })).flat();
  const hasVolumes = await api.hasService('volume');
  const lists = await Promise.all([
    hasVolumes
      ? list<Volume>(
          'volume',
          '/volumes/detail',
          'volumes',
          { metadata: JSON.stringify({ [MARKER_KEYS.cluster]: cluster }) },
          ({ id, name, size, created_at, metadata }) =>
            markedBy(cluster, metadata, {
              kind: 'disk',
              id,
              name: name ?? undefined,
              size: `${size} GiB`,
              createdAt: timeOf(created_at),
            }),
        )
      : [],
    // Neutron cannot search within a description.
    list<Port>('network', '/ports', 'ports', { fields: ['id', 'description', 'created_at'] }, (port) =>
      markedBy(cluster, markerIn(port.description), {
        kind: 'port',
        id: port.id,
        createdAt: port.created_at,
      }),
    ),
    list<FloatingIp>('network', '/floatingips', 'floatingips', {}, (address) =>
      markedBy(cluster, markerIn(address.description), {
        kind: 'address',
        id: address.floating_ip_address,
        createdAt: address.created_at,
      }),
    ),
  ]);
  return lists.flat();
}

const NOUNS = { vm: ['server'], disk: ['volume'], port: ['port'], address: ['floating', 'ip'] };

export const deleteCommand = ({ kind, id }: MarkedResource) => ['openstack', ...NOUNS[kind], 'delete', id];
