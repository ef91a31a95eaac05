export type Service = 'compute' | 'image' | 'network' | 'volume';

interface ServiceFacts {
  name: string;
  /** Its types in the catalog, best first. They are also the prefixes of its settings in clouds.yaml. */
  types: string[];
  /** The path to add to an endpoint that names no version. */
  version: string;
}

export const SERVICES: Record<Service, ServiceFacts> = {
  compute: { name: 'Nova', types: ['compute'], version: 'v2.1' },
  image: { name: 'Glance', types: ['image'], version: 'v2' },
  network: { name: 'Neutron', types: ['network'], version: 'v2.0' },
  volume: { name: 'Cinder', types: ['block-storage', 'volumev3', 'volume', 'block-store'], version: 'v3' },
};

export const TRUST_ADVICE =
  'If the cloud has its own certificate authority, add its certificate to the Secret under the key ca.crt.';
