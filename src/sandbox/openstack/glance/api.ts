import { createHash } from 'node:crypto';
import { STATUS_CODES } from 'node:http';
import { createRouter } from '../../simulator/router.ts';
import { header, type Reply, type Service, type ServiceRequest } from '../../simulator/service.ts';
import { NO_CONTENT, ok, protectedService, readBody, type Call } from '../call.ts';
import type { Cloud } from '../cloud.ts';
import { htmlError, NO_SUCH_RESOURCE, refuse, type ApiError } from '../errors.ts';
import { flag, integer, list, nullable, object, oneOf, text, uuid } from '../schema.ts';
import { VISIBILITIES, type Image } from './images.ts';
import { imageView, listImages } from './list.ts';

const IMAGE_FIELDS = {
  id: uuid,
  name: nullable(text({ max: 255 })),
  visibility: oneOf(...VISIBILITIES),
  disk_format: oneOf(null, 'ami', 'ari', 'aki', 'vhd', 'vhdx', 'vmdk', 'raw', 'qcow2', 'vdi', 'iso', 'ploop'),
  container_format: oneOf(null, 'ami', 'ari', 'aki', 'bare', 'ovf', 'ova', 'docker', 'compressed'),
  protected: flag,
  os_hidden: flag,
  min_ram: integer(0),
  min_disk: integer(0),
  tags: list(text({ max: 255 })),
};
const newImage = object({}, IMAGE_FIELDS, { open: true });

const patch = list(object({ op: oneOf('add', 'replace'), path: text(), value: text({ max: 255 }) }, {}));

const route = createRouter<Call>({
  'GET /v2/images': (call) => ok(listImages(call)),
  'POST /v2/images': create,
  'GET /v2/images/:id': (call, id) => ok(imageView(visibleImage(call, id))),
  'PUT /v2/images/:id/file': upload,
  'PATCH /v2/images/:id': update,
  'DELETE /v2/images/:id': remove,
  'POST /v2/images/:id/actions/deactivate': (call, id) => setAvailability(call, id, 'deactivate'),
  'POST /v2/images/:id/actions/reactivate': (call, id) => setAvailability(call, id, 'reactivate'),
});

export function glance(cloud: Cloud): Service {
  return protectedService(cloud, {
    name: 'image',
    mount: '/image',
    // Glance answers any path without a version it knows with the list of versions.
    discover: ({ root, path }) => (/^\/v2(\/|$)/.test(path) ? undefined : versions(root)),
    handle: (call) => route(call.request.method, call.request.path, call) ?? refuse(404, NO_SUCH_RESOURCE),
    render,
  });
}

function versions(root: string): Reply {
  const links = [{ rel: 'self', href: `${root}/v2/` }];
  return { status: 300, body: { versions: [{ id: 'v2.15', status: 'CURRENT', links }] } };
}

function render({ status, message }: ApiError, request: ServiceRequest): Reply {
  if (!header(request, 'accept')?.includes('application/json')) return htmlError(status, message);
  const title = STATUS_CODES[status] ?? '';
  return { status, body: { message: `${message}<br /><br />\n\n\n`, code: `${status} ${title}`, title } };
}

function visibleImage({ cloud, projectId }: Call, id: string): Image {
  return cloud.images.find(projectId, id) ?? refuse(404, `No image found with ID ${id}`);
}

function ownImage(call: Call, id: string, action: string): Image {
  const image = visibleImage(call, id);
  return image.owner === call.projectId ? image : forbid(action);
}

function forbid(action: string): never {
  refuse(403, `You are not authorized to complete ${action} action.`);
}

function create(call: Call): Reply {
  const wanted = readBody(call, newImage);
  if (wanted.visibility === 'public') forbid('publicize_image');
  if (wanted.id && call.cloud.images.table.get(wanted.id)) {
    refuse(409, `Image with identifier ${wanted.id} already exists!`);
  }
  const entries = Object.entries(wanted);
  const image = call.cloud.images.add({
    ...Object.fromEntries(entries.filter(([key]) => key in IMAGE_FIELDS)),
    properties: Object.fromEntries(entries.filter(([key]) => !(key in IMAGE_FIELDS))),
    owner: call.projectId,
  });
  return { status: 201, body: imageView(image) };
}

function upload(call: Call, id: string): Reply {
  const { request } = call;
  if (header(request, 'content-type') !== 'application/octet-stream') refuse(415, 'Unsupported Content-Type');
  const image = ownImage(call, id, 'upload_image');
  if (image.status !== 'queued') {
    refuse(409, `Image status transition from ${image.status} to saving is not allowed`);
  }
  if (!image.disk_format || !image.container_format) {
    refuse(400, 'Properties disk_format, container_format must be set prior to saving data.');
  }
  image.status = 'active';
  image.size = request.bytes.length;
  image.checksum = createHash('md5').update(request.bytes).digest('hex');
  return NO_CONTENT;
}

/** Only `add` and `replace` of a property. */
function update(call: Call, id: string): Reply {
  if (header(call.request, 'content-type') !== 'application/openstack-images-v2.1-json-patch')
    refuse(415, 'Unsupported Content-Type');
  const image = ownImage(call, id, 'modify_image');
  for (const { path, value } of readBody(call, patch)) image.properties[path.slice(1)] = value;
  return ok(imageView(image));
}

function remove(call: Call, id: string): Reply {
  if (!call.cloud.images.find(call.projectId, id)) refuse(404, `Failed to find image ${id} to delete`);
  if (ownImage(call, id, 'delete_image').protected)
    refuse(403, `Image ${id} is protected and cannot be deleted.`);
  call.cloud.images.remove(id);
  return NO_CONTENT;
}

function setAvailability(call: Call, id: string, action: 'deactivate' | 'reactivate'): Reply {
  const image = ownImage(call, id, action);
  if (image.status !== 'active' && image.status !== 'deactivated') {
    refuse(403, `Not allowed to ${action} image in status '${image.status}'`);
  }
  image.status = action === 'deactivate' ? 'deactivated' : 'active';
  return NO_CONTENT;
}
