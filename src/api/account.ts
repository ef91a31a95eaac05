import { conditions } from './conditions.ts';
import { openStackAccount } from './openstack.ts';
import { DELETION_POLICIES, updatePolicy } from './policies.ts';
import { immutable } from './rules.ts';
import {
  choice,
  dataKey,
  duration,
  integer,
  label,
  object,
  objectName,
  optional,
  reported,
  text,
  type Static,
} from './schema.ts';

export const DEFAULT_FLEET = 'default';

const endpoint = (service: string) =>
  optional(text(`The URL of ${service}.`, { maxLength: 2048, pattern: '^https?://[^\\s@/]+(/\\S*)?$' }));

export const accountSpec = object(
  'How to reach one project in one region of a cloud.',
  {
    provider: choice('The kind of cloud. It cannot be changed.', ['OpenStack']),
    credentials: object('How to log in.', {
      secretRef: object('A Secret in this namespace. Changes to it take effect at once.', {
        name: objectName("The Secret's name."),
        key: optional(dataKey('The key that holds the credentials file. Default on OpenStack: clouds.yaml.')),
      }),
    }),
    region: optional(text('The region. Default: the first one in the credentials file.')),
    endpoints: optional(
      object('Addresses to use instead of those that the cloud announces.', {
        compute: endpoint('the compute service (Nova)'),
        image: endpoint('the image service (Glance)'),
        network: endpoint('the network service (Neutron)'),
        volume: endpoint('the volume service (Cinder)'),
      }),
    ),
    syncInterval: optional(duration("How often to list the account's VMs in search of drift. Default: 30s.")),
    limits: optional(
      object('How hard Drover may press the cloud.', {
        requestsPerSecond: optional(
          integer('For all of its services together. Default: 50.', { minimum: 1, maximum: 100_000 }),
        ),
        concurrentOperations: optional(
          integer('How many VMs may be changing at once. Default: 50.', { minimum: 1, maximum: 100_000 }),
        ),
      }),
    ),
    defaults: optional(
      object("Policies for the account's VMs that do not set their own.", {
        updatePolicy: optional(updatePolicy('The default for each key of `spec.updatePolicy`.')),
        deletionPolicy: optional(
          choice(
            'The default for VMs that Drover made. Adopted VMs always default to Orphan.',
            DELETION_POLICIES,
          ),
        ),
      }),
    ),
    fleet: optional(
      label(
        'Part of the marker on each VM. Give clusters different fleets if they share a project and object names, but not VMs. It cannot be changed. Default: default.',
      ),
    ),
    openstack: optional(openStackAccount),
  },
  immutable('provider'),
  immutable('fleet', DEFAULT_FLEET),
);

export const accountStatus = object('Whether the account works.', {
  observedGeneration: optional(integer('The generation of the spec that this status describes.')),
  conditions: optional(conditions),
  clusterId: optional(reported('The cluster id that the operator marks VMs with.')),
  project: optional(reported('The id of the project that the credentials lead to.')),
  region: optional(reported('The region in use.')),
});

export type AccountSpec = Static<typeof accountSpec>;
export type AccountStatus = Static<typeof accountStatus>;
export type Provider = AccountSpec['provider'];
