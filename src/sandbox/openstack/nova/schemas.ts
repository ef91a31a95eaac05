import { isIPv4, isIPv6 } from 'node:net';
import { refuse } from '../errors.ts';
import {
  anything,
  before,
  changedAt,
  dictionary,
  either,
  flag,
  formatted,
  integer,
  ipAddress,
  list,
  nullable,
  object,
  oneOf,
  onlyAt,
  since,
  text,
  uuid,
  wrapped,
  type Check,
  type Checked,
} from '../schema.ts';

export const MAX_TAGS = 50;

export const name: Check<string> = (value, place) => {
  const checked = text({ min: 1, max: 255 })(value, place);
  if (checked === checked.trim() && !/\p{C}/u.test(checked)) return checked;
  const rule = 'The name must be: printable characters. Can not start or end with whitespace.';
  refuse(400, `An invalid 'name' value was provided. ${rule}`);
};

/** As lax as Python's decoder, which skips foreign characters and minds only the padding. */
function isBase64(value: string): boolean {
  const [digits = '', ...pads] = value.replace(/[^A-Za-z0-9+/=]/g, '').split('=');
  const missing = (4 - (digits.length % 4)) % 4;
  return missing < 3 && pads.length >= missing;
}

export const tag = text({ min: 1, max: 60, pattern: '^[^,/]*$' });
export const metadata = dictionary('^[a-zA-Z0-9-_:. ]{1,255}$', text({ max: 255 }));
export const tags = list(tag, { max: MAX_TAGS });
const userData = formatted('base64', isBase64, text({ max: 65535 }));
const flavorRef: Check<string> = (value, place) =>
  typeof value === 'number' ? String(value) : text({ min: 1 })(value, place);
const diskConfig = oneOf('AUTO', 'MANUAL');
const hostname = text({ min: 2, max: 63, pattern: '^[a-zA-Z0-9]+[a-zA-Z0-9-]*[a-zA-Z0-9]+$' });
const fqdn = text({ min: 1, max: 255, pattern: '^[a-zA-Z0-9-._]*$' });
const description = formatted('description', (value) => !/\p{C}/u.test(value), text({ max: 255 }));

const editable = {
  name,
  'OS-DCF:diskConfig': diskConfig,
  accessIPv4: formatted('ipv4', isIPv4),
  accessIPv6: formatted('ipv6', isIPv6),
  description: since(19, nullable(description)),
  hostname: since(90, changedAt(94, hostname, fqdn)),
};

const guestSetup = {
  adminPass: text(),
  metadata,
  personality: before(57, list(object({ path: text(), contents: formatted('base64', isBase64) }, {}))),
  trusted_image_certificates: since(63, nullable(list(text({ min: 1 }), { min: 1, max: 50 }))),
};

const networkList = list(
  object(
    {},
    {
      uuid: changedAt(37, text(), uuid),
      port: either(uuid, oneOf(null)),
      fixed_ip: ipAddress,
      // Nova lost device tags by mistake, and got them back in 2.42.
      tag: onlyAt((version) => (version >= 32 && version < 37) || version >= 42, tag),
    },
  ),
);

const blockDevice = object(
  {},
  {
    source_type: oneOf('volume', 'image', 'snapshot', 'blank'),
    destination_type: oneOf('local', 'volume'),
    uuid: text({ min: 1, max: 255, pattern: '^[a-zA-Z0-9._-]*$' }),
    volume_size: integer(1),
    boot_index: nullable(integer()),
    delete_on_termination: flag,
    device_name: text({ min: 1, max: 255, pattern: '^[a-zA-Z0-9._-r/]*$' }),
    guest_format: text({ max: 255 }),
    device_type: text({ max: 255 }),
    disk_bus: text({ max: 255 }),
    no_device: anything,
    tag: onlyAt((version) => version === 32 || version >= 42, tag),
    volume_type: since(67, nullable(text({ max: 255 }))),
  },
);

const hints = object(
  {},
  {
    group: uuid,
    different_host: either(uuid, list(uuid)),
    same_host: either(text(), list(uuid)),
    query: either(text(), object({}, {}, { open: true })),
    target_cell: name,
    different_cell: either(text(), list(text())),
    build_near_host_ip: ipAddress,
    cidr: text({ pattern: '^/[0-9a-f.:]+$' }),
  },
  { open: true },
);

const serverOptions = {
  ...editable,
  ...guestSetup,
  imageRef: either(uuid, oneOf('')),
  availability_zone: name,
  block_device_mapping_v2: list(blockDevice),
  config_drive: flag,
  key_name: name,
  min_count: oneOf<1 | '1'>(1, '1'),
  max_count: oneOf<1 | '1'>(1, '1'),
  security_groups: list(object({}, { name })),
  user_data: userData,
  tags: since(52, tags),
  host: since(74, text({ min: 1, max: 255 })),
  hypervisor_hostname: since(74, text({ min: 1, max: 255 })),
};

export const create = object(
  {
    server: changedAt(
      37,
      object({ name, flavorRef }, { ...serverOptions, networks: networkList }),
      object({ name, flavorRef, networks: either(networkList, oneOf('none', 'auto')) }, serverOptions),
    ),
  },
  { 'os:scheduler_hints': hints, 'OS-SCH-HNT:scheduler_hints': hints },
);

export const update = wrapped('server', object({}, editable));

export const rebuild = wrapped(
  'rebuild',
  object(
    { imageRef: uuid },
    {
      ...editable,
      ...guestSetup,
      preserve_ephemeral: flag,
      key_name: since(54, either(name, oneOf(null))),
      user_data: since(57, either(userData, oneOf(null))),
    },
  ),
);

export const resize = wrapped('resize', object({ flavorRef }, { 'OS-DCF:diskConfig': diskConfig }));

export type NewServer = Checked<typeof create>['server'];
export type ServerEdits = Checked<typeof update>;
export type BlockDeviceRequest = Checked<typeof blockDevice>;
