import type { Call } from '../call.ts';
import { refuse, refuseByPolicy } from '../errors.ts';
import { sameText } from '../formats.ts';
import type { Server } from './model.ts';
import { isStatus, matchesStatus } from './status.ts';
import { zoneOf } from './views.ts';

export type Filter = (server: Server) => boolean;
type FilterMaker = (value: string, key: string, call: Call) => Filter;

function invalidParameter(key: string, value: string, format: string): never {
  refuse(400, `Invalid input for query parameters ${key}. Value: ${value}. '${value}' is not a '${format}'`);
}

/** Unanchored and blind to case. Nova escapes `|`. */
function regex(read: (server: Server) => (string | null)[]): FilterMaker {
  return (value, key) => {
    try {
      const pattern = new RegExp(value.replaceAll('|', '\\|'), 'i');
      return (server) => read(server).some((text) => text !== null && pattern.test(text));
    } catch {
      return invalidParameter(key, value, 'regex');
    }
  };
}

function exactly(read: (server: Server) => string | null): FilterMaker {
  return (value) => (server) => read(server) === value;
}

function tagged(quantifier: 'every' | 'some', expected: boolean): FilterMaker {
  return (value) => {
    const wanted = value.split(',');
    return ({ tags }) => wanted[quantifier]((tag) => tags.some((own) => sameText(own, tag))) === expected;
  };
}

/** The database keeps whole seconds, and both bounds are inclusive. */
function changed(compare: (updatedAtMs: number, boundMs: number) => boolean): FilterMaker {
  return (value, key) => {
    const zoned = /T.*(Z|[+-]\d\d:?\d\d)$/.test(value) || !value.includes('T') ? value : `${value}Z`;
    const boundMs = /^\d{4}-\d\d/.test(value) ? Date.parse(zoned) : NaN;
    if (Number.isNaN(boundMs)) invalidParameter(key, value, 'date-time');
    return ({ updatedAtMs }) => compare(updatedAtMs - (updatedAtMs % 1000), boundMs);
  };
}

const status: FilterMaker = (_, key, { request, version }) => {
  const statuses = request.query
    .getAll(key)
    .map((each) => each.toUpperCase())
    .filter(isStatus);
  if (statuses.length === 0 && version >= 38) refuse(400, 'Invalid status value');
  if (statuses.join() === 'DELETED') refuse(403, 'Only administrators may list deleted instances');
  return (server) => statuses.some((each) => matchesStatus(server, each));
};

const isTrue = (value: string) => /^(|1|t|true|on|y|yes)$/i.test(value);
const fixedAddresses = ({ addresses }: Server) =>
  addresses.filter(({ type }) => type === 'fixed').map(({ address }) => address);

/** What a member may filter on, and from which microversion. */
const FILTERS = new Map<string, [since: number, make: FilterMaker]>([
  ['name', [1, regex(({ name }) => [name])]],
  ['status', [1, status]],
  ['image', [1, exactly(({ imageId }) => imageId)]],
  ['flavor', [1, exactly(({ flavor }) => flavor.id)]],
  ['ip', [1, regex((server) => fixedAddresses(server).filter((address) => !address.includes(':')))]],
  ['ip6', [5, regex((server) => fixedAddresses(server).filter((address) => address.includes(':')))]],
  ['changes-since', [1, changed((updated, bound) => updated >= bound)]],
  ['changes-before', [66, changed((updated, bound) => updated <= bound)]],
  ['tags', [26, tagged('every', true)]],
  ['tags-any', [26, tagged('some', true)]],
  ['not-tags', [26, tagged('every', false)]],
  ['not-tags-any', [26, tagged('some', false)]],
  ['locked', [73, (value) => (server) => (server.lock !== undefined) === isTrue(value)]],
  ['availability_zone', [83, regex((server) => [zoneOf(server)])]],
  ['key_name', [83, regex(({ keyName }) => [keyName])]],
  ['config_drive', [83, regex(({ configDrive }) => [configDrive ? 'True' : ''])]],
  ['power_state', [83, exactly(({ powerState }) => String(powerState))]],
  ['task_state', [83, exactly(({ taskState }) => taskState)]],
  ['vm_state', [83, exactly(({ vmState }) => vmState)]],
  ['user_id', [83, exactly(({ userId }) => userId)]],
  ['hostname', [90, regex(({ hostname }) => [hostname])]],
]);

export const PAGING_KEYS = ['limit', 'marker', 'sort_key', 'sort_dir'];

/** Valid in a query, but dropped without a word when a member sends them. */
const IGNORED_KEYS = `
  access_ip_v4 access_ip_v6 all_tenants auto_disk_config block_device_mapping created_at deleted description
  display_description display_name host image_ref info_cache kernel_id launch_index launched_at locked_by metadata
  node pci_devices progress project_id ramdisk_id reservation_id root_device_name security_groups services
  soft_deleted system_metadata tenant_id terminated_at uuid`
  .trim()
  .split(/\s+/);

/** The filters of a list that take effect, by key. */
export function readFilters(call: Call, listName: string): Map<string, Filter> {
  const { request, version } = call;
  const filters = new Map<string, Filter>();
  for (const [key, value] of request.query) {
    const [since, make] = FILTERS.get(key) ?? [];
    if (since && make && version >= since) filters.set(key, make(value, key, call));
    if (key === 'all_tenants' && isTrue(value))
      refuseByPolicy(`os_compute_api:servers:${listName}:get_all_tenants`);
    if (version >= 75 && !make && ![...PAGING_KEYS, ...IGNORED_KEYS].includes(key) && !key.startsWith('_')) {
      refuse(400, `'${key}' does not match any of the regexes: '^_'`);
    }
  }
  return filters;
}
