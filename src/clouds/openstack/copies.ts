/** A volume's copy is a clone, which unlike a Cinder snapshot outlives it. That of a disk on the host is an image. */
import type { Attempt } from '../../api/operation.ts';
import type { HttpMethod } from '../../http/client.ts';
import type { CopyCalls } from '../../plan/cloud.ts';
import type { Copy } from '../../plan/snapshots/model.ts';
import { COPY_LABEL, copyAmong, copyLabels } from '../shared/copies.ts';
import { ifFound } from '../shared/failures.ts';
import type { Query } from '../shared/rest-client.ts';
import * as is from '../shared/schema.ts';
import { OpenStackClient, type RequestOptions } from './session/client.ts';
import type { Service } from './session/services.ts';
import { path } from './session/urls.ts';
import { volumeSchema, type Volume } from './volumes.ts';

const IMAGE_STATES: Record<string, Copy['state'] | undefined> = {
  active: 'ready',
  killed: 'failed',
  deactivated: 'failed',
  deleted: 'deleting',
  pending_delete: 'deleting',
};

const VOLUME_STATES: Record<string, Copy['state'] | undefined> = {
  creating: 'creating',
  downloading: 'creating',
  available: 'ready',
  deleting: 'deleting',
};

const imageSchema = is.open({
  id: is.text,
  name: is.textOrNull,
  status: is.text,
  'min_disk?': is.number,
  'created_at?': is.text,
});

export function copyImages(api: OpenStackClient, query: Query): Promise<Copy[]> {
  const convert = (image: is.Static<typeof imageSchema>) =>
    copyAmong(
      { name: image.name, labels: image },
      {
        id: image.id,
        kind: 'image',
        state: IMAGE_STATES[image.status] ?? 'creating',
        sizeGiB: image.min_disk ?? 0,
        createdAt: image.created_at,
      },
    );
  return api.listAs('image', '/images', 'images', imageSchema, convert, { query: { ...query, limit: 1000 } });
}

export function copyVolumes(api: OpenStackClient, query: Query): Promise<Copy[]> {
  const convert = ({ id, name, status, size, created_at, metadata }: Volume) =>
    copyAmong(
      { name, labels: metadata },
      {
        id,
        kind: 'volume',
        state: status.startsWith('error') ? 'failed' : (VOLUME_STATES[status] ?? 'inUse'),
        sizeGiB: size,
        createdAt: created_at,
      },
    );
  return api.listAs('volume', '/volumes/detail', 'volumes', volumeSchema, convert, { query });
}

async function listCopies(api: OpenStackClient): Promise<Copy[]> {
  const label = { [COPY_LABEL.key]: COPY_LABEL.value };
  const hasVolumes = await api.hasService('volume');
  // Another project could share an image with a marker of its own making.
  const { projectId: owner } = await api.identity();
  const lists = [
    copyImages(api, { ...label, owner }),
    ...(hasVolumes ? [copyVolumes(api, { metadata: JSON.stringify(label) })] : []),
  ];
  return (await Promise.all(lists)).flat();
}

export function copyCalls(api: OpenStackClient): CopyCalls {
  const send = (
    service: Service,
    method: HttpMethod,
    address: string,
    { notAfter }: Attempt,
    options?: RequestOptions,
  ) =>
    ifFound(
      api.request(service, method, address, is.open({}), { ...options, notAfter: Date.parse(notAfter) }),
    );
  return {
    listCopies: () => listCopies(api),
    deleteCopy: ({ id, kind }, attempt) =>
      kind === 'image'
        ? send('image', 'DELETE', path`/images/${id}`, attempt)
        : send('volume', 'DELETE', path`/volumes/${id}`, attempt),
    markCopy({ id, kind }, marker, attempt) {
      const metadata = copyLabels(marker);
      if (kind !== 'image')
        return send('volume', 'POST', path`/volumes/${id}/metadata`, attempt, { body: { metadata } });
      const body = Object.entries(metadata).map(([key, value]) => ({ op: 'add', path: `/${key}`, value }));
      return send('image', 'PATCH', path`/images/${id}`, attempt, {
        body,
        contentType: 'application/openstack-images-v2.1-json-patch',
      });
    },
    deleteCopyCommand: ({ id, kind }) => ['openstack', kind, 'delete', id],
  };
}
