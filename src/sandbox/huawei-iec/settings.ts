import { DEFAULT_TRAFFIC, type TrafficSettings } from '../simulator/server.ts';

/** Where Huawei's documents are silent, each plausible answer has a setting. All are read at every request. */
export interface IecSettings extends TrafficSettings {
  /** The length of each phase of asynchronous work. */
  stepMs: number;
  /** How long a new server is missing from reads and lists. */
  hiddenMs: number;
  /** How far the gateway's clock is ahead of the caller's. */
  clockAheadMs: number;
  /** Whether a create may mix the fields of Huawei's two clients, or must have those of the SDK alone. */
  createDialect: 'mixed' | 'sdk';
  /** Whether `with_prefix: false` is heeded. */
  heedsWithPrefix: boolean;
  /** What `offset` counts in the list of servers. Under `pageFrom1`, 0 gives the first page too. */
  offsetMeans: 'pageFrom0' | 'pageFrom1' | 'row';
  largestPage: number;
  nameFilter: 'exact' | 'substring';
  /** Where a server tells its image's id. */
  imageIdIn: 'image' | 'metering' | 'nowhere';
  showsOperator: boolean;
  longestDescription: number;
  /** The status of a server while its OS is changed, and afterwards. */
  duringChangeOs: 'REBUILD' | 'SHUTOFF';
  afterChangeOs: 'SHUTOFF' | 'ACTIVE';
  /** What a read of a deleted server gives. */
  deletedShowsAs: 'notFound' | 'DELETED' | 'SOFT_DELETED';
  /** Whether the edge cloud of a deleted server stays, and counts against the quota. */
  leavesEdgeCloud: boolean;
  /** Whether NIC, port and public IP calls refuse a running server. */
  networkNeedsStop: boolean;
  /** Whether a public IP can be bound to a server's port after its creation. */
  bindsServerPorts: boolean;
  /** The answer to an action in the wrong state. */
  wrongStateStatus: 400 | 403 | 409;
  errorShape: 'flat' | 'nested';
  quotas: { instances: number; edgeclouds: number };
  /** Work of these kinds is accepted, and then fails. */
  failing: ('build' | 'stop' | 'changeOs')[];
  /** The ids of sites that do not answer. Their servers are missing from reads and lists. */
  faultySites: string[];
}

export const DEFAULT_SETTINGS: IecSettings = {
  ...DEFAULT_TRAFFIC,
  stepMs: 20,
  hiddenMs: 150,
  clockAheadMs: 0,
  createDialect: 'mixed',
  heedsWithPrefix: true,
  offsetMeans: 'pageFrom1',
  largestPage: 1000,
  nameFilter: 'substring',
  imageIdIn: 'image',
  showsOperator: true,
  longestDescription: 255,
  duringChangeOs: 'REBUILD',
  afterChangeOs: 'SHUTOFF',
  deletedShowsAs: 'notFound',
  leavesEdgeCloud: false,
  networkNeedsStop: false,
  bindsServerPorts: true,
  wrongStateStatus: 409,
  errorShape: 'flat',
  quotas: { instances: 50, edgeclouds: 10 },
  failing: [],
  faultySites: [],
};
