/** The parts of the IaaS API's resources that Drover reads. */

export type Entries = Record<string, string>;

export interface ServerNic {
  nicId: string;
  networkId: string;
  networkName: string;
  mac: string;
  nicSecurity: boolean;
  ipv4?: string;
  ipv6?: string;
  publicIp?: string;
  securityGroups?: string[];
}

export interface Server {
  id: string;
  name: string;
  machineType: string;
  status?: string;
  powerStatus?: string;
  errorMessage?: string;
  /** Missing while it is deallocated. */
  availabilityZone?: string;
  imageId?: string;
  bootVolume?: { id?: string; deleteOnTermination?: boolean };
  volumes?: string[];
  nics?: ServerNic[];
  labels?: Entries | null;
  metadata?: Entries | null;
  keypairName?: string;
  affinityGroup?: string;
  serviceAccountMails?: string[];
  configDrive?: boolean;
  agent?: { provisioned?: boolean };
  /** In base64. */
  userData?: string;
  createdAt?: string;
  launchedAt?: string;
  updatedAt?: string;
}

export interface Labelled {
  id: string;
  labels?: Entries | null;
}

export interface Volume extends Labelled {
  name?: string;
  availabilityZone: string;
  status?: string;
  size?: number;
  performanceClass?: string;
  bootable?: boolean;
  source?: { type: string; id: string };
  serverId?: string;
  createdAt?: string;
}

export interface Attachment {
  volumeId: string;
  deleteOnTermination?: boolean;
}

export interface Nic extends Labelled {
  name?: string;
  networkId: string;
  ipv4?: string;
  ipv6?: string;
  nicSecurity?: boolean;
  securityGroups?: string[];
  /** The server that it is on. */
  device?: string;
}

export interface PublicIp extends Labelled {
  ip: string;
  networkInterface?: string | null;
}

export interface Image {
  id: string;
  name: string;
  status?: string;
  minDiskSize?: number;
  minRam?: number;
}

export interface MachineType {
  name: string;
  vcpus: number;
  ram: number;
  disk: number;
}

export type Quotas = Partial<Record<'vcpu' | 'ram' | 'publicIps', { limit: number; usage: number }>>;

export const isId = (text: string) => /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(text);

export const nicPath = ({ networkId, id }: Pick<Nic, 'networkId' | 'id'>) =>
  `networks/${networkId}/nics/${id}`;

export const sourceOf = (volume: Volume | undefined, type: 'image' | 'snapshot') =>
  volume?.source?.type === type ? volume.source.id : undefined;
